#include "bisect/base/function_hook.h"

namespace bisect {

// The instruction that a breakpoint has replaced is read back from the module's file.
const char* const function_hook_source = R"(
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
typedef unsigned char Code;
static const Code breakpoint = 0xCC;
#define COUNTER(context) context.gregs[REG_RIP]
#define PAST_BREAKPOINT 1
#elif defined __aarch64__
typedef unsigned Code;
static const Code breakpoint = 0xD4200000;
#define COUNTER(context) context.pc
#define PAST_BREAKPOINT 0
#endif
static struct Segment { size_t load, start, size; const char *in_file, *module; } segments[512];
static int count, log_file = -1;
static int set_action(int number, const struct sigaction* action, struct sigaction* old) {
  static void* original = dlsym(RTLD_NEXT, "sigaction");
  return ((decltype(&sigaction))original)(number, action, old);
}
static void put(size_t address, Code code) {
  *(Code*)address = code;
  __builtin___clear_cache((char*)address, (char*)address + sizeof code);
}
static Segment* segment_of(size_t address) {
  for (Segment* at = segments; at < segments + count; ++at) if (address - at->start < at->size) return at;
  return nullptr;
}
static void note(const char* kind, size_t address, Segment* at) {
  char line[4200];
  int error = errno, size = snprintf(line, sizeof line, at ? "%s %zx %s\n" : "%s\n", kind,
                                     at ? address - at->load : 0, at ? at->module : "");
  if (write(log_file, line, size)) {}
  errno = error;
}
static int stacks;
static void note_stack() {
  if (count == 0 || ++stacks > 1000) return;
  void* frames[64];
  note("stack", 0, nullptr);
  for (int i = 0, depth = backtrace(frames, 64); i < depth; ++i)
    if (Segment* at = segment_of((size_t)frames[i])) note("frame", (size_t)frames[i], at);
}
static void on_crash(int number) { note_stack(), raise(number); }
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
static void on_trap(int, siginfo_t*, void* context) {
  auto& counter = COUNTER(((ucontext_t*)context)->uc_mcontext);
  size_t address = counter - PAST_BREAKPOINT;
  Segment* at = segment_of(address);
  if (Code original = at ? *(Code*)(at->in_file + (address - at->start)) : breakpoint; original != breakpoint)
    return put(counter = address, original), note("entered", address, at);
  struct sigaction standard = {};  // the trap is the program's own
  set_action(SIGTRAP, &standard, nullptr);
  raise(SIGTRAP);
}
static int mark(dl_phdr_info* module, size_t, void* root) {
  char* name = realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", nullptr);
  int file = name && !strncmp(name, (char*)root, strlen((char*)root)) ? open(name, O_RDONLY) : -1;
  if (file < 0) return 0;
  char* image = (char*)mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (image == MAP_FAILED) return 0;
  if (log_file < 0) log_file = open(getenv("BISECT_TRACE"), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  struct sigaction action = {};
  action.sa_sigaction = on_trap, action.sa_flags = SA_SIGINFO;
  set_action(SIGTRAP, &action, nullptr);
  action.sa_handler = on_crash, action.sa_flags = SA_RESETHAND;
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  for (int number : fatal) set_action(number, &action, nullptr);
  auto* header = (ElfW(Ehdr)*)image;
  auto* sections = (ElfW(Shdr)*)(image + header->e_shoff);
  for (auto* part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum && count < 512; ++part) {
    size_t start = module->dlpi_addr + part->p_vaddr, slack = start % getpagesize();
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_X)) continue;
    if (mprotect((void*)(start - slack), part->p_memsz + slack, PROT_READ | PROT_WRITE | PROT_EXEC)) continue;
    segments[count++] = {module->dlpi_addr, start, part->p_filesz, image + part->p_offset, name};
    for (auto* table = sections; table < sections + header->e_shnum; ++table) {
      auto* symbol = (ElfW(Sym)*)(image + table->sh_offset);
      for (size_t left = table->sh_type == SHT_SYMTAB ? table->sh_size / sizeof *symbol : 0; left--; ++symbol) {
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size > 0 &&
            symbol->st_value - part->p_vaddr < part->p_filesz)
          put(module->dlpi_addr + symbol->st_value, breakpoint);
      }
    }
  }
  return 0;
}
__attribute__((constructor)) static void start() {
  if (char* root = getenv("BISECT_TRACED")) dl_iterate_phdr(mark, root);
}
// A compiler's crash handler must not take the traps away, nor a pool of threads block them.
extern "C" int sigaction(int number, const struct sigaction* action, struct sigaction* old) noexcept {
  return set_action(number, number == SIGTRAP && count > 0 ? nullptr : action, old);
}
extern "C" sighandler_t signal(int number, sighandler_t handler) noexcept {
  return number == SIGTRAP && count > 0 ? SIG_DFL : ((decltype(&signal))dlsym(RTLD_NEXT, "signal"))(number, handler);
}
#define KEEP_TRAPS(name)                                                    \
  extern "C" int name(int how, const sigset_t* wanted, sigset_t* old) noexcept { \
    static void* original = dlsym(RTLD_NEXT, #name);                        \
    sigset_t set;                                                           \
    if (wanted && count > 0) sigdelset(&(set = *wanted), SIGTRAP), wanted = &set; \
    return ((decltype(&name))original)(how, wanted, old);                   \
  }
KEEP_TRAPS(sigprocmask) KEEP_TRAPS(pthread_sigmask)
)";

}  // namespace bisect
