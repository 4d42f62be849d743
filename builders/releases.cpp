#include "builders/releases.h"

#include "bisect/base/error.h"
#include "builders/gcc/gcc_releases.h"
#include "builders/halide/halide_toolchain.h"
#include "builders/llvm/llvm_releases.h"

namespace bisect {
namespace {

// A program that one release has is under test, so the system's must not stand in for another's.
void note_missing_programs(std::vector<Release>& releases, const Needs& needs) {
  std::set<std::string> names;
  for (const auto& release : releases) {
    if (has_everyday_programs(release.toolchain)) continue;
    for (const auto& [name, path] : release.toolchain.tools) names.insert(name);
  }
  for (auto& release : releases) {
    for (const auto& program : needs.subjects) {
      // Nothing else in the command can be this toolchain's.
      if (family_of(program) == ToolFamily::gcc && needs_gcc(needs) &&
          is_of_family(release.toolchain, ToolFamily::llvm))
        names.insert(bare_tool_name(program));
      const auto name = match_tool(program, names);
      // Only one release has a clang-14, but in a command that means each one's clang.
      const auto& tools = release.toolchain.tools;
      if (name && !tools.contains(*name) && !tools.contains(bare_tool_name(*name)))
        release.toolchain.missing.insert(*name);
    }
  }
}

}  // namespace

std::vector<Release> find_releases(bool installed, const Words& prefixes, const Needs& needs,
                                   const fs::path& cache) {
  const bool for_halide = needs_halide(needs);
  const bool for_gcc = !for_halide && needs_gcc(needs);
  std::vector<Release> releases;
  const auto add = [&](Release release, bool is_users) {
    for (const auto& other : releases) {
      if (other.prefix == release.prefix && other.version == release.version) return;
      if (other.toolchain.revision != release.toolchain.revision) continue;
      if (!is_users) return;
      release.toolchain.revision += "@" + release.prefix.string();
    }
    releases.push_back(std::move(release));
  };
  for (const auto& prefix : prefixes) {
    if (!is_folder(prefix)) throw UsageError("--toolchain {}: there is no such folder.", prefix);
    if (for_halide) {
      auto halides = halides_in(fs::canonical(prefix), cache / "halides");
      if (halides.empty())
        throw UsageError("--toolchain {}: it has no include/Halide.h with a shared libHalide.", prefix);
      for (auto& release : halides) add(std::move(release), true);
      continue;
    }
    Release release = llvm_release_at(fs::canonical(prefix), needs);
    if (release.toolchain.tools.empty())
      throw UsageError("--toolchain {}: there are no programs in it or in its bin folder.", prefix);
    add(std::move(release), true);
  }
  for (const auto& prefix : installed&& for_halide ? usual_halide_prefixes() : std::vector<fs::path>{}) {
    for (auto& release : halides_in(prefix, cache / "halides")) add(std::move(release), false);
  }
  if (installed && !for_halide) {
    for (auto& release : for_gcc ? gcc_releases_for(needs) : llvm_releases_for(needs))
      add(std::move(release), false);
  }
  if (releases.empty())
    throw UsageError("no {} release is installed. Install one (apt install {}), or give --toolchain PREFIX.",
                     for_halide ? "Halide"
                     : for_gcc  ? "GCC"
                                : "LLVM",
                     for_halide ? "libhalide14-0-dev"
                     : for_gcc  ? "g++"
                                : "llvm-16");
  note_missing_programs(releases, needs);
  // One without a version stays after the others, in the order given.
  std::stable_sort(releases.begin(), releases.end(), [](const Release& a, const Release& b) {
    return std::pair(a.version.empty(), a.version) < std::pair(b.version.empty(), b.version);
  });
  return releases;
}

}  // namespace bisect
