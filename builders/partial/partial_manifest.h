// A Ninja manifest, rewritten so that its programs are linked from some of their objects.
//
// The chosen objects are given to the linker one by one, and the libraries that would hold them become empty
// archives. So nothing waits for the other objects, and the rest of the manifest works as it is.
#pragma once

#include "builders/ninja/ninja_manifest.h"
#include "builders/partial/holes.h"

namespace bisect {

class PartialManifest {
 public:
  static constexpr const char* file_name = "partial.ninja";

  struct Unit {
    std::string object;
    fs::path source;
    Words include_folders;
    Words waits_for;  // generated files
  };

  struct Program {
    std::string output;
    std::string stem;           // of its files of holes
    bool is_generator = false;  // some compiles wait for what it writes
    std::set<size_t> units;     // all that it could take
    std::set<size_t> unasked;   // those that the linker takes whether or not anything refers to them
    std::set<size_t> linked;
    NinjaEdge model;  // a compile of one of its files
    Words libraries;  // the link flags of the shared ones, whose objects it takes in

    // While this file is there, a generator that is linked again gets its time. One that has only gained a
    // file would write the same as before, so Ninja need not run it again.
    [[nodiscard]] std::string time_to_keep() const { return stem + ".time"; }
  };

  // `manifest` is CMake's own. Without `with_generators`, the programs that the build itself runs stay whole.
  // Nothing is made whose path has one of the parts in `never`.
  PartialManifest(const NinjaManifest& manifest, const fs::path& folder, const Words& targets,
                  bool with_generators, Words never);

  std::vector<Unit> units;
  bool is_self_contained = false;  // all of the project's code is among them

  // Each comes after the generators that it waits for. There are none if the targets include a library or a
  // plugin, because nothing says which of its symbols will be asked for.
  std::vector<Program> programs;

  // Whether it is a precompiled header that none of the units has.
  [[nodiscard]] bool is_unused_header(const std::string& target, const NinjaManifest& base) const;

  // `base` is that manifest, or one with precompiled headers.
  [[nodiscard]] std::string text(const NinjaManifest& base, const Registrations& registrations) const;

 private:
  using Edges = std::set<const NinjaEdge*>;

  void collect(const NinjaManifest& manifest, const NinjaEdge& link, bool takes_all, const Edges& kept,
               Program& program);
  [[nodiscard]] bool is_never_made(const NinjaEdge& edge) const;
  [[nodiscard]] NinjaEdge link_of(const Program& program, const NinjaManifest& base) const;

  fs::path folder_;
  Words never_;
  std::map<std::string, size_t> numbers_;  // by object
  std::set<std::string> emptied_;
};

}  // namespace bisect
