#include "recipes/run/sandbox_effects.h"

#include <re2/re2.h>

#include "bisect/base/error.h"

namespace bisect {
namespace {

// Programs do without their caches, and a compiler does not crash or hang for want of a file.
bool may_explain(const std::string& refused_path, const Cell& cell) {
  static const RE2 incidental(R"(/\.[^./]|/__pycache__/|\.gcda$|^/(dev|proc|sys|var)/)", RE2::Latin1);
  if (!cell.failure || RE2::PartialMatch(refused_path, incidental)) return false;
  return cell.failure->is_about_output() || cell.failure->kind == FailureKind::error ||
         cell.failure->kind == FailureKind::rejected_input;
}

}  // namespace

void throw_if_sandbox_showed(const Cell& cell, const std::vector<Access>& accesses, const Stage& stage,
                             const Inside& inside) {
  const fs::path original_folder = inside.original_of(inside.folder);
  for (const auto& access : accesses) {
    const fs::path path = fs::path(access.path).lexically_normal();
    if (access.kind == Access::Kind::refused && may_explain(inside.original_of(path), cell))
      inside.throw_refusal(path);
    const bool opens = access.kind == Access::Kind::read || access.kind == Access::Kind::started;
    if (!opens || original_folder == inside.folder || !is_within(path, original_folder)) continue;
    const fs::path copy = inside.mirror / path.relative_path();
    if (is_within(path, inside.mirror) || !is_file(copy) || !stage.is_made_by_a_step(copy) ||
        inside.is_kept(copy))
      continue;
    throw MachineError(
        "the test runs in a copy of its folder. It made {0} there, and then used your own {0} by its "
        "absolute path. "
        "Have it use relative paths, or configure a new build folder.",
        path.lexically_relative(original_folder).string());
  }
}

}  // namespace bisect
