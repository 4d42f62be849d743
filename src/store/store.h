// Runs, and the builds and outcomes that runs share. Every call is committed before it returns.
#pragma once

#include <map>

#include "src/store/database.h"
#include "src/store/records.h"

namespace bisect {

class Store {
 public:
  // Throws MachineError for a store in a newer format.
  explicit Store(const fs::path& file);

  [[nodiscard]] const Database& database() const { return database_; }

  // The run with this key, new or old. `request` is what resuming it takes; a run without one is not listed.
  std::int64_t open_run(const std::string& key, const std::string& request);
  [[nodiscard]] std::string request_of(std::int64_t run) const;
  void save_request(std::int64_t run, const std::string& request);
  void save_summary(std::int64_t run, const RunSummary& summary);

  // Replaces the run's earlier probe of that revision for that recipe.
  void save_probe(std::int64_t run, const ProbeRecord& probe);

  void forget_probes(std::int64_t run, std::optional<size_t> recipe = std::nullopt);
  void restore_run(const RunRecord& run);

  // Only if nothing refers to it, because its number is used again.
  void drop_empty_run(std::int64_t run);

  [[nodiscard]] std::optional<RunRecord> run(std::int64_t id) const;

  // Most recently active first, without their probes.
  [[nodiscard]] std::vector<RunRecord> runs() const;

  // By source, which is a tree or a commit.
  [[nodiscard]] std::map<std::string, BuildRecord> builds(const std::string& configuration) const;
  void save_build(const std::string& configuration, const std::string& source, const BuildRecord& build);

  [[nodiscard]] std::optional<Outcome> outcome(const std::string& recipe, const std::string& toolchain) const;
  void save_outcome(const std::string& recipe, const std::string& toolchain, const Outcome& outcome);

  [[nodiscard]] std::optional<BuildGraph> graph(const std::string& configuration) const;
  void save_graph(const std::string& configuration, const BuildGraph& graph);

  // By revision. Without a verdict, the mark is taken back.
  [[nodiscard]] std::map<std::string, Verdict> marks(std::int64_t run) const;
  void save_mark(std::int64_t run, const std::string& revision, std::optional<Verdict> verdict);

  // A metric's values on toolchains that were measured in turn: by toolchain, then by round.
  [[nodiscard]] std::vector<std::vector<double>> samples(const std::string& recipe,
                                                         const std::string& toolchains) const;
  void save_samples(const std::string& recipe, const std::string& toolchains,
                    const std::vector<std::vector<double>>& samples);

  [[nodiscard]] std::optional<ReductionRecord> reduction(const std::string& recipe,
                                                         const std::string& toolchains) const;
  void save_reduction(const std::string& recipe, const std::string& toolchains,
                      const ReductionRecord& reduction);

  // For --fresh, and for what a proof has contradicted.
  void forget_outcomes(const std::string& recipe);
  void forget_builds(const std::string& configuration);

 private:
  Database database_;
};

}  // namespace bisect
