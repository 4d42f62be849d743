// A private checkout.
//
// It is a repository of its own that borrows the user's objects, because checking out from theirs would
// rewrite their index. It outlives the run, so that the next one rewrites only the files that differ.
#pragma once

#include <functional>
#include <memory>

#include "bisect/history/lacking_files.h"
#include "bisect/history/submodules.h"

namespace bisect {

class Checkout {
 public:
  // This file holds the tree. It is absent during a move, so that a move which was killed is noticed.
  static constexpr const char* stamp_name = "checked-out";

  // The checkouts that take turns in one folder share what is under this name.
  static constexpr const char* shared_name = ".shared";

  // The caller must have `folder` to itself. It also borrows the objects in the folders of `lenders`.
  Checkout(const Repository& origin, fs::path folder, const std::vector<fs::path>& lenders = {});

  // Where the objects are that a checkout in this folder writes.
  static fs::path objects_in(const fs::path& folder) { return folder / shared_name / "objects"; }
  [[nodiscard]] fs::path objects() const { return objects_in(folder_); }

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] fs::path source() const { return folder_ / "source"; }

  // The parent for scratch folders. It stays where it is when another checkout takes its turn.
  [[nodiscard]] fs::path scratch() const { return folder_ / shared_name / "scratch"; }

  // Objects written here stay out of the user's repository. Every checkout of the folder sees them.
  [[nodiscard]] git_repository* handle() const { return repo_.get(); }

  // No other program has been at the files since this process wrote them.
  [[nodiscard]] bool is_untouched() const { return is_untouched_; }

  // Of the revision that it was last moved to. They are left out.
  [[nodiscard]] const LackingFiles& lacking() const { return lacking_; }

  // Likewise. Their folders are empty.
  [[nodiscard]] const std::vector<Submodule>& left_out() const { return left_out_; }

  // Whether a move to this tree begins with an empty folder, without the files that git does not track.
  [[nodiscard]] bool starts_anew_for(const std::string& tree) const;

  // Files that stay the same keep their times.
  void move_to(const Revision& revision, Submodules& submodules);

  // Checks out one of those that are left out, and touches nothing else. False if it cannot be fetched.
  bool add(const Submodule& submodule, Submodules& submodules);

  // The next move begins with an empty folder.
  void start_anew() const { fs::remove(folder_ / stamp_name); }

  // The tree less those of the folders that it has.
  [[nodiscard]] std::string without(const std::string& tree, const Words& folders) const;

  // For work that runs the user's commands here. The next move then looks at every file and undoes their
  // edits. Untracked files stay, as they do under `git bisect`, unless the work was cut short: half a file
  // would pass for up to date. Files that differ from those of the last loan are newer than that loan.
  void lend(const std::function<void()>& work);

 private:
  void link_to(const Repository& origin, const std::vector<fs::path>& lenders);
  void clear(const Revision& next);
  void renew_files_since_last_loan() const;
  Words write_files(const std::string& old_tree, const std::string& tree, const Words* only);
  [[nodiscard]] std::string checked_out_tree() const;

  Repository origin_;
  fs::path folder_;
  std::shared_ptr<git_repository> repo_;
  bool is_untouched_ = false;
  LackingFiles lacking_;
  std::vector<Submodule> left_out_;
};

}  // namespace bisect
