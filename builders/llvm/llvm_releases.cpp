#include "builders/llvm/llvm_releases.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/history/resolve.h"
#include "bisect/sandbox/sandbox.h"
#include "builders/common/homebrew.h"
#include "builders/llvm/llvm_needs.h"

namespace bisect {
namespace {

std::set<fs::path> installed_prefixes() {
  std::set<fs::path> prefixes;
  // Debian, Fedora, Gentoo, MacPorts, and Homebrew on Arm, Intel and Linux.
  static const RE2 versioned_folder(R"(llvm([-@]?\d[\d.]*)?)");
  Words parents{"/usr/lib",          "/usr/lib64",     "/opt/local/libexec",
                "/opt/homebrew/opt", "/usr/local/opt", "/home/linuxbrew/.linuxbrew/opt"};
  if (const std::string brew = environment_variable("HOMEBREW_PREFIX"); !brew.empty())
    parents.push_back(brew + "/opt");
  for (const auto& parent : parents) {
    for (const auto& folder : list_folder(parent)) {
      if (RE2::FullMatch(folder.filename().string(), versioned_folder) && is_folder(folder / "bin")) {
        prefixes.insert(fs::canonical(folder));
      }
    }
  }
  static const RE2 config_tool(R"(llvm-config(-?\d[\d.]*)?)");
  for (const auto& folder : split(environment_variable("PATH"), ':')) {
    for (const auto& path : list_folder(folder)) {
      if (!RE2::FullMatch(path.filename().string(), config_tool) || !is_executable(path)) continue;
      const fs::path home = fs::canonical(path).parent_path().parent_path();
      if (prefixes.contains(home)) continue;
      const fs::path bin(trim(run_process({.argv = {path, "--bindir"}, .limits = {.seconds = 30}}).output));
      prefixes.insert(is_folder(bin) ? fs::canonical(bin).parent_path() : home);
    }
  }
  return prefixes;
}

std::vector<int> version_of(const Toolchain& toolchain, const Needs& needs) {
  static const RE2 dotted(R"((?m)(?:^|version |LLD |\) )(\d{1,3})\.(\d{1,4})\.(\d{1,4}))");
  Words tools{"llvm-config", "llc", "opt", "clang", "ld.lld", "gcc"};
  for (const auto& program : needs.subjects) tools.push_back(bare_tool_name(program));
  for (const auto& tool : tools) {
    if (!toolchain.tools.contains(tool)) continue;
    // A tool that does not know the option may go on to write its usual output.
    const ProcessResult result =
        run_in_sandbox({.argv = {toolchain.tools.at(tool), "--version"}, .limits = {.seconds = 30}});
    if (is_apples_version(result.output)) return {};
    std::vector<int> version(3);
    if (RE2::PartialMatch(result.output, dotted, version.data(), &version[1], &version[2])) return version;
  }
  return {};
}

// A tool answers to all the names that it has had. One of them may be taken by a script of another purpose.
void add_other_names(Toolchain& toolchain) {
  for (const auto& [name, path] : std::map(toolchain.tools)) {
    const Words names = names_over_time(name);
    if (names.size() == 1 || is_script(path)) continue;
    for (const auto& other : names) {
      if (!toolchain.tools.contains(other) || is_script(toolchain.tools[other]))
        toolchain.tools[other] = path;
    }
  }
}

}  // namespace

Release llvm_release_at(const fs::path& prefix, const Needs& needs) {
  const fs::path bin = is_folder(prefix / "bin") ? prefix / "bin" : prefix;
  Release release{.toolchain = {.search_path = {bin}}, .prefix = prefix};
  Toolchain& toolchain = release.toolchain;
  for (const char* part : {"lld", "flang"}) {
    if (const auto formula = formula_beside(prefix, part)) toolchain.search_path.push_back(*formula / "bin");
  }
  Hasher fingerprint;
  for (const auto& folder : toolchain.search_path) {
    for (const auto& path : list_folder(folder)) {
      if (!is_executable(path)) continue;
      toolchain.tools.emplace(path.filename(), path);
      fingerprint.add(program_identity(path));
    }
    for (const auto& path : list_folder(folder.parent_path() / "lib")) {
      if (is_file(path) && path.extension() != ".a") fingerprint.add(program_identity(path));
    }
  }
  add_other_names(toolchain);
  // These only look at output, so any release's will do. Debian packs them apart from the rest.
  for (const auto& [name, tool] : work_out_llvm_needs(needs, well_known_llvm_tools()).tools) {
    // Whether the driver needs one of its helpers shows when it starts it.
    if (toolchain.tools.contains(name) || tool.is_helper) continue;
    const auto helper =
        has(Words{"FileCheck", "count", "not", "split-file"}, name) ? find_any_version(name) : std::nullopt;
    if (helper) {
      toolchain.tools[name] = *helper;
    } else {
      toolchain.missing.insert(name);
    }
  }
  toolchain.fingerprint = fingerprint.add_all(toolchain.missing).hex();
  release.version = version_of(toolchain, needs);
  toolchain.revision =
      release.version.empty() ? prefix.string() : fmt::format("{}", fmt::join(release.version, "."));
  return release;
}

std::vector<Release> llvm_releases_for(const Needs& needs) {
  std::vector<Release> releases;
  for (const auto& prefix : installed_prefixes()) {
    if (Release release = llvm_release_at(prefix, needs); !release.version.empty())
      releases.push_back(std::move(release));
  }
  std::stable_sort(releases.begin(), releases.end(), [](auto& a, auto& b) { return a.version < b.version; });
  return releases;
}

const std::vector<Release>& installed_llvm_releases() {
  static const std::vector<Release> releases = llvm_releases_for({});
  return releases;
}

}  // namespace bisect
