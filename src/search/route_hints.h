// All that only orders a search: how suspect each step of a route is, what each probe costs, and transplants.
#pragma once

#include "bisect/history/revision_line.h"
#include "recipes/spec.h"
#include "src/altered/transplanter.h"

namespace bisect {

enum class Strategy { plan, halve };
constexpr auto names_of(Strategy /*tag*/) { return std::array{"plan", "halve"}; }

class RouteHints {
 public:
  // `should_be_good` is what installed releases suggest about commits, by their hashes. Without the steps of
  // the recipe, in `spec`, the outputs of two toolchains are not compared.
  RouteHints(const RevisionLine& line, LocalRunner& runner, Prober& prober, RunRecorder& recorder,
             Strategy strategy, std::map<std::string, bool> should_be_good, RecipeSpec spec = {})
      : line_(line),
        toolchains_(runner.toolchains()),
        runner_(runner),
        prober_(prober),
        recorder_(recorder),
        strategy_(strategy),
        should_be_good_(std::move(should_be_good)),
        spec_(std::move(spec)) {}

  [[nodiscard]] Strategy strategy() const { return strategy_; }
  [[nodiscard]] const ToolchainSource& toolchains() const { return toolchains_; }
  [[nodiscard]] Transplanter transplanter() const { return {runner_, prober_}; }
  [[nodiscard]] bool is_costly() const { return is_costly_; }
  [[nodiscard]] const CommitClues& clues() const { return clues_; }

  // The rest is about this route from now on. Until its commits have been read, all its steps are alike.
  Problem start(const Route& route);

  // They are read again when there is more to go by: the build's graph, or a good toolchain to compare with.
  [[nodiscard]] bool would_read_commits(const std::optional<Bracket>& known = std::nullopt) const;

  // The ends of the bracket are run once more, for coverage and for their outputs.
  void read_commits(Problem& problem, const std::optional<Bracket>& known);

  // Does nothing unless BISECT_RECORDINGS names a folder.
  void record(const Problem& problem, const Evidence& evidence) const;

  // The same for a dry run, which has the time to find out how the likeliest steps move onto the bad end.
  void record_with_moves(Problem problem, const Evidence& evidence);

  // Sets the costs as they have been measured by now, and which positions are built.
  void update(Problem& problem, Evidence& evidence) const;

  // Replaces the guesses at how its steps can be moved. False if there were none left.
  bool fit(Problem& problem, const Transplant& transplant);

  Experiment transplant(Problem& problem, const Transplant& transplant);

 private:
  [[nodiscard]] bool would_compare(const Bracket& bracket) const;
  void watch_the_test(const Bracket& bracket, ClueSources& sources);
  void weigh_commits(Problem& problem, const std::optional<Bracket>& known);
  MovesOntoBase& moves_onto(size_t base);

  const RevisionLine& line_;
  ToolchainSource& toolchains_;
  bool is_costly_ = toolchains_.facts().is_costly;
  LocalRunner& runner_;
  Prober& prober_;
  RunRecorder& recorder_;
  Strategy strategy_;
  std::map<std::string, bool> should_be_good_;
  RecipeSpec spec_;
  const Route* route_ = nullptr;
  CommitClues clues_;
  std::map<size_t, MovesOntoBase> moves_;  // by base
  bool has_read_ = false;
  const BuildGraph* graph_read_ = nullptr;  // the user's build has another than ours
  std::optional<size_t> steps_when_compared_;
  std::optional<size_t> builds_at_last_transplant_;
};

}  // namespace bisect
