// The search and the proof against random histories. Shared by the benchmark and the unit tests.
//
// Only the compiler and the test are not real. The repository, the checkouts, the stores, the clues, the
// transplants and the marks are, so a build is stale only if the program lets it use what an earlier one has
// left.
#pragma once

#include "src/search/investigation.h"
#include "src/search/reproduction.h"
#include "src/search/restarts.h"
#include "src/supply/partial_toolchains.h"
#include "tests/bench/random_history.h"

namespace bisect {

// What the test would do with each toolchain.
struct SimulatedWorld {
  const Repository& repository;
  SimulatedHistory history;

  // A toolchain is one digit for each commit's switch.
  [[nodiscard]] std::string binaries_from(const std::function<bool(const std::string& path)>& is_on) const {
    std::string digits;
    for (size_t commit = 0; commit < history.parents.size(); ++commit)
      digits += is_on(switch_of(commit)) ? '1' : '0';
    return digits;
  }

  [[nodiscard]] std::string state_of(const std::string& binaries) const {
    using enum SimulatedHistory::Event;
    const auto has = [&](size_t event) {
      const size_t commit = history.planted.at(event);
      return commit < binaries.size() && binaries[commit] == '1';
    };
    for (const auto& [start, name] :
         {std::pair(first_break, "broken"), {second_break, "untestable"}, {other_bug, "other"}}) {
      if (has(start) && !has(start + 1)) return name;
    }
    return has(cause) != history.seeks_fix ? "bad" : "good";
  }
};

// No run reaches them.
class SimulatedHoles : public Holes {
 public:
  explicit SimulatedHoles(BuildGraph graph) : graph_(std::move(graph)) {}
  std::optional<Unbuildable> fill() override { return std::nullopt; }
  [[nodiscard]] BuildWork work() const override { return {}; }
  [[nodiscard]] BuildGraph graph() const override { return graph_; }

 private:
  BuildGraph graph_;
};

// A stale build leaves the binaries that it finds in its folder. A partial one that lies has the binaries of
// some other commit.
class SimulatedBuilder : public Builder {
 public:
  SimulatedBuilder(const SimulatedWorld& world, std::string key, double chance_stale, bool is_costly,
                   std::mt19937& rng)
      : world_(world), key_(std::move(key)), chance_stale_(chance_stale), is_costly_(is_costly), rng_(rng) {}

  BuildResult build(const BuildSite& site, Log& /*log*/) override {
    const auto is_on = [&](const std::string& path) {
      return is_file(site.source / path) && read_file(site.source / path) == "1";
    };
    const fs::path binaries = site.area / "binaries";
    if (!is_file(binaries) || !std::bernoulli_distribution(chance_stale_)(rng_))
      write_file(binaries, world_.binaries_from(is_on));
    BuildResult result{Built{.root = site.area, .files = {"binaries"}}};
    if (site.partial) {
      result.holes = std::make_shared<SimulatedHoles>(graph(site).value());
      std::string digits = read_file(binaries);
      if (std::bernoulli_distribution(chance_to_lie)(rng_))
        digits = std::string(rng_() % digits.size(), '1').append(digits.size(), '0').substr(0, digits.size());
      write_file(binaries, digits);
    }
    if (world_.state_of(read_file(binaries)) == "broken")
      result.product = Unbuildable{.first_error = "a typo"};
    return result;
  }

  double chance_to_lie = 0;  // without one, all builds are whole

  // Every file dirties its own unit, but every seventh is a wide header, which is too costly to move.
  [[nodiscard]] std::optional<BuildGraph> graph(const BuildSite& /*site*/) const override {
    if (!is_costly_) return std::nullopt;
    BuildGraph graph{.link_seconds = 0.2};
    const auto count = static_cast<std::uint32_t>(world_.history.parents.size());
    for (std::uint32_t commit = 0; commit < count; ++commit) {
      graph.units.push_back({switch_of(commit), 1});
      for (std::uint32_t unit = 0; unit < count; ++unit) {
        if (unit == commit || commit % 7 == 3) graph.users[switch_of(commit)].push_back(unit);
      }
    }
    return graph;
  }

 private:
  [[nodiscard]] BuilderFacts gather_facts() const override {
    return {
        .key = key_,
        .profile = Profile::fast,
        .compiles = is_costly_,
        .partial_builds = is_costly_ && chance_to_lie > 0 ? PartialBuilds::doubtful : PartialBuilds::none};
  }

  const SimulatedWorld& world_;
  std::string key_;
  double chance_stale_;
  bool is_costly_;
  std::mt19937& rng_;
};

class SimulatedRecipe : public Recipe {
 public:
  // The failure's output names the file of commit `accused`, rightly or not.
  SimulatedRecipe(const SimulatedWorld& world, std::string key, size_t accused)
      : world_(world), key_(std::move(key)), accused_(accused) {}

  [[nodiscard]] std::string name() const override { return "simulated"; }
  [[nodiscard]] std::string key() const override { return key_; }
  [[nodiscard]] Needs needs() const override { return {}; }
  [[nodiscard]] std::optional<double> time_limit() const override { return 1; }
  [[nodiscard]] std::string reproducer(const std::string& /*cell*/,
                                       const Failure& /*failure*/) const override {
    return "";
  }
  [[nodiscard]] Outcome run(const Toolchain& toolchain, const RunConditions& /*conditions*/) const override {
    const std::string state = world_.state_of(read_file(toolchain.root / "binaries"));
    if (state == "good") return {{Cell{}}};
    if (state == "untestable") return {{Cell{.status = CellStatus::skipped, .reason = state}}};
    const Failure failure{
        .summary = state, .signature = {.detail = state}, .output = switch_of(accused_) + ":1"};
    return {{Cell{.status = CellStatus::failed, .failure = failure}}};
  }

 private:
  const SimulatedWorld& world_;
  std::string key_;
  size_t accused_;
};

struct HistoryFigures {
  size_t verified = 0;   // the planted commit
  size_t ambiguous = 0;  // with the planted commit among the candidates
  size_t misled = 0;     // by a false mark, to an answer that is not called verified
  size_t wrong = 0;      // anything else
  size_t with_merges = 0;
  size_t with_transplants = 0;
  size_t with_marks = 0;
  size_t with_partial_builds = 0;
  size_t contradicted = 0;  // the search has had to drop evidence
};

// One invocation, which starts again as often as it is told to.
inline RecipeRecord simulate_run(const CommitLine& line, const Revision& good, const Revision& bad,
                                 const std::shared_ptr<Recipe>& recipe, const SimulatedBuilder& builder,
                                 RunRecorder& recorder, const fs::path& scratch, Strategy strategy) {
  BuiltToolchains toolchains(Pairings({.repository = *line.repository(), .bad_end = bad}),
                             std::make_unique<SimulatedBuilder>(builder), {}, false,
                             {scratch, scratch / bad.id, 1 << 30}, recorder);
  Sides sides(toolchains, recorder, false);
  PartialToolchains partial(toolchains, *recipe, false, {scratch, scratch / bad.id, 1 << 30}, recorder);
  const bool is_partial = builder.facts().partial_builds != PartialBuilds::none;
  LocalRunner runner(recipe, is_partial ? static_cast<ToolchainSource&>(partial) : toolchains, sides,
                     recorder, {.scratch = scratch}, std::nullopt);
  runner.tick = 0;
  Prober prober(recipe, runner, recorder, {.number = 0});
  for (int start = 0; start < 6; ++start) {
    try {
      RecipeRecord record;
      RouteHints hints(line, runner, prober, recorder, strategy, {});
      if (shows_failure({bad}, prober, record, recorder)) {
        Investigation(line, bad, prober, hints, recorder, record, Until::verified, 1)
            .run(good, std::nullopt, Find::implied);
      } else {
        Verifier(prober, recorder, Until::verified).check({bad});
      }
      return record;
    } catch (const Contradiction& contradiction) {
      if (contradiction.is_about_partial_build && partial.take_in_more(contradiction.what)) {
        prober.forget(false);
      } else {
        trust_less(contradiction, prober, recorder);
      }
    } catch (const StartAgain&) {
      continue;
    }
  }
  return {.message = "it starts again without end"};
}

inline void simulate_history(const Repository& repository, const SimulatedHistory& history,
                             const Words& hashes, Store& store, const fs::path& scratch, unsigned seed,
                             HistoryFigures& figures) {
  std::mt19937 rng(~seed);
  const auto any_commit = [&] { return 1 + rng() % (hashes.size() - 1); };
  const size_t culprit = history.planted[SimulatedHistory::cause];
  SimulatedWorld world{repository, history};
  const CommitLine line(repository, hashes.back());
  const Revision good = repository.commit(history.seeks_fix ? hashes.back() : hashes.front());
  const Revision bad = repository.commit(history.seeks_fix ? hashes.front() : hashes.back());
  const double chance_stale = rng() % 3 == 0 ? 0.25 : 0;
  SimulatedBuilder builder(world, hashes.back(), chance_stale, rng() % 4 != 0, rng);
  builder.chance_to_lie = seed % 3 == 0 ? 0.25 : 0;
  const auto recipe =
      std::make_shared<SimulatedRecipe>(world, hashes.back(), rng() % 2 == 0 ? culprit : any_commit());
  const Strategy strategy = rng() % 4 == 0 ? Strategy::halve : Strategy::plan;
  const std::int64_t run = store.open_run(hashes.back(), "");
  Log silent;

  // An earlier invocation, before something that no key covers moved the culprit, leaves stale verdicts.
  if (rng() % 3 == 0) {
    world.history.planted[SimulatedHistory::cause] = any_commit();
    RunRecorder earlier(store, run, silent);
    simulate_run(line, good, bad, recipe, builder, earlier, scratch, strategy);
    world.history = history;
  }
  bool has_false_mark = false;
  const size_t marks = rng() % 3 == 0 ? 1 + rng() % 3 : 0;
  for (size_t mark = 0; mark < marks; ++mark) {
    const Revision marked = repository.commit(hashes[any_commit()]);
    const std::string state = world.state_of(world.binaries_from(
        [&](const std::string& path) { return repository.read(marked.tree, path) == "1"; }));
    const Verdict truth = state == "good"  ? Verdict::good
                          : state == "bad" ? Verdict::bad
                                           : Verdict::untestable;
    const Verdict verdict = rng() % 2 == 0 ? truth : Verdict(rng() % 2);
    if (marked.id == bad.id) continue;
    store.save_mark(run, marked.id, verdict);
    has_false_mark |= verdict != truth;
  }
  RunRecorder recorder(store, run, silent);
  const RecipeRecord record = simulate_run(line, good, bad, recipe, builder, recorder, scratch, strategy);

  const Finding finding = record.findings.size() == 1 ? record.findings[0].finding : Finding{};
  const bool is_right = has(finding.candidates, hashes[culprit]) &&
                        (finding.kind == FindingKind::fix) == history.seeks_fix &&
                        finding.revision == (finding.verified ? hashes[culprit] : "");
  size_t& tally = is_right ? (finding.verified ? figures.verified : figures.ambiguous)
                  : has_false_mark && !finding.verified && !contains(record.message, "without end")
                      ? figures.misled
                      : figures.wrong;
  ++tally;
  if (&tally == &figures.wrong)
    fmt::print(stderr, "wrong at seed {}{}: {}{}\n", seed, finding.verified ? ", and verified" : "",
               record.message, finding.explanation);
  const auto& notes = recorder.summary().notes;
  figures.contradicted +=
      std::any_of(notes.begin(), notes.end(), [](auto& note) { return contains(note, "built cleanly"); }) ? 1
                                                                                                          : 0;
  figures.with_merges +=
      std::any_of(history.parents.begin(), history.parents.end(), [](auto& list) { return list.size() > 1; })
          ? 1
          : 0;
  figures.with_transplants += record.transplants.empty() ? 0 : 1;
  figures.with_partial_builds += recorder.summary().cost.partial_builds > 0 ? 1 : 0;
  figures.with_marks += marks > 0 ? 1 : 0;
}

inline void simulate_histories(unsigned first_seed, unsigned count, HistoryFigures& figures) {
  std::vector<SimulatedHistory> histories;
  for (unsigned seed = first_seed; histories.size() < count; ++seed) {
    std::mt19937 rng(seed);
    histories.emplace_back(rng);
  }
  const ScratchFolder folder(fs::temp_directory_path());
  const std::vector<Words> hashes = write_histories(folder.path() / "repo", histories);
  const Repository repository(folder.path() / "repo");
  Store store(folder.path() / "bisect.db");
  for (unsigned i = 0; i < count; ++i)
    simulate_history(repository, histories[i], hashes[i], store, folder.path(), first_seed + i, figures);
}

}  // namespace bisect
