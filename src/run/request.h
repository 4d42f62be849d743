// Everything that defines a run. It is stored, so that `bisect resume` needs nothing else.
#pragma once

#include <array>

#include "bisect/history/carry.h"
#include "bisect/model/verdict.h"
#include "builders/common/options.h"
#include "recipes/load/load.h"
#include "src/search/findings.h"
#include "src/search/route_search.h"
#include "src/store/home.h"

namespace bisect {

enum class Task { search, check, pass, reduce };
constexpr auto names_of(Task /*tag*/) { return std::array{"search", "check", "pass", "reduce"}; }

struct Request {
  Task task = Task::search;
  std::string repository;  // "" when only releases are used
  std::string good;        // in a repository, these three are full hashes
  std::string bad;
  std::string tip;  // how far forward a search may look
  Find find = Find::implied;
  Strategy strategy = Strategy::plan;
  bool releases = false;
  Words toolchains;
  BuildOptions build;
  std::vector<RecipeSpec> recipes;
  std::vector<RecipeSpec> companions;  // not run, but the builds are to serve them too
  double timeout = 0;
  std::string match;
  double least_effect = 0;  // a share of the metric
  bool any_failure = false;
  bool explain = false;
  bool on_fleet = false;       // other machines build and test
  std::optional<Until> until;  // without one, it verifies
  std::optional<Profile> confirm_with;
  std::string build_dir;  // the user's own build, if they have named it
  std::string archive;    // a folder or a web address
  std::vector<Carry> carries;
  std::map<std::string, Verdict> imported;  // from a git log
  Words notes;                              // on what was typed and is left out

  // To verify a report: the good and bad ends to take inside a bump, then those inside that, and no others.
  std::optional<std::vector<std::array<std::string, 2>>> only_inside;

  std::string folder;       // where it was started
  Environment environment;  // the variables that steer the build

  [[nodiscard]] bool uses_releases() const { return releases || !toolchains.empty(); }

  // Equal for the same command typed again, in later releases too: a new field must default to zero or empty.
  [[nodiscard]] std::string key() const;

  [[nodiscard]] std::string to_bytes() const;
  static Request from_bytes(const std::string& bytes);
};

// What a request is completed from, as typed.
struct RequestSources {
  std::vector<RecipeSource> recipes;
  Words carries;
  std::string git_log;
  std::string layer;
};

// Checks what the user typed, resolves revisions and loads recipes. Throws UsageError.
Request complete_request(Request typed, const RequestSources& sources);

// The part of that which needs the repository. Returns what the checkout provides to a recipe that runs in
// it.
InCheckout pin_to_repository(Request& request, const RequestSources& sources);

// A compiler that is timed must be optimised, unless the user has chosen a profile.
void choose_profile_for(const std::string& metric, BuildOptions& build);

// Gives the recipe a script with this text, in the cache.
void restore_script(RecipeSpec& recipe, const std::string& text, const Home& home);

// Notes the current folder and the build variables in the request.
void note_surroundings(Request& request);

// Returns to those that were noted, and to the tests of a lit log.
void restore_surroundings(const Request& request);

}  // namespace bisect
