#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/history/resolve.h"
#include "builders/cmake/llvm_layer.h"
#include "builders/llvm/llvm_releases.h"
#include "builders/stack/stack_builder.h"

namespace bisect {
namespace {

LayerOption layer_from(const std::string& typed) {
  if (is_folder(typed) && !llvm_cmake_folder(typed).empty()) return {fs::canonical(typed)};
  if (!is_folder(typed) && parse_version(typed)) {
    const auto& releases = installed_llvm_releases();
    return {releases.at(pick_release(releases, typed)).prefix};
  }
  // Both a folder's name and a revision may hold an @.
  size_t at = is_folder(typed) ? typed.size() : typed.rfind('@');
  while (at != std::string::npos && at > 0 && !is_folder(typed.substr(0, at))) at = typed.rfind('@', at - 1);
  if (at == std::string::npos || at == 0)
    throw UsageError(
        "give an installed LLVM's version or folder, or a repository as DIR@REV or DIR@GOOD..BAD.");
  const Repository repository(typed.substr(0, at));
  const std::string revisions = at + 1 < typed.size() ? typed.substr(at + 1) : "HEAD";
  const size_t dots = revisions.find("..");
  return {repository.root(), resolve_revision(repository, revisions.substr(0, dots)),
          resolve_revision(repository, dots == std::string::npos ? revisions : revisions.substr(dots + 2))};
}

}  // namespace

LayerOption read_layer_option(const std::string& typed, const Repository& searched,
                              const Revision& bad_end) try {
  LayerOption layer = layer_from(with_home(typed));
  bool is_llvm = true;
  if (has_commits(layer)) {
    const Repository repository(layer.folder);
    is_llvm = llvm_folder(repository, repository.commit(layer.bad)).has_value();
  }
  if (is_llvm == llvm_folder(searched, bad_end).has_value())
    throw UsageError(
        "one of it and --repo must be LLVM, and the other the source of a project that uses LLVM.");
  return layer;
} catch (const UsageError& error) {
  throw UsageError("--layer {}: {}", typed, error.what());
}

}  // namespace bisect
