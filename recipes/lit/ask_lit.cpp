#include "recipes/lit/ask_lit.h"

#include "bisect/base/host.h"
#include "bisect/sandbox/sandbox.h"

namespace bisect {

std::optional<fs::path> lit_config_in(const fs::path& folder) {
  for (const char* name : {"lit.cfg.py", "lit.cfg"}) {
    if (is_file(folder / name)) return folder / name;
  }
  return std::nullopt;
}

std::optional<fs::path> lit_suite_of(const fs::path& folder) {
  if (auto config = lit_config_in(folder)) return config;
  return folder.has_relative_path() ? lit_suite_of(folder.parent_path()) : std::nullopt;
}

LitAnswer ask_lit(const fs::path& test, const std::string& text, const Toolchain& toolchain) {
  const auto python = find_program("python3");
  if (!python) return {.trouble = "python3 is not installed"};
  const ScratchFolder scratch(fs::temp_directory_path());
  write_file(scratch.path() / "test", text);
  Words argv{*python,
             "-I",
             "-B",
             "-c",
             lit_files().at("expand.py"),
             scratch.path() / "test",
             test,
             lit_suite_of(test.parent_path()).value_or("")};
  for (const char* name : {"llvm-config", "opt", "llc", "FileCheck"}) {
    // A release may have borrowed another's FileCheck.
    const auto tool = toolchain.tools.find(name);
    if (tool != toolchain.tools.end() && has(toolchain.search_path, tool->second.parent_path()))
      argv.push_back(tool->first + "=" + tool->second.string());
  }
  // The suite's configuration is code, and runs the toolchain's programs.
  const ProcessResult result = run_in_sandbox({.argv = argv, .limits = {.seconds = 300}});
  LitAnswer answer;
  for (const auto line : lines_of(result.output)) {
    const std::string said(line.substr(line.find('\t') + 1));
    if (line.starts_with("line\t")) answer.lines.push_back(said);
    if (line.starts_with("unsupported\t")) answer.unsupported = said;
  }
  if (result.ok()) return answer;
  if (contains(result.errors, "No module named 'lit'"))
    return {.trouble = "lit is not installed; Debian has it in llvm-N-tools"};
  const auto complaints = lines_of(trim(result.errors));
  return {.trouble = complaints.empty() ? "lit did not finish" : shorten(printable(complaints.back()), 300)};
}

}  // namespace bisect
