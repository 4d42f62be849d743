// Where the LLVM under a project is checked out and built.
//
// For quick builds it moves from commit to commit. For a proof, one that is searched is a part of its side.
// Any other may serve several sides, so it is built once from nothing in this invocation, and then stays as
// it is.
#pragma once

#include <deque>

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
  // A workspace in which only this tree has been built, and nothing has come from another build's cache.
  struct Sound {
    std::shared_ptr<Workspace> workspace;
    std::string tree;
    Remedies remedies;
  };

  std::shared_ptr<Workspace> choose(const BuildSite& project);

  LlvmSource source_;
  fs::path quick_parent_;
  std::shared_ptr<Workspace> quick_;
  std::deque<Sound> sound_;  // the last one used comes first
};

}  // namespace bisect
