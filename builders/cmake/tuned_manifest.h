// CMake's Ninja manifest, rewritten to use precompiled headers.
//
// Rewriting the manifest, not the project's CMake files, works at any revision. A file that does not compile
// with its group's header is compiled again without it, by the same Ninja step. With Clang, a large
// group's inline functions are also compiled only once ("shared code"), into an object that each
// program using the group links.
//
// ccache must know when two precompiled headers are alike, though their bytes may differ. It reads a file
// beside each for that, which holds the hash of the preprocessed headers.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "builders/cmake/header_plan.h"
#include "builders/ninja/ninja_manifest.h"

namespace bisect {

struct Tuning {
  bool clang = false;
  bool can_share_code = false;
  bool must_pay = false;  // a group keeps its header only if that is measured to be faster

  // Parts of paths. The files of a generator that have one are optimised, because it runs for longer than
  // that takes.
  Words optimised;

  // Likewise. The files in these folders share no header with others, which an edit here would then rebuild.
  Words apart;

  // Likewise. These are linked into the user's programs, and are compiled just as the project says.
  Words plain;
};

Words shared_code_flags(const fs::path& archive);

class TunedManifest {
 public:
  static constexpr const char* file_name = "tuned.ninja";

  TunedManifest(const NinjaManifest& manifest, fs::path folder, const Words& targets, Tuning tuning);

  // The C++ files that the targets need.
  [[nodiscard]] std::vector<SourceUnit> units() const;

  // Writes the manifest and the groups' headers. Returns the targets that precompile them.
  Words write(const HeaderPlan& plan);

  // The archives, as last written.
  [[nodiscard]] const Words& shared_code() const { return shared_code_; }

  // The compiles of a group, as last written, from the smallest source to the largest.
  [[nodiscard]] std::vector<const NinjaEdge*> members_by_size(size_t group) const;

  struct BadHeader {
    size_t group = 0;
    std::string header;  // "" if the log does not say
  };

  // Which precompiled header failed, from Ninja's output.
  [[nodiscard]] std::optional<BadHeader> find_bad_header(const std::string& log) const;

  // The object of one of the group's files that includes the header.
  [[nodiscard]] std::optional<std::string> object_using(const BadHeader& bad) const;

 private:
  struct Unit {
    const NinjaEdge* edge;
    SourceUnit source;
    bool is_optimised = false;
  };
  using Rewrites = std::map<const NinjaEdge*, NinjaEdge>;

  [[nodiscard]] std::vector<const Unit*> members_of(const HeaderGroup& group, const HeaderPlan& plan) const;
  void add_group(size_t number, bool share_code, Rewrites& rewrites, NinjaStatements& added) const;
  void link_shared_code(const std::map<const NinjaEdge*, size_t>& sharing, Rewrites& rewrites) const;

  const NinjaManifest& manifest_;
  fs::path folder_;
  Tuning tuning_;
  std::vector<const NinjaEdge*> needed_;
  std::vector<Unit> units_;
  Words shared_code_;
  std::map<size_t, std::vector<const Unit*>> members_;  // by group, as last written
};

}  // namespace bisect
