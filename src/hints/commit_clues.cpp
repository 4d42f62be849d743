#include "src/hints/commit_clues.h"

#include <re2/re2.h>

#include <unordered_set>

#include "bisect/base/interrupt.h"
#include "bisect/history/hunks.h"
#include "bisect/history/pins.h"
#include "bisect/history/reverts.h"
#include "bisect/history/tree_diff.h"
#include "bisect/model/file_kinds.h"
#include "recipes/judge/failure_hints.h"
#include "src/hints/diagnostic_clues.h"
#include "src/hints/named_code.h"
#include "src/hints/shared_words.h"

namespace bisect {
namespace {

// A file is wide if its users are more than a few, and cost more than this share of a build.
constexpr double share_of_wide_file = 0.02;
constexpr size_t few_units = 3;

// Comparing file contents is the slow part, so on a long route only the likeliest commits get it.
constexpr size_t most_files_compared = 12000;

// What is true of a path whichever commit changes it.
struct PathFacts {
  Relevance relevance = Relevance::none;
  std::optional<std::uint32_t> number;  // if the build reads it
  bool is_test = false;
  bool is_source = false;
  bool is_movable = false;
  bool is_traced = false;
  bool is_favoured = false;
  bool in_trace = false;
  bool in_pass = false;
};

class ClueReader {
 public:
  ClueReader(const Route& route, const ClueSources& sources)
      : route_(route),
        sources_(sources),
        hints_(sources.failure),
        words_(sources.reproducer, sources.failure.value_or(Failure{}).signature.message) {
    found_.clues.resize(route.revisions.size());
    found_.steps.resize(route.revisions.size());
    found_.costs.step_files.resize(route.revisions.size());
    if (sources.graph == nullptr) return;
    for (const auto& unit : sources.graph->units) found_.costs.unit_seconds.push_back(unit.seconds);
    full_build_ = found_.costs.full_build();
    for (const auto& [path, users] : sources.graph->users) note_folders_of(path);
    for (const auto& path : sources.graph->left_out) note_folders_of(path);
    for (const auto& path : sources.graph->configuration) note_folders_of(path);
  }

  CommitClues take() {
    for (size_t step = 1; step <= route_.last(); ++step) {
      throw_if_interrupted();
      read_step(step);
    }
    words_.weigh(found_.clues);
    read_reverts();
    if (!sources_.coverage.empty() || hints_.names_functions()) read_functions();
    // A new call matters only in the function that made the failing one, which the stack already blames.
    std::set<std::string> names = sources_.names;
    std::erase_if(names, [&](const std::string& name) { return hints_.shows_caller_of(name); });
    weigh_named_code(sources_.repository, route_, names, diagnostics(), found_.clues);
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::set<std::string> diagnostics() const {
    const auto& failure = sources_.failure;
    if (sources_.graph == nullptr || sources_.repository.partial() != nullptr || !failure ||
        (failure->kind != FailureKind::rejected_input && failure->kind != FailureKind::warning))
      return {};
    std::string tables;
    for (const auto& [path, users] : sources_.graph->users) {
      if (is_diagnostic_table(path))
        tables += sources_.repository.read(route_.revisions.back().tree, path).value_or("");
    }
    return diagnostics_that_say(tables, failure->summary);
  }

  void note_folders_of(const std::string& path) {
    for (size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
      folders_.insert(path.substr(0, slash));
    }
  }

  [[nodiscard]] Relevance relevance_of_unknown(const std::string& path) const {
    if (is_test_path(path) || is_prose(path))
      return sources_.graph == nullptr ? Relevance::nearby : Relevance::none;
    if (sources_.graph == nullptr || sources_.graph->configuration.contains(path)) return Relevance::possible;
    // The graph is the bad end's. What has been deleted or renamed since may well have been an input.
    const bool is_folder = path.ends_with('/');
    if (!sources_.repository.has_path(route_.revisions.back().tree,
                                      path.substr(0, path.size() - (is_folder ? 1 : 0)))) {
      return Relevance::possible;
    }
    return is_folder ? Relevance::none : Relevance::nearby;
  }

  const PathFacts& facts_of(const std::string& path) {
    const auto [entry, is_new] = facts_.try_emplace(path);
    PathFacts& facts = entry->second;
    if (!is_new) return facts;
    facts.is_test = is_test_path(path);
    facts.is_source = is_source_file(path) || is_header_file(path);
    facts.is_favoured = std::any_of(sources_.favoured_folders.begin(), sources_.favoured_folders.end(),
                                    [&](const std::string& folder) { return contains(path, folder); });
    // An assertion in a header is that of an inline function, and says little about who called it.
    facts.in_trace = !facts.is_test && !is_header_file(path) && hints_.points_to_file(path);
    facts.in_pass = !facts.is_test && hints_.is_failing_pass(path);
    const bool is_read = sources_.graph != nullptr && sources_.graph->users.contains(path);
    if (!is_read && (sources_.graph == nullptr || !sources_.graph->left_out.contains(path))) {
      facts.relevance = relevance_of_unknown(path);
      return facts;
    }
    const Numbers users = is_read ? sources_.graph->users.at(path) : Numbers{};
    facts.relevance = is_read ? Relevance::certain : Relevance::nearby;
    facts.number = found_.files.size();
    found_.costs.file_users.push_back(users);
    found_.files.push_back({path, users.size() > few_units && found_.costs.seconds_for({*facts.number}) >
                                                                  share_of_wide_file * full_build_});
    facts.is_movable = !sources_.graph->configuration.contains(path);
    facts.is_traced = facts.is_source && std::any_of(users.begin(), users.end(), [&](auto unit) {
                        return sources_.graph->units[unit].traced;
                      });
    return facts;
  }

  // A build script changes for many reasons, and a pin's own file for hardly any other.
  [[nodiscard]] bool moves_pin(const std::array<std::string, 2>& trees) const {
    return std::any_of(sources_.pin_files.begin(), sources_.pin_files.end(), [&](const std::string& file) {
      const Words only{file};
      return changes_any(sources_.repository.handle(), trees[0], trees[1], {file}) &&
             (!is_build_script(file) || !moved_pins(sources_.repository, trees, {}, &only).empty());
    });
  }

  void read_step(size_t step) {
    static const RE2 nfc(R"(\bNFCI?\b|(?i:no functional(ity)? changes?))", RE2::Latin1);
    const auto enter = [&](const std::string& folder) {
      return sources_.graph == nullptr ? !is_test_path(folder + "/") : folders_.contains(folder);
    };
    Clues& clues = found_.clues[step];
    MovableStep& movable = found_.steps[step];
    clues.relevance = Relevance::none;
    clues.says_nfc = RE2::PartialMatch(route_.commit_of(step).message, nfc);
    const auto changes = [&](const std::function<bool(const std::string&)>& enters) {
      return changed_paths(sources_.repository.handle(), route_.revisions[step - 1].tree,
                           route_.revisions[step].tree, enters);
    };
    for (const auto& path : changes(enter)) {
      const PathFacts& facts = facts_of(path);
      clues.relevance = std::max(clues.relevance, facts.relevance);
      clues.changes_tests |= facts.is_test;
      // A file that is left out moves along for nothing, in case a transplant comes to need it.
      if (facts.is_movable) movable.files.push_back(facts.number.value());
      if (facts.relevance < Relevance::possible) continue;
      clues.in_back_end |= facts.is_favoured;
      clues.edits_beyond_functions |= !facts.is_traced;
      if (facts.in_trace) clues.trace_file = path;
      if (facts.in_pass) clues.pass = sources_.failure.value().signature.pass;
      if (facts.number) found_.costs.step_files[step].push_back(*facts.number);
      if (!facts.is_movable) movable.best_fit = Fit::narrow;
    }
    clues.moves_pin = moves_pin({route_.revisions[step - 1].tree, route_.revisions[step].tree});
    if (clues.moves_pin) clues.relevance = Relevance::certain;
    if (clues.relevance < Relevance::possible) movable.files.clear();
    // Folders of tests are large, so they are opened only for a commit that may matter.
    if (clues.relevance >= Relevance::possible && !words_.empty())
      words_.read(step, changes(nullptr), route_.commit_of(step).message);
  }

  // Of a route that goes back in time first, only the rest is read.
  void read_reverts() {
    std::vector<const Revision*> line;
    const size_t first = route_.base + 1;
    for (size_t step = first; step <= route_.last(); ++step) line.push_back(&route_.commit_of(step));
    for (const auto& commit : sources_.later) line.push_back(&commit);
    for (const Revert& revert : reverts_among(line)) {
      const size_t of = first + revert.of;
      const size_t by = first + revert.by;
      if (of > route_.last()) continue;
      if (by > route_.last()) {
        found_.clues[of].reverted_later = true;
        continue;
      }
      found_.clues[of].undone_on_route = found_.clues[by].undone_on_route = true;
      Landing landing{of, by};
      if (revert.relanded_by && first + *revert.relanded_by <= route_.last())
        landing.again = first + *revert.relanded_by;
      found_.taken_back.push_back(landing);
    }
  }

  void read_functions() {
    size_t compared = 0;
    for (const size_t step : likeliest_first(found_.clues)) {
      throw_if_interrupted();
      for (const auto file : found_.costs.step_files[step]) {
        const PathFacts& facts = facts_.at(found_.files[file].path);
        if (!facts.is_source) continue;
        read_edit(step, found_.files[file].path, facts.is_traced);
        ++compared;
      }
      if (compared > most_files_compared) break;
    }
  }

  void read_edit(size_t step, const std::string& path, bool is_traced) {
    const auto text_at = [&](size_t position) {
      return sources_.repository.read(route_.revisions[position].tree, path).value_or("");
    };
    const EditedFunctions edited = functions_edited(text_at(step - 1), text_at(step));
    Clues& clues = found_.clues[step];
    int run = 0;
    int idle = 0;
    for (const auto& overload : edited.names) {
      const std::string name = overload.substr(0, overload.find('('));
      if (const auto depth = hints_.depth_of_function(name);
          depth && (clues.trace_function.empty() || *depth < clues.trace_depth))
        std::tie(clues.trace_function, clues.trace_depth) = std::pair(name, *depth);
      // A symbol has the type behind an alias, and in C it has no types at all.
      const auto found = sources_.coverage.find(sources_.coverage.contains(overload) ? overload : name);
      if (is_traced && found != sources_.coverage.end()) ++(found->second ? run : idle);
    }
    clues.edits_beyond_functions |= edited.and_more || run + idle < std::ssize(edited.names);
    // One file on the failing path is enough, so the commit is judged by its likeliest file.
    const auto merit = [](double ran, double not_ran) {
      return ran * ran / (ran + not_ran + 0.5) + (ran + not_ran > 0 ? 1e-3 : 0);
    };
    if (merit(run, idle) > merit(clues.functions_run, clues.functions_idle)) {
      clues.functions_run = run;
      clues.functions_idle = idle;
    }
  }

  const Route& route_;
  const ClueSources& sources_;
  FailureHints hints_;
  SharedWords words_;
  CommitClues found_;
  double full_build_ = 0;
  std::unordered_set<std::string> folders_;  // that hold an input, however deep
  std::unordered_map<std::string, PathFacts> facts_;
};

}  // namespace

std::vector<Moves> CommitClues::guess_moves() const {
  const double seconds_for_readers = share_of_wide_file * costs.full_build();
  std::vector<Moves> all;
  for (const auto& step : steps) {
    Moves& moves = all.emplace_back();
    Move cheap{.fit = Fit::narrow};
    for (const auto file : step.files) {
      if (!files[file].is_wide) cheap.files.push_back(file);
      if (files[file].is_wide && !is_header_file(files[file].path)) cheap.fit = Fit::partial;
    }
    // Of a commit that edits only wide headers, a few readers may be all that must be compiled.
    const bool has_only_headers = cheap.files.empty() && cheap.fit == Fit::narrow;
    if (has_only_headers) cheap.more_seconds = seconds_for_readers;
    if ((has_only_headers || !cheap.files.empty()) && cheap.files != step.files) moves.push_back(cheap);
    if (!step.files.empty()) moves.push_back({step.files, step.best_fit});
  }
  return all;
}

CommitClues commit_clues(const Route& route, const ClueSources& sources) {
  return ClueReader(route, sources).take();
}

}  // namespace bisect
