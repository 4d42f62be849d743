// The steps of a Ninja build that lead to some targets: what each reads, and how long it took.
//
// No one tool lists that. The manifest has the sources, the generators' declared inputs and CMake's own;
// Ninja's log of dependencies has the headers; TableGen's includes are only in its depfiles.
#pragma once

#include <functional>

#include "bisect/model/builder.h"
#include "builders/ninja/ninja_manifest.h"

namespace bisect {

using StepSet = std::set<size_t>;

class NinjaSteps {
 public:
  struct Folders {
    fs::path build;
    fs::path source;

    // Gives a path its one spelling: relative if it is in the build folder, and else absolute.
    std::function<std::string(const std::string&)> normal;
  };

  struct Step {
    enum class Kind {
      compile,
      link,
      generator,
      alias,  // nothing that could be run elsewhere: a name, a nested build or a precompiled header
    };

    NinjaEdge edge;  // its paths are normal
    Kind kind = Kind::alias;
    double seconds = 0;                      // on one core
    std::optional<fs::file_time_type> time;  // of its last run
    size_t headers = 0;
  };

  struct File {
    StepSet readers;
    StepSet waiters;  // they only have to come after it
  };

  // `deps_manifest` is the manifest beside which Ninja is asked for the headers. It may rewrite its records
  // there.
  NinjaSteps(Folders folders, const NinjaManifest& manifest, const Words& targets,
             const fs::path& deps_manifest);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

  // By normal path. Only those of the build folder and the checkout are listed.
  [[nodiscard]] const std::map<std::string, File>& files() const { return files_; }

  // These steps and those that follow from them. A generator that is only linked again is run, but seldom
  // writes anything new.
  [[nodiscard]] StepSet likely_to_run(const StepSet& outdated) const;

  // Those that must run whatever the generators among them, and after them, turn out to write.
  [[nodiscard]] StepSet next_wave(const StepSet& outdated) const;

  [[nodiscard]] BuildGraph graph(unsigned jobs) const;

 protected:
  [[nodiscard]] std::vector<Step>& steps_to_correct() { return steps_; }

 private:
  enum class Reach {
    sources,  // not past a link
    links,    // not past a generator
    readers,
    waiters,  // and readers
  };

  // These steps, and all that come after them.
  [[nodiscard]] StepSet downstream(StepSet from, Reach reach) const;

  void add_step(const NinjaEdge& edge, const NinjaManifest& manifest);
  void read_log();
  void read_headers(const fs::path& manifest);
  File* file_at(const std::string& path);

  Folders folders_;
  Words targets_;
  std::set<std::string> configuration_;
  std::vector<Step> steps_;
  std::map<std::string, File> files_;
  std::unordered_map<std::string, File*> spellings_;
  std::unordered_map<std::string, size_t> makers_;
};

// Of one of our own builds. `manifest_name` is the one that it used. Nothing if the site has not been built.
std::optional<BuildGraph> read_build_graph(const BuildSite& site, const Words& targets,
                                           const std::string& manifest_name, unsigned jobs);

}  // namespace bisect
