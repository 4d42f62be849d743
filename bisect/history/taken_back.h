// The lines of a commit that a later one has put back as they were.
//
// Not every revert says that it is one, and some take back only part of a commit. So the text is compared.
#pragma once

#include "bisect/history/hunks.h"
#include "bisect/history/repository.h"

namespace bisect {

class TakenBack {
 public:
  // What the step from `previous` to `later` puts back of the commit's first parent, in these of the commit's
  // files. Lines that it only moves elsewhere do not count.
  TakenBack(const Repository& repository, const Revision& commit, const Revision& previous,
            const Revision& later, const Words& paths);

  [[nodiscard]] bool empty() const { return files_.empty(); }

  // The tree of the commit, or of one between the two, with those lines put back. Nothing if others have
  // edited them meanwhile. New objects go to `scratch`.
  [[nodiscard]] std::optional<std::string> applied_to(git_repository* scratch, const std::string& tree) const;

 private:
  struct File {
    std::optional<std::string> before;
    std::optional<std::string> after;
    std::vector<Hunk> hunks;  // from before to after
  };

  std::map<std::string, File> files_;
};

}  // namespace bisect
