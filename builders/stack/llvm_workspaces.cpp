#include "builders/stack/llvm_workspaces.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"

namespace bisect {
namespace {

// One for each side, and the quick one.
constexpr size_t sound_ones_kept = 5;

}  // namespace

std::shared_ptr<Workspace> LlvmWorkspaces::choose(const BuildSite& project) {
  const fs::path top = project.source.parent_path();
  // A transplant's tree lies among the objects of the project's workspace.
  const auto workspace_in = [&](const fs::path& parent) {
    return std::make_shared<Workspace>(source_.repository, parent, std::vector{Checkout::objects_in(top)});
  };
  if (!project.clean) {
    if (!quick_) quick_ = workspace_in(quick_parent_);
    return quick_;
  }
  if (source_.is_searched) return workspace_in(top / "layer");
  for (const auto& [workspace, tree, remedies] : sound_) {
    if (tree != project.llvm.value().tree || remedies != project.remedies) continue;
    if (workspace == quick_) quick_.reset();  // a side's programs may load its libraries, so it must not move
    return workspace;
  }
  const fs::path all = top / Checkout::shared_name / "llvm";
  if (std::ranges::none_of(
          sound_, [&](const Sound& one) { return is_within(one.workspace->checkout().folder(), all); }))
    remove_tree(all);  // what earlier invocations have left
  const fs::path folder =
      all / Hasher().add(project.llvm.value().tree).add_all(project.remedies).hex().substr(0, 12);
  remove_tree(folder);
  return workspace_in(folder);
}

LlvmWorkspaces::Use LlvmWorkspaces::open(const BuildSite& project, const std::string& key) {
  Use use{.site = project, .workspace = choose(project)};
  Workspace& workspace = *use.workspace;
  use.was_empty = workspace.is_empty();
  workspace.check_out(project.llvm.value());
  // Its build is not watched, so it gets all its submodules.
  for (const auto& left_out = workspace.checkout().left_out(); !left_out.empty();) {
    const Submodule submodule = left_out.front();
    if (!workspace.add(submodule))
      throw MachineError("{}", workspace.submodules().complaint_about(submodule));
  }
  const BuildSite own = workspace.site_for(*project.llvm, key);
  use.site.revision = own.revision;
  use.site.source = own.source;
  use.site.area = own.area;
  // What is learnt about LLVM holds wherever it is built.
  use.site.notes = project.notes.parent_path() / own.notes.filename();
  if (!source_.is_searched) use.site.edited_nearby.clear();
  return use;
}

void LlvmWorkspaces::note(const Use& use, const BuildWork& work) {
  const BuildSite& site = use.site;
  bool was_sound = use.was_empty;
  std::erase_if(sound_, [&](const Sound& one) {
    if (one.workspace != use.workspace) return false;
    was_sound = one.tree == site.revision.tree && one.remedies == site.remedies;
    return true;
  });
  if (was_sound && !source_.is_searched && (site.clean || work.cached == 0))
    sound_.push_front({use.workspace, site.revision.tree, site.remedies});
  if (sound_.size() <= sound_ones_kept) return;
  if (const fs::path folder = sound_.back().workspace->checkout().folder();
      folder.parent_path() != quick_parent_)
    remove_tree(folder);
  sound_.pop_back();
}

}  // namespace bisect
