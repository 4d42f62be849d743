#include "src/driver/errand.h"

#include "bisect/base/hash.h"
#include "bisect/search/spread.h"
#include "recipes/judge/classify.h"
#include "recipes/run/devices.h"
#include "recipes/run/runner.h"
#include "src/driver/lab.h"
#include "src/driver/request_json.h"

namespace bisect {

BISECT_STORED(Errand, run, id, subject, request, script, time_limit, runs)

namespace {

// A round costs a build, so a probe brings the repeats along that the answer may need.
constexpr size_t runs_at_first = 5;
constexpr size_t runs_later = 25;
constexpr double seconds_for_runs = 60;

// What a worker brings that can change a verdict.
std::string host_for(const Request& request, const RunSummary& summary) {
  std::set<std::string> parts{summary.host, summary.compiler};
  const RecipeSpec& recipe = request.recipes.at(0);
  for (const auto& cell : recipe.cells) {
    for (const auto& step : cell.steps) parts.insert(can_run(step, recipe) ? step.device : "");
  }
  if (const fs::path config = fs::path(request.build.layer.folder) / "bin/llvm-config";
      config.is_absolute() && is_executable(config))
    parts.insert("LLVM " + std::string(trim(output_of({config, "--version"}))));
  parts.erase("");
  return fmt::format("{}", fmt::join(parts, ", "));
}

// The bad end must come first, but the other machines need not wait for it.
void add_first_guesses(Lab& lab, NeedsProbes& needed) {
  if (!lab.good() || !lab.bad() || needed.revisions.size() > 1 || needed.revisions[0].id != lab.bad()->id)
    return;
  const Route route = lab.timeline().route(*lab.good(), *lab.bad());
  const Problem problem{.prior = std::vector<double>(route.revisions.size(), 1)};
  for (const size_t position : spread_probes(problem, {}, lab.fleet_size() - 1))
    needed.revisions.push_back(route.revisions[position]);
}

}  // namespace

std::string Errand::to_bytes() const { return to_blob(*this); }
Errand Errand::from_bytes(const std::string& bytes) { return from_blob<Errand>(bytes); }

std::string Errand::setup() const {
  Request shared = request;
  shared.repository = shared.bad = shared.folder = shared.build.layer.folder = "";
  return Hasher().add(shared.key()).add(script).add(classifier_version).hex();
}

Errand errand_for(const Request& request, const RecipeSpec& recipe, const std::string& profile) {
  Errand errand{.request = {.task = Task::check,
                            .repository = request.repository,
                            .build = request.build,
                            .recipes = {recipe},
                            .carries = request.carries,
                            .folder = request.folder,
                            .environment = request.environment}};
  if (!recipe.script.empty()) errand.script = read_file(recipe.script);
  if (has(Words{"optimised", "release"}, profile)) errand.request.build.profile = profile;
  errand.request.build.jobs = 0;
  errand.request.environment.erase("CCACHE_DIR");
  return errand;
}

std::vector<Errand> issue_errands(Lab& lab, size_t recipe, NeedsProbes needed) {
  Journal& journal = lab.journal();
  ErrandStore store(journal.store().database());
  const auto results = store.results(journal.run());
  if (results.empty()) add_first_guesses(lab, needed);
  std::vector<Errand> errands;
  for (const auto& revision : needed.revisions) {
    Errand& errand = errands.emplace_back(lab.errand(recipe));
    const std::string setup = errand.setup();
    const auto earlier = std::count_if(results.begin(), results.end(), [&](auto& result) {
      return result.revision == revision.id && result.setup == setup;
    });
    errand.run = journal.run();
    errand.id = Hasher().add(setup).add(revision.id).add(std::to_string(earlier)).hex().substr(0, 16);
    errand.subject = revision.subject;
    errand.request.bad = revision.id;
    errand.time_limit = lab.prober(recipe).limits().limit(Patience::high);
    errand.runs = earlier == 0 ? runs_at_first : runs_later;
    store.issue(errand.run, errand.id, setup, revision.id);
  }
  return errands;
}

void restore_script(RecipeSpec& recipe, const std::string& text, const Home& home) {
  if (recipe.script.empty()) return;
  const fs::path path = home.cache / "scripts" / Hasher().add(text).hex() / "test.sh";
  write_if_changed(path, text);
  make_executable(path);
  recipe.script = path;
}

ErrandResult carry_out_errand(const Errand& errand, const ErrandPlaces& places, const Home& home,
                              Store& store, Log& console) {
  Request request = errand.request;
  const Repository repository(places.repository.empty() ? request.repository : places.repository);
  request.repository = repository.root();
  if (!repository.rev_parse(request.bad))
    throw UsageError("{} does not have {}. Fetch it first.", request.repository, request.bad);
  if (!places.layer.empty()) request.build.layer.folder = fs::absolute(places.layer);
  request.timeout = errand.time_limit;
  RecipeSpec& recipe = request.recipes.at(0);
  // In its own place a script still finds the files beside it.
  if (!is_file(recipe.script) || read_file(recipe.script) != errand.script)
    restore_script(recipe, errand.script, home);
  restore_surroundings(request);

  Journal journal(store, store.open_run("errands", ""), console);
  const ScratchFolder scratch(home.scratch(journal.run()));
  Lab lab(request, home, scratch.path(), journal, false);
  Prober& prober = lab.prober(0);
  journal.set_heading("probing " + short_id(request.bad));
  const Observation seen = prober.observe(lab.bad().value(), Patience::high);
  ErrandResult result{
      errand.run,       errand.id, request.bad,  errand.setup(), host_for(request, journal.summary()),
      seen.unbuildable, {},        seen.carried, seen.partner};
  // A remembered run may have been sent before, and must not count twice.
  if (seen.outcome && seen.origin != "remembered") result.outcomes.push_back(*seen.outcome);
  for (const Stopwatch watch; seen.outcome && result.outcomes.size() < errand.runs;) {
    if (!result.outcomes.empty() &&
        watch.seconds() + result.outcomes.back().slowest_finished_cell() > seconds_for_runs)
      break;
    result.outcomes.push_back(prober.run_again(lab.bad().value()));
  }
  result.cost = journal.summary().cost;
  return result;
}

bool record_result(Store& store, const ErrandResult& result) {
  ErrandStore errands(store.database());
  if (!errands.was_issued(result) || (result.outcomes.empty() && !result.unbuildable)) {
    throw UsageError(
        "run {} did not ask for this result at {}: it is from another recipe, build configuration or run.",
        result.run, short_id(result.revision));
  }
  if (!std::all_of(result.outcomes.begin(), result.outcomes.end(), files_unchanged))
    throw UsageError("the result at {} rests on a file outside the recipe that differs from this machine's.",
                     short_id(result.revision));
  for (const auto& other : errands.results(result.run)) {
    if (other.host != result.host)
      throw UsageError(
          "the result at {} is from another build configuration: {}, where the run's are from {}.",
          short_id(result.revision), result.host, other.host);
  }
  bool is_new = false;
  store.database().transaction([&] {
    is_new = errands.save(result);
    if (!is_new) return;
    RunSummary summary = store.run(result.run).value().summary;
    summary.earlier_cost = summary.earlier_cost + result.cost;
    store.save_summary(result.run, summary);
  });
  return is_new;
}

}  // namespace bisect
