#include "builders/revision_builder.h"

#include <fmt/ranges.h>

#include <stdexcept>

#include "bisect/base/clock.h"
#include "bisect/base/error.h"
#include "bisect/base/hash.h"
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

RevisionBuilder::RevisionBuilder(Repository repository, std::unique_ptr<Builder> builder, BuildPlaces places,
                                 Log& log)
    : repository_(std::move(repository)),
      builder_(std::move(builder)),
      places_(std::move(places)),
      log_(log),
      configuration_(Hasher()
                         .add(facts().key)
                         .add_all(facts().features)
                         .add(repository_.common_folder().string())
                         .hex()) {}

std::string RevisionBuilder::source_of(const Revision& revision) const {
  if (facts().runs_user_commands || !facts().compiles) return revision.id + revision.tree;
  return revision.tree;
}

Workspace& RevisionBuilder::workspace() {
  if (!workspace_) workspace_ = std::make_shared<Workspace>(repository_, places_.workspaces);
  return *workspace_;
}

void RevisionBuilder::require_quick_folders() {
  if (workspace().has_side_in_place()) throw std::logic_error("a fresh build is in place");
}

fs::path RevisionBuilder::check_out(const Revision& revision) {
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
  last_checked_out_ = revision;
  left_out_ = workspace().checkout_in_place().left_out();
  return workspace().checkout().source();
}

std::string RevisionBuilder::submodule_command() const {
  std::string git = "git ";
  for (const Submodule& submodule : left_out_)
    git += shell_join({"-c", "submodule." + submodule.name + ".update=none"}) + " ";
  return replace_all(submodule_update, "git ", git);
}

void RevisionBuilder::lend_checkout(const std::function<void()>& work) {
  workspace().checkout_in_place().lend([&] {
    work();
    // The checkout borrows the repository's objects, so the user's commands may have failed for want of them.
    const fs::path objects = repository_.common_folder() / "objects";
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
  Environment environment;
  if (workspace().has_side_in_place()) environment = without_cached_objects();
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
      check_out(Revision(last_checked_out_));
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
    site.environment = variables_for_watching(*trace);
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

Made RevisionBuilder::attempt(const Revision& revision, bool is_transplant, const Remedies& remedies,
                              const std::optional<PairCache>& cache,
                              const std::optional<PartialOrder>& partial) {
  const bool was_empty = workspace().is_empty();
  if (facts().needs_checkout) check_out(revision);
  Made made{workspace().site_for(revision, facts().key)};
  made.site.is_transplant = is_transplant;
  made.site.clean = cache;
  made.site.remedies = remedies;
  made.site.partial = partial;
  if (!is_transplant && facts().compiles) made.site.edited_nearby = edited_near(revision);
  made.site.log = workspace().new_log(is_transplant ? "transplant"
                                                    : short_id(revision.id) + "-" + short_id(revision.tree));
  const Stopwatch watch;
  run_builder(made);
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
void RevisionBuilder::conclude(Made& made) const {
  const BuildSite& site = made.site;
  auto* failure = std::get_if<Unbuildable>(&made.result.product);
  if (failure == nullptr) {
    fs::remove(site.log);
    return;
  }
  failure->lasting &= site.remedies.empty();  // a later run may build it without them
  failure->log_file = site.log;
  if (!facts().compiles) return;
  Words steps{R"sh(cd "$(mktemp -d)")sh",
              "git clone -q --shared --no-checkout " + shell_quote(repository_.root().string()) + " .",
              "git checkout -q " + site.revision.id, failure->command, remedies_line(site.remedies)};
  append(steps, failure->steps.empty() ? facts().instructions : failure->steps);
  std::erase_if(steps,
                [](const std::string& step) { return step.empty() || step.starts_with("export PATH="); });
  failure->command = fmt::format("({})", fmt::join(steps, " && "));
}

Made RevisionBuilder::build(const Revision& revision, bool is_transplant, Remedies remedies,
                            const std::optional<PartialOrder>& partial) {
  require_quick_folders();
  Made made = attempt(revision, is_transplant, remedies, std::nullopt, partial);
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
    made = after(made, attempt(revision, is_transplant, remedies, std::nullopt, partial));
  }
  conclude(made);
  return made;
}

std::shared_ptr<FreshBuild> RevisionBuilder::build_afresh(const Revision& revision, const Remedies& remedies,
                                                          const PairCache& cache, bool with_checkout) {
  require_quick_folders();
  // The user's commands may run ccache with settings of their own, so they never read a cache.
  const PairCache allowed{cache.folder, cache.may_read && !facts().runs_user_commands};
  const auto build_side = [&] {
    auto fresh = std::make_shared<FreshBuild>(workspace_);
    fresh->in_place([&] {
      if (with_checkout && !facts().needs_checkout) check_out(revision);
      fresh->made = attempt(revision, false, remedies, allowed);
    });
    return fresh;
  };
  auto fresh = build_side();
  while (turn_to_more_source(fresh->made)) {
    const Made failed = fresh->made;
    fresh = build_side();
    fresh->made = after(failed, fresh->made);
  }
  conclude(fresh->made);
  return fresh;
}

}  // namespace bisect
