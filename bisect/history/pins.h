// A project pins a dependency by naming one of its commits.
//
// Every project has its own file for that, so none is known here. A commit moves a pin where it replaces one
// name with another and both name commits of one clone. That is only a guess at what the build reads; trying
// the project with the pin moved shows whether it was right.
#pragma once

#include <array>

#include "bisect/history/pin_names.h"

namespace bisect {

// A pin that differs between two trees. Each array has the first tree's, then the second's.
struct MovedPin {
  std::string clone;                   // its folder; "" if none is known
  std::array<std::string, 2> commits;  // "" where the clone lacks it
  std::array<std::vector<PinPlace>, 2> places;

  [[nodiscard]] bool can_be_followed() const { return !commits[0].empty() && !commits[1].empty(); }
  [[nodiscard]] const std::string& file() const { return places[1].at(0).file; }

  // The commit, or else its name as the project writes it.
  [[nodiscard]] const std::string& end(size_t side) const {
    return commits.at(side).empty() ? places.at(side).at(0).name : commits.at(side);
  }
};

// The submodules that the user has are known too. With `files`, only those are looked at.
std::vector<MovedPin> moved_pins(const Repository& project, const std::array<std::string, 2>& trees,
                                 const std::vector<Clone>& clones, const Words* files = nullptr);

// For a pin whose clone lacks one of its ends: what is missing, and the command that fetches it.
std::string fetch_advice(const MovedPin& pin);
std::string fetch_advice(const Repository& clone, const PinPlace& place);

// Where one tree pins the clone, when there is no change to go by. `likely_file` is asked first. The clone
// may lack the commit.
std::optional<PinPlace> pin_in(const Repository& project, const std::string& tree, const Clone& clone,
                               const std::string& likely_file = "");

struct PinEdit {
  PinPlace place;
  std::string name;  // for a submodule, a whole hash
};

// New objects go to `store`, which must be a workspace's.
std::string tree_with_pins(git_repository* store, const std::string& tree, std::vector<PinEdit> edits);

// A child of `base` with that tree, or `base` itself if it has it. The same arguments give the same commit.
Revision commit_with_tree(git_repository* store, const Revision& base, const std::string& tree);

}  // namespace bisect
