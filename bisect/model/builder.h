// Revision in, toolchain out.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "bisect/base/log.h"
#include "bisect/model/build_graph.h"
#include "bisect/model/names.h"
#include "bisect/model/profile.h"
#include "bisect/model/revision.h"
#include "bisect/model/toolchain.h"

namespace bisect {

enum class Rigour {
  quick,  // whatever is soonest: a stored toolchain, or an incremental build with ccache
  clean,  // a fresh checkout and an empty build folder, now or while nothing outside them has changed
};

// What makes a build a clean one, beyond its fresh checkout and its empty folder. See clean_pair.h.
struct CleanBuild {
  enum class Role {
    first,   // it takes nothing from other builds, and fills a cache of its own
    second,  // it may take from that cache what the two revisions have in common
    alone,   // it does without ccache
  };

  Role role = Role::first;
  fs::path folder;                                 // the two builds of a pair share it
  std::map<std::string, std::string> environment;  // for every program of the build
  std::vector<fs::path> lower_layer;               // folders that change with the revision too
};

// Flags that let an old revision build with a newer compiler, each as in "CXXFLAGS=-include cstdint".
using Remedies = std::set<std::string>;

struct BuildSite {
  Revision revision;
  fs::path source;  // the revision is checked out here
  fs::path area;    // the builder's own folder, kept from one revision to the next

  // The tree is the revision's with other commits moved onto it. Errors are expected, and all are wanted.
  bool is_transplant = false;

  std::optional<CleanBuild> clean;
  Remedies remedies;
  fs::path log;  // every step's command and output are added to it
};

// A feature that starts with it names a program of the project that was not built.
inline constexpr char left_out_mark = '-';

struct Built {
  fs::path root;
  std::map<std::string, fs::path> tools;  // relative to the root
  std::vector<fs::path> search_path;      // relative to the root, or absolute
  std::set<std::string> missing;
  std::set<std::string> features;  // for `Builder::accepts`

  // What to store, relative to the root. Empty if the toolchain works only where it was built.
  std::vector<fs::path> files;
  bool runs_in_checkout = false;
  std::string partner;  // the other layer's commit, if that had to follow this revision
};

// The revision is at fault, unless `lacks` says otherwise. Any other fault of the machine is a MachineError.
struct Unbuildable {
  std::string first_error;  // one line
  std::string log;          // shortened

  // False when installing something might mend it, so that a later run tries again.
  bool lasting = true;

  std::map<std::string, std::set<size_t>> error_lines;  // by path in the repository

  std::string whole_error;  // the first, with the lines that lead to it and its notes
  std::string log_file;
  std::string command;  // repeats the build without bisect

  // What the machine lacks, and how to get it. This is then no verdict, but a carried change may still do
  // without.
  std::string lacks;
  std::string
      lacked_name;  // if that is a header or a library, which another revision may show to be the project's
};

struct BuildWork {
  size_t compiled = 0;  // by a compiler
  size_t cached = 0;    // taken from ccache

  BuildWork operator+(const BuildWork& other) const {
    return {compiled + other.compiled, cached + other.cached};
  }
};

struct BuildResult {
  std::variant<Built, Unbuildable> product;
  BuildWork work;
  bool took_shortcuts = false;  // that a clean build does not take
};

class Builder {
 public:
  virtual ~Builder() = default;

  // Covers everything but the source and the features that can change the product.
  [[nodiscard]] virtual std::string key() const = 0;

  // What is asked for, such as tools and back ends.
  [[nodiscard]] virtual std::set<std::string> features() const { return {}; }

  // Whether a stored toolchain that was built for some other recipe serves this one too.
  [[nodiscard]] virtual bool accepts(const std::set<std::string>& /*built_features*/) const { return true; }

  // What an accepted toolchain was configured with and ours would not be. It may then behave differently.
  [[nodiscard]] virtual std::set<std::string> surplus(const std::set<std::string>& /*built_features*/) const {
    return {};
  }

  [[nodiscard]] virtual Profile profile() const = 0;

  // One line for the user: what is built, and how.
  [[nodiscard]] virtual std::string description() const = 0;

  // Shell lines that give someone without bisect a like toolchain, from the top of a checkout.
  [[nodiscard]] virtual std::vector<std::string> instructions() const { return {}; }

  // The same for a build that has just failed, so that it fails again.
  [[nodiscard]] virtual std::vector<std::string> steps_of_last_build() const { return instructions(); }

  // The first line of the host compiler's --version, if the builder chooses it.
  [[nodiscard]] virtual std::string compiler() const { return ""; }

  // False when a probe costs no more than a checkout.
  [[nodiscard]] virtual bool compiles() const { return true; }

  [[nodiscard]] virtual bool needs_checkout() const { return true; }

  // Folders that neither the build nor the test should need. They are checked out only if a build fails
  // without.
  [[nodiscard]] virtual std::vector<std::string> unread_folders() const { return {}; }

  // It runs the user's own commands, which may change the checkout and ask git about it.
  [[nodiscard]] virtual bool runs_user_commands() const { return false; }

  virtual BuildResult build(const BuildSite& site, Log& log) = 0;

  // Of the build that has just succeeded at this site.
  [[nodiscard]] virtual std::optional<BuildGraph> graph(const BuildSite& /*site*/) const {
    return std::nullopt;
  }

  // Folders of the repository that hold code for this recipe in particular, such as its back end.
  [[nodiscard]] virtual std::vector<std::string> favoured_folders() const { return {}; }

  // The same build with optimisation, if this one has none by our choice.
  [[nodiscard]] virtual std::unique_ptr<Builder> optimised() const { return nullptr; }
};

}  // namespace bisect
