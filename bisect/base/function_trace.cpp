#include "bisect/base/function_trace.h"

#include <re2/re2.h>

#include <set>

#include "bisect/base/host.h"
#include "bisect/base/preload.h"

namespace bisect {
namespace {

struct Module {
  std::set<std::uint64_t> entered;
  std::map<std::uint64_t, std::string> functions;  // by address; a template's has no name
};

// From one line of nm: "0000000000401000 T llvm::Foo::bar(int) const".
void note_symbol(std::string_view line, Module& module, FunctionCoverage& coverage) {
  const size_t kind = line.find(' ') + 1;
  if (kind == 0 || kind + 2 >= line.size() || !contains("tTwW", line.substr(kind, 1))) return;
  const std::uint64_t address = std::strtoull(line.data(), nullptr, 16);
  const std::string whole = replace_all(std::string(line.substr(kind + 2)), "(anonymous namespace)::", "");
  const std::string name = whole.substr(0, whole.find_first_of("(["));
  module.functions[address] = contains(name, "<") ? "" : name;
  if (contains(name, "<")) return;
  const bool ran = module.entered.contains(address);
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
  if (find_program("nm")) environment_ = preload("functions.cpp", folder_);
  if (environment_.empty()) return;
  environment_["BISECT_WRITABLE"] = folder_;
  environment_["BISECT_TRACE"] = folder_ / "trace";
  environment_["BISECT_TRACED"] = fs::weakly_canonical(root) / "";
}

TracedRun FunctionTrace::read() const {
  static const RE2 entry(R"((entered|frame) (\w+) (.*))", RE2::Latin1);
  std::map<std::string, Module> modules;
  std::vector<std::pair<std::string, std::uint64_t>> frames;
  const std::string trace = is_file(folder_ / "trace") ? read_file(folder_ / "trace") : "";
  for (const auto line : lines_of(trace)) {
    std::string kind;
    std::uint64_t address = 0;
    std::string module;
    if (!RE2::FullMatch(line, entry, &kind, RE2::Hex(&address), &module)) frames.clear();
    if (kind == "entered") modules[module].entered.insert(address);
    if (kind == "frame") frames.emplace_back(module, address);
  }
  TracedRun run;
  for (auto& module : modules) {
    run_process({.argv = {"nm", "--demangle", "--defined-only", "--no-sort", module.first},
                 .on_line = [&](std::string_view line) { note_symbol(line, module.second, run.coverage); }});
  }
  for (const auto& [module, address] : frames) {
    // A call that never returns may be a function's last instruction, so its return address is the next
    // one's.
    const auto& functions = modules[module].functions;
    const auto next = functions.lower_bound(address);
    if (next != functions.begin() && !std::prev(next)->second.empty())
      run.stack.push_back(std::prev(next)->second);
  }
  return run;
}

}  // namespace bisect
