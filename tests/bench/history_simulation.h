// The whole driver against random histories. Shared by the benchmark and the unit tests.
//
// The repository, the store and the search are real. Building and testing are not: a commit's faults follow
// from which planted commits it descends from.
#pragma once

#include <fmt/format.h>

#include <random>

#include "src/search/investigation.h"

namespace bisect {

struct SimulatedHistory {
  enum Event { cause, other_bug, other_fix, first_break, first_repair, second_break, second_repair, events };

  std::vector<std::vector<size_t>> parents;
  std::vector<std::set<size_t>> ancestors;  // a commit is its own
  std::array<size_t, events> planted{};
  bool seeks_fix = false;  // `cause` then cures a failure that the root has

  explicit SimulatedHistory(std::mt19937& rng) {
    const size_t length = 4 + rng() % 50;
    std::vector<size_t> tips{0};
    add({});
    while (parents.size() < length || tips.size() > 1) {
      const size_t which = rng() % tips.size();
      const bool closing = parents.size() >= length;
      const size_t draw = rng() % 100;
      if (tips.size() > 1 && (closing || draw < 15)) {
        const size_t into = rng() % (tips.size() - 1);
        tips[into] = add({tips[into], tips.back()});
        tips.pop_back();
      } else if (draw < 30 && tips.size() < 4) {
        tips.push_back(add({tips[which]}));
      } else {
        tips[which] = add({tips[which]});
      }
    }
    for (auto& commit : planted) commit = 1 + rng() % (parents.size() - 1);
    for (const Event start : {other_bug, first_break, second_break}) {
      std::vector<size_t> later;
      for (size_t i = planted[start]; i < parents.size() && later.size() < 12; ++i) {
        if (ancestors[i].contains(planted[start])) later.push_back(i);
      }
      planted.at(start + 1) = later[rng() % later.size()];
    }
    seeks_fix = rng() % 3 == 0;
  }

  [[nodiscard]] bool has(size_t commit, Event event) const {
    return ancestors[commit].contains(planted[event]);
  }
  [[nodiscard]] bool within(size_t commit, Event start) const {
    return has(commit, start) && !has(commit, Event(start + 1));
  }

  size_t add(std::vector<size_t> its_parents) {
    std::set<size_t> all{parents.size()};
    for (const size_t parent : its_parents) all.insert(ancestors[parent].begin(), ancestors[parent].end());
    ancestors.push_back(std::move(all));
    parents.push_back(std::move(its_parents));
    return parents.size() - 1;
  }

  [[nodiscard]] std::string state(size_t commit) const {
    if (within(commit, first_break)) return "broken";
    if (within(commit, second_break)) return "untestable";
    if (within(commit, other_bug)) return "other";
    return has(commit, cause) != seeks_fix ? "bad" : "good";
  }
};

class SimulatedBuilder : public Builder {
 public:
  [[nodiscard]] std::string key() const override { return "simulated"; }
  [[nodiscard]] std::string profile() const override { return "simulated"; }
  [[nodiscard]] std::string description() const override { return "simulated"; }
  [[nodiscard]] bool needs_checkout() const override { return false; }
  [[nodiscard]] bool compiles() const override { return false; }
  BuildResult build(const BuildSite& site, Log& /*log*/) override {
    if (site.revision.subject.starts_with("broken")) return {Unbuildable{.first_error = "a typo"}};
    return {Built{.tools = {{site.revision.subject, ""}}}};
  }
};

class SimulatedRecipe : public Recipe {
 public:
  static Failure failure(const std::string& detail) {
    return {.summary = detail, .signature = {.detail = detail}};
  }

  [[nodiscard]] std::string name() const override { return "simulated"; }
  [[nodiscard]] std::string key() const override { return "simulated"; }
  [[nodiscard]] Needs needs() const override { return {}; }
  [[nodiscard]] std::optional<double> time_limit() const override { return 1; }
  [[nodiscard]] std::string reproducer(const std::string& /*cell*/) const override { return ""; }
  [[nodiscard]] Outcome run(const Toolchain& toolchain, const RunConditions& /*conditions*/) const override {
    const std::string state = split(toolchain.tools.begin()->first, ' ')[0];
    if (state == "good") return {{Cell{}}};
    if (state == "untestable") return {{Cell{.status = CellStatus::skipped, .reason = state}}};
    return {{Cell{.status = CellStatus::failed, .failure = failure(state)}}};
  }
};

struct HistoryFigures {
  size_t verified = 0;   // and right
  size_t ambiguous = 0;  // with the planted commit among the candidates
  size_t wrong = 0;      // anything else
  size_t with_merges = 0;
};

// Returns the hashes, by history and commit.
inline std::vector<Words> write_histories(const fs::path& repo,
                                          const std::vector<SimulatedHistory>& histories) {
  std::string stream;
  size_t mark = 1;
  for (const auto& history : histories) {
    const size_t root = mark;
    stream += "reset refs/heads/main\n";
    for (size_t commit = 0; commit < history.parents.size(); ++commit, ++mark) {
      const std::string subject = fmt::format("{} {}", history.state(commit), mark);
      stream +=
          fmt::format("commit refs/heads/main\nmark :{}\ncommitter S <s@example.org> {} +0000\ndata {}\n{}\n",
                      mark, 1'700'000'000 + commit, subject.size(), subject);
      const char* word = "from";
      for (const size_t parent : history.parents[commit])
        stream += fmt::format("{} :{}\n", std::exchange(word, "merge"), root + parent);
    }
  }
  output_of({"git", "init", "-q", repo});
  write_file(repo / "stream", stream);
  run_process({.argv = {"git", "fast-import", "--force", "--export-marks=marks"},
               .folder = repo,
               .input = repo / "stream"});
  const std::string marks = read_file(repo / "marks");
  const auto lines = lines_of(marks);
  std::vector<Words> hashes;
  size_t next = 0;
  for (const auto& history : histories) {
    Words& own = hashes.emplace_back();
    while (own.size() < history.parents.size()) own.push_back(split(lines.at(next++), ' ').at(1));
  }
  return hashes;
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
  const Home home{folder.path(), folder.path(), 0};
  Store store(home.database());
  Log silent;
  RunRecorder recorder(store, store.open_run("", ""), silent);
  Workshop workshop(repository, hashes.back().back(), std::make_unique<SimulatedBuilder>(), home, recorder);
  for (size_t i = 0; i < count; ++i) {
    const SimulatedHistory& history = histories[i];
    recorder.summary() = {};
    Prober prober(std::make_shared<SimulatedRecipe>(), workshop, recorder,
                  {.scratch = folder.path(), .criteria = {{{"", SimulatedRecipe::failure("bad")}}}});
    RecipeRecord record;
    Bench bench{workshop, &workshop, prober, recorder, record, i % 2 == 0 ? Strategy::plan : Strategy::halve};
    const Revision root = repository.commit(hashes[i].front());
    const Revision tip = repository.commit(hashes[i].back());
    Investigation(bench, history.seeks_fix ? root : tip)
        .run(history.seeks_fix ? tip : root, std::nullopt, Find::implied);

    const std::string& planted = hashes[i][history.planted[SimulatedHistory::cause]];
    const Finding finding = record.findings.size() == 1 ? record.findings[0].finding : Finding{};
    const bool is_right = has(finding.candidates, planted) &&
                          (finding.kind == FindingKind::fix) == history.seeks_fix &&
                          finding.revision == (finding.verified ? planted : "");
    ++(!is_right ? figures.wrong : finding.verified ? figures.verified : figures.ambiguous);
    if (!is_right)
      fmt::print(stderr, "wrong at seed {}: {}{}\n", first_seed + i, record.message, finding.explanation);
    figures.with_merges += std::any_of(history.parents.begin(), history.parents.end(),
                                       [](auto& list) { return list.size() > 1; })
                               ? 1
                               : 0;
  }
}

}  // namespace bisect
