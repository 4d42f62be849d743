#include "builders/gcc/gcc_releases.h"

#include <re2/re2.h>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/history/resolve.h"

namespace bisect {
namespace {

// The tool that a word names, itself or through links, as `c++` leads to `g++`. "" if it is none.
std::string tool_behind(const std::string& word) {
  constexpr int most_links = 8;
  if (family_of(word) != ToolFamily::none) return bare_tool_name(word);
  fs::path program = find_program(word).value_or("");
  for (int links = 0; links < most_links && fs::is_symlink(program); ++links) {
    program = program.parent_path() / fs::read_symlink(program);
    if (family_of(program) != ToolFamily::none) return bare_tool_name(program);
  }
  return "";
}

// Also behind a wrapper, as in `timeout 5 g++ a.cpp`, and in a setting, as in `make CC=cc`.
std::set<std::string> tools_named(const Needs& needs, ToolFamily family) {
  std::vector<Words> commands = needs.commands;
  for (const auto& value : needs.settings) commands.push_back(split(value, ' '));
  std::set<std::string> names;
  for (const auto& command : commands) {
    for (const auto& word : command) {
      const bool is_setting = RE2::PartialMatch(word, "^(-D)?[A-Z_:]+=");
      const std::string tool = tool_behind(is_setting ? word.substr(word.find('=') + 1) : word);
      if (tool.empty()) continue;
      if (family_of(tool) == family) names.insert(tool);
      if (!is_setting) break;
    }
  }
  return names;
}

// By what follows the name, such as "-12". MacPorts has "-mp-12", and each of Red Hat's toolsets a folder.
std::map<std::string, Toolchain> drivers_by_suffix() {
  static const RE2 driver(R"((.*?)((?:-mp)?-\d[\d.]*)?)");
  Words folders = split(environment_variable("PATH"), ':');
  for (const auto& toolset : list_folder("/opt/rh")) folders.push_back(toolset / "root/usr/bin");
  std::map<std::string, Toolchain> groups;
  for (const auto& folder : folders) {
    for (const auto& path : list_folder(folder)) {
      std::string name;
      std::string suffix;
      RE2::FullMatch(path.filename().string(), driver, &name, &suffix);
      // A launcher such as ccache would look the compiler up on PATH again.
      if (family_of(name) == ToolFamily::gcc && is_executable(path) &&
          fs::canonical(path).filename() != "ccache")
        groups[suffix.empty() ? folder : suffix].tools.emplace(name, path);
    }
  }
  return groups;
}

std::string answer_of(const fs::path& driver, const Words& options) {
  Words argv{driver};
  append(argv, options);
  return std::string(trim(run_process({.argv = argv, .limits = {.seconds = 30}}).output));
}

}  // namespace

bool needs_gcc(const Needs& needs) {
  return !tools_named(needs, ToolFamily::gcc).empty() && tools_named(needs, ToolFamily::llvm).empty();
}

std::vector<Release> gcc_releases_for(const Needs& needs) {
  const std::set<std::string> named = tools_named(needs, ToolFamily::gcc);
  std::vector<Release> releases;
  for (auto& [suffix, toolchain] : drivers_by_suffix()) {
    const auto driver = std::find_if(toolchain.tools.begin(), toolchain.tools.end(),
                                     [&](const auto& tool) { return named.contains(tool.first); });
    // Apple's gcc is Clang.
    if (driver == toolchain.tools.end() || contains(answer_of(driver->second, {"--version"}), "clang"))
      continue;
    toolchain.revision = answer_of(driver->second, {"-dumpfullversion", "-dumpversion"});
    const auto version = parse_version(toolchain.revision);
    if (!version) continue;
    Hasher fingerprint;
    for (const auto& [name, path] : toolchain.tools) fingerprint.add(program_identity(path));
    // The driver is only the front door.
    const fs::path proper = answer_of(driver->second, {"-print-prog-name=cc1"});
    for (const auto& path :
         proper.is_absolute() ? list_folder(proper.parent_path()) : std::vector<fs::path>{}) {
      if (is_executable(path)) fingerprint.add(program_identity(path));
    }
    toolchain.fingerprint = fingerprint.hex();
    releases.push_back({*version, toolchain, driver->second.parent_path().parent_path()});
  }
  return releases;
}

}  // namespace bisect
