#include "src/probe/built_toolchains.h"

#include <fmt/ranges.h>

#include "bisect/base/hash.h"
#include "bisect/search/side_by_side.h"
#include "builders/common/surroundings.h"
#include "builders/common/toolchain_files.h"

namespace bisect {
namespace {

// Beside its workspace a side build fills ccache and the store, and the user needs the disk too.
constexpr std::uintmax_t room_for_growth = 3;

double logged_seconds(const BuildGraph& graph) {
  double seconds = 1e-3;
  for (const auto& unit : graph.units) seconds += unit.seconds;
  return seconds;
}

bool compiled_most(const RevisionBuilder::Made& made, const BuildGraph& graph) {
  return 2 * made.result.work.compiled > graph.units.size();
}

// Never zero, which stands for not known.
double idle_share(double logged, const RevisionBuilder::Made& made) {
  return std::max(1e-3, 1 - logged / made.seconds);
}

// A revision may use a header or a library that the project gets only later.
bool is_part_of(const BuildGraph& graph, const std::string& name) {
  return !name.empty() &&
         (std::any_of(graph.users.begin(), graph.users.end(),
                      [&](auto& file) { return ("/" + file.first).ends_with("/" + name); }) ||
          std::any_of(graph.units.begin(), graph.units.end(),
                      [&](auto& unit) { return contains(unit.output, "/" + name + ".dir/"); }));
}

// The other side of a finding may be built now, with only what this run needs.
bool is_configured_as_ours(const Builder& builder, std::set<std::string> features) {
  std::erase_if(features, [](const std::string& feature) {
    return feature.starts_with(compiler_feature) || feature.starts_with(remedy_feature);
  });
  return builder.surplus(features).empty();
}

}  // namespace

BuiltToolchains::BuiltToolchains(const Repository& repository, std::unique_ptr<Builder> builder,
                                 std::vector<Carry> carries, bool is_fresh, const Home& home,
                                 RunRecorder& recorder)
    : repository_(repository),
      maker_(repository, std::move(builder),
             {home.workspaces(), home.preloaded_libraries(), {home.fetched_objects()}}, recorder),
      carries_(std::move(carries)),
      is_fresh_(is_fresh),
      home_(home),
      recorder_(recorder),
      toolchains_(home.toolchains(), home.store_capacity) {
  // It is the team's, so this machine's cap does not apply.
  if (!home.shared_store.empty()) shared_.emplace(home.shared_store);
  if (is_fresh) recorder.store().forget_builds(maker_.configuration());
  if (is_fresh) maker_.distrust_pairs();
  if (!is_fresh) stored_ = toolchains_.sources(this->builder());
  builds_ = recorder.store().builds(maker_.configuration());
  graph_ = recorder.store().graph(maker_.configuration());
  // Another recipe's graph is better than none; the first build replaces it.
  if (!graph_) graph_ = recorder.store().graph(maker_.settings());
  maker_.around_whole_checkout = [&recorder](const auto& work) {
    recorder.once(recorder.summary().overhead.first_checkout_seconds, work);
  };
}

void BuiltToolchains::use_archive(const std::string& place, const BuildOptions& options) {
  if (!is_fresh_ && !recorder_.summary().only_clean_builds)
    archive_.emplace(place, builder(), options, toolchains_, home_.scratch(recorder_.run()), recorder_);
}

BuildSite BuiltToolchains::site_for(const Revision& revision, const std::string& area) {
  last_.reset();
  const fs::path source = maker_.check_out(revision, Rigour::quick);
  Workspace& workspace = maker_.workspace();
  return {.revision = revision,
          .source = source,
          .area = workspace.builds().area(area, false),
          .log = workspace.new_log(area)};
}

void BuiltToolchains::discard() {
  recorder_.store().forget_builds(maker_.configuration());
  toolchains_.forget(builder());
  maker_.distrust_pairs();
  is_fresh_ = true;
  archive_.reset();
  builds_.clear();
  stored_.clear();
  built_ahead_.clear();
  last_.reset();
}

std::optional<BuildRecord> BuiltToolchains::recall(const Revision& revision) const {
  const auto found = builds_.find(maker_.source_of(revision));
  return found == builds_.end() ? std::nullopt : std::optional(found->second);
}

void BuiltToolchains::remember(const Revision& revision, const BuildRecord& record) {
  if (record.failure && !record.failure->lacks.empty()) return;
  builds_[maker_.source_of(revision)] = record;
  if (!record.failure || record.failure->lasting)
    recorder_.store().save_build(maker_.configuration(), maker_.source_of(revision), record);
}

Altered BuiltToolchains::with_carries(const Revision& revision) {
  if (carries_.empty() || !builder().needs_checkout()) return {};
  Altered altered = apply_carries(repository_, maker_.workspace().checkout(), revision.tree, carries_);
  if (altered.carried.empty())
    recorder_.note("On some revisions that cannot be tested, nothing that is carried applies cleanly.");
  return altered;
}

std::optional<Supply> BuiltToolchains::find_quick(const Revision& revision) {
  const std::string source = maker_.source_of(revision);
  if (const auto known = recall(revision); known && known->failure)
    return Supply{*known->failure, Origin::remembered};
  if (!is_fresh_ || stored_.contains(source)) {
    if (auto ours = toolchains_.find(builder(), source))
      return Supply{std::move(ours->toolchain), Origin::stored};
  }
  stored_.erase(source);
  if (lies_in_place(revision)) return last_->supply;
  const auto theirs = shared_ && !is_fresh_ ? shared_->find(builder(), source) : std::nullopt;
  if (!theirs) return std::nullopt;
  stored_.insert(source);
  return Supply{toolchains_.add(builder(), source, theirs->built), Origin::stored};
}

std::optional<Supply> BuiltToolchains::find_archived(const ToolchainRequest& request) {
  if (!is_archived(request.revision)) return std::nullopt;
  const std::string source = source_of(request.revision);
  auto toolchain = archive_->fetch(source);
  if (!toolchain) return std::nullopt;
  stored_.insert(source);
  const std::string compiler = request.rigour == Rigour::clean ? archive_->foreign_compiler(source) : "";
  Words partners;
  for (const auto& partner : request.partners) partners.push_back(source_of(partner));
  if (!compiler.empty() && !(request.may_be_foreign && archive_->has_alike(source, partners)))
    return std::nullopt;
  return Supply{.product = std::move(*toolchain), .origin = Origin::archive, .foreign_compiler = compiler};
}

// A stored copy that reads the checkout, or misses a file of its build folder, would not behave as its
// revision does.
bool BuiltToolchains::stands_alone(const ToolchainStore::Kept& kept, const CleanRecord& record,
                                   const ToolchainRequest& request) const {
  const ScratchFolder folder(home_.scratch(recorder_.run()));
  const ReadTrace trace(folder.path(), home_.preloaded_libraries());
  if (trace.environment().empty()) return true;
  request.rehearse(kept.toolchain, trace.environment());
  const auto paths = trace.paths();
  return paths && std::none_of(paths->begin(), paths->end(), [&](const fs::path& read) {
           const fs::path path = read.lexically_normal();
           const bool is_given =
               request.with_checkout && !has(path.lexically_relative(home_.workspaces()), "builds");
           return (is_within(path, home_.workspaces()) && !is_given) ||
                  record.left_out.contains(path.lexically_relative(kept.built.root));
         });
}

std::optional<Supply> BuiltToolchains::find_clean(const ToolchainRequest& request) {
  const std::string source = maker_.source_of(request.revision);
  const auto partner = [&](const std::string& its_source) -> std::optional<Revision> {
    for (const auto& revision : request.partners) {
      if (maker_.source_of(revision) == its_source) return revision;
    }
    return std::nullopt;
  };
  const auto record =
      is_kept(request.revision) ? recorder_.store().clean_build(maker_.settings(), source) : std::nullopt;
  const bool holds =
      record && record->remedies == recorder_.summary().remedies &&
      (record->shared_with.empty() || partner(record->shared_with)) &&
      (known_clean_.contains(source) || (!is_fresh_ && surroundings_hold(record->surroundings)));
  auto kept = holds ? toolchains_.find(builder(), source, record->fingerprint) : std::nullopt;
  if (kept && is_configured_as_ours(builder(), kept->built.features)) {
    known_clean_.insert(source);
    kept->toolchain.revision = request.revision.id;
    if (request.with_checkout) {
      last_.reset();
      kept->toolchain.checkout = maker_.check_out(request.revision, Rigour::clean);
    }
    if (!request.rehearse || stands_alone(*kept, *record, request))
      return Supply{kept->toolchain, Origin::stored, partner(record->shared_with)};
    needs_its_folders_.insert(source);
  }
  const bool is_in_place =
      lies_in_place(request.revision) && last_->rigour == Rigour::clean &&
      (!last_->supply.shared_with || partner(maker_.source_of(*last_->supply.shared_with)));
  return is_in_place ? std::optional(last_->supply) : std::nullopt;
}

void BuiltToolchains::learn_graph(const RevisionBuilder::Made& made) {
  recorder_.once(recorder_.summary().overhead.survey_seconds, [&] {
    auto graph = builder().graph(made.site);
    if (!graph) return;
    // Jobs that wait for one another, as for a generator, leave cores idle. The whole build's time shows
    // that.
    const double logged = logged_seconds(*graph);
    const bool was_whole = made.result.work.cached == 0 && compiled_most(made, *graph);
    for (auto& unit : graph->units) unit.seconds *= was_whole ? std::max(1.0, made.seconds / logged) : 1;
    graph->idle_share = graph_ ? graph_->idle_share : 0;
    if (compiled_most(made, *graph)) graph->idle_share = idle_share(logged, made);
    // A unit that came from ccache this time took longer when it was really compiled.
    std::map<std::string, double> earlier;
    for (const auto& unit : graph_.value_or(BuildGraph{}).units) earlier[unit.output] = unit.seconds;
    for (auto& unit : graph->units) unit.seconds = std::max(unit.seconds, earlier[unit.output]);
    graph_ = std::move(graph);
    for (const auto& key : {maker_.configuration(), maker_.settings()})
      recorder_.store().save_graph(key, *graph_);
  });
  graph_is_current_ = true;
}

// A first build that came from ccache has not shown it.
void BuiltToolchains::learn_idle_share(const RevisionBuilder::Made& made) {
  if (!graph_ || graph_->idle_share > 0 || !compiled_most(made, *graph_) || !side_builder_ ||
      most_builds_at_once(side_builder_->jobs(), 1) == 1)
    return;
  if (const auto timed = builder().graph(made.site))
    graph_->idle_share = idle_share(logged_seconds(*timed), made);
}

Supply BuiltToolchains::build(const ToolchainRequest& request) {
  const std::string source = maker_.source_of(request.revision);
  last_.reset();
  // A change that is tried on a broken revision may only mend it together with a remedy.
  const auto base = request.is_transplant ? recall(repository_.commit(request.revision.id)) : std::nullopt;
  const bool expects_errors = request.is_transplant && !(base && base->failure);
  const RevisionBuilder::Made made = maker_.build(
      {request.revision, request.rigour, request.partners, expects_errors, recorder_.summary().remedies});
  Cost& cost = recorder_.summary().cost;
  if (builder().compiles()) (request.is_transplant ? cost.transplants : cost.builds) += made.attempts;
  cost = cost + Cost{.compiled = made.result.work.compiled,
                     .cached = made.result.work.cached,
                     .build_seconds = made.seconds};
  if (const auto* failure = std::get_if<Unbuildable>(&made.result.product)) {
    Unbuildable judged = *failure;
    if (graph_ && is_part_of(*graph_, judged.lacked_name)) judged.lacks.clear();
    return {judged};
  }
  Built built = std::get<Built>(made.result.product);
  for (const auto& remedy : made.site.remedies) built.features.insert(remedy_feature + remedy);
  if (std::exchange(recorder_.summary().remedies, made.site.remedies) != made.site.remedies)
    recorder_.note(fmt::format("{} builds only with {}, so later builds get the same.",
                               short_id(request.revision.id), fmt::join(made.site.remedies, ", ")));
  if (built.missing.empty() && !graph_is_current_ && !request.is_transplant) learn_graph(made);
  if (built.missing.empty()) learn_idle_share(made);
  Toolchain toolchain =
      toolchain_at(built.root, built, Hasher().add(maker_.configuration()).add(source).hex());
  if (builder().needs_checkout()) toolchain.checkout = maker_.workspace().checkout().source();
  std::optional<Toolchain> copy;
  if (!built.files.empty() && built.missing.empty()) {
    copy = toolchains_.add(builder(), source, built);
    copy->checkout = toolchain.checkout;
    toolchain.fingerprint = copy->fingerprint;
    stored_.insert(source);
    if (shared_ && !request.is_transplant) shared_->add(builder(), source, built);
  }
  if (copy && request.rigour == Rigour::clean) {
    known_clean_.insert(source);
    recorder_.store().save_clean_build(
        maker_.settings(), source,
        {copy->fingerprint, made.shared_with ? maker_.source_of(*made.shared_with) : "", made.surroundings,
         files_left_out(built), made.site.remedies});
  }
  last_ = {source, request.rigour, {toolchain, Origin::stored, made.shared_with}};
  const Origin origin = builder().compiles()         ? Origin::built
                        : builder().needs_checkout() ? Origin::checked_out
                                                     : Origin::prebuilt;
  // A clean build is tested where it was built, beside all that it may read.
  return {copy && request.rigour == Rigour::quick ? *copy : toolchain, origin, made.shared_with,
          made.is_from_nothing};
}

// Side builds take what the store has, and hand their toolchains over through it.
size_t BuiltToolchains::builds_at_once() {
  if (!side_builder_ || !graph_ || is_fresh_ || stored_.empty() || !needs_its_folders_.empty()) return 1;
  const size_t most = most_builds_at_once(side_builder_->jobs(), graph_->idle_share);
  if (most == 1) return 1;
  if (!workspaces_with_room_) {
    const fs::path folder = maker_.workspace().checkout().folder();
    workspaces_with_room_ = fs::space(folder).available / (room_for_growth * bytes_under(folder) + 1);
  }
  return std::clamp<size_t>(*workspaces_with_room_, 1, most);
}

bool BuiltToolchains::needs_build(const ToolchainRequest& request) {
  const Revision& revision = request.revision;
  const auto known = recall(revision);
  if ((known && known->failure) || is_archived(revision)) return false;
  return request.rigour == Rigour::clean ? !find_clean(request) : !is_ready(revision);
}

void BuiltToolchains::build_ahead(const std::vector<ToolchainRequest>& requests) {
  const size_t most = requests.size() > 1 ? builds_at_once() : 1;
  std::map<std::string, ToolchainRequest> by_source;
  for (const auto& request : requests) {
    // An altered tree exists only in our own workspace.
    if (most > 1 && by_source.size() < most &&
        request.revision.tree == repository_.commit(request.revision.id).tree && needs_build(request))
      by_source.try_emplace(source_of(request.revision), request);
  }
  if (by_source.size() < 2) return;
  std::vector<ToolchainRequest> wanted;
  for (const auto& [source, request] : by_source) wanted.push_back(request);
  const std::vector<SideResult> results = side_builder_->build(wanted);
  if (results.size() < wanted.size()) side_builder_.reset();
  stored_.merge(toolchains_.sources(builder()));
  builds_.merge(recorder_.store().builds(maker_.configuration()));
  for (const SideResult& result : results) {
    recorder_.summary().cost = recorder_.summary().cost + result.cost;
    const std::string source = source_of(repository_.commit(result.commit));
    if (!result.is_new) continue;
    built_ahead_.insert(source);
    if (by_source.at(source).rigour == Rigour::clean && stored_.contains(source)) known_clean_.insert(source);
  }
}

Supply BuiltToolchains::supply(const ToolchainRequest& request) {
  // For a finding the archive comes first, so that its sides come from one place whatever else is stored.
  const bool is_clean = request.rigour == Rigour::clean;
  auto found = is_clean ? find_archived(request) : find_quick(request.revision);
  if (!found) found = is_clean ? find_clean(request) : find_archived(request);
  Supply supply = found ? std::move(*found) : build(request);
  if (built_ahead_.erase(source_of(request.revision)) > 0) supply.origin = Origin::built;
  if (auto* toolchain = std::get_if<Toolchain>(&supply.product)) {
    toolchain->revision = request.revision.id;
    if (request.with_checkout && toolchain->checkout.empty()) {
      last_.reset();
      toolchain->checkout = maker_.check_out(request.revision, request.rigour);
    }
  }
  return supply;
}

}  // namespace bisect
