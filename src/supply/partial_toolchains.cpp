#include "src/supply/partial_toolchains.h"

#include "bisect/base/hash.h"

namespace bisect {
namespace {

// It is stored among the builds, in the place of a source.
constexpr const char* level_record = "level";

}  // namespace

PartialToolchains::PartialToolchains(BuiltToolchains& whole, const Recipe& recipe, bool is_fresh,
                                     const Home& home, RunRecorder& recorder)
    : whole_(whole),
      recorder_(recorder),
      configuration_(Hasher().add("partial").add(whole.maker().configuration()).add(recipe.key()).hex()),
      order_{.reports = home.scratch(recorder.run()) / "holes"},
      toolchains_(home.scratch(recorder.run()) / "partial", home.store_capacity) {
  for (const auto& command : recipe.needs().commands) append(order_.words, command);
  if (is_fresh) forget();
  builds_ = recorder.store().builds(configuration_);
  graph_ = recorder.store().graph(configuration_);
  const auto kept = builds_.extract(level_record);
  has_level_ = !kept.empty();
  try_level(has_level_ ? Level(std::stoi(kept.mapped().fingerprint)) : Level::with_back_ends);
}

void PartialToolchains::try_level(Level level, Words functions) {
  level_ = level;
  order_.without_back_ends = level == Level::without_back_ends;
  order_.key = configuration_ + (order_.without_back_ends ? "-without-back-ends" : "");
  order_.functions_run = std::move(functions);
  stored_.clear();
  graph_is_current_ = false;
}

void PartialToolchains::keep_level() {
  has_level_ = true;
  recorder_.store().save_build(configuration_, level_record, {.fingerprint = std::to_string(int(level_))});
}

void PartialToolchains::give_up(const std::string& reason) {
  try_level(Level::whole);
  keep_level();
  recorder_.note(reason + " So all builds are whole from now on.");
}

bool PartialToolchains::take_in_more(const std::string& reason) {
  if (builds_.empty()) return false;
  forget();
  if (level_ != Level::without_back_ends) {
    give_up(reason);
    return true;
  }
  try_level(Level::with_back_ends);
  keep_level();
  recorder_.say(reason + " So the back end is built too.");
  return true;
}

bool PartialToolchains::are_made() const {
  const BuildGraph* graph = whole_.facts().graph;
  return level_ != Level::whole && (graph == nullptr || graph->units.size() >= least_files_for_partial_build);
}

void PartialToolchains::forget() {
  recorder_.store().forget_builds(configuration_);
  stored_.clear();
  builds_.clear();
}

void PartialToolchains::discard() {
  forget();
  whole_.discard();
}

std::string PartialToolchains::source_of(const Revision& revision) const {
  return whole_.maker().source_of(revision);
}

SupplyFacts PartialToolchains::facts() const {
  SupplyFacts facts = whole_.facts();
  if (graph_ && (level_ != Level::whole || facts.graph == nullptr)) facts.graph = &*graph_;
  return facts;
}

Stock PartialToolchains::stock(const Revision& revision) const {
  Stock stock = whole_.stock(revision);
  const auto known = builds_.find(source_of(revision));
  if (known == builds_.end()) return stock;
  const bool is_kept = stored_.contains(known->first);
  if (!stock.build) stock.build = known->second;
  stock.has_objects |= !known->second.failure;
  stock.is_ready |= is_kept;
  stock.is_kept |= is_kept;
  return stock;
}

// The fingerprint stays the same while the toolchain grows, because the test cannot tell the difference.
Supply PartialToolchains::supply_of(Toolchain toolchain, const Revision& revision) const {
  toolchain.revision = revision.id;
  toolchain.fingerprint = Hasher().add(configuration_).add(source_of(revision)).hex();
  toolchain.reports = order_.reports;
  return {.product = std::move(toolchain), .took_shortcuts = true, .is_partial = true};
}

bool PartialToolchains::reaches_hole(const Supply& supply, const ToolchainRequest& request) const {
  for (const auto& report : list_folder(order_.reports)) fs::remove(report);
  request.use(supply);
  return !list_folder(order_.reports).empty();
}

Supply PartialToolchains::take_in(const Made& made, const ToolchainRequest& request) {
  const std::string source = source_of(request.revision);
  Cost& cost = recorder_.summary().cost;
  count_build(made.result.work, made.seconds, made.attempts, request.is_transplant, cost);
  cost.partial_builds += request.is_transplant ? 0 : made.attempts;
  BuildRecord record{.is_partial = true};
  Supply supply{.is_partial = true};
  if (const auto* built = std::get_if<Built>(&made.result.product)) {
    supply = supply_of(toolchain_at(built->root, *built, ""), request.revision);
    supply.is_from_nothing = record.is_from_nothing =
        made.is_from_nothing && level_ == Level::with_back_ends &&
        whole_.builder().facts().partial_builds == PartialBuilds::dependable;
    record.partner = made.partner;
    record.fingerprint = std::get<Toolchain>(supply.product).fingerprint;
    if (!built->files.empty() && !request.is_transplant) {
      toolchains_.add(whole_.builder(), source, *built);
      stored_.insert(source);
    }
    if (!request.is_transplant && !std::exchange(graph_is_current_, true)) {
      graph_ =
          with_longer_times(whole_.maker().pairings().for_search(made.result.holes->graph()), facts().graph);
      recorder_.store().save_graph(configuration_, *graph_);
    }
  } else {
    supply.product = record.failure.emplace(std::get<Unbuildable>(made.result.product));
  }
  // What is only tried against a known verdict must not take the place of that.
  if (request.must_be_partial && builds_.contains(source)) return supply;
  builds_[source] = record;
  if (!record.failure || record.failure->lasting)
    recorder_.store().save_build(configuration_, source, record);
  return supply;
}

Supply PartialToolchains::find_or_build(const ToolchainRequest& request) {
  const std::string source = source_of(request.revision);
  fs::create_directories(order_.reports);
  if (auto kept = stored_.contains(source) ? toolchains_.find(whole_.builder(), source) : std::nullopt) {
    Supply supply = supply_of(std::move(kept->toolchain), request.revision);
    supply.origin = Origin::stored;
    if (!reaches_hole(supply, request)) return supply;
  }
  for (const auto& report : list_folder(order_.reports)) fs::remove(report);
  PartialOrder order = order_;
  order.reaches_hole = [&](const Built& built) {
    return reaches_hole(supply_of(toolchain_at(built.root, built, ""), request.revision), request);
  };
  const Made made = whole_.make(request, std::move(order));
  // What the machine lacks is for the whole builds to judge, as is a build that was not made partial.
  const auto* failure = std::get_if<Unbuildable>(&made.result.product);
  if (made.result.holes == nullptr || (failure != nullptr && !failure->lacks.empty()))
    return whole_.keep(made, request);
  order_.functions_run.clear();
  return take_in(made, request);
}

Supply PartialToolchains::supply(const ToolchainRequest& request) {
  // A transplant's price is that of the graph, so it is partial only once that is.
  if (!request.use || !are_made() || (request.is_transplant && !graph_)) return whole_.supply(request);
  if (auto ready = request.must_be_partial ? std::nullopt : whole_.supply_without_building(request))
    return std::move(*ready);
  const Stopwatch watch;
  try {
    return find_or_build(request);
  } catch (const NeedsWholeBuild& need) {
    count_build({.compiled = need.compiled}, watch.seconds(), 1, request.is_transplant,
                recorder_.summary().cost);
    if (!need.may_be_the_revision) give_up(need.reason);
    Supply supply = whole_.supply(request);
    if (are_made() && std::holds_alternative<Toolchain>(supply.product)) give_up(need.reason);
    return supply;
  }
}

}  // namespace bisect
