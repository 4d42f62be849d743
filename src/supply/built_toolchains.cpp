#include "src/supply/built_toolchains.h"

#include <fmt/ranges.h>

#include "bisect/base/hash.h"

namespace bisect {
namespace {

// A revision may use a header or a library that the project gets only later.
bool is_part_of(const BuildGraph& graph, const std::string& name) {
  return !name.empty() &&
         (std::any_of(graph.users.begin(), graph.users.end(),
                      [&](auto& file) { return ("/" + file.first).ends_with("/" + name); }) ||
          std::any_of(graph.units.begin(), graph.units.end(),
                      [&](auto& unit) { return contains(unit.output, "/" + name + ".dir/"); }));
}

// Jobs that wait for one another, as for a generator, leave cores idle. A whole build's time shows that.
void spread_idle_time(BuildGraph& graph, const RevisionBuilder::Made& made) {
  if (made.result.work.cached > 0 || 2 * made.result.work.compiled <= graph.units.size()) return;
  double logged = 1e-3;
  for (const auto& unit : graph.units) logged += unit.seconds;
  for (auto& unit : graph.units) unit.seconds *= std::max(1.0, made.seconds / logged);
}

Origin origin_of_builds(const BuilderFacts& builder) {
  if (builder.compiles) return Origin::built;
  return builder.needs_checkout ? Origin::checked_out : Origin::prebuilt;
}

}  // namespace

void count_build(const BuildWork& work, double seconds, size_t attempts, bool is_transplant, Cost& cost) {
  cost = cost + Cost{.builds = is_transplant ? 0 : attempts,
                     .transplants = is_transplant ? attempts : 0,
                     .compiled = work.compiled,
                     .cached = work.cached,
                     .build_seconds = seconds};
}

BuildGraph with_longer_times(BuildGraph graph, const BuildGraph* earlier) {
  if (earlier == nullptr) return graph;
  std::map<std::string, double> seconds;
  for (const auto& unit : earlier->units) seconds[unit.output] = unit.seconds;
  for (auto& unit : graph.units) unit.seconds = std::max(unit.seconds, seconds[unit.output]);
  return graph;
}

BuiltToolchains::BuiltToolchains(const Pairings& pairings, std::unique_ptr<Builder> builder,
                                 std::vector<Carry> carries, bool is_fresh, const Home& home,
                                 RunRecorder& recorder)
    : repository_(pairings.searched()),
      maker_(pairings, std::move(builder), {home.workspaces(), home.preloaded_libraries()}, recorder),
      carries_(std::move(carries)),
      is_fresh_(is_fresh),
      recorder_(recorder),
      toolchains_(home.toolchains(), home.store_capacity) {
  // It is the team's, so this machine's cap does not apply.
  if (!home.shared_store.empty()) shared_.emplace(home.shared_store);
  if (is_fresh) {
    recorder.store().forget_builds(maker_.configuration());
  } else {
    stored_ = toolchains_.sources(this->builder());
  }
  builds_ = recorder.store().builds(maker_.configuration());
  graph_ = recorder.store().graph(maker_.configuration());
  // Another recipe's graph is better than none; the first build replaces it.
  if (!graph_) graph_ = recorder.store().graph(maker_.settings());
  maker_.partner_of = [this](const Revision& revision) {
    if (partners_.contains(revision.id)) return partners_.at(revision.id);
    return stock(revision).build.value_or(BuildRecord{}).partner;
  };
  maker_.around_whole_checkout = [&recorder](const auto& work) {
    recorder.once(recorder.summary().overhead.first_checkout_seconds, work);
  };
}

void BuiltToolchains::use_archive(const std::string& place, const BuildOptions& options, const Home& home) {
  if (!is_fresh_)
    archive_.emplace(place, builder(), options, toolchains_, home.scratch(recorder_.run()), recorder_);
}

BuildSite BuiltToolchains::site_for(const Revision& revision, const std::string& area) {
  last_.reset();
  const fs::path source = maker_.check_out(revision);
  Workspace& workspace = maker_.workspace();
  return {.revision = revision,
          .source = source,
          .area = workspace.builds().area(area),
          .log = workspace.new_log(area)};
}

SupplyFacts BuiltToolchains::facts() const {
  const BuilderFacts& its = builder().facts();
  return {its.profile, its.compiles, graph_ ? &*graph_ : nullptr, its.favoured_folders,
          maker_.pairings().pin_files()};
}

Stock BuiltToolchains::stock(const Revision& revision) const {
  const std::string source = maker_.source_of(revision);
  const bool is_archived = archive_ && archive_->lists(source);
  Stock stock{.is_kept = stored_.contains(source)};
  if (builds_.contains(source)) stock.build = builds_.at(source);
  stock.is_ready = stock.is_kept || lies_in_place(source) || is_archived;
  stock.has_objects = !is_archived && (stock.is_ready || (stock.build && !stock.build->failure));
  return stock;
}

void BuiltToolchains::discard() {
  recorder_.store().forget_builds(maker_.configuration());
  toolchains_.forget(builder());
  is_fresh_ = true;
  archive_.reset();
  builds_.clear();
  stored_.clear();
  last_.reset();
}

Altered BuiltToolchains::with_carries(const Revision& revision) {
  if (carries_.empty() || !builder().facts().needs_checkout) return {};
  Altered altered = apply_carries(repository_, maker_.workspace().checkout(), revision.tree, carries_);
  if (altered.carried.empty())
    recorder_.note("On some revisions that cannot be tested, nothing that is carried applies cleanly.");
  return altered;
}

// Only where the test is its own build does nothing else show that a partner does not suit.
bool BuiltToolchains::turn_to_next_partner(const Revision& revision) {
  const auto next = builder().facts().compiles ? std::nullopt : maker_.partner_after(revision);
  if (!next) return false;
  partners_[revision.id] = *next;
  builds_.erase(maker_.source_of(revision));
  return true;
}

git_repository* BuiltToolchains::scratch_repository() {
  return builder().facts().needs_checkout ? maker_.workspace().checkout().handle() : nullptr;
}

// What the machine lacks may yet be installed, so a build that lacked something is not remembered.
void BuiltToolchains::remember(const std::string& source, const Supply& supply) {
  BuildRecord record{.is_from_nothing = supply.is_from_nothing};
  if (const auto* toolchain = std::get_if<Toolchain>(&supply.product)) {
    const bool is_known =
        builds_.contains(source) && builds_.at(source).fingerprint == toolchain->fingerprint;
    if (!toolchain->missing.empty() || (is_known && !supply.is_from_nothing)) return;
    record.fingerprint = toolchain->fingerprint;
    record.partner = toolchain->partner;
  } else {
    record.failure = std::get<Unbuildable>(supply.product);
    if (!record.failure->lacks.empty() || supply.origin == Origin::remembered) return;
  }
  builds_[source] = record;
  if (!record.failure || record.failure->lasting)
    recorder_.store().save_build(maker_.configuration(), source, record);
}

void BuiltToolchains::learn_graph(const RevisionBuilder::Made& made) {
  auto graph = builder().graph(made.site);
  graph_is_current_ = true;
  if (!graph || !maker_.pairings().sees_searched_files()) return;
  graph = maker_.pairings().for_search(std::move(*graph));
  spread_idle_time(*graph, made);
  graph_ = with_longer_times(std::move(*graph), facts().graph);
  for (const auto& key : {maker_.configuration(), maker_.settings()})
    recorder_.store().save_graph(key, *graph_);
}

Supply BuiltToolchains::take_in(const RevisionBuilder::Made& made) {
  const BuildSite& site = made.site;
  const std::string source = maker_.source_of(made.revision);
  const bool is_altered = made.revision.tree != repository_.commit(made.revision.id).tree;
  count_build(made.result.work, made.seconds, builder().facts().compiles ? made.attempts : 0,
              site.is_transplant, recorder_.summary().cost);
  Supply supply{.origin = origin_of_builds(builder().facts()),
                .is_from_nothing = made.is_from_nothing,
                .took_shortcuts = made.result.took_shortcuts};
  if (const auto* failure = std::get_if<Unbuildable>(&made.result.product)) {
    Unbuildable& judged = supply.product.emplace<Unbuildable>(*failure);
    if (graph_ && is_part_of(*graph_, judged.lacked_name)) judged.lacks.clear();
    return supply;
  }
  for (const auto& [folder, complaint] : made.done_without)
    recorder_.note(fmt::format("The build does without the submodule {}, which cannot be fetched.",
                               folder.lexically_relative(site.source).string()));
  const auto& built = std::get<Built>(made.result.product);
  Toolchain& toolchain = supply.product.emplace<Toolchain>(
      toolchain_at(built.root, built, Hasher().add(maker_.configuration()).add(source + made.partner).hex()));
  toolchain.revision = made.revision.id;
  partners_[made.revision.id] = made.partner;
  if (builder().facts().needs_checkout) toolchain.checkout = site.source;
  if (!built.missing.empty()) return supply;
  if (!graph_is_current_ && !site.is_transplant)
    recorder_.once(recorder_.summary().overhead.survey_seconds, [&] { learn_graph(made); });
  if (!built.files.empty()) {
    toolchain.fingerprint = toolchains_.add(builder(), source, built).fingerprint;
    stored_.insert(source);
    if (shared_ && !is_altered) shared_->add(builder(), source, built);
  }
  if (!builds_.contains(source)) remember(source, supply);
  return supply;
}

std::optional<Supply> BuiltToolchains::find(const std::string& source) {
  if (builds_.contains(source) && builds_.at(source).failure)
    return Supply{*builds_.at(source).failure, Origin::remembered};
  if (!is_fresh_ || stored_.contains(source)) {
    if (auto ours = toolchains_.find(builder(), source))
      return Supply{std::move(ours->toolchain), Origin::stored};
  }
  stored_.erase(source);
  if (lies_in_place(source)) return Supply{last_->second, Origin::stored};
  if (const auto theirs = shared_ && !is_fresh_ ? shared_->find(builder(), source) : std::nullopt) {
    stored_.insert(source);
    return Supply{toolchains_.add(builder(), source, theirs->built), Origin::stored};
  }
  if (auto entry = archive_ ? archive_->fetch(source) : std::nullopt) {
    stored_.insert(source);
    return Supply{std::move(entry->toolchain), Origin::archive};
  }
  return std::nullopt;
}

// Remedies stay on for later builds, because changing flags back and forth would compile everything each
// time.
Made BuiltToolchains::make(const ToolchainRequest& request, const std::optional<PartialOrder>& partial) {
  last_.reset();
  // A change that is tried on a broken revision may only mend it together with a remedy.
  const auto base = stock(repository_.commit(request.revision.id)).build;
  Remedies& remedies = recorder_.summary().remedies;
  Made made =
      maker_.build(request.revision, request.is_transplant && !(base && base->failure), remedies, partial);
  made.site.is_transplant = request.is_transplant;
  if (std::holds_alternative<Built>(made.result.product)) partners_[request.revision.id] = made.partner;
  if (std::holds_alternative<Built>(made.result.product) &&
      std::exchange(remedies, made.site.remedies) != made.site.remedies)
    recorder_.note(fmt::format("{} builds only with {}, so later builds get the same.",
                               short_id(request.revision.id), fmt::join(remedies, ", ")));
  return made;
}

Supply BuiltToolchains::keep(const Made& made, const ToolchainRequest& request) {
  const std::string source = maker_.source_of(request.revision);
  Supply supply = take_in(made);
  if (auto* toolchain = std::get_if<Toolchain>(&supply.product)) {
    last_.emplace(source, *toolchain);
    if (auto copy = toolchains_.find(builder(), source, toolchain->fingerprint)) {
      copy->toolchain.checkout = toolchain->checkout;
      *toolchain = std::move(copy->toolchain);
    }
  }
  return hand_over(std::move(supply), request);
}

Supply BuiltToolchains::hand_over(Supply supply, const ToolchainRequest& request) {
  remember(maker_.source_of(request.revision), supply);
  auto* toolchain = std::get_if<Toolchain>(&supply.product);
  if (toolchain == nullptr) return supply;
  toolchain->revision = request.revision.id;
  if (request.with_checkout && toolchain->checkout.empty()) {
    last_.reset();
    toolchain->checkout = maker_.check_out(request.revision);
  }
  if (request.with_checkout || toolchain->runs_in_checkout) {
    supply.in_place = [this](const TestRun& test) { maker_.run_in_checkout(test); };
  } else if (!toolchain->lease && !toolchain->checkout.empty()) {
    supply.in_place = [this](const TestRun& test) { maker_.run_near_checkout(test); };
  }
  return supply;
}

std::optional<Supply> BuiltToolchains::supply_without_building(const ToolchainRequest& request) {
  auto found = find(maker_.source_of(request.revision));
  if (!found) return std::nullopt;
  return hand_over(std::move(*found), request);
}

Supply BuiltToolchains::supply(const ToolchainRequest& request) {
  auto found = supply_without_building(request);
  return found ? std::move(*found) : keep(make(request, std::nullopt), request);
}

}  // namespace bisect
