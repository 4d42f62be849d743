#include "src/probe/revision_builder.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"

namespace bisect {

RevisionBuilder::RevisionBuilder(Repository repository, std::unique_ptr<Builder> builder, Home home,
                                 RunRecorder& recorder)
    : repository_(std::move(repository)),
      builder_(std::move(builder)),
      home_(std::move(home)),
      recorder_(recorder),
      configuration_(Hasher()
                         .add(builder_->key())
                         .add_all(builder_->features())
                         .add(repository_.common_folder().string())
                         .hex()),
      graph_(recorder.store().graph(configuration_)) {
  // Another recipe's graph is better than none; the first build replaces it.
  if (!graph_) graph_ = recorder.store().graph(settings());
}

Workspace& RevisionBuilder::workspace() {
  return workspace_ ? *workspace_ : workspace_.emplace(repository_, home_.workspaces());
}

CleanPair& RevisionBuilder::pair() {
  const std::vector<fs::path> own{home_.workspaces(), home_.preloaded_libraries(), home_.fetched_objects(),
                                  objects_};
  return pair_ ? *pair_ : pair_.emplace(workspace().pair_folder(), home_.preloaded_libraries(), own);
}

fs::path RevisionBuilder::check_out(const Revision& revision, Rigour rigour) {
  recorder_.show({.what = "checking out"});
  const std::string fresh = rigour == Rigour::clean ? revision.id + revision.tree : "";
  const auto before = std::exchange(fresh_source_, fresh);
  const bool afresh = !fresh.empty() && before != fresh;
  const auto move = [&] { workspace().check_out(revision, afresh); };
  before && !afresh ? move() : recorder_.once(recorder_.summary().overhead.first_checkout_seconds, move);
  return workspace().checkout().source();
}

void RevisionBuilder::run_programs(bool may_edit_checkout, const std::function<void()>& work) {
  if (!may_edit_checkout) return work();
  workspace().checkout().lend([&] {
    work();
    // The checkout borrows the repository's objects, so the user's commands may have failed for want of them.
    if (!is_folder(objects_)) throw MachineError("{} has gone. Put it back to go on.", objects_.string());
  });
}

void RevisionBuilder::learn_graph(const BuildSite& site) {
  recorder_.once(recorder_.summary().overhead.survey_seconds, [&] {
    auto graph = builder_->graph(site);
    if (!graph) return;
    // A unit that came from ccache this time took longer when it was really compiled.
    std::map<std::string, double> earlier;
    for (const auto& unit : graph_.value_or(BuildGraph{}).units) earlier[unit.output] = unit.seconds;
    for (auto& unit : graph->units) unit.seconds = std::max(unit.seconds, earlier[unit.output]);
    graph_ = std::move(graph);
    for (const auto& key : {configuration_, settings()}) recorder_.store().save_graph(key, *graph_);
  });
  graph_is_current_ = true;
}

RevisionBuilder::Made RevisionBuilder::build(const ToolchainRequest& request) {
  const bool is_clean = request.rigour == Rigour::clean;
  Made made{.is_from_nothing = workspace().checkout().loses_untracked_files() &&
                               list_folder(workspace().builds().folder()).empty()};
  if (builder_->compiles() && fresh_source_)
    fresh_source_ = "";  // an earlier build may have written into the checkout
  if (builder_->needs_checkout()) check_out(request.revision, request.rigour);
  BuildSite site{request.revision, workspace().checkout().source(),
                 workspace().builds().area(builder_->key(), is_clean), request.is_transplant};
  if (is_clean && builder_->profile() != Profile::none) {
    for (const auto& partner : request.partners) {
      if (builder_->compiles() && pair().can_lend(configuration_ + source_of(partner)))
        made.shared_with = partner;
    }
    site.clean = made.shared_with ? pair().begin_second()
                                  : pair().begin_first(configuration_ + source_of(request.revision));
  }

  const Stopwatch watch;
  BuildResult result;
  run_programs(builder_->runs_user_commands(), [&] { result = builder_->build(site, recorder_); });
  Cost& cost = recorder_.summary().cost;
  if (builder_->compiles()) ++(request.is_transplant ? cost.transplants : cost.builds);
  cost.compiled += result.work.compiled;
  cost.cached += result.work.cached;
  cost.build_seconds += watch.seconds();
  if (builder_->needs_checkout() && workspace().clock().has_stepped_back()) {
    recorder_.say("The clock has stepped back, so this revision is built again.");
    return build(request);
  }

  const auto* built = std::get_if<Built>(&result.product);
  if (built == nullptr && made.shared_with && result.work.cached > 0) {
    // The build failed before what it took from its partner could be checked.
    return build({.revision = request.revision, .rigour = Rigour::clean});
  }
  if (built != nullptr && site.clean) made.surroundings = pair().finish(*site.clean);
  if (built != nullptr && built->missing.empty() && !graph_is_current_ && !request.is_transplant)
    learn_graph(site);
  made.is_from_nothing &= result.work.cached == 0;
  made.product = std::move(result.product);
  return made;
}

}  // namespace bisect
