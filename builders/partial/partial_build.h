// Builds programs from only the files that a test runs.
//
// A reproducer runs a sixth of `opt`. So a program is linked from the files that are known to run, with a
// hole for every other symbol. When a run reaches a hole, the file that defines the symbol joins the program.
// The set of files is kept for the next revision, which then seldom needs more.
//
// A file that is left out does not run its constructors either, and nothing faults for that. Those that name
// one of the test's options are therefore taken from the start. It can still behave otherwise than a whole
// build, so it only steers.
#pragma once

#include "bisect/base/clock.h"
#include "builders/ninja/ninja_runner.h"
#include "builders/partial/partial_manifest.h"
#include "builders/partial/source_index.h"
#include "builders/partial/symbols.h"

namespace bisect {

// What a builder knows about its project.
struct PartialRules {
  Registrations registrations;

  // Nothing that its files do at the start matters, except for the options and passes that they name. The
  // programs that the build runs can then be partial too.
  bool starts_inertly = false;

  // Parts of paths. The files that have one are always linked.
  Words always;

  // Likewise. These are neither compiled nor generated.
  Words never;
};

class PartialBuild : public Holes {
 public:
  // Null unless the site asks for one, this machine can make it, and it should be sooner than a whole build.
  static std::shared_ptr<PartialBuild> begin(std::shared_ptr<NinjaRunner> ninja,
                                             const NinjaManifest& manifest, const Words& targets,
                                             const PartialRules& rules);

  PartialBuild(std::shared_ptr<NinjaRunner> ninja, const NinjaManifest& manifest, Words targets,
               PartialManifest parts, PartialRules rules);

  // As NinjaRunner's. A result that is not ok is that of a compile.
  ProcessResult make(const Words& targets, const std::string& manifest_name);

  std::optional<Unbuildable> fill() override;
  [[nodiscard]] BuildWork work() const override { return ninja_->work(); }
  [[nodiscard]] BuildGraph graph() const override;

 private:
  using Program = PartialManifest::Program;

  void take_first_files(Program& program);
  void read_sources(const Program& program);
  void run(const Words& targets);
  bool add_holes(Program& program, const Words& missing);
  bool take_files_reached();
  void take_file_of(const std::string& symbol, Program& program);
  void note_references(const Program& program);
  std::vector<size_t> likely_to_run(const Program& program);
  void compile(const std::vector<size_t>& units);
  void read_objects(const std::vector<size_t>& units);
  void leave_if_too_slow() const;
  [[noreturn]] void give_way(std::string reason, bool may_be_the_revision = false) const;
  [[nodiscard]] std::set<size_t> left_out() const;

  std::shared_ptr<NinjaRunner> ninja_;
  const PartialOrder& order_;
  Words targets_;
  PartialManifest parts_;
  PartialRules rules_;
  Words generator_words_;
  std::optional<NinjaManifest> base_;
  std::map<std::string, HoleList> holes_;  // by program, as are the next two
  std::set<std::string> begun_;
  std::set<std::string> indexed_;
  SourceIndex index_;
  std::map<size_t, ObjectSymbols> symbols_;         // of the units that have been compiled and read
  std::map<size_t, SourceIndex::Files> referents_;  // by unit: those that it is known to refer to
  std::set<std::pair<std::string, size_t>> noted_;  // the programs and units whose references have been
  std::set<size_t> unproven_;  // linked, but not seen to run now, so what they refer to foretells nothing
  std::optional<Stopwatch> since_first_run_;
  double seconds_compiling_ = 0;  // since then, as is the next
  double cpu_seconds_compiling_ = 0;
  double cpu_seconds_ = 0;
};

}  // namespace bisect
