// Two pins on a fork: each is some upstream commit with the fork's patches on top.
//
// The route between them leaves the first one's patches, follows upstream, and takes up the second one's.
// Every revision on it gets the patches that both pins have. Those steps then change nothing, and what is
// left are upstream's commits and the patches that were dropped or added.
#pragma once

#include "bisect/history/repository.h"

namespace bisect {

class Fork {
 public:
  Fork(Repository repository, const std::array<std::string, 2>& pins);

  // How many the two pins share.
  [[nodiscard]] size_t patches() const { return patches_.size(); }

  struct Patched {
    std::string tree;
    Words carried;     // the commits whose changes it was given
    Words departures;  // for each patch that it could not get as the first pin has it, a phrase that says so
  };

  // New objects go to `store`, which must be a workspace's.
  [[nodiscard]] Patched with_patches(git_repository* store, const Revision& revision) const;

  // For the reader of a finding: which patches its sides were given, and whether the commit is itself one
  // that only one pin has. "" for pins that are not on a fork.
  [[nodiscard]] std::string describe(const std::string& commit) const;

 private:
  struct Patch {
    std::array<Revision, 2> copies;  // as each pin has it
    bool is_reworked = false;        // they change different lines
  };

  Repository repository_;
  std::vector<Patch> patches_;                              // oldest first
  std::array<std::map<std::string, size_t>, 2> positions_;  // on the line from the merge base to each pin
};

}  // namespace bisect
