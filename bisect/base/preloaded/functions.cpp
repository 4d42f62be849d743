// The library that a FunctionTrace preloads. It appends lines to the file BISECT_TRACE, about the modules
// under BISECT_TRACED:
//
//   entered OFFSET MODULE    the first time that each function is
//   stack                    when an exception is thrown, a fatal signal comes, or `exit` is given a failure
//   frame OFFSET MODULE      for each return address then, innermost first
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined __x86_64__
using Code = unsigned char;
constexpr Code breakpoint = 0xCC;
constexpr size_t past_breakpoint = 1;
static auto& counter_in(mcontext_t& context) { return context.gregs[REG_RIP]; }
#elif defined __aarch64__
using Code = unsigned;
constexpr Code breakpoint = 0xD4200000;
constexpr size_t past_breakpoint = 0;
static auto& counter_in(mcontext_t& context) { return context.pc; }
#endif

struct Segment {
  size_t load, start, size;
  const char *in_file, *module;
};
constexpr int most_segments = 512;
static Segment segments[most_segments];
static const char* log_name;
static int count, stacks, log_file = -1;

static int set_action(int number, const struct sigaction* action, struct sigaction* old) {
  static void* original = dlsym(RTLD_NEXT, "sigaction");
  return ((decltype(&sigaction))original)(number, action, old);
}

static void put(size_t address, Code code) {
  *(Code*)address = code;
  __builtin___clear_cache((char*)address, (char*)address + sizeof code);
}

static Segment* segment_of(size_t address) {
  for (Segment* at = segments; at < segments + count; ++at) {
    if (address - at->start < at->size) return at;
  }
  return nullptr;
}

static void note(const char* kind, size_t address, Segment* at) {
  const int error = errno;
  char line[4200];
  const int size = at ? snprintf(line, sizeof line, "%s %zx %s\n", kind, address - at->load, at->module)
                      : snprintf(line, sizeof line, "%s\n", kind);
  [[maybe_unused]] const auto written = write(log_file, line, size);
  errno = error;
}

static void note_stack() {
  if (count == 0 || ++stacks > 1000) return;
  void* frames[64];
  note("stack", 0, nullptr);
  for (int i = 0, depth = backtrace(frames, 64); i < depth; ++i) {
    if (Segment* at = segment_of((size_t)frames[i])) note("frame", (size_t)frames[i], at);
  }
}

static void on_crash(int number) {
  note_stack();
  raise(number);
}

// The instruction that a breakpoint has replaced is read back from the module's file.
static void on_trap(int, siginfo_t*, void* context) {
  auto& counter = counter_in(((ucontext_t*)context)->uc_mcontext);
  const size_t address = counter - past_breakpoint;
  Segment* at = segment_of(address);
  const Code original = at ? *(Code*)(at->in_file + (address - at->start)) : breakpoint;
  if (original == breakpoint) {
    struct sigaction standard = {};  // the trap is the program's own
    set_action(SIGTRAP, &standard, nullptr);
    raise(SIGTRAP);
    return;
  }
  put(address, original);
  counter -= past_breakpoint;
  note("entered", address, at);
}

static void catch_signals() {
  struct sigaction action = {};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO;
  set_action(SIGTRAP, &action, nullptr);
  action.sa_handler = on_crash;
  action.sa_flags = (int)SA_RESETHAND;
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  for (const int number : fatal) set_action(number, &action, nullptr);
}

// Puts a breakpoint on each function of a module that lies under `root`.
static int mark(dl_phdr_info* module, size_t, void* root) {
  char* name = realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", nullptr);
  const int file = name && strncmp(name, (char*)root, strlen((char*)root)) == 0 ? open(name, O_RDONLY) : -1;
  if (file < 0) return 0;
  char* image = (char*)mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (image == MAP_FAILED) return 0;
  if (log_file < 0) log_file = open(log_name, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  catch_signals();
  auto* header = (ElfW(Ehdr)*)image;
  auto* sections = (ElfW(Shdr)*)(image + header->e_shoff);
  for (auto* part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; ++part) {
    const size_t start = module->dlpi_addr + part->p_vaddr, slack = start % getpagesize();
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_X) || count == most_segments) continue;
    if (mprotect((void*)(start - slack), part->p_memsz + slack, PROT_READ | PROT_WRITE | PROT_EXEC)) continue;
    segments[count++] = {module->dlpi_addr, start, part->p_filesz, image + part->p_offset, name};
    for (auto* table = sections; table < sections + header->e_shnum; ++table) {
      if (table->sh_type != SHT_SYMTAB) continue;
      auto* symbol = (ElfW(Sym)*)(image + table->sh_offset);
      for (size_t left = table->sh_size / sizeof *symbol; left--; ++symbol) {
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size > 0 &&
            symbol->st_value - part->p_vaddr < part->p_filesz)
          put(module->dlpi_addr + symbol->st_value, breakpoint);
      }
    }
  }
  return 0;
}

__attribute__((constructor)) static void start() {
  log_name = getenv("BISECT_TRACE");
  if (char* root = getenv("BISECT_TRACED"); root && log_name) dl_iterate_phdr(mark, root);
}

extern "C" void note_throw(void*, void*, void*) __asm__("__cxa_throw");
extern "C" void note_throw(void* thrown, void* type, void* destroy) {
  note_stack();
  ((decltype(&note_throw))dlsym(RTLD_NEXT, "__cxa_throw"))(thrown, type, destroy);
}

extern "C" void exit(int status) noexcept {
  if (status != 0 && stacks == 0) note_stack();
  ((void (*)(int))dlsym(RTLD_NEXT, "exit"))(status);
  __builtin_unreachable();
}

// A compiler's crash handler must not take the traps away, nor a pool of threads block them.
extern "C" int sigaction(int number, const struct sigaction* action, struct sigaction* old) noexcept {
  return set_action(number, number == SIGTRAP && count > 0 ? nullptr : action, old);
}

extern "C" sighandler_t signal(int number, sighandler_t handler) noexcept {
  if (number == SIGTRAP && count > 0) return SIG_DFL;
  return ((decltype(&signal))dlsym(RTLD_NEXT, "signal"))(number, handler);
}

#define KEEP_TRAPS(name)                                                         \
  extern "C" int name(int how, const sigset_t* wanted, sigset_t* old) noexcept { \
    static const auto original = (decltype(&name))dlsym(RTLD_NEXT, #name);       \
    if (!wanted || count == 0) return original(how, wanted, old);                \
    sigset_t set = *wanted;                                                      \
    sigdelset(&set, SIGTRAP);                                                    \
    return original(how, &set, old);                                             \
  }
KEEP_TRAPS(sigprocmask)
KEEP_TRAPS(pthread_sigmask)
