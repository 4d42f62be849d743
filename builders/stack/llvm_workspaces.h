// Where the LLVM under a project is checked out and built.
//
// One that is searched moves from commit to commit, and for a proof it is a part of its side. Any other is
// the same for many of the project's commits, so each of its commits has a folder. Once this invocation has
// filled that from nothing, a side of a proof may stand on it too.
#pragma once

#include "builders/common/options.h"
#include "builders/common/workspace.h"

namespace bisect {

class LlvmWorkspaces {
 public:
  LlvmWorkspaces(LlvmSource source, fs::path quick_parent)
      : source_(std::move(source)), quick_parent_(std::move(quick_parent)) {}

  struct Use {
    BuildSite site;
    bool was_empty = false;
    std::shared_ptr<Workspace> workspace;
  };

  // Checks out the LLVM of the project's site, for the builder that has this key.
  Use open(const BuildSite& project, const std::string& key);

  // Call when the build has come to its end.
  void note(const Use& use, const BuildWork& work);

 private:
  [[nodiscard]] fs::path folder_of_commit(const BuildSite& project) const;

  LlvmSource source_;
  fs::path quick_parent_;
  std::shared_ptr<Workspace> quick_;
  std::map<fs::path, Remedies> from_nothing_;  // by the source's folder
};

}  // namespace bisect
