#include "bisect/base/function_trace.h"

#include <re2/re2.h>

#include <set>

#include "bisect/base/host.h"
#include "bisect/base/preload.h"

namespace bisect {
namespace {

// Appends "OFFSET MODULE" the first time that each function is entered. The instruction that a breakpoint
// has replaced is read back from the module's file.
constexpr const char* hook_source = R"(
#include <dlfcn.h>
#include <errno.h>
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
static void on_trap(int, siginfo_t*, void* context) {
  auto& counter = COUNTER(((ucontext_t*)context)->uc_mcontext);
  size_t address = counter - PAST_BREAKPOINT;
  for (Segment* at = segments; at < segments + count; ++at) {
    if (address - at->start >= at->size) continue;
    Code original = *(Code*)(at->in_file + (address - at->start));
    if (original == breakpoint) break;
    put(counter = address, original);
    char line[4200];
    int error = errno;
    if (write(log_file, line, snprintf(line, sizeof line, "%zx %s\n", address - at->load, at->module))) {}
    errno = error;
    return;
  }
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

// From one line of nm: "0000000000401000 T llvm::Foo::bar(int) const".
void note_symbol(std::string_view line, const std::set<std::uint64_t>& entered, FunctionCoverage& coverage) {
  const size_t kind = line.find(' ') + 1;
  if (kind == 0 || kind + 2 >= line.size() || !contains("tTwW", line.substr(kind, 1))) return;
  const std::string whole = replace_all(std::string(line.substr(kind + 2)), "(anonymous namespace)::", "");
  const std::string name = whole.substr(0, whole.find_first_of("(["));
  if (contains(name, "<")) return;
  const bool ran = entered.contains(std::strtoull(line.data(), nullptr, 16));
  const std::string overload = "(" + first_parameter_type(whole.substr(whole.find('(') + 1));
  const auto note_after = [&](size_t colons) {
    const std::string shortened = colons == std::string::npos ? name : name.substr(colons + 2);
    coverage[shortened] |= ran;
    if (contains(whole, "(")) coverage[shortened + overload] |= ran;
  };
  const size_t last = name.rfind("::");
  note_after(last);
  if (last != std::string::npos && last > 0) note_after(name.rfind("::", last - 1));
}

}  // namespace

std::string first_parameter_type(std::string_view parameters) {
  static const RE2 type(R"(^\s*(?:const\s+)?(?:\w+::)*(\w+))", RE2::Latin1);
  std::string name;
  RE2::PartialMatch(parameters, type, &name);
  return name;
}

FunctionTrace::FunctionTrace(fs::path folder, const fs::path& root) : folder_(std::move(folder)) {
  if (find_program("nm")) environment_ = preload(hook_source, folder_);
  if (environment_.empty()) return;
  environment_["BISECT_TRACE"] = folder_ / "trace";
  environment_["BISECT_TRACED"] = fs::weakly_canonical(root) / "";
}

FunctionCoverage FunctionTrace::read() const {
  std::map<std::string, std::set<std::uint64_t>> by_module;
  const std::string trace = is_file(folder_ / "trace") ? read_file(folder_ / "trace") : "";
  for (const auto line : lines_of(trace)) {
    by_module[std::string(line.substr(line.find(' ') + 1))].insert(std::strtoull(line.data(), nullptr, 16));
  }
  FunctionCoverage coverage;
  for (const auto& module : by_module) {
    run_process({.argv = {"nm", "--demangle", "--defined-only", "--no-sort", module.first},
                 .on_line = [&](std::string_view line) { note_symbol(line, module.second, coverage); }});
  }
  return coverage;
}

}  // namespace bisect
