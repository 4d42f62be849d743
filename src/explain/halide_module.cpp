#include "src/explain/halide_module.h"

#include "bisect/base/host.h"
#include "builders/llvm/llvm_releases.h"
#include "src/explain/reproducer.h"

namespace bisect {
namespace {

// What follows a module's attributes and metadata is Halide's own chatter, or the crash.
std::string last_module_in(std::string_view printed) {
  const size_t start = printed.rfind("; ModuleID = ");
  if (start == std::string_view::npos) return "";
  printed.remove_prefix(start);
  size_t last_line = 0;
  for (const char* begins : {"\n!", "\nattributes #"}) {
    if (const size_t found = printed.rfind(begins); found != std::string_view::npos)
      last_line = std::max(last_line, found + 1);
  }
  return std::string(printed.substr(0, printed.find('\n', last_line))) + "\n";
}

// Halide hands these to its LLVM.
Words llvm_options_of(const Step& step) {
  const auto own = step.environment.find("HL_LLVM_ARGS");
  return split(own == step.environment.end() ? environment_variable("HL_LLVM_ARGS") : own->second, ' ');
}

}  // namespace

FailingCase case_of_halide_module(const FailingCase& failing) {
  RecipeSpec spec = failing.spec;
  std::vector<Step>& steps = spec.cells.at(0).steps;
  if (failing.failure().step <= spec.setup.size())
    throw CannotExplain("The failure is not in a Halide generator.");
  const size_t crashing = failing.failure().step - spec.setup.size() - 1;
  steps.at(crashing).environment["HL_DEBUG_CODEGEN"] = "3";
  StepReader module{[&](size_t step, const StepFiles& files, std::string& text) {
    if (step == crashing) text = last_module_in(read_file(files.errors));
  }};
  static_cast<void>(failing.run(spec, failing.bad, &module));
  if (module.text.empty())
    throw CannotExplain("Halide fails before it gives LLVM a module, so no pass is involved.");

  std::vector<Toolchain> toolchains;
  if (failing.bad.tools.contains("opt")) {
    toolchains.push_back(failing.bad);
  } else {
    for (const auto& release : installed_llvm_releases()) toolchains.push_back(release.toolchain);
  }
  for (const auto& toolchain : toolchains) {
    for (const char* tool : {"opt", "llc"}) {
      Words command{tool, "-O3", "module.ll", "-o", "output"};
      append(command, llvm_options_of(steps[crashing]));
      FailingCase alone = case_of(failing, {command, "module.ll", module.text});
      alone.bad = toolchain;
      if (alone.good && !alone.good->tools.contains(tool)) alone.good.reset();
      if (toolchain.tools.contains(tool) && alone.verdict(alone.spec, toolchain) == Verdict::bad)
        return alone;
    }
  }
  throw CannotExplain(
      "Neither opt nor llc fails in the same way on Halide's module, so no pass can be named.");
}

}  // namespace bisect
