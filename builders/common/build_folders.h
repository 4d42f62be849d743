// The builders' own folders beside a checkout, one for each configuration.
#pragma once

#include "bisect/base/files.h"

namespace bisect {

// What builders learn about a project, as opposed to what they make. These files outlive a clean build.
inline constexpr const char* programs_list_name = "programs";
inline constexpr const char* header_plan_name = "header-plan.json";

// Where clean builds keep what they share (clean_pair.h).
inline fs::path pairs_beside(const fs::path& source) { return source.parent_path() / "pairs"; }

// Removes the other entries of the folder.
void keep_newest(const fs::path& folder, size_t count);

class BuildFolders {
 public:
  explicit BuildFolders(fs::path folder) : folder_(std::move(folder)) {}
  static BuildFolders beside(const fs::path& source) { return BuildFolders(source.parent_path() / "builds"); }

  [[nodiscard]] const fs::path& folder() const { return folder_; }

  // The folder is made if need be, and counts as just used.
  [[nodiscard]] fs::path area(const std::string& builder_key, bool must_be_empty) const;

  // An area that is tied is dropped whenever the checkout loses its untracked files.
  static void tie_to_checkout(const fs::path& area);

  void drop_tied() const;
  void drop_old() const;
  void drop_all() const { remove_tree(folder_); }

 private:
  fs::path folder_;
};

}  // namespace bisect
