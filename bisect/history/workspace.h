// A private checkout.
//
// It is a repository of its own that borrows the user's objects, because checking out from theirs would
// rewrite their index. It outlives the run, so that the next one builds incrementally.
#pragma once

#include <memory>
#include <optional>

#include "bisect/history/repository.h"

namespace bisect {

class Workspace {
 public:
  // Takes a folder under `parent` that no other process is using.
  Workspace(const Repository& origin, const fs::path& parent);

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] fs::path source() const { return folder_ / "source"; }

  // Objects written here stay out of the user's repository.
  [[nodiscard]] git_repository* handle() const { return repo_.get(); }

  // Writes only the files that differ from the last checkout; the others keep their times.
  void check_out(const Revision& revision);

  // Call before running the user's commands here. The next checkout then looks at every file and
  // undoes their edits. Untracked files stay, as they do under `git bisect`.
  void expect_edits();

 private:
  void link_to(const Repository& origin);
  [[nodiscard]] fs::path state_file() const { return folder_ / "checked-out"; }

  Repository origin_;
  fs::path folder_;
  std::optional<FileLock> lock_;
  std::shared_ptr<git_repository> repo_;
};

}  // namespace bisect
