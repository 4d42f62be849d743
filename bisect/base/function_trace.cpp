#include "bisect/base/function_trace.h"

#include <set>

#include "bisect/base/host.h"
#include "bisect/base/preload.h"

namespace bisect {
namespace {

// Appends "OFFSET MODULE" the first time that each function is entered.
constexpr const char* hook_source = R"(
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static int record(dl_phdr_info* module, size_t, void* function) {
  ElfW(Addr) offset = (ElfW(Addr))function - module->dlpi_addr;
  for (int i = 0; i < module->dlpi_phnum; ++i) {
    const ElfW(Phdr)& part = module->dlpi_phdr[i];
    if (part.p_type != PT_LOAD || offset - part.p_vaddr >= part.p_memsz) continue;
    static char self[4096];
    static int file = readlink("/proc/self/exe", self, sizeof self - 1) > 0
                          ? open(getenv("BISECT_TRACE"), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
    dprintf(file, "%lx %s\n", (unsigned long)offset, *module->dlpi_name ? module->dlpi_name : self);
    return 1;
  }
  return 0;
}
extern "C" void __cyg_profile_func_enter(void* function, void*) {
  static void* seen[1 << 21];
  size_t slot = (size_t)function * 0x9E3779B97F4A7C15ull >> 43;
  for (; seen[slot]; slot = (slot + 1) % (1 << 21)) if (seen[slot] == function) return;
  seen[slot] = function;
  dl_iterate_phdr(record, function);
}
)";

// From one line of nm: "0000000000401000 T llvm::Foo::bar(int) const".
void note_symbol(std::string_view line, const std::set<std::uint64_t>& entered, FunctionCoverage& coverage) {
  const size_t kind = line.find(' ') + 1;
  if (kind == 0 || kind + 2 >= line.size() || !contains("tTwW", line.substr(kind, 1))) return;
  std::string name = replace_all(std::string(line.substr(kind + 2)), "(anonymous namespace)::", "");
  name.erase(std::min(name.find_first_of("(["), name.size()));
  if (contains(name, "<")) return;
  const bool ran = entered.contains(std::strtoull(line.data(), nullptr, 16));
  const size_t last = name.rfind("::");
  coverage[last == std::string::npos ? name : name.substr(last + 2)] |= ran;
  if (last == std::string::npos || last == 0) return;
  const size_t before = name.rfind("::", last - 1);
  coverage[before == std::string::npos ? name : name.substr(before + 2)] |= ran;
}

}  // namespace

FunctionTrace::FunctionTrace(fs::path folder) : folder_(std::move(folder)) {
  if (find_program("nm")) environment_ = preload(hook_source, folder_);
  if (!environment_.empty()) environment_["BISECT_TRACE"] = folder_ / "trace";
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
