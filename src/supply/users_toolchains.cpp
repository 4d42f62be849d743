#include "src/supply/users_toolchains.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/hash.h"

namespace bisect {
namespace {

// Our own cold build takes about this share of a stock one. Work on top of the user's may take no longer.
constexpr double share_of_cold_build = 0.25;
constexpr double least_seconds_on_top = 30;

// The system's copy of one of these must not stand in.
std::set<std::string> tools_required(const BuilderContext& context) {
  std::set<std::string> tools;
  for (const auto& program : context.needs.subjects) {
    if (context.options.builder == "llvm" && family_of(program) == ToolFamily::llvm) tools.insert(program);
  }
  return tools;
}

}  // namespace

UsersToolchains::UsersToolchains(const fs::path& folder, const BuilderContext& context, BuiltToolchains& own,
                                 ToolchainSource& next, const Home& home, RunRecorder& recorder)
    : folder_(folder),
      repository_(context.repository),
      own_(own),
      next_(next),
      recorder_(recorder),
      build_(folder, context, own.builder().facts().features, tools_required(context),
             ScratchFolder(home.scratch(recorder.run())).path()),
      overlay_(build_, context),
      builds_(recorder.store().builds(stamp_)) {
  // The overlay's paths take the place of the user's in commands that are already quoted.
  if (!RE2::FullMatch(home.workspaces().string(), R"([\pL\pN_./@+-]+)"))
    throw UnusableBuild(
        fmt::format("a shell would need quotes round {}; set BISECT_HOME", home.workspaces().string()));
  for (const auto& unread : own.builder().facts().unread_folders) {
    const auto first = build_.graph().users.lower_bound(unread + "/");
    if (first != build_.graph().users.end() && first->first.starts_with(unread + "/"))
      own.maker().check_out_all_folders();
  }
  double whole = 0;
  for (const auto& unit : build_.graph().units) whole += unit.seconds;
  seconds_left_ = std::max(least_seconds_on_top, share_of_cold_build * whole);

  Words remarks = build_.remarks();
  remarks.insert(remarks.begin(), fmt::format("It was made from {}.", short_id(build_.revision().id)));
  const auto outdated = build_.outdated_for(repository_.handle(), context.bad_end.tree);
  if (!outdated || seconds_for(*outdated) > seconds_left_)
    throw UnusableBuild(fmt::format("{}. {}",
                                    outdated ? "too much would have to be compiled again for the bad end"
                                             : "the bad end has other CMake files or submodules",
                                    fmt::join(remarks, " ")));
  if (outdated->empty()) tree_as_built_ = context.bad_end.tree;
  recorder.note(fmt::format("The search starts from the build in {}, which is only read. {}", folder.string(),
                            fmt::join(remarks, " ")));
}

bool UsersToolchains::holds() const {
  if (!is_dropped_ && build_.stamp() != stamp_) {
    is_dropped_ = true;
    recorder_.note(
        fmt::format("The build in {} has changed, so the search goes on without it.", folder_.string()));
  }
  return !is_dropped_;
}

SupplyFacts UsersToolchains::facts() const {
  SupplyFacts facts = next_.facts();
  if (!has_own_build_ || facts.graph == nullptr) facts.graph = &build_.graph();
  if (!has_own_build_ && holds()) facts.seconds_for_lead = seconds_left_;
  return facts;
}

Stock UsersToolchains::stock(const Revision& revision) const {
  Stock stock = next_.stock(revision);
  const bool is_as_built = revision.tree == tree_as_built_;
  const auto known = builds_.find(revision.tree);
  if ((!is_as_built && known == builds_.end()) || !holds()) return stock;
  if (!stock.build && known != builds_.end()) stock.build = known->second;
  stock.is_ready |= is_as_built || (last_ && last_->first == revision.tree);
  stock.has_objects = true;
  stock.is_kept |= is_as_built;
  return stock;
}

void UsersToolchains::forget() {
  recorder_.store().forget_builds(stamp_);
  builds_.clear();
}

double UsersToolchains::seconds_for(const StepSet& outdated) const {
  double seconds = 0;
  for (const size_t step : build_.steps().likely_to_run(outdated))
    seconds += build_.steps().steps()[step].seconds;
  return seconds / overlay_.jobs();
}

// Nothing if the request is one for our own builder.
std::optional<StepSet> UsersToolchains::steps_for(const ToolchainRequest& request) {
  const Revision& revision = request.revision;
  const Revision unaltered = repository_.commit(revision.id);
  if (next_.stock(unaltered).has_objects || !holds()) return std::nullopt;
  // A transplant says something only beside a base that was built in the same way.
  const bool is_known = builds_.contains(unaltered.tree);
  if (!is_known && revision.tree != tree_as_built_ && next_.stock(revision).is_ready) return std::nullopt;
  if (revision.tree != unaltered.tree && !(is_known && request.is_transplant)) return std::nullopt;
  auto outdated = build_.outdated_for(
      revision.tree == unaltered.tree ? repository_.handle() : scratch_repository(), revision.tree);
  if (!outdated || is_known || outdated->empty()) return outdated;
  if (has_own_build_ || seconds_for(*outdated) > seconds_left_) return std::nullopt;
  return outdated;
}

Supply UsersToolchains::supply_at(const fs::path& root, const Revision& revision) const {
  Built built{.tools = build_.tools()};
  for (const auto& [name, path] : built.tools) {
    if (!has(built.search_path, path.parent_path())) built.search_path.push_back(path.parent_path());
  }
  Toolchain toolchain = toolchain_at(root, built, Hasher().add(stamp_).add(revision.tree).hex());
  toolchain.revision = revision.id;
  return {toolchain, Origin::build_dir};
}

// Nothing if our own builder had better try.
std::optional<Supply> UsersToolchains::build_on_top(const ToolchainRequest& request,
                                                    const StepSet& outdated) {
  last_.reset();
  const BuildSite site = own_.site_for(request.revision, "users-build");
  const Stopwatch watch;
  const BuildResult result = overlay_.build(site, outdated, recorder_);
  seconds_left_ -= watch.seconds();
  count_build(result.work, watch.seconds(), 1, request.is_transplant, recorder_.summary().cost);
  const auto* failure = std::get_if<Unbuildable>(&result.product);
  if (failure == nullptr && holds())
    return last_
        .emplace(request.revision.tree, supply_at(std::get<Built>(result.product).root, request.revision))
        .second;
  if (!request.is_transplant) return std::nullopt;
  return Supply{holds() ? *failure : Unbuildable{.first_error = "the build has changed"}, Origin::build_dir};
}

std::optional<Supply> UsersToolchains::find_or_build(const ToolchainRequest& request) {
  const auto outdated = steps_for(request);
  if (!outdated) return std::nullopt;
  if (outdated->empty()) return supply_at(build_.folders().build(), request.revision);
  if (last_ && last_->first == request.revision.tree) return last_->second;
  return build_on_top(request, *outdated);
}

Supply UsersToolchains::supply(const ToolchainRequest& request) {
  if (auto supply = find_or_build(request)) {
    if (const auto* toolchain = std::get_if<Toolchain>(&supply->product)) {
      const BuildRecord record{.fingerprint = toolchain->fingerprint, .is_from_users_build = true};
      recorder_.store().save_build(stamp_, request.revision.tree, builds_[request.revision.tree] = record);
    }
    return std::move(*supply);
  }
  last_.reset();  // a checkout may drop every build folder beside it
  Supply supply = next_.supply(request);
  has_own_build_ |= std::holds_alternative<Toolchain>(supply.product) && supply.origin == Origin::built;
  return supply;
}

}  // namespace bisect
