#include "builders/partial/partial_build.h"

#include <re2/re2.h>

#include "bisect/base/host.h"
#include "bisect/model/file_kinds.h"
#include "builders/common/build_errors.h"
#include "builders/ninja/ninja_steps.h"
#include "builders/partial/remembered_files.h"

namespace bisect {
namespace {

// Files are found one or two at a time, and about a fifth of them is needed. With more cores than this, a
// whole build is sooner, and a trace of that finds most of them at once.
constexpr unsigned most_jobs_for_finding_files = 4;

// A file that this share of the program refers to is taken before it is reached. For `opt` that spares a
// third of the rounds, and one such file in seven does not run.
constexpr double share_that_foretells = 0.05;

// A transplant may well call what is nowhere defined.
constexpr size_t files_tried_for_transplant = 7;

constexpr double least_seconds_of_patience = 20;

// Ends the work at any depth, where a file of the revision does not compile.
struct CompileFailed {
  ProcessResult result;
};

fs::path files_note(const BuildSite& site) {
  return site.notes / ("partial-" + site.partial.value().key + ".json");
}

// "-passes=a,b<c>" names "passes", "a", "b" and "c".
std::set<std::string> names_in_options(const Words& words) {
  static const RE2 name(R"((\w[\w.+-]*))", RE2::Latin1);
  std::set<std::string> names;
  for (const auto& word : words) {
    re2::StringPiece rest(word);
    for (std::string found; word.starts_with('-') && RE2::FindAndConsume(&rest, name, &found);)
      names.insert(found);
  }
  return names;
}

// What a run of Ninja has said of its failures.
struct Failures {
  std::map<std::string, Words> missing;  // by the output of each step that failed: the symbols that it lacks
  std::string last;

  void read(std::string_view line) {
    static const RE2 failed(R"(^FAILED: (?:\[code=\d+\] )?(\S+))");
    static const RE2 undefined(R"(undefined (?:\w+ )?(?:symbol:|reference to) [`']?([^\s']+))", RE2::Latin1);
    if (RE2::PartialMatch(line, failed, &last)) missing.try_emplace(last);
    if (std::string symbol; !last.empty() && RE2::PartialMatch(line, undefined, &symbol))
      missing[last].push_back(symbol);
  }
};

}  // namespace

std::shared_ptr<PartialBuild> PartialBuild::begin(std::shared_ptr<NinjaRunner> ninja,
                                                  const NinjaManifest& manifest, const Words& targets,
                                                  const PartialRules& rules) {
  const BuildSite& site = ninja->site();
  if (!site.partial) return nullptr;
  const bool can_find_files = ninja->jobs() <= most_jobs_for_finding_files;
  if (!can_find_files && site.partial->functions_run.empty() && !is_file(files_note(site))) return nullptr;
  PartialManifest parts(manifest, ninja->folder(), targets, rules.starts_inertly && can_find_files,
                        rules.never);
  if (parts.units.size() < least_files_for_partial_build) return nullptr;
  return std::make_shared<PartialBuild>(std::move(ninja), manifest, targets, std::move(parts), rules);
}

PartialBuild::PartialBuild(std::shared_ptr<NinjaRunner> ninja, const NinjaManifest& manifest, Words targets,
                           PartialManifest parts, PartialRules rules)
    : ninja_(std::move(ninja)),
      order_(ninja_->site().partial.value()),
      targets_(std::move(targets)),
      parts_(std::move(parts)),
      rules_(std::move(rules)) {
  Words outputs;
  for (const Program& program : parts_.programs) {
    holes_.try_emplace(program.output, ninja_->folder() / program.stem,
                       order_.reports / fs::path(program.stem).filename(), rules_.registrations);
    outputs.push_back(program.output);
    fs::remove(ninja_->folder() / program.time_to_keep());
  }
  for (const NinjaEdge* edge : manifest.closure(outputs))
    append(generator_words_, split(edge->binding("COMMAND"), ' '));
  recall_files(files_note(ninja_->site()), parts_);
  for (const Program& program : parts_.programs)
    unproven_.insert(program.linked.begin(), program.linked.end());
}

// Generated files hold definitions too, so they are made first.
void PartialBuild::read_sources(const Program& program) {
  if (!indexed_.insert(program.output).second) return;
  std::set<std::string> generated;
  for (const size_t unit : program.units)
    generated.insert(parts_.units[unit].waits_for.begin(), parts_.units[unit].waits_for.end());
  if (!generated.empty()) run({generated.begin(), generated.end()});
  for (const size_t unit : program.units)
    index_.add(unit, parts_.units[unit].source, parts_.units[unit].include_folders);
}

// Those whose absence no hole would show, and those that a whole build has been seen to run.
void PartialBuild::take_first_files(Program& program) {
  if (!begun_.insert(program.output).second || (ninja_->site().is_transplant && !program.linked.empty()))
    return;
  read_sources(program);
  const auto names = names_in_options(program.is_generator ? generator_words_ : order_.words);
  for (const size_t unit : program.units) {
    const std::string source = parts_.units[unit].source;
    const auto is_in_path = [&](const std::string& part) { return contains(source, part); };
    const auto is_spelt = [&](const std::string& name) { return index_.spells(unit, name); };
    const bool is_named = std::any_of(names.begin(), names.end(), is_spelt);
    if (is_named) unproven_.insert(unit);
    if (is_named || !is_source_file(source) ||
        std::any_of(rules_.always.begin(), rules_.always.end(), is_in_path) ||
        (!rules_.starts_inertly && program.unasked.contains(unit) &&
         index_.may_act_at_start(unit, source.ends_with(".c"))))
      program.linked.insert(unit);
  }
  for (const auto& function : program.is_generator ? Words{} : order_.functions_run) {
    const Words words = split(function, ':');
    const auto files = words.empty()
                           ? SourceIndex::Files{}
                           : index_.defining(DeclaredName{words.size() > 1 ? words[0] : "", words.back()});
    if (files.size() == 1 && program.units.contains(*files.begin())) program.linked.insert(*files.begin());
  }
}

ProcessResult PartialBuild::make(const Words& targets, const std::string& manifest_name) try {
  base_.emplace(ninja_->folder(), manifest_name);
  Words wanted = targets;
  std::erase_if(wanted, [&](const std::string& target) { return parts_.is_unused_header(target, *base_); });
  if (wanted.empty()) return {};
  const auto needed = base_->closure(wanted);
  for (Program& program : parts_.programs) {
    if (has(needed, base_->producer(program.output))) take_first_files(program);
  }
  run(wanted);
  return {};
} catch (const CompileFailed& failed) {
  return failed.result;
}

// Runs Ninja until the links have their holes, and the generators their files.
void PartialBuild::run(const Words& targets) {
  while (true) {
    for (const auto& [program, holes] : holes_) holes.save();
    write_if_changed(ninja_->folder() / PartialManifest::file_name,
                     parts_.text(*base_, rules_.registrations));
    Failures failures;
    const ProcessResult result = ninja_->make(targets, PartialManifest::file_name,
                                              [&](std::string_view line) { failures.read(line); });
    cpu_seconds_ += result.cpu_seconds;
    bool has_grown = take_files_reached();
    if (result.ok() && !has_grown) return remember_files(files_note(ninja_->site()), parts_);
    for (const auto& [output, missing] : failures.missing) {
      const NinjaEdge* step = base_->producer(output);
      if (step != nullptr && step->compiles()) throw CompileFailed{result};
    }
    for (Program& program : parts_.programs)
      has_grown |= add_holes(program, failures.missing[program.output]);
    if (has_grown) continue;
    const Unbuildable failure = diagnose_build(result, ninja_->site().source);
    if (ninja_->site().is_transplant) throw CompileFailed{result};
    give_way("A partial build has failed (" + shorten(failure.first_error, 200) + ").", true);
  }
}

// No hole can stand for a variable that each thread has of its own.
bool PartialBuild::add_holes(Program& program, const Words& missing) {
  if (missing.empty()) return false;
  read_objects({program.linked.begin(), program.linked.end()});
  std::set<std::string> per_thread;
  for (const size_t unit : program.linked)
    per_thread.insert(symbols_.at(unit).needed_per_thread.begin(), symbols_.at(unit).needed_per_thread.end());
  bool has_grown = false;
  for (const auto& symbol : std::set(missing.begin(), missing.end())) {
    if (per_thread.contains(symbol)) take_file_of(symbol, program);
    has_grown |= per_thread.contains(symbol) || holes_.at(program.output).add(symbol);
  }
  return has_grown;
}

bool PartialBuild::take_files_reached() {
  std::vector<std::set<std::string>> reached;
  for (const Program& program : parts_.programs) reached.push_back(holes_.at(program.output).take_reached());
  bool has_grown = false;
  for (size_t i = 0; i < reached.size(); ++i) {
    Program& program = parts_.programs[i];
    const size_t before = program.linked.size();
    if (program.is_generator && !reached[i].empty()) {
      const fs::path time = ninja_->folder() / program.time_to_keep();
      write_file(time, "");
      fs::last_write_time(time, fs::last_write_time(ninja_->folder() / program.output));
    }
    for (const auto& symbol : reached[i]) take_file_of(symbol, program);
    if (!reached[i].empty() && program.linked.size() == before)
      give_way("A partial build keeps asking for " + shorten(demangled(*reached[i].begin()), 200) + ".");
    has_grown |= !reached[i].empty();
  }
  return has_grown;
}

// The index proposes and the compiler confirms, in ever larger batches. So at worst all is compiled.
void PartialBuild::take_file_of(const std::string& symbol, Program& program) {
  read_sources(program);
  read_objects({program.linked.begin(), program.linked.end()});
  std::vector<size_t> candidates = index_.ranked_for(symbol);
  candidates.insert(candidates.end(), program.units.begin(), program.units.end());
  const bool is_transplant = ninja_->site().is_transplant;
  for (size_t tried = 0;;) {
    const auto found = std::find_if(symbols_.begin(), symbols_.end(), [&](const auto& unit) {
      return program.units.contains(unit.first) && unit.second.defined.contains(symbol);
    });
    if (found != symbols_.end()) {
      program.linked.insert(found->first);
      break;
    }
    std::vector<size_t> batch;
    for (const size_t unit : candidates) {
      if (batch.size() <= tried && program.units.contains(unit) && !symbols_.contains(unit) &&
          !has(batch, unit))
        batch.push_back(unit);
    }
    if (is_transplant && (batch.empty() || tried >= files_tried_for_transplant))
      throw CompileFailed{{.code = 1, .output = "error: undefined symbol: " + demangled(symbol)}};
    if (batch.empty())
      give_way("A partial build has found no file with " + shorten(demangled(symbol), 200) + ".", true);
    const auto likely = tried == 0 && !is_transplant ? likely_to_run(program) : std::vector<size_t>{};
    tried += batch.size();
    batch.insert(batch.end(), likely.begin(), likely.end());
    compile(batch);
    program.linked.insert(likely.begin(), likely.end());
  }
  note_references(program);
}

// What the index knows to be the project's own becomes a hole at once, which spares a link that fails. Beside
// a library that is linked whole, that hole might hide the real thing.
void PartialBuild::note_references(const Program& program) {
  const RE2 registration(rules_.registrations.pattern);
  for (const size_t unit : program.linked) {
    if (!noted_.emplace(program.output, unit).second) continue;
    for (const auto& symbol : symbols_.at(unit).needed) {
      const auto files = index_.defining(symbol);
      if (files.empty() || !program.units.contains(*files.begin())) continue;
      if (parts_.is_self_contained) holes_.at(program.output).add(symbol);
      if (files.size() == 1 && !RE2::FullMatch(symbol, registration)) referents_[unit].insert(*files.begin());
    }
  }
}

std::vector<size_t> PartialBuild::likely_to_run(const Program& program) {
  std::map<size_t, size_t> users;
  for (const size_t unit : program.linked) {
    if (unproven_.contains(unit)) continue;
    for (const size_t other : referents_[unit]) ++users[other];
  }
  std::vector<size_t> likely;
  for (const auto& [unit, count] : users) {
    if (count > 1 && double(count) >= share_that_foretells * double(program.linked.size()) &&
        program.units.contains(unit) && !program.linked.contains(unit))
      likely.push_back(unit);
  }
  return likely;
}

void PartialBuild::compile(const std::vector<size_t>& units) {
  const Stopwatch watch;
  Words objects;
  for (const size_t unit : units) objects.push_back(parts_.units[unit].object);
  const double cpu_before = cpu_seconds_;
  run(objects);
  read_objects(units);
  cpu_seconds_compiling_ += cpu_seconds_ - cpu_before;
  seconds_compiling_ += watch.seconds();
}

void PartialBuild::read_objects(const std::vector<size_t>& units) {
  Words objects;
  for (const size_t unit : units) {
    if (!symbols_.contains(unit)) objects.push_back(parts_.units[unit].object);
  }
  auto symbols = read_symbols(ninja_->folder(), objects);
  for (const size_t unit : units) symbols_.try_emplace(unit, std::move(symbols[parts_.units[unit].object]));
}

void PartialBuild::give_way(std::string reason, bool may_be_the_revision) const {
  throw NeedsWholeBuild{std::move(reason), may_be_the_revision, work().compiled};
}

std::set<size_t> PartialBuild::left_out() const {
  std::set<size_t> units;
  for (size_t unit = 0; unit < parts_.units.size(); ++unit) units.insert(unit);
  for (const Program& program : parts_.programs) {
    for (const size_t unit : program.linked) units.erase(unit);
  }
  return units;
}

// Nothing says how many rounds are to come. So they end once their links and runs have taken as long as
// compiling all the rest would, which bounds the loss by that much.
void PartialBuild::leave_if_too_slow() const {
  const size_t compiled = work().compiled;
  const double per_file = compiled == 0 ? 1 : cpu_seconds_ / double(compiled);
  // On a busy machine the rest would have to wait for the cores too.
  const double load = std::max(1.0, seconds_compiling_ / std::max(cpu_seconds_compiling_, 1.0));
  const double rest = load * per_file * double(left_out().size()) / ninja_->jobs();
  if (since_first_run_->seconds() - seconds_compiling_ > std::max(rest, least_seconds_of_patience))
    give_way("Running the test again for each file of a partial build takes longer than compiling them all.");
}

std::optional<Unbuildable> PartialBuild::fill() try {
  if (!since_first_run_) {
    since_first_run_.emplace();
    seconds_compiling_ = cpu_seconds_compiling_ = 0;
  }
  leave_if_too_slow();
  if (!take_files_reached()) give_way("A partial build has ended for want of something that it cannot name.");
  // A step after the link may copy the program to the name that the test starts.
  Words outputs = targets_;
  for (const Program& program : parts_.programs) outputs.push_back(program.output);
  run(outputs);
  return std::nullopt;
} catch (const CompileFailed& failed) {
  return diagnose_build(failed.result, ninja_->site().source);
}

BuildGraph PartialBuild::graph() const {
  const BuildSite& site = ninja_->site();
  Words outputs;
  for (const Program& program : parts_.programs) {
    if (!program.is_generator) outputs.push_back(program.output);
  }
  BuildGraph graph =
      read_build_graph(site, outputs, PartialManifest::file_name, ninja_->jobs()).value_or(BuildGraph{});
  double seconds = 0;
  double objects = 1e-9;
  for (const auto& unit : graph.units) {
    if (!unit.output.ends_with(".o") || unit.output.starts_with("bisect-")) continue;
    seconds += unit.seconds;
    objects += 1;
  }
  for (const size_t unit : left_out()) {
    graph.more_seconds_when_clean += seconds / objects;
    const fs::path& source = parts_.units[unit].source;
    if (is_within(source, site.source)) graph.left_out.insert(source.lexically_relative(site.source));
  }
  return graph;
}

}  // namespace bisect
