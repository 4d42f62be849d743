// The builders' own folders beside a checkout, one for each configuration.
#pragma once

#include "bisect/base/files.h"

namespace bisect {

// Removes the other entries of the folder.
void keep_newest(const fs::path& folder, size_t count);

class BuildFolders {
 public:
  explicit BuildFolders(fs::path folder) : folder_(std::move(folder)) {}

  // The folder is made if need be, and counts as just used.
  [[nodiscard]] fs::path area(const std::string& builder_key) const;

  // An area that is tied is dropped whenever the checkout loses its untracked files.
  static void tie_to_checkout(const fs::path& area);

  void drop_tied() const;
  void drop_old() const;
  void drop_all() const { remove_tree(folder_); }

 private:
  fs::path folder_;
};

}  // namespace bisect
