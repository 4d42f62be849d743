// The library that a ReadTrace preloads.
//
// Each entry of the log is the letter of an Access::Kind, a digit for `is_by_tool`, a path and a zero. A
// table of hashes that all the processes share keeps an entry from being written twice. The hooks pass on six
// registers, whatever the function takes, which is sound on these two processors. MemorySanitizer would
// report the hooks' own buffers, so its programs are not traced.
#if !defined __x86_64__ && !defined __aarch64__
#error The hooks know only these two processors.
#endif

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static char log_name[4096], is_tool = '0';
static unsigned long* seen;

static bool is_new(const char* entry) {
  unsigned long hash = 14695981039346656037ul;
  while (*entry) hash = (hash ^ *entry++) * 1099511628211ul;
  for (unsigned long slot = hash >> 45, end = slot + 32; slot < end; ++slot) {
    unsigned long old = __sync_val_compare_and_swap(&seen[slot % (1 << 19)], 0, hash);
    if (old == 0 || old == hash) return old == 0;
  }
  return true;
}

static void note(char kind, int folder, const char* path) {
  if (!seen || !path || !*path) return;
  int error = errno;
  char entry[8200], link[32];
  long size = 0;
  if (*path != '/' && folder == AT_FDCWD) size = syscall(SYS_getcwd, entry + 2, 4096) - 1;
  if (*path != '/' && folder != AT_FDCWD && sprintf(link, "/proc/self/fd/%d", folder))
    size = syscall(SYS_readlinkat, AT_FDCWD, link, entry + 2, 4096);
  if (size >= 0 && strlen(path) < 4096) {
    entry[0] = kind;
    entry[1] = is_tool;
    if (size > 0) entry[2 + size++] = '/';
    memcpy(entry + 2 + size, path, strlen(path) + 1);
    const long log =
        is_new(entry) ? syscall(SYS_openat, AT_FDCWD, log_name, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (log >= 0) {
      syscall(SYS_write, log, entry, strlen(entry) + 1);
      syscall(SYS_close, log);
    }
  }
  errno = error;
}

static int note_library(dl_phdr_info* library, size_t, void*) {
  if (*library->dlpi_name == '/') note('r', AT_FDCWD, library->dlpi_name);
  return 0;
}

__attribute__((destructor)) static void note_libraries() { dl_iterate_phdr(note_library, nullptr); }

static bool is_listed(const char* program) {
  for (const char* at = getenv("BISECT_TOOLS"); at && *at; at += strcspn(at, "\n") + 1) {
    size_t size = strcspn(at, "\n");
    if (!strncmp(program, at, size) && (program[size] == '/' || !program[size])) return true;
  }
  return false;
}

extern "C" __attribute__((weak)) void __msan_init();
__attribute__((constructor)) static void start() {
  const char* folder = getenv("BISECT_READS");
  if (!folder || __msan_init) return;
  char name[4096] = {};
  snprintf(name, sizeof name, "%s/seen", folder);
  snprintf(log_name, sizeof log_name, "%s/log", folder);
  const int error = errno;
  const int file = (int)syscall(SYS_openat, AT_FDCWD, name, O_RDWR | O_CLOEXEC);
  void* table = mmap(nullptr, 8 << 19, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (table != MAP_FAILED) madvise(seen = (unsigned long*)table, 8 << 19, MADV_RANDOM);
  syscall(SYS_close, file);
  memset(name, 0, sizeof name);
  syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", name, sizeof name - 1);
  if (char* inherited = getenv("BISECT_IN_TOOL")) {
    if (is_listed(name) || is_listed((const char*)getauxval(AT_EXECFN))) *inherited = '1';
    is_tool = *inherited == '1' ? '1' : '0';
  }
  note('r', AT_FDCWD, name);
  note_libraries();
  errno = error;
}

static char escapes(long variables) {
  int kept = 0;
  for (char** at = (char**)variables; at && *at; ++at)
    kept |= !strncmp(*at, "BISECT_READS=", 13) | 2 * !strncmp(*at, "LD_PRELOAD=", 11);
  return kept == 3 ? 'x' : 'e';
}

static void* original(const char* name) {
  void* found = dlsym(RTLD_NEXT, name);
  if (!found) found = dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5");
  return found ? found : dlvsym(RTLD_NEXT, name, "GLIBC_2.17");
}

static bool is_refusal(int error) {
  return error == EACCES || error == EROFS || error == EPERM || error == EOVERFLOW;
}

#define HOOK(name, kind, folder, path)                                         \
  long hook_##name(long, long, long, long, long, long) __asm__(#name);         \
  long hook_##name(long a, long b, long c, long d, long e, long f) {           \
    static long (*next)(...);                                                  \
    if (!next) next = (long (*)(...))original(#name);                          \
    char use = kind;                                                           \
    note(use, folder, (const char*)path);                                      \
    int error = errno;                                                         \
    errno = 0;                                                                 \
    long result = next(a, b, c, d, e, f);                                      \
    if (use == 'w' && is_refusal(errno)) note('d', folder, (const char*)path); \
    if (!errno) errno = error;                                                 \
    return result;                                                             \
  }

#define BY_FLAGS(flags) (flags & (O_TRUNC | O_WRONLY | O_EXCL) ? 'w' : 'r')
#define HOOKS(wide)                                            \
  HOOK(open##wide, BY_FLAGS(b), AT_FDCWD, a)                   \
  HOOK(__open##wide##_2, BY_FLAGS(b), AT_FDCWD, a)             \
  HOOK(openat##wide, BY_FLAGS(c), a, b)                        \
  HOOK(__openat##wide##_2, BY_FLAGS(c), a, b)                  \
  HOOK(fopen##wide, *(char*)b == 'r' ? 'r' : 'w', AT_FDCWD, a) \
  HOOK(stat##wide, 's', AT_FDCWD, a)                           \
  HOOK(__xstat##wide, 's', AT_FDCWD, b)                        \
  HOOK(lstat##wide, 's', AT_FDCWD, a)                          \
  HOOK(__lxstat##wide, 's', AT_FDCWD, b)                       \
  HOOK(fstatat##wide, 's', a, b)

HOOKS()
HOOKS(64)
HOOK(statx, 's', a, b)
HOOK(access, 's', AT_FDCWD, a)
HOOK(eaccess, 's', AT_FDCWD, a)
HOOK(faccessat, 's', a, b)
HOOK(rename, 'w', AT_FDCWD, b)
HOOK(renameat, 'w', c, d)
HOOK(renameat2, 'w', c, d)
HOOK(execve, escapes(c), AT_FDCWD, a)
HOOK(execv, escapes((long)environ), AT_FDCWD, a)
HOOK(execvp, escapes((long)environ), AT_FDCWD, a)
HOOK(opendir, 'l', AT_FDCWD, a)
HOOK(posix_spawn, escapes(f), AT_FDCWD, b)
HOOK(posix_spawnp, escapes(f), AT_FDCWD, b)
