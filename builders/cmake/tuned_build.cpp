#include "builders/cmake/tuned_build.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/host.h"
#include "builders/cmake/header_trial.h"

namespace bisect {
namespace {

constexpr int headers_dropped_per_group = 5;  // after these the group goes without

// Where a build's plan is kept. The search may change the workspace's plan between the two sides of a pair,
// so the first side leaves its own in the pair's cache, and the second starts from that.
class PlanFiles {
 public:
  explicit PlanFiles(const BuildSite& site) : shared_(site.notes / "header-plan.json") {
    if (!site.clean) return;
    pairs_ = site.clean->folder / site.notes.filename() / shared_.filename();
    is_frozen_ = site.clean->may_read && is_file(pairs_);
  }

  [[nodiscard]] HeaderPlan load() const { return HeaderPlan::load(is_frozen_ ? pairs_ : shared_); }

  void save(const HeaderPlan& plan) const {
    if (!is_frozen_) plan.save(shared_);
  }

  void save_after_success(const HeaderPlan& plan) const {
    save(plan);
    if (!is_frozen_ && !pairs_.empty()) plan.save(pairs_);
  }

 private:
  fs::path shared_;
  fs::path pairs_;
  bool is_frozen_ = false;
};

// Drops headers from the plan until all groups precompile. Returns a failure that is the revision's own.
std::optional<ProcessResult> precompile(CMakeTree& tree, TunedManifest& tuned, HeaderPlan& plan) {
  std::map<size_t, int> dropped;
  while (true) {
    const Words headers = tuned.write(plan);
    if (headers.empty()) return std::nullopt;
    ProcessResult result = tree.make(headers, TunedManifest::file_name);
    if (result.ok()) return std::nullopt;
    const auto bad = tuned.find_bad_header(result.output);
    if (!bad) return result;
    static_cast<void>(tree.diagnose(result));  // throws if the machine is at fault

    Words& listed = plan.groups.at(bad->group).headers;
    if (const auto object = tuned.object_using(*bad)) {
      // One plain compile tells a broken header from one that only cannot stand alone.
      const Words kept = std::exchange(listed, {});
      tuned.write(plan);
      result = tree.make({*object}, TunedManifest::file_name);
      if (!result.ok()) return result;
      listed = kept;
    }
    if (std::erase(listed, bad->header) == 0 || ++dropped[bad->group] > headers_dropped_per_group)
      listed.clear();
  }
}

bool shared_code_is_suspect(const CMakeTree& tree, const ProcessResult& result, const fs::path& program,
                            bool proven) {
  static const RE2 shared_code_failed(R"(FAILED: (\[code=\d+\] )?bisect-pch/)");
  static const RE2 link_failed(R"(\] Linking .*\nFAILED: )");
  if (result.ok())
    return !proven && !program.empty() &&
           run_process({.argv = {tree.folder() / program, "--version"}}).ending != Ending::exited;
  static_cast<void>(tree.diagnose(result));
  return RE2::PartialMatch(result.output, shared_code_failed) ||
         (!proven && RE2::PartialMatch(result.output, link_failed));
}

}  // namespace

Words profile_arguments(Profile profile) {
  Words arguments{"-DCMAKE_BUILD_TYPE=Release"};
  for (const char* language : {"C", "CXX"}) {
    if (profile == Profile::fast || profile == Profile::optimised)
      arguments.push_back(
          fmt::format("-DCMAKE_{}_FLAGS_RELEASE={} -w", language, profile == Profile::fast ? "-O0" : "-O2"));
  }
  return arguments;
}

// A launcher such as distcc cannot ship a precompiled header.
bool can_precompile(const CMakeSettings& settings, Profile profile) {
  return (profile == Profile::fast || profile == Profile::optimised) && settings.options.launcher.empty() &&
         (!settings.compiler.is_clang || settings.compiler.major_version >= 11);
}

void prepare_for_tuning(CMakeTree& tree) {
  tree.share_objects();
  tree.set_variable("CCACHE_PCH_EXTSUM", "1");
  for (const auto& [name, value] : fast_allocator_environment()) tree.set_variable(name, value);
}

void give_up_headers(const CMakeTree& tree) {
  const PlanFiles files(tree.site());
  HeaderPlan plan = files.load();
  for (auto& group : plan.groups) group.headers.clear();
  plan.seconds_saved = 0;
  files.save(plan);
}

TunedResult make_tuned(CMakeTree& tree, const Words& targets, const fs::path& program, const Tuning& tuning,
                       Log& log, const Words& for_now) {
  tree.aim_at(targets);
  const PlanFiles files(tree.site());
  TunedManifest tuned(tree.manifest(), tree.folder(), targets, tuning);
  HeaderPlan plan = files.load();
  const size_t known_groups = plan.groups.size();
  plan.cover(tuned.units());
  if (tuning.must_pay) keep_headers_that_pay(tree, tuned, plan, known_groups);
  plan.proven = plan.proven && plan.groups.size() == known_groups;
  files.save(plan);

  while (true) {
    if (auto failure = precompile(tree, tuned, plan)) return {*failure, {}, plan.seconds_saved};
    Words all = for_now.empty() ? targets : for_now;
    if (program.empty()) append(all, tuned.shared_code());
    const ProcessResult result = tree.make(all, TunedManifest::file_name);
    if (tuning.can_share_code && plan.shared_code && !tree.holes() &&
        shared_code_is_suspect(tree, result, program, plan.proven)) {
      log.say("The tools do not work with precompiled inline functions; building them without.");
      plan.shared_code = false;
      continue;
    }
    // What was learnt from a revision that does not build may not hold for the others.
    plan.proven |= !tree.holes();
    if (result.ok()) files.save_after_success(plan);
    return {result, tuned.shared_code(), plan.seconds_saved};
  }
}

}  // namespace bisect
