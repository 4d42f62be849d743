#include "builders/stack/llvm_workspaces.h"

#include "bisect/base/error.h"

namespace bisect {
namespace {

// As many as there are sides.
constexpr size_t commits_kept = 4;

}  // namespace

fs::path LlvmWorkspaces::folder_of_commit(const BuildSite& project) const {
  const fs::path all = project.source.parent_path() / Checkout::shared_name / "llvm";
  fs::path folder = all / short_id(project.llvm.value().tree);
  const bool is_from_nothing = std::any_of(
      from_nothing_.begin(), from_nothing_.end(),
      [&](const auto& built) { return is_within(built.first, folder) && built.second == project.remedies; });
  if (project.clean && !is_from_nothing) remove_tree(folder);
  fs::create_directories(folder);
  fs::last_write_time(folder, fs::file_time_type::clock::now());
  keep_newest(all, commits_kept);
  return folder;
}

LlvmWorkspaces::Use LlvmWorkspaces::open(const BuildSite& project, const std::string& key) {
  const auto workspace_in = [&](const fs::path& parent) {
    // A transplant's tree lies among the objects of the project's workspace.
    return std::make_shared<Workspace>(source_.repository, parent,
                                       std::vector{Checkout::objects_in(project.source.parent_path())});
  };
  Use use{project};
  if (project.clean && source_.is_searched) {
    use.workspace = workspace_in(project.source.parent_path() / "layer");
  } else if (source_.is_searched || project.partial) {
    if (!quick_) quick_ = workspace_in(quick_parent_);
    use.workspace = quick_;
  } else {
    use.workspace = workspace_in(folder_of_commit(project));
  }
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
  // What is learnt about LLVM holds for all its commits.
  use.site.notes = project.notes.parent_path() / own.notes.filename();
  if (!source_.is_searched) use.site.edited_nearby.clear();
  return use;
}

void LlvmWorkspaces::note(const Use& use, const BuildWork& work) {
  const BuildSite& site = use.site;
  const auto before = from_nothing_.extract(site.source);
  const bool was_sound = use.was_empty || (before && before.mapped() == site.remedies);
  if (was_sound && (site.clean || work.cached == 0)) from_nothing_[site.source] = site.remedies;
}

}  // namespace bisect
