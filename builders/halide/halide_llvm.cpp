#include "builders/halide/halide_llvm.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "builders/cmake/llvm_layer.h"
#include "builders/common/homebrew.h"
#include "builders/halide/halide_needs.h"
#include "builders/halide/halide_toolchain.h"
#include "builders/llvm/llvm_releases.h"

namespace bisect {
namespace {

// Halide's runtime is compiled to bitcode by Clang, and LLVM reads that of a somewhat older one.
constexpr int oldest_usable_majors = 2;

HalideNeeds needs_of_both_ends(const BuilderContext& halide) {
  const HalideNeeds bad = halide_needs_at(halide.repository, halide.bad_end);
  return halide.good_end ? bad.and_those_of(halide_needs_at(halide.repository, *halide.good_end)) : bad;
}

int major_version_at(const Repository& llvm, const Revision& revision) {
  int major = 0;
  for (const char* path : {"CMakeLists.txt", "llvm/CMakeLists.txt", "cmake/Modules/LLVMVersion.cmake"})
    RE2::PartialMatch(llvm.read(revision.tree, path).value_or(""), R"(set\(LLVM_VERSION_MAJOR (\d+))",
                      &major);
  return major;
}

void require_to_take(const BuilderContext& halide, int llvm_major) {
  const HalideNeeds needs = halide_needs_at(halide.repository, halide.bad_end);
  if (llvm_major == 0 || needs.takes(llvm_major) ||
      (llvm_major > needs.oldest_llvm && needs.only_warns_of_newer_llvm))
    return;
  throw UsageError("Halide at {} takes {}, not {}. Give another --layer.", short_id(halide.bad_end.id),
                   needs.llvm_range(), llvm_major);
}

}  // namespace

LlvmMajors majors_of_both_ends(const BuilderContext& llvm) {
  const int bad = major_version_at(llvm.repository, llvm.bad_end);
  const int good = major_version_at(llvm.repository, llvm.good_end.value_or(llvm.bad_end));
  return {std::min(good, bad), std::max(good, bad)};
}

std::optional<Release> clang_for(LlvmMajors majors) {
  std::optional<Release> best;
  for (const auto& release : installed_llvm_releases()) {
    const int major = release.version[0];
    if (major <= majors.oldest && major >= majors.newest - oldest_usable_majors &&
        release.toolchain.tools.contains("clang"))
      best = release;
  }
  return best;
}

fs::path lld_cmake_folder(const fs::path& llvm_root) {
  fs::path beside = llvm_cmake_folder(llvm_root).parent_path() / "lld";
  if (is_file(beside / "LLDConfig.cmake")) return beside;
  const auto apart = formula_beside(llvm_root, "lld");
  return apart && is_file(*apart / "lib/cmake/lld/LLDConfig.cmake") ? *apart / "lib/cmake/lld" : "";
}

fs::path installed_llvm_for_halide(const BuilderContext& context) {
  const HalideNeeds needs = needs_of_both_ends(context);
  if (needs.oldest_llvm > needs.newest_llvm) {
    throw UsageError(
        "no LLVM suits both ends: one takes {}, and the other {}. Search a part of the range, or give "
        "--layer LLVM@REV --pair-by-date.",
        halide_needs_at(context.repository, context.good_end.value_or(context.bad_end)).llvm_range(),
        halide_needs_at(context.repository, context.bad_end).llvm_range());
  }
  // A revision is written against the LLVM of its day, and its own version's release came months later.
  const auto merit = [&](const Release& release) {
    const int major = release.version[0];
    return std::tuple(!needs.needs_lld() || !lld_cmake_folder(release.prefix).empty(),
                      clang_for({major, major}).has_value(), major <= needs.own_major,
                      -std::abs(major - needs.own_major));
  };
  std::optional<Release> best;
  for (const auto& release : installed_llvm_releases()) {
    if (needs.takes(release.version[0]) && !llvm_cmake_folder(release.prefix).empty() &&
        (!best || merit(release) > merit(*best)))
      best = release;
  }
  if (best) return best->prefix;
  throw UsageError("this Halide needs {1}. Install llvm-{0}-dev and clang-{0}{2}, or give --layer.",
                   std::clamp(needs.own_major, needs.oldest_llvm, needs.newest_llvm), needs.llvm_range(),
                   needs.needs_lld() ? " with its liblld-dev" : "");
}

void check_llvm_for_halide(const BuilderContext& context, const fs::path& prefix) {
  const int major = installed_llvm_layer(prefix)->major_version();
  require_to_take(context, major);
  if (needs_of_both_ends(context).needs_lld() && lld_cmake_folder(prefix).empty())
    throw MachineError(
        "this Halide needs LLD's libraries, which {} lacks. Install them; on Debian: apt install "
        "liblld-{}-dev",
        prefix.string(), major);
}

void add_halides_needs(const BuilderContext& halide, const BuilderContext& llvm, LlvmNeeds& needs) {
  const int major = major_version_at(llvm.repository, llvm.bad_end);
  if (!halide.options.layer.by_date) require_to_take(halide, major);
  const HalideNeeds own = needs_of_both_ends(halide);
  needs.back_ends.merge(back_ends_for_halide(halide.needs));
  needs.back_ends.insert(own.back_ends.begin(), own.back_ends.end());
  if (own.needs_lld()) needs.library_projects.insert("lld");
  if (!clang_for(majors_of_both_ends(llvm))) needs.tools["clang"] = {"clang", "clang"};
}

}  // namespace bisect
