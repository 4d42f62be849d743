#include "builders/halide/halide_toolchain.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/history/resolve.h"
#include "builders/common/host_compiler.h"
#include "builders/llvm/llvm_needs.h"

namespace bisect {
namespace {

std::optional<Release> halide_at(const fs::path& prefix, const fs::path& library, const std::string& suffix,
                                 const fs::path& folder) {
  const fs::path include = is_folder(prefix / "include" / ("halide" + suffix))
                               ? prefix / "include" / ("halide" + suffix)
                               : prefix / "include";
  if (!is_file(include / "Halide.h")) return std::nullopt;
  const fs::path description =
      library.parent_path() / "cmake" / ("Halide" + suffix) / "HalideConfigVersion.cmake";
  std::string dotted;
  if (is_file(description))
    RE2::PartialMatch(read_file(description), R"re(set\(PACKAGE_VERSION "([\d.]+))re", &dotted);

  Words includes{shell_quote(include.string())};
  for (const fs::path& tools :
       {prefix / "src" / ("halide" + suffix), prefix / "share/Halide/tools", prefix / "share/tools"}) {
    if (is_folder(tools)) includes.push_back(shell_quote(tools.string()));
  }
  const HostCompiler compiler = find_host_compiler(true);
  Toolchain toolchain{.revision = dotted.empty() ? prefix.string() : dotted,
                      .fingerprint = Hasher().add(program_identity(library)).add(compiler.identity).hex()};
  const fs::path script = folder / toolchain.fingerprint / "bin" / halide_compiler;
  write_halide_compiler(script, compiler.cxx, includes, shell_quote(library.string()), true);
  toolchain.tools[halide_compiler] = script;
  toolchain.search_path = {script.parent_path()};
  return Release{parse_version(dotted).value_or(std::vector<int>{}), toolchain, prefix};
}

}  // namespace

bool needs_halide(const Needs& needs) {
  return std::any_of(needs.commands.begin(), needs.commands.end(),
                     [](const Words& command) { return has(command, halide_compiler); });
}

void write_halide_compiler(const fs::path& file, const std::string& cxx, const Words& include_folders,
                           const std::string& library, bool has_rtti) {
  const std::string script =
      fmt::format(R"sh(#!/bin/sh
root=$(cd "$(dirname "$0")/.." && pwd)
library={}
exec {} -std=c++17 -w{} -I{} "$@" "$library" -Wl,-rpath,"$(dirname "$library")" -lpthread -ldl
)sh",
                  library, cxx, has_rtti ? "" : " -fno-rtti", fmt::join(include_folders, " -I"));
  write_if_changed(file, script);
  make_executable(file);
}

std::string halide_compiler_by_hand() {
  return fmt::format(
      R"sh(mkdir -p build/bin && printf '%s\n' '#!/bin/sh' 'b=$(cd "$(dirname "$0")/.." && pwd)' )sh"
      R"sh('exec ${{CXX:-c++}} -std=c++17 -w $(grep -o -m1 -e -fno-rtti "$b/build.ninja") -I"$b/include" )sh"
      R"sh(-I"$b/../tools" "$@" -L"$b/src" -Wl,-rpath,"$b/src" -lHalide -lpthread -ldl' )sh"
      R"sh(> build/bin/{0} && chmod +x build/bin/{0})sh",
      halide_compiler);
}

std::vector<Release> halides_in(const fs::path& prefix, const fs::path& folder) {
  static const RE2 library(R"(libHalide(\d*)\.(?:so|dylib))");
  std::vector<Release> releases;
  for (const fs::path& libraries :
       {prefix / "lib", prefix / "lib64", prefix / "lib" / (host_architecture() + "-linux-gnu")}) {
    for (const auto& path : list_folder(libraries)) {
      std::string suffix;
      if (!RE2::FullMatch(path.filename().string(), library, &suffix)) continue;
      if (auto release = halide_at(prefix, path, suffix, folder)) releases.push_back(std::move(*release));
    }
  }
  return releases;
}

std::vector<fs::path> usual_halide_prefixes() {
  std::vector<fs::path> prefixes{"/usr", "/usr/local", "/opt/homebrew", "/opt/local",
                                 "/home/linuxbrew/.linuxbrew"};
  for (const char* variable : {"Halide_ROOT", "CONDA_PREFIX"}) {
    if (is_folder(environment_variable(variable))) prefixes.emplace_back(environment_variable(variable));
  }
  return prefixes;
}

std::set<std::string> back_ends_for_halide(const Needs& needs) {
  static const RE2 target(
      R"((?:\w*target=|\w*TARGET=)?(host|(?:x86|arm|powerpc|riscv|mips|hexagon)-(?:32|64))((?:-\w+)*))");
  std::set<std::string> words = needs.settings;
  for (const auto& command : needs.commands) words.insert(command.begin(), command.end());
  std::set<std::string> back_ends;
  for (const auto& word : words) {
    std::string architecture;
    std::string features;
    if (!RE2::FullMatch(word, target, &architecture, &features)) continue;
    back_ends.insert(
        back_end_of(architecture == "host" ? host_architecture() : replace_all(architecture, "-", "")));
    if (contains(features, "-cuda")) back_ends.insert("NVPTX");
    if (contains(features, "-hvx")) back_ends.insert("Hexagon");
  }
  if (back_ends.empty()) back_ends.insert(back_end_of(host_architecture()));
  return back_ends;
}

}  // namespace bisect
