// A folder that one process at a time builds in.
//
// It holds the quick checkout and its build folders, which move from revision to revision. A fresh build
// takes their place by renaming: the quick ones are set aside, and the side's own are brought in. All builds
// thus have the same paths, so that objects can be shared and a path cannot tell two sides apart.
#pragma once

#include "bisect/history/checkout.h"
#include "bisect/model/builder.h"
#include "builders/common/build_folders.h"

namespace bisect {

class Workspace {
 public:
  // Takes a folder under `parent` that no other process is using. `lenders` are as for a Checkout.
  Workspace(const Repository& origin, const fs::path& parent, std::vector<fs::path> lenders = {});

  // Empties those under `parent` that no process is using.
  static void drop_idle(const fs::path& parent);

  // The quick checkout. Its handle works whatever is in place.
  [[nodiscard]] Checkout& checkout() { return checkout_; }
  [[nodiscard]] const BuildFolders& builds() const { return builds_; }
  [[nodiscard]] const Submodules& submodules() const { return submodules_; }
  [[nodiscard]] fs::path pairs_folder() const { return folder_ / "pairs"; }

  // An empty file for a build's output. The oldest logs make room for it.
  [[nodiscard]] fs::path new_log(const std::string& name) const;

  // A checkout and build folders of their own. They begin empty, and lie on the shelf while not in place.
  struct Side {
    explicit Side(const Workspace& workspace) : shelf(workspace.checkout_.scratch()) {}
    ScratchFolder shelf;
    std::optional<Checkout> checkout;
  };

  // The quick folders are back in place when this returns or throws.
  void with_side(Side& side, const std::function<void()>& work);
  [[nodiscard]] bool has_side_in_place() const { return side_ != nullptr; }

  // The rest are about what is in place.

  [[nodiscard]] Checkout& checkout_in_place();

  // Nothing has been checked out or built.
  [[nodiscard]] bool is_empty() const;

  // Drops the build folders that the move would leave wrong.
  void check_out(const Revision& revision);

  // Adds a submodule that the checkout leaves out. False if it cannot be fetched.
  bool add(const Submodule& submodule) { return checkout_in_place().add(submodule, submodules_); }

  // Drops all that has been built, because a build does not notice that an empty folder has been filled.
  void start_anew();

  // For a build of the revision by the builder that has this key.
  [[nodiscard]] BuildSite site_for(const Revision& revision, const std::string& builder_key) const;

 private:
  Repository origin_;
  std::vector<fs::path> lenders_;
  std::optional<FileLock> lock_;
  fs::path folder_;
  Checkout checkout_;
  BuildFolders builds_{folder_ / "builds"};
  Submodules submodules_{origin_, folder_ / Checkout::shared_name / "submodules", checkout_.objects()};
  Side* side_ = nullptr;
};

}  // namespace bisect
