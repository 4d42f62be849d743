// One CMake build folder that moves from revision to revision.
//
// Ninja follows the sources, but CMake's cache would keep an option's old default. So the cache is dropped
// whenever a file that can fill it has changed.
#pragma once

#include <optional>

#include "bisect/base/process.h"
#include "bisect/model/builder.h"
#include "builders/common/host_compiler.h"
#include "builders/common/options.h"
#include "builders/partial/partial_build.h"

namespace bisect {

// What is the same for every revision that a builder builds.
struct CMakeSettings {
  // Throws MachineError if CMake, Ninja or the compiler is missing.
  CMakeSettings(const BuilderContext& context, bool prefer_clang);

  // The user's own build type overrules a profile.
  [[nodiscard]] Profile profile_in_effect(Profile chosen) const {
    return options.user_sets("CMAKE_BUILD_TYPE") ? Profile::custom : chosen;
  }

  // For cache keys.
  [[nodiscard]] Words identity() const;

  BuildOptions options;
  HostCompiler compiler;
  fs::path ccache_folder;
  bool has_ccache = false;
  unsigned jobs = 1;
};

// How a command begins that configures a checkout's `project` folder into `build`, without bisect.
Words plain_cmake(const std::string& project = ".");

class CMakeTree {
 public:
  enum class Rerun {
    when_ninja_would,  // for a project whose CMake code is known to declare what it reads
    always,            // and without its cache
  };

  // Lives for one build.
  CMakeTree(const CMakeSettings& settings, BuildSite site, Log& log);

  [[nodiscard]] const BuildSite& site() const { return site_; }
  [[nodiscard]] const fs::path& folder() const { return folder_; }
  void set_variable(const std::string& name, const std::string& value) { environment_[name] = value; }

  // Lets ccache serve other workspaces. Only for builds whose objects do not depend on where the source lies.
  void share_objects() { environment_["CCACHE_BASEDIR"] = site_.source.parent_path(); }

  // The user's options are added after `arguments`, and so win.
  std::optional<Unbuildable> configure(const fs::path& project, Words arguments, Rerun rerun);

  // What `configure` ran, as a shell line for the top of any checkout.
  [[nodiscard]] const std::string& plain_configuration() const { return plain_configuration_; }

  // Valid after `configure` has succeeded.
  [[nodiscard]] const NinjaManifest& manifest() const { return manifest_.value(); }

  // The variables that the user has set, each with whether the revision's CMake code has used it. Likewise.
  [[nodiscard]] std::map<std::string, bool> users_variables() const;

  // From then on the manifest has these too.
  void add_steps(const NinjaStatements& steps);

  // Has all later calls of `make` build these targets' programs in part, if the site asks for that.
  void build_in_part(const Words& targets, const PartialRules& rules);

  // Null for a whole build.
  [[nodiscard]] std::shared_ptr<Holes> holes() const { return partial_; }

  // For the progress that the user sees: the calls of `make` will end with these targets, and a project on
  // top will then make those.
  void aim_at(const Words& targets);
  void count_towards(const CMakeTree& project, const Words& targets);

  // Runs Ninja. `diagnose` explains a result that is not ok.
  ProcessResult make(const Words& targets) { return make(targets, manifest_name_); }
  ProcessResult make(const Words& targets, const std::string& manifest_name);
  [[nodiscard]] Unbuildable diagnose(const ProcessResult& result) const;

  // For a failure that may be due to what earlier revisions have left.
  [[nodiscard]] bool was_empty() const { return was_empty_; }
  void start_afresh() const { remove_tree(folder_); }

  // A project may send an output anywhere. One that lies outside the workspace is left alone.
  void remove_output(const fs::path& output) const;

  // Removes what an earlier revision built and this one has no rule for, such as a program that it lacks.
  void remove_dead_outputs() const;

  [[nodiscard]] BuildWork work() const { return ninja_->work(); }

 private:
  struct Stamp {
    std::string cache;  // changes when CMake's cache may be out of date
    std::string all;    // changes when CMake must run again
  };
  [[nodiscard]] Stamp stamp(const Words& arguments) const;
  [[nodiscard]] Words dead_outputs() const;
  [[nodiscard]] Words likeliest_to_fail(const Words& targets) const;

  const CMakeSettings& settings_;
  BuildSite site_;
  Log& log_;
  fs::path folder_;
  std::shared_ptr<NinjaRunner> ninja_;
  Environment& environment_;
  std::shared_ptr<PartialBuild> partial_;
  std::optional<NinjaManifest> manifest_;
  std::string manifest_name_ = "build.ninja";
  std::string plain_configuration_;
  fs::file_time_type opened_at_ = fs::file_time_type::clock::now();
  bool was_empty_ = false;
};

}  // namespace bisect
