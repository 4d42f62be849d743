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
#include "bisect/model/partial_order.h"
#include "bisect/model/profile.h"
#include "bisect/model/revision.h"
#include "bisect/model/toolchain.h"

namespace bisect {

// What the fresh builds of a finding's two sides have in common: objects, and the plan of precompiled
// headers.
struct PairCache {
  fs::path folder;

  // If false, the build takes nothing from any cache. If true, it may take an object from this one, and only
  // for the same preprocessed input.
  bool may_read = false;
};

// Flags that let an old revision build with a newer compiler, each as in "CXXFLAGS=-include cstdint".
using Remedies = std::set<std::string>;

struct BuildSite {
  Revision revision;
  fs::path source;  // the revision is checked out here
  fs::path area;    // the builder's own folder, kept from one revision to the next
  fs::path notes;   // what the builder has learnt about the project; quick and fresh builds share it

  // The tree is the revision's with other commits moved onto it. Errors are expected, and all are wanted.
  bool is_transplant = false;

  std::optional<PairCache> clean;                  // set for a fresh build, whose checkout and area are new
  std::map<std::string, std::string> environment;  // for every program of the build
  Remedies remedies;
  std::optional<PartialOrder> partial;  // the builder may still make a whole build

  // What the commits round this one edit, by path in the repository. If it does not build, the error is
  // likely to be there.
  Words edited_nearby;

  std::optional<Revision> llvm;  // for a project over an LLVM that bisect builds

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
  std::string partner;  // what it was built with, where that is not the same for every revision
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

  // The name of that, if it is a header or a library. Another revision may show it to be the project's own.
  std::string lacked_name;

  // The steps that fail, where the builder's `instructions` would not.
  std::vector<std::string> steps;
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
  bool took_shortcuts = false;      // that a fresh build does not take
  bool used_other_folders = false;  // it went on from an earlier build outside its site, of another layer
  std::shared_ptr<Holes> holes;     // null for a whole build
};

struct BuilderFacts {
  std::string key;                 // covers all that can change the product, but the source and the features
  std::set<std::string> features;  // what is asked for, such as tools and back ends
  Profile profile = Profile::none;
  std::string description;  // one line for the user: what is built, and how
  std::string compiler;     // the first line of the host compiler's --version, if the builder chooses it

  // Shell lines that give someone without bisect a like toolchain, from the top of a checkout.
  std::vector<std::string> instructions;

  // Where it builds an LLVM under the project: the lines for that, from the top of LLVM's checkout.
  std::vector<std::string> llvm_instructions;

  bool compiles = true;  // false when a probe costs no more than a checkout
  bool needs_checkout = true;
  PartialBuilds partial_builds = PartialBuilds::none;
  bool may_do_without_back_ends = false;  // in a partial build, because the test generates no code
  bool runs_user_commands = false;        // those may change the checkout, and ask git about it

  // Folders that neither the build nor the test should need. They are checked out only if a build fails
  // without them.
  std::vector<std::string> unread_folders;

  // Folders of the repository that hold code for this recipe in particular, such as its back end.
  std::vector<std::string> favoured_folders;
};

class Builder {
 public:
  virtual ~Builder() = default;

  [[nodiscard]] const BuilderFacts& facts() const {
    if (!facts_) facts_ = gather_facts();
    return *facts_;
  }

  // Whether a stored toolchain that was built for some other recipe serves this one too.
  [[nodiscard]] virtual bool accepts(const std::set<std::string>& /*built_features*/) const { return true; }

  virtual BuildResult build(const BuildSite& site, Log& log) = 0;

  // Of the last build, which must have succeeded and must still lie at this site.
  [[nodiscard]] virtual std::optional<BuildGraph> graph(const BuildSite& /*site*/) const {
    return std::nullopt;
  }

  // The same build with optimisation, if this one has none by our choice.
  [[nodiscard]] virtual std::unique_ptr<Builder> optimised() const { return nullptr; }

 private:
  [[nodiscard]] virtual BuilderFacts gather_facts() const = 0;

  mutable std::optional<BuilderFacts> facts_;
};

}  // namespace bisect
