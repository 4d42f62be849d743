// The words of a project's file that may name a commit of another repository, and the clones that they may
// be looked up in.
#pragma once

#include <set>

#include "bisect/history/repository.h"

namespace bisect {

// A repository that a project may pin.
struct Clone {
  explicit Clone(Repository its);

  // The commit that a hash or a tag names, or "". A branch pins nothing.
  [[nodiscard]] std::string commit_named(const std::string& name) const;

  // Whether the text has one of the clone's names, as a word.
  [[nodiscard]] bool is_named_in(const std::string& text) const;

  // By one of its remotes, or by the last part of the address, which a fork shares.
  [[nodiscard]] bool is_at(const std::string& address) const;

  Repository repository;
  std::map<std::string, std::string> tags;
  Words addresses;              // its folder and its remotes
  std::set<std::string> names;  // their last parts, in lower case
};

// Where a project's tree names such a commit.
struct PinPlace {
  std::string file;  // or the path of a submodule
  std::string name;
  size_t line = 0;     // from 1; zero for a submodule
  std::string before;  // what stands before the name on its line

  [[nodiscard]] bool is_submodule() const { return line == 0; }
};

bool is_hash(const std::string& name);

// Sources, tests and prose may quote a commit, but no build takes it from there.
bool may_hold_pins(const std::string& path);

// The hashes, the clones' tags and the words like versions on one line of a file.
std::vector<PinPlace> names_on_line(const std::string& file, size_t number, std::string_view line,
                                    const std::vector<Clone>& clones);

// Those of repositories in a text, without a final ".git".
Words addresses_in(std::string_view text);

// The one on the place's line, or else on a line next to it. "" if there is none.
std::string address_near(const PinPlace& place, const std::string& text);

// The files near the top of a tree that may hold pins or say how it is built.
Words setup_files(const Repository& repository, const std::string& tree);

}  // namespace bisect
