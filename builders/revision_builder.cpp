#include "builders/revision_builder.h"

#include <fmt/ranges.h>

#include <stdexcept>

#include "bisect/base/clock.h"
#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/read_trace.h"
#include "builders/common/ccache.h"
#include "builders/common/remedies.h"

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
  return workspace().checkout().source();
}

void RevisionBuilder::lend_checkout(const std::function<void()>& work) {
  workspace().checkout_in_place().lend([&] {
    work();
    // The checkout borrows the repository's objects, so the user's commands may have failed for want of them.
    const fs::path objects = repository_.common_folder() / "objects";
    if (!is_folder(objects)) throw MachineError("{} has gone. Put it back to go on.", objects.string());
  });
}

void RevisionBuilder::run_in_checkout(const std::function<void(const Environment&)>& test) {
  const Checkout& checkout = workspace().checkout_in_place();
  Environment environment;
  if (workspace().has_side_in_place()) environment = without_cached_objects();
  if (checkout.lacking().empty()) {
    lend_checkout([&] { test(environment); });
    return;
  }
  const ScratchFolder folder(workspace().checkout().scratch());
  const ReadTrace trace(folder.path(), places_.libraries);
  environment.insert(trace.environment().begin(), trace.environment().end());
  lend_checkout([&] { test(environment); });
  std::optional<std::set<std::string>> reads;
  if (!trace.environment().empty()) reads = trace.paths().value_or(std::set<std::string>{});
  checkout.lacking().check_reads(reads, checkout.source(), LackingFiles::Reader::test);
}

// Throws if the build needed a file that the repository lacks. Only fresh builds are traced for that, because
// no answer is verified without them.
BuildResult RevisionBuilder::run_builder(BuildSite site) {
  const LackingFiles& lacking = workspace().checkout_in_place().lacking();
  std::optional<ScratchFolder> folder;
  std::optional<ReadTrace> trace;
  if (site.clean && facts().compiles && !lacking.empty()) {
    trace.emplace(folder.emplace(workspace().checkout().scratch()).path(), places_.libraries);
    site.environment = trace->environment();
  }
  BuildResult result;
  if (facts().runs_user_commands) {
    lend_checkout([&] { result = builder_->build(site, log_); });
  } else {
    result = builder_->build(site, log_);
  }
  if (auto* failure = std::get_if<Unbuildable>(&result.product); failure != nullptr && !lacking.empty()) {
    lacking.check_log(failure->log);
    failure->lasting = false;
  }
  if (trace) lacking.check_reads(trace->paths(), site.source, LackingFiles::Reader::build);
  return result;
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
  made.result = run_builder(made.site);
  if (partial) fill_holes(made.result, *partial);
  made.seconds = watch.seconds();
  made.is_from_nothing = was_empty && made.result.work.cached == 0 && !made.result.used_other_folders;
  return made;
}

// True if the build may have failed for want of a folder that was left out. None is left out from then on.
bool RevisionBuilder::turn_to_all_folders(const Made& made) {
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
  while (const auto* failure = std::get_if<Unbuildable>(&made.result.product)) {
    if (!turn_to_all_folders(made)) {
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
  if (turn_to_all_folders(fresh->made)) {
    const Made failed = fresh->made;
    fresh = build_side();
    fresh->made = after(failed, fresh->made);
  }
  conclude(fresh->made);
  return fresh;
}

}  // namespace bisect
