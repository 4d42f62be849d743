// Files that a blobless clone lacks. git fetches them from the clone's remote into a repository of our own.
#pragma once

#include <functional>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

struct git_repository;

namespace bisect {

void keep_fetched_objects_in(std::function<fs::path()> folder);

class PartialClone {
 public:
  // Null for a complete clone. Otherwise the handle sees what has been fetched, and `git::read_blob` fetches
  // more. Throws UsageError for a clone that lacks trees too.
  static const PartialClone* attach(git_repository* users);

  // The same for a workspace's handle.
  void serve(git_repository* borrower) const;
  static const PartialClone* serving(git_repository* repo);
  static void forget(git_repository* repo);

  [[nodiscard]] fs::path objects() const { return folder_ / "objects"; }

  // In one request. With null for the paths, all the tree's files.
  void fetch_files(git_repository* repo, const std::string& tree, const Words* paths) const;

 private:
  fs::path clone_;
  fs::path folder_;
  std::string remote_;
};

}  // namespace bisect
