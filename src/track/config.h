// track.toml
#pragma once

#include "src/run/request.h"
#include "src/store/store.h"

namespace bisect {

struct CheckConfig {
  std::string name;
  RecipeSpec spec;
  std::string good;  // where it is known to pass, for a check that fails from the start
  std::string issue;
  bool expected = false;
  bool higher_is_better = false;
  std::int64_t run = 0;  // the bisection that it was taken from
};

struct GithubConfig {
  std::string repository;  // OWNER/REPO in which to open issues; "" to open none
  bool comments = false;   // on the issues that regressions have
  std::string api_url;
  Words labels;
};

struct TrackConfig {
  std::string name;
  std::string branch;
  std::string remote;  // to fetch from; "" for none
  double interval = 600;
  std::string machine;
  Request base;  // all but the ends and the recipes
  std::vector<CheckConfig> checks;
  GithubConfig github;
};

// Its `name`, or else its path. Throws UsageError, as the others do, naming the line.
std::string suite_name(const fs::path& file);

TrackConfig read_track_config(const fs::path& file, const Store& store);

// Appends a check for each of the run's recipes, and returns their names.
Words add_run_to_config(const fs::path& file, const Store& store, const RunRecord& run,
                        const std::string& name);

// Throws UsageError unless it is a web address.
void check_issue_url(const std::string& url);

// The commit that the branch is at; with a remote, as last fetched. Throws UsageError.
std::string tip_of(const Repository& repository, const TrackConfig& config);

// Throws MachineError.
void fetch_branch(const TrackConfig& config);

}  // namespace bisect
