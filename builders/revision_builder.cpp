#include "builders/revision_builder.h"

#include <fmt/ranges.h>

#include <stdexcept>

#include "bisect/base/clock.h"
#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/history/partial_clone.h"
#include "builders/common/ccache.h"
#include "builders/common/remedies.h"
#include "builders/common/submodule_use.h"

namespace bisect {
namespace {

// The second attempt, with the cost of both.
Made after(const Made& first, Made second) {
  second.attempts += first.attempts;
  second.seconds += first.seconds;
  second.result.work = second.result.work + first.result.work;
  return second;
}

void fill_holes(BuildResult& result, const PartialOrder& order) {
  while (result.holes && std::holds_alternative<Built>(result.product) &&
         order.reaches_hole(std::get<Built>(result.product))) {
    if (auto failure = result.holes->fill()) result.product = std::move(*failure);
    result.work = result.holes->work();
  }
}

}  // namespace

RevisionBuilder::RevisionBuilder(Pairings pairings, std::unique_ptr<Builder> builder, BuildPlaces places,
                                 Log& log)
    : pairings_(std::move(pairings)),
      builder_(std::move(builder)),
      places_(std::move(places)),
      log_(log),
      configuration_(Hasher()
                         .add(facts().key)
                         .add_all(facts().features)
                         .add(pairings_.searched().common_folder().string())
                         .hex()) {}

std::string RevisionBuilder::source_of(const Revision& revision) const {
  const bool sees_commit = facts().runs_user_commands || !facts().compiles;
  return (sees_commit ? revision.id : "") + revision.tree + pairings_.key();
}

Workspace& RevisionBuilder::workspace() {
  if (workspace_) return *workspace_;
  const Repository& project = pairings_.context().repository;
  workspace_ = std::make_shared<Workspace>(project, places_.workspaces, pairings_.lenders());
  // Transplants read the searched repository's files through the workspace.
  if (const PartialClone* clone = pairings_.searched().partial();
      clone != nullptr && project.partial() == nullptr)
    clone->serve(workspace_->checkout().handle());
  return *workspace_;
}

// At most that many, from the one that the revision was last built with.
std::vector<Pairing> RevisionBuilder::pairings_for(const Revision& revision, size_t most) {
  const std::string known = partner_of(revision);
  std::vector<Pairing> all;
  for (size_t choice = 0; choice < pairings_.choices(); ++choice) {
    auto pairing =
        pairings_.pair(revision, choice, [&]() -> const Checkout& { return workspace().checkout(); });
    if (!pairing) continue;
    if (pairing->partner == known && !all.empty() && all[0].partner != known) all.clear();
    all.push_back(std::move(*pairing));
    if (all.size() >= most && (known.empty() || all[0].partner == known)) break;
  }
  all.resize(std::min(all.size(), most));
  return all;
}

std::optional<std::string> RevisionBuilder::partner_after(const Revision& revision) {
  const auto two = pairings_.choices() == 1 ? std::vector<Pairing>{} : pairings_for(revision, 2);
  return two.size() == 2 ? std::optional(two[1].partner) : std::nullopt;
}

void RevisionBuilder::require_quick_folders() {
  if (workspace().has_side_in_place()) throw std::logic_error("a fresh build is in place");
}

fs::path RevisionBuilder::check_out(const Revision& revision) {
  check_out(pairings_for(revision, 1).at(0));
  return workspace().checkout().source();
}

void RevisionBuilder::check_out(const Pairing& pairing) {
  const Revision& revision = pairing.project;
  log_.show({.what = "checking out"});
  Revision needed = revision;
  if (!needs_all_folders_)
    needed.tree = workspace().checkout().without(revision.tree, facts().unread_folders);
  lacks_folders_ = needed.tree != revision.tree;
  const auto move = [&] { workspace().check_out(needed); };
  if (workspace().has_side_in_place() || !std::exchange(has_checked_out_, true)) {
    around_whole_checkout(move);
  } else {
    move();
  }
  last_checked_out_ = pairing;
  remotes_ = pairings_.variables(pairing, workspace().checkout());
  left_out_ = workspace().checkout_in_place().left_out();
}

// Submodules that the last checkout here left out are left out there too.
Words RevisionBuilder::instructions_for(const Pairing& pairing, const Words& build) const {
  Words lines;
  for (const auto& step : pairing.steps)
    append(lines, step == llvm_build_mark ? facts().llvm_instructions : Words{step});
  const BuilderContext& project = pairings_.context();
  if (facts().needs_checkout && project.repository.has_path(project.bad_end.tree, ".gitmodules")) {
    Words update{"git"};
    for (const Submodule& submodule : left_out_)
      append(update, {"-c", "submodule." + submodule.name + ".update=none"});
    lines.push_back(shell_join(update) + " submodule update --init --recursive");
  }
  append(lines, build);
  return lines;
}

Words RevisionBuilder::instructions(const std::optional<Revision>& revision) {
  const auto checkout = [&]() -> const Checkout& { return workspace().checkout(); };
  return instructions_for(revision ? pairings_for(*revision, 1).at(0)
                                   : pairings_.pair(pairings_.searched_bad_end(), 0, checkout).value(),
                          facts().instructions);
}

void RevisionBuilder::lend_checkout(const std::function<void()>& work) {
  workspace().checkout_in_place().lend([&] {
    work();
    // The checkout borrows the repository's objects, so the user's commands may have failed for want of them.
    const fs::path objects = pairings_.context().repository.common_folder() / "objects";
    if (!is_folder(objects)) throw MachineError("{} has gone. Put it back to go on.", objects.string());
  });
}

// False if there are none. Throws if none can be fetched; otherwise the next run shows what is still wanted.
bool RevisionBuilder::add_for_test(const std::vector<Submodule>& wanted) {
  if (wanted.empty()) return false;
  bool has_added = false;
  for (const Submodule& submodule : wanted) has_added |= workspace().add(submodule);
  if (!has_added)
    throw MachineError("the test may need what is missing: {}",
                       workspace().submodules().complaint_about(wanted[0]));
  left_out_ = workspace().checkout_in_place().left_out();
  return true;
}

void RevisionBuilder::run_in_checkout(const std::function<void(const Environment&)>& test) {
  const Checkout& checkout = workspace().checkout_in_place();
  Environment environment = remotes_;
  if (workspace().has_side_in_place()) environment.merge(without_cached_objects());
  if (checkout.lacking().empty() && checkout.left_out().empty()) {
    lend_checkout([&] { test(environment); });
    return;
  }
  const ScratchFolder folder(workspace().checkout().scratch());
  const ReadTrace trace(folder.path(), places_.libraries);
  environment.merge(variables_for_watching(trace));
  lend_checkout([&] { test(environment); });
  if (add_for_test(looked_into(checkout.left_out(), trace).value_or(checkout.left_out()))) {
    // A test that is its own build may have noted what it did not find.
    if (!facts().compiles) {
      workspace().start_anew();
      check_out(Pairing(last_checked_out_));
    }
    run_in_checkout(test);
    return;
  }
  std::optional<std::set<std::string>> reads;
  if (!trace.environment().empty()) reads = trace.paths().value_or(std::set<std::string>{});
  checkout.lacking().check_reads(reads, checkout.source(), LackingFiles::Reader::test);
}

void RevisionBuilder::run_near_checkout(const std::function<void(const Environment&)>& test) {
  const Checkout& checkout = workspace().checkout_in_place();
  while (!checkout.left_out().empty()) {
    const ScratchFolder folder(workspace().checkout().scratch());
    const ReadTrace trace(folder.path(), places_.libraries);
    test(variables_for_watching(trace));
    // Where nothing can be traced, the build has already asked for every submodule.
    if (!add_for_test(looked_into(checkout.left_out(), trace).value_or(std::vector<Submodule>{}))) return;
  }
  test({});
}

void RevisionBuilder::bring_submodules(Made& made, const ReadTrace& trace) {
  const std::vector<Submodule> left_out = workspace().checkout_in_place().left_out();
  std::vector<Submodule> seen;
  if (facts().compiles) seen = looked_into(left_out, trace).value_or(left_out);
  auto* failure = std::get_if<Unbuildable>(&made.result.product);
  // The trace sees neither where we look for programs, nor what a statically linked tool reads.
  const auto may_be_wanted = [&](const Submodule& submodule) {
    if (failure != nullptr)
      return contains(failure->log, submodule.folder.lexically_relative(made.site.source).string());
    const Built& built = std::get<Built>(made.result.product);
    return !built.missing.empty() || (built.runs_in_checkout && submodule.folder.filename() == "bin");
  };
  for (const Submodule& submodule : left_out) {
    const bool was_seen = std::ranges::find(seen, submodule.folder, &Submodule::folder) != seen.end();
    if (!was_seen && !may_be_wanted(submodule)) continue;
    if (workspace().add(submodule)) {
      made.has_brought_submodules = true;
      continue;
    }
    const std::string complaint = workspace().submodules().complaint_about(submodule);
    if (failure != nullptr) {
      failure->lasting = false;
      if (was_seen && !optional_submodules_.contains(submodule.folder)) failure->lacks = complaint;
    } else if (was_seen) {
      made.done_without[submodule.folder] = complaint;
      optional_submodules_.insert(submodule.folder);
    }
  }
  if (made.has_brought_submodules) workspace().start_anew();
}

// Throws if the build needed a file that the repository lacks. Only fresh builds are traced for that, because
// no answer is verified without them.
void RevisionBuilder::run_builder(Made& made) {
  BuildSite site = made.site;
  BuildResult& result = made.result;
  const Checkout& checkout = workspace().checkout_in_place();
  const LackingFiles& lacking = checkout.lacking();
  const bool checks_files = site.clean && facts().compiles && !lacking.empty();
  const bool checks_submodules = facts().needs_checkout && !checkout.left_out().empty();
  std::optional<ScratchFolder> folder;
  std::optional<ReadTrace> trace;
  if (checks_files || checks_submodules) {
    trace.emplace(folder.emplace(workspace().checkout().scratch()).path(), places_.libraries);
    site.environment.merge(variables_for_watching(*trace));
  }
  if (facts().runs_user_commands) {
    lend_checkout([&] { result = builder_->build(site, log_); });
  } else {
    result = builder_->build(site, log_);
  }
  if (auto* failure = std::get_if<Unbuildable>(&result.product); failure != nullptr && !lacking.empty()) {
    lacking.check_log(failure->log);
    failure->lasting = false;
  }
  if (site.partial) fill_holes(result, *site.partial);
  if (checks_files) lacking.check_reads(trace->paths(), site.source, LackingFiles::Reader::build);
  if (checks_submodules) bring_submodules(made, *trace);
}

Made RevisionBuilder::attempt(const Revision& revision, const Pairing& pairing, bool is_transplant,
                              const Remedies& remedies, const std::optional<PairCache>& cache,
                              const std::optional<PartialOrder>& partial) {
  const bool was_empty = workspace().is_empty();
  if (facts().needs_checkout) check_out(pairing);
  Made made{workspace().site_for(pairing.project, facts().key), revision, pairing.partner};
  made.site.llvm = pairing.llvm;
  made.site.environment = remotes_;
  made.site.is_transplant = is_transplant;
  made.site.clean = cache;
  made.site.remedies = remedies;
  made.site.partial = partial;
  if (!is_transplant && facts().compiles) made.site.edited_nearby = edited_near(revision);
  made.site.log = workspace().new_log(is_transplant ? "transplant"
                                                    : short_id(revision.id) + "-" + short_id(revision.tree));
  const Stopwatch watch;
  run_builder(made);
  if (auto* built = std::get_if<Built>(&made.result.product)) built->partner = pairing.partner;
  made.seconds = watch.seconds();
  made.is_from_nothing = was_empty && made.result.work.cached == 0 && !made.result.used_other_folders;
  return made;
}

// True if the build must be made again, because it may have wanted a submodule or a folder that was left out.
// No folder is left out after one may have been wanted.
bool RevisionBuilder::turn_to_more_source(const Made& made) {
  if (made.has_brought_submodules) return true;
  const auto* failure = std::get_if<Unbuildable>(&made.result.product);
  if (failure == nullptr || failure->lasting || !lacks_folders_ || made.site.is_transplant) return false;
  needs_all_folders_ = true;
  return true;
}

// Gives a failure its log and the command that repeats it. The log of a success is not kept.
void RevisionBuilder::conclude(Made& made, const Pairing& pairing) const {
  const BuildSite& site = made.site;
  auto* failure = std::get_if<Unbuildable>(&made.result.product);
  if (failure == nullptr) {
    fs::remove(site.log);
    return;
  }
  failure->lasting &= site.remedies.empty();  // a later run may build it without them
  failure->log_file = site.log;
  pairings_.for_search(*failure);
  if (!facts().compiles) return;
  Words steps{
      R"sh(cd "$(mktemp -d)")sh",
      "git clone -q --shared --no-checkout " + shell_quote(pairings_.searched().root().string()) + " .",
      "git checkout -q " + made.revision.id, failure->command, remedies_line(site.remedies)};
  append(steps, instructions_for(pairing, failure->steps.empty() ? facts().instructions : failure->steps));
  std::erase_if(steps,
                [](const std::string& step) { return step.empty() || step.starts_with("export PATH="); });
  failure->command = fmt::format("({})", fmt::join(steps, " && "));
}

Made RevisionBuilder::build_paired(const Revision& revision, const Pairing& pairing, bool is_transplant,
                                   Remedies remedies, const std::optional<PartialOrder>& partial) {
  Made made = attempt(revision, pairing, is_transplant, remedies, std::nullopt, partial);
  while (true) {
    if (!turn_to_more_source(made)) {
      const auto* failure = std::get_if<Unbuildable>(&made.result.product);
      if (failure == nullptr) break;
      if (!is_transplant && !facts().runs_user_commands) remedies.merge(remedies_for(*failure));
      if (remedies == made.site.remedies) break;
      log_.say(fmt::format("  {} may be too old for this compiler ({}). Trying again with {}.",
                           short_id(revision.id), shorten(failure->first_error, 200),
                           fmt::join(remedies, ", ")));
    }
    made = after(made, attempt(revision, pairing, is_transplant, remedies, std::nullopt, partial));
  }
  conclude(made, pairing);
  return made;
}

Made RevisionBuilder::build(const Revision& revision, bool is_transplant, const Remedies& remedies,
                            const std::optional<PartialOrder>& partial) {
  require_quick_folders();
  Made made{.attempts = 0};
  for (const Pairing& pairing : pairings_for(revision, is_transplant ? 1 : pairings_.choices())) {
    made = after(made, build_paired(revision, pairing, is_transplant, remedies, partial));
    if (std::holds_alternative<Built>(made.result.product)) break;
  }
  return made;
}

std::shared_ptr<FreshBuild> RevisionBuilder::build_afresh(const Revision& revision, const Remedies& remedies,
                                                          PairCache cache, bool with_checkout) {
  require_quick_folders();
  std::shared_ptr<FreshBuild> fresh;
  for (const Pairing& pairing : pairings_for(revision, pairings_.choices())) {
    do {
      const Made before = fresh ? fresh->made : Made{.attempts = 0};
      fresh = std::make_shared<FreshBuild>(workspace_);
      fresh->in_place([&] {
        if (with_checkout && !facts().needs_checkout) check_out(pairing);
        fresh->made = after(before, attempt(revision, pairing, false, remedies, cache));
      });
    } while (turn_to_more_source(fresh->made));
    conclude(fresh->made, pairing);
    if (std::holds_alternative<Built>(fresh->made.result.product)) break;
    cache.may_read = true;  // it holds only what this revision has just compiled
  }
  return fresh;
}

}  // namespace bisect
