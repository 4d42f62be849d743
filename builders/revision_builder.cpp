#include "builders/revision_builder.h"

#include <fmt/ranges.h>

#include "bisect/base/clock.h"
#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "builders/common/remedies.h"

namespace bisect {
namespace {

// The second try, with the cost of both.
RevisionBuilder::Made after(const RevisionBuilder::Made& first, RevisionBuilder::Made second) {
  second.attempts += first.attempts;
  second.seconds += first.seconds;
  second.result.work = second.result.work + first.result.work;
  return second;
}

}  // namespace

RevisionBuilder::RevisionBuilder(Repository repository, std::unique_ptr<Builder> builder, BuildPlaces places,
                                 Log& log)
    : repository_(std::move(repository)),
      builder_(std::move(builder)),
      places_(std::move(places)),
      log_(log),
      configuration_(Hasher()
                         .add(builder_->key())
                         .add_all(builder_->features())
                         .add(repository_.common_folder().string())
                         .hex()) {
  places_.own.insert(places_.own.end(), {places_.workspaces, places_.libraries, objects_});
}

Workspace& RevisionBuilder::workspace() {
  return workspace_ ? *workspace_ : workspace_.emplace(repository_, places_.workspaces);
}

CleanPairs& RevisionBuilder::pairs() {
  return pairs_ ? *pairs_ : pairs_.emplace(workspace().pairs_folder(), places_.libraries, places_.own);
}

fs::path RevisionBuilder::check_out(const Revision& revision, Rigour rigour) {
  log_.show({.what = "checking out"});
  const std::string fresh = rigour == Rigour::clean ? revision.id + revision.tree : "";
  const auto before = std::exchange(fresh_source_, fresh);
  const bool afresh = !fresh.empty() && before != fresh;
  Revision needed = revision;
  if (!needs_all_folders_)
    needed.tree = workspace().checkout().without(revision.tree, builder_->unread_folders());
  lacks_folders_ = needed.tree != revision.tree;
  const auto move = [&] { workspace().check_out(needed, afresh); };
  before && !afresh ? move() : around_whole_checkout(move);
  return workspace().checkout().source();
}

void RevisionBuilder::lend_checkout(const std::function<void()>& work) {
  workspace().checkout().lend([&] {
    work();
    // The checkout borrows the repository's objects, so the user's commands may have failed for want of them.
    if (!is_folder(objects_)) throw MachineError("{} has gone. Put it back to go on.", objects_.string());
  });
}

void RevisionBuilder::run_in_checkout(const std::function<void(const Environment&)>& test) {
  const Checkout& checkout = workspace().checkout();
  if (checkout.lacking().empty()) return lend_checkout([&] { test({}); });
  const ScratchFolder folder(checkout.folder());
  const ReadTrace trace(folder.path(), places_.libraries);
  lend_checkout([&] { test(trace.environment()); });
  const auto reads = trace.paths().value_or(std::set<std::string>{});
  checkout.lacking().check_reads(trace.environment().empty() ? std::nullopt : std::optional(reads),
                                 checkout.source(), LackingFiles::Reader::test);
}

// Only clean builds are traced, but no answer is verified without them.
void RevisionBuilder::check_lacking_files(Made& made) {
  const LackingFiles& lacking = workspace().checkout().lacking();
  if (lacking.empty()) return;
  if (auto* failure = std::get_if<Unbuildable>(&made.result.product)) {
    lacking.check_log(failure->log);
    failure->lasting = false;
  }
  if (made.site.clean && builder_->compiles())
    lacking.check_reads(pairs().reads(made.site.clean->folder), made.site.source,
                        LackingFiles::Reader::build);
}

std::string RevisionBuilder::command_for(const BuildSite& site, const std::string& builders_part) const {
  Words steps{R"sh(cd "$(mktemp -d)")sh",
              "git clone -q --shared --no-checkout " + shell_quote(repository_.root().string()) + " .",
              "git checkout -q " + site.revision.id, builders_part, remedies_line(site.remedies)};
  append(steps, builder_->steps_of_last_build());
  std::erase_if(steps,
                [](const std::string& step) { return step.empty() || step.starts_with("export PATH="); });
  return fmt::format("({})", fmt::join(steps, " && "));
}

RevisionBuilder::Made RevisionBuilder::build(Order order) {
  Made made = build_as_ordered(order);
  while (auto* failure = std::get_if<Unbuildable>(&made.result.product)) {
    const Remedies before = order.remedies;
    if (!order.is_transplant && !builder_->runs_user_commands()) order.remedies.merge(remedies_for(*failure));
    if (order.remedies == before) {
      failure->lasting &= order.remedies.empty();  // a later run may build it without them
      failure->log_file = made.site.log;
      if (builder_->compiles()) failure->command = command_for(made.site, failure->command);
      return made;
    }
    log_.say(fmt::format("  {} may be too old for this compiler ({}). Trying again with {}.",
                         short_id(order.revision.id), shorten(failure->first_error, 200),
                         fmt::join(order.remedies, ", ")));
    made = after(made, build_as_ordered(order));
  }
  fs::remove(made.site.log);
  return made;
}

RevisionBuilder::Made RevisionBuilder::build_as_ordered(const Order& order) {
  const auto& [revision, rigour, partners, is_transplant, remedies] = order;
  const bool is_clean = rigour == Rigour::clean;
  Made made{.is_from_nothing = workspace().checkout().loses_untracked_files() &&
                               list_folder(workspace().builds().folder()).empty()};
  if (builder_->compiles() && fresh_source_)
    fresh_source_ = "";  // an earlier build may have written into the checkout
  if (builder_->needs_checkout()) check_out(revision, rigour);
  BuildSite& site = made.site = {revision, workspace().checkout().source(),
                                 workspace().builds().area(builder_->key(), is_clean), is_transplant};
  site.remedies = remedies;
  site.log = workspace().new_log(is_transplant ? "transplant"
                                               : short_id(revision.id) + "-" + short_id(revision.tree));
  if (std::exchange(distrusts_pairs_, false)) remove_tree(workspace().pairs_folder());
  // What the user's own commands take from a cache cannot be checked afterwards.
  const bool may_share = is_clean && builder_->compiles() && !builder_->runs_user_commands();
  for (size_t i = 0; may_share && !site.clean && i < partners.size(); ++i) {
    site.clean = pairs().begin_second(configuration_ + source_of(partners[i]));
    if (site.clean) made.shared_with = partners[i];
  }
  if (is_clean && !site.clean && builder_->profile() != Profile::none)
    site.clean = pairs().begin_first(configuration_ + source_of(revision));

  const Stopwatch watch;
  const auto make = [&] { made.result = builder_->build(site, log_); };
  builder_->runs_user_commands() ? lend_checkout(make) : make();
  made.seconds = watch.seconds();
  check_lacking_files(made);
  made.is_from_nothing &= made.result.work.cached == 0 && !made.result.took_shortcuts;
  const bool is_built = std::holds_alternative<Built>(made.result.product);
  const bool is_misdated = builder_->needs_checkout() && workspace().clock().has_stepped_back();
  if (is_misdated) log_.say("The clock has stepped back, so this revision is built again.");
  const auto* failure = std::get_if<Unbuildable>(&made.result.product);
  const bool misses_folder = failure != nullptr && !failure->lasting && lacks_folders_ && !is_transplant;
  needs_all_folders_ |= misses_folder;
  // A second build that fails does so before what it took from the first can be checked.
  if (is_misdated || misses_folder || (!is_built && made.shared_with && made.result.work.cached > 0)) {
    made.attempts = is_misdated ? 0 : 1;
    return after(made, build_as_ordered({revision, rigour, {}, is_transplant, remedies}));
  }
  if (is_built && site.clean) made.surroundings = pairs().finish(*site.clean);
  return made;
}

}  // namespace bisect
