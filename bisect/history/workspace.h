// A private checkout, and the build folders beside it.
//
// It is a repository of its own that borrows the user's objects, because checking out from theirs would
// rewrite their index. It outlives the run, so that the next one builds incrementally.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "bisect/history/repository.h"

namespace bisect {

class Workspace {
 public:
  // Takes a folder under `parent` that no other process is using.
  Workspace(const Repository& origin, const fs::path& parent);

  // Empties those under `parent` that no process is using.
  static void drop_idle(const fs::path& parent);

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] fs::path source() const { return folder_ / "source"; }

  // A builder's own folder beside a checkout. It is made, and counts as just used. Checking out may remove
  // it.
  static fs::path build_area(const fs::path& source, const std::string& builder_key);
  void drop_old_build_areas() const;

  // The area is then removed whenever the checkout loses its untracked files.
  static void tie_to_checkout(const fs::path& area);

  // Objects written here stay out of the user's repository.
  [[nodiscard]] git_repository* handle() const { return repo_.get(); }

  // Writes only the files that differ from the last checkout; the others keep their times.
  void check_out(const Revision& revision);

  // For work that runs the user's commands here. The next checkout then looks at every file and undoes their
  // edits. Untracked files stay, as they do under `git bisect`, unless the work was cut short: half a file
  // would pass for up to date.
  void lend(const std::function<void()>& work);

  // What was built since the last checkout cannot be trusted then.
  [[nodiscard]] bool clock_has_stepped_back() const;

 private:
  void link_to(const Repository& origin);
  [[nodiscard]] bool wait_until_later_than(const fs::path& files) const;  // false if that is far off
  [[nodiscard]] bool is_misdated(const fs::path& files) const;
  void clear();
  void write_files(const std::string& old_tree, const std::string& tree, const Words* only, bool cleans);
  [[nodiscard]] std::string checked_out_tree() const;
  [[nodiscard]] fs::path builds() const { return folder_ / "builds"; }

  Repository origin_;
  fs::path folder_;
  std::optional<FileLock> lock_;
  std::shared_ptr<git_repository> repo_;
  bool is_untouched_ = false;  // since this process checked it out
};

}  // namespace bisect
