// Files that a commit lists but the repository does not hold, as in a mirror that leaves out large files.
#pragma once

#include <set>

#include "bisect/history/repository.h"

namespace bisect {

class LackingFiles {
 public:
  LackingFiles() = default;

  // Only the `suspects` are looked for. A tree without those that lack is written to `repo`.
  LackingFiles(git_repository* repo, const Revision& revision, const Words& suspects);

  [[nodiscard]] bool empty() const { return paths_.empty(); }
  [[nodiscard]] const std::string& tree_without_them() const { return tree_; }

  // Each of these throws a MachineError that names the file, if it finds that one was needed.
  void check_log(const std::string& log) const;

  // `reads` are the paths of a ReadTrace, or nothing where programs cannot be traced. A build that lists a
  // folder is taken to want only its sources, and a test all of it.
  enum class Reader { build, test };
  void check_reads(const std::optional<std::set<std::string>>& reads, const fs::path& checkout,
                   Reader reader) const;

 private:
  [[noreturn]] void refuse(const std::string& path) const;

  std::string revision_;
  std::string tree_;
  Words paths_;
};

}  // namespace bisect
