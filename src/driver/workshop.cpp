#include "src/driver/workshop.h"

#include <fmt/format.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"

namespace bisect {

Workshop::Workshop(Repository repository, std::string tip, std::unique_ptr<Builder> builder, Home home,
                   Journal& journal)
    : repository_(std::move(repository)),
      objects_(repository_.common_folder() / "objects"),
      tip_(std::move(tip)),
      home_(std::move(home)),
      journal_(journal),
      toolchains_(home_.toolchains(), home_.store_capacity) {
  if (!home_.shared_store.empty()) shared_.emplace(home_.shared_store, home_.store_capacity);
  use(std::move(builder));
}

void Workshop::use(std::unique_ptr<Builder> builder) {
  builder_ = std::move(builder);
  configuration_ = Hasher()
                       .add(builder_->key())
                       .add_all(builder_->features())
                       .add(repository_.common_folder().string())
                       .hex();
  builds_ = journal_.store().builds(configuration_);
  stored_ = toolchains_.sources(*builder_);
  graph_ = journal_.store().graph(configuration_);
  // Another recipe's graph is better than none; the first build replaces it.
  if (!graph_) graph_ = journal_.store().graph(builder_->key() + repository_.common_folder().string());
  graph_is_current_ = false;
  in_place_.reset();
  journal_.summary().profile = builder_->profile();
  journal_.summary().instructions = builder_->instructions();
  journal_.summary().compiler = builder_->compiler();
}

void Workshop::forget_builds() {
  journal_.store().forget_builds(configuration_);
  builds_.clear();
}

Workspace& Workshop::workspace() {
  if (!workspace_) workspace_.emplace(repository_, home_.workspaces());
  return *workspace_;
}

Route Workshop::route(const Revision& good, const Revision& bad) const {
  Route route;
  journal_.once(journal_.summary().overhead.survey_seconds,
                [&] { route = route_between(repository_, good.id, bad.id); });
  return route;
}

std::vector<Revision> Workshop::before(const Revision& revision, size_t count) const {
  return repository_.ancestors(revision.id, count);
}

std::vector<Revision> Workshop::after(const Revision& revision, size_t count) const {
  // From a release branch, later revisions are those on the main line after the branch point.
  const auto base = repository_.merge_base(revision.id, tip_);
  if (!base) return {};
  std::vector<Revision> line = repository_.line_between(*base, tip_);
  line.erase(line.begin());
  line.resize(std::min(count, line.size()));
  return line;
}

bool Workshop::is_older(const std::string& a, const std::string& b) const {
  const auto base = repository_.merge_base(a, b);
  if (base == a || base == b) return base != b;
  return repository_.commit(a).time < repository_.commit(b).time;
}

// The user's commands can see the commit; our own builds see only the tree.
std::string Workshop::source_of(const Revision& revision) const {
  return builder_->runs_user_commands() || !builder_->compiles() ? revision.id + revision.tree
                                                                 : revision.tree;
}

std::optional<BuildRecord> Workshop::recall(const Revision& revision) const {
  const auto found = builds_.find(source_of(revision));
  return found == builds_.end() ? std::nullopt : std::optional(found->second);
}

void Workshop::remember(const Revision& revision, const BuildRecord& record) {
  builds_[source_of(revision)] = record;
  if (!record.failure || record.failure->lasting)
    journal_.store().save_build(configuration_, source_of(revision), record);
}

void Workshop::check_out(const Revision& revision) {
  in_place_.reset();
  journal_.show({.what = "checking out"});
  if (std::exchange(has_checked_out_, true)) return workspace().check_out(revision);
  journal_.once(journal_.summary().overhead.first_checkout_seconds, [&] {
    workspace().check_out(revision);
    workspace().drop_old_build_areas();
  });
}

BuildSite Workshop::site_for(const Revision& revision, bool is_transplant) {
  if (builder_->needs_checkout()) check_out(revision);
  return {revision, workspace().source(), Workspace::build_area(workspace().source(), builder_->key()),
          is_transplant};
}

void Workshop::run_programs(bool may_edit_checkout, const std::function<void()>& work) {
  if (!may_edit_checkout) return work();
  workspace().lend([&] {
    work();
    // The checkout borrows the repository's objects, so the user's commands may have failed for want of them.
    if (!is_folder(objects_)) throw MachineError("{} has gone. Put it back to go on.", objects_.string());
  });
}

void Workshop::learn_graph(const BuildSite& site) {
  journal_.once(journal_.summary().overhead.survey_seconds, [&] {
    auto graph = builder_->graph(site);
    if (!graph) return;
    // A unit that came from ccache this time took longer when it was really compiled.
    std::map<std::string, double> earlier;
    for (const auto& unit : graph_.value_or(BuildGraph{}).units) earlier[unit.output] = unit.seconds;
    for (auto& unit : graph->units) unit.seconds = std::max(unit.seconds, earlier[unit.output]);
    graph_ = std::move(graph);
    journal_.store().save_graph(configuration_, *graph_);
    journal_.store().save_graph(builder_->key() + repository_.common_folder().string(), *graph_);
  });
  graph_is_current_ = true;
}

Supply Workshop::build(const Revision& revision, bool is_transplant) {
  const BuildSite site = site_for(revision, is_transplant);
  const Stopwatch watch;
  BuildResult result;
  run_programs(builder_->runs_user_commands(), [&] { result = builder_->build(site, journal_); });
  if (builder_->needs_checkout() && workspace().clock_has_stepped_back()) {
    journal_.say("The clock has stepped back, so this revision is built again.");
    return build(revision, is_transplant);
  }
  Cost& cost = journal_.summary().cost;
  if (builder_->compiles()) ++(is_transplant ? cost.transplants : cost.builds);
  cost.compiled += result.work.compiled;
  cost.cached += result.work.cached;
  cost.build_seconds += watch.seconds();
  if (const auto* failure = std::get_if<Unbuildable>(&result.product)) {
    remember(revision, {.failure = *failure});
    return {*failure, "built"};
  }

  const auto& built = std::get<Built>(result.product);
  Toolchain toolchain;
  if (built.files.empty() || !built.missing.empty()) {
    toolchain = toolchain_at(built.root, built, Hasher().add(configuration_).add(source_of(revision)).hex());
  } else {
    toolchain = toolchains_.add(*builder_, source_of(revision), built);
    stored_.insert(source_of(revision));
    if (shared_ && !is_transplant) shared_->add(*builder_, source_of(revision), built);
  }
  if (!graph_is_current_ && !is_transplant && built.missing.empty()) learn_graph(site);
  // Without a tool the recipe cannot run, and the tool may yet be installed.
  if (built.missing.empty())
    remember(revision, {.fingerprint = toolchain.fingerprint, .partner = toolchain.partner});
  if (builder_->needs_checkout()) toolchain.checkout = site.source;
  return {toolchain, builder_->compiles()         ? "built"
                     : builder_->needs_checkout() ? "checked-out"
                                                  : "prebuilt"};
}

Supply Workshop::fetch_or_build(const Revision& revision, bool is_transplant) {
  if (const auto known = recall(revision); known && known->failure) return {*known->failure, "remembered"};
  if (in_place_ && in_place_->first == source_of(revision) && is_costly()) return in_place_->second;
  std::optional<Toolchain> stored;
  if (auto ours = toolchains_.find(*builder_, source_of(revision))) {
    stored = std::move(ours->toolchain);
  } else if (const auto theirs = shared_ ? shared_->find(*builder_, source_of(revision)) : std::nullopt) {
    stored = toolchains_.add(*builder_, source_of(revision), theirs->built);
    stored_.insert(source_of(revision));
  }
  if (stored) remember(revision, {.fingerprint = stored->fingerprint, .partner = stored->partner});
  if (!stored) stored_.erase(source_of(revision));
  Supply supply = stored ? Supply{std::move(*stored), "stored"} : build(revision, is_transplant);
  if (auto* toolchain = std::get_if<Toolchain>(&supply.product)) {
    toolchain->revision = revision.id;
    if (!toolchain->lease) in_place_ = {source_of(revision), {*toolchain, "stored"}};
  }
  return supply;
}

Altered Workshop::with_carries(const Revision& revision) {
  if (carries_.empty() || !builder_->needs_checkout()) return {};
  Altered altered = apply_carries(repository_, workspace(), revision.tree, carries_);
  if (altered.carried.empty())
    journal_.note("On some revisions that cannot be tested, nothing that is carried applies cleanly.");
  return altered;
}

Supply Workshop::supply(const Revision& revision, bool with_checkout, bool is_transplant) {
  Supply supply = fetch_or_build(revision, is_transplant);
  if (auto* toolchain = std::get_if<Toolchain>(&supply.product)) {
    if (with_checkout && toolchain->checkout.empty()) {
      check_out(revision);
      toolchain->checkout = workspace().source();
    }
  }
  return supply;
}

}  // namespace bisect
