#pragma once

#include <string>

#include "bisect/base/files.h"
#include "bisect/base/text.h"
#include "bisect/history/pins.h"
#include "bisect/model/profile.h"
#include "bisect/model/recipe.h"

namespace bisect {

// The layer of a stacked toolchain that is not the one being searched.
struct LayerOption {
  std::string folder;  // a repository, or where an LLVM is installed; "" for none
  std::string good;    // in a repository, its commits at the two ends
  std::string bad;
  bool by_date =
      false;  // where `bad` does not build with a revision, take the commit of that revision's date
};

// A project's commit, as something to try a dependency's commits in.
struct Host {
  std::string commit;
  std::vector<PinPlace> places;  // where it pins that dependency
  std::vector<PinEdit> others;   // its other pins, where they are to be otherwise
};

// How a project pins a dependency that is searched.
struct PinnedBy {
  std::string project;              // its repository
  std::array<std::string, 2> pins;  // the good one and the bad one
  std::vector<Host> hosts;          // the first that builds is taken
};

// What the user said about building.
struct BuildOptions {
  std::string builder;             // "" to recognise it from the repository
  std::optional<Profile> profile;  // without one it is fast, with a fallback to optimised
  Words cmake_options;
  Words configure_options;
  Words targets;
  std::string command;   // for the builders that run one
  std::string launcher;  // such as distcc
  unsigned jobs = 0;
  LayerOption layer;
  Words dependencies;  // the folders of their clones

  // For a search inside a pin: the project that has the pin, then the one that pins that, and so on.
  std::vector<PinnedBy> pinned_by;

  // The user has set a CMake variable whose name matches.
  [[nodiscard]] bool user_sets(const std::string& pattern) const;
};

class LlvmLayer;

// The repository from which bisect builds the LLVM under a project.
struct LlvmSource {
  Repository repository;
  Revision bad_end;
  std::optional<Revision> good_end;
  bool is_searched = false;
  std::string pin_file;  // the project's; "" where --layer names the commit
};

// What a builder is made from.
struct BuilderContext {
  BuildOptions options;
  Needs needs;
  Repository repository;
  Revision bad_end;
  fs::path ccache_folder;           // used unless CCACHE_DIR is set
  fs::path workspaces;              // for the other layer's checkout
  std::shared_ptr<LlvmLayer> llvm;  // for a project on top of a stack
  std::optional<Revision> good_end;
  std::optional<LlvmSource> llvm_source;
};

}  // namespace bisect
