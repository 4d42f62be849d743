#include "src/explain/sanitizers.h"

#include <re2/re2.h>

#include "bisect/sandbox/sandbox.h"
#include "builders/llvm/llvm_releases.h"
#include "src/explain/switch.h"

namespace bisect {
namespace {

// Without optimisation, so that no miscompile can make a sanitizer speak. They go on after a report.
const Words& sanitizer_options() {
  static const Words options{
      "-fsanitize=address,undefined", "-fsanitize-recover=all", "-O0", "-g", "-w", "-fno-lto"};
  return options;
}

// A compiler that was built for a search has no run-time libraries for them.
bool can_sanitize(const Toolchain& toolchain, const fs::path& scratch) {
  const auto driver = toolchain.tools.find(is_of_family(toolchain, ToolFamily::gcc) ? "gcc" : "clang");
  if (driver == toolchain.tools.end()) return false;
  Words line{driver->second, "-x", "c", "-", "-o", "empty"};
  append(line, sanitizer_options());
  const std::string script = "echo 'int main(void) { return 0; }' | " + shell_join(line);
  return run_in_sandbox({.argv = {"sh", "-c", script}, .limits = {.seconds = 120}}, {}, scratch).ok();
}

Toolchain toolchain_with_sanitizers(const FailingCase& failing) {
  std::vector<Toolchain> choices;
  if (failing.good) choices.push_back(*failing.good);
  choices.push_back(failing.bad);
  const auto& installed = installed_llvm_releases();
  if (is_of_family(failing.bad, ToolFamily::llvm))
    std::for_each(installed.rbegin(), installed.rend(),
                  [&](auto& release) { choices.push_back(release.toolchain); });
  for (const auto& toolchain : choices) {
    if (can_sanitize(toolchain, failing.scratch)) return toolchain;
  }
  throw CannotExplain(
      "The program was not checked for undefined behaviour, because no compiler here has the sanitizers' "
      "libraries. On Debian they are in libclang-rt-N-dev.");
}

// What a configure script tries out is not the program.
std::vector<UndefinedBehaviour> reports_in(const std::string& text) {
  static const RE2 undefined(R"((?m)^(\S+:\d+)(?::\d+)?: runtime error: (.*))", RE2::Latin1);
  static const RE2 bad_address(R"((?m)^SUMMARY: AddressSanitizer: (\S+) (\S+))", RE2::Latin1);
  static const RE2 address("0x[0-9a-f]+");
  std::vector<UndefinedBehaviour> reports;
  UndefinedBehaviour one;
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, undefined, &one.where, &one.what);) {
    RE2::GlobalReplace(&one.what, address, "0x...");
    reports.push_back(one);
  }
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, bad_address, &one.what, &one.where);)
    reports.push_back(one);
  std::erase_if(reports, [](const UndefinedBehaviour& report) {
    return contains(report.where, "conftest.") || contains(report.where, "CMakeFiles/");
  });
  return reports;
}

}  // namespace

UndefinedBehaviour look_for_undefined_behaviour(const FailingCase& failing, const Words& files, Log& log) {
  log.show({.what = "running the program with the sanitizers"});
  Switch compilers(failing.scratch);
  compilers.set_bad(toolchain_with_sanitizers(failing));
  compilers.set({.driver_options = sanitizer_options(), .records = true});
  const ScratchFolder folder(failing.scratch);
  RunConditions conditions{folder.path(), 10 * failing.time_limit, compilers.variables()};
  conditions.is_variant = true;
  // A test may hide what its programs print.
  const fs::path logs = fs::path(conditions.environment.at("BISECT_WRITABLE")) / "sanitizers";
  fs::create_directory(logs);
  for (const char* name : {"ASAN_OPTIONS", "UBSAN_OPTIONS"})
    conditions.environment[name] =
        "verbosity=1:detect_leaks=0:halt_on_error=0:log_path='" + (logs / "log").string() + "'";
  const Outcome outcome = run_recipe(failing.spec, compilers.toolchain(), conditions);
  std::string text;
  for (const auto& file : list_folder(logs)) text += read_file(file);
  std::vector<UndefinedBehaviour> reports = reports_in(text);
  for (auto& report : reports) {
    report.where = replace_all(report.where, failing.spec.folder + "/", "");
    const auto is_there = [&](const fs::path& file) {
      return contains(report.where, file.filename().string() + ":");
    };
    if (std::ranges::any_of(files, is_there)) return report;
  }
  if (!reports.empty()) return reports[0];
  // Each of its processes has said that it started.
  if (text.empty())
    throw CannotExplain(
        "The test does not run the program, so that was not checked for undefined behaviour.");
  if (failing.verdict(outcome) != Verdict::good)
    throw CannotExplain(
        "The test does not pass with the sanitizers, so the program was not checked for undefined "
        "behaviour.");
  return {};
}

}  // namespace bisect
