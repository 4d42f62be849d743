// All that only orders a search: how suspect each step of a route is, what each probe costs, and transplants.
#pragma once

#include "bisect/history/revision_line.h"
#include "src/hints/transplanter.h"

namespace bisect {

enum class Strategy { plan, halve };
constexpr auto names_of(Strategy /*tag*/) { return std::array{"plan", "halve"}; }

class RouteHints {
 public:
  // `should_be_good` is what installed releases suggest about commits, by their hashes.
  RouteHints(const RevisionLine& line, ToolchainSource& toolchains, LocalRunner& runner, Prober& prober,
             RunRecorder& recorder, Strategy strategy, std::map<std::string, bool> should_be_good)
      : line_(line),
        toolchains_(toolchains),
        runner_(runner),
        prober_(prober),
        recorder_(recorder),
        strategy_(strategy),
        should_be_good_(std::move(should_be_good)) {}

  [[nodiscard]] Strategy strategy() const { return strategy_; }
  [[nodiscard]] const ToolchainSource& toolchains() const { return toolchains_; }
  [[nodiscard]] Transplanter transplanter() const { return {toolchains_, runner_, prober_}; }
  [[nodiscard]] const CommitClues& clues() const { return clues_; }

  // The rest is about this route from now on. Until its commits have been read, all its steps are alike.
  Problem start(const Route& route);

  [[nodiscard]] bool would_read_commits() const;

  // `traced` is a bad revision to run once more, for coverage; it may be null.
  void read_commits(Problem& problem, const Revision* traced);

  // Sets the costs as they have been measured by now, and which positions are built.
  void update(Problem& problem, Evidence& evidence) const;

  // Replaces the guesses at how its steps can be moved. False if there were none left.
  bool fit(Problem& problem, const Transplant& transplant);

  Experiment transplant(Problem& problem, const Transplant& transplant);

 private:
  FunctionCoverage coverage(const Revision& bad);
  void weigh_commits(Problem& problem, const Revision* traced);
  MovesOntoBase& moves_onto(size_t base);

  const RevisionLine& line_;
  ToolchainSource& toolchains_;
  LocalRunner& runner_;
  Prober& prober_;
  RunRecorder& recorder_;
  Strategy strategy_;
  std::map<std::string, bool> should_be_good_;
  const Route* route_ = nullptr;
  CommitClues clues_;
  std::map<size_t, MovesOntoBase> moves_;  // by base
  bool has_read_ = false;
  bool has_read_with_graph_ = false;
};

}  // namespace bisect
