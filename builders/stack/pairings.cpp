#include "builders/stack/pairings.h"

#include <fmt/ranges.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/history/resolve.h"
#include "builders/llvm/llvm_needs.h"
#include "builders/stack/build_texts.h"
#include "builders/stack/pairing_steps.h"
#include "builders/stack/stack_builder.h"

namespace bisect {
namespace {

// A short hash stays short, in case the build goes by its length.
constexpr size_t shortest_safe_hash = 12;

std::string name_for(const PinPlace& place, const std::string& commit, const Repository& clone) {
  // A blobless clone is not served, and its remote has none of our tags.
  if (!is_hash(place.name)) return clone.partial() == nullptr ? tag_for(commit) : commit;
  return commit.substr(0, std::max(place.name.size(), shortest_safe_hash));
}

bool is_llvm_clone(const Repository& repository) {
  const auto head = repository.rev_parse("HEAD");
  return head && llvm_folder(repository, repository.commit(*head));
}

// A report may be published, so it gives only what the project's own file or the clone's web page does.
std::set<std::string> public_addresses(const Repository& dependency, const Repository& project,
                                       const Host& host) {
  std::set<std::string> addresses{dependency.web_address()};
  for (const PinPlace& place : host.places)
    addresses.insert(
        address_near(place, project.read(project.commit(host.commit).tree, place.file).value_or("")));
  addresses.erase("");
  return addresses;
}

std::string label_of(const Host& host) {
  return fmt::format("the project at {}{}", short_id(host.commit),
                     host.others.empty() ? "" : ", its other pins moved");
}

template <typename Value>
std::map<std::string, Value> files_below(const std::string& prefix,
                                         const std::map<std::string, Value>& files) {
  std::map<std::string, Value> below;
  for (const auto& [path, value] : files) {
    if (path.starts_with(prefix)) below[path.substr(prefix.size())] = value;
  }
  return below;
}

std::set<std::string> files_below(const std::string& prefix, const std::set<std::string>& files) {
  std::set<std::string> below;
  for (const auto& path : files) {
    if (path.starts_with(prefix)) below.insert(path.substr(prefix.size()));
  }
  return below;
}

}  // namespace

Pairings::Pairings(const BuilderContext& searched)
    : searched_(searched.repository), searched_bad_end_(searched.bad_end), context_(searched) {
  const BuildOptions& options = searched.options;
  Hasher key;
  for (const auto& [project, pins, hosts] : options.pinned_by) {
    links_.push_back({context_.repository, Repository(project), hosts, Fork(context_.repository, pins)});
    context_.repository = links_.back().project;
    context_.bad_end = context_.repository.commit(hosts.at(0).commit);
    context_.good_end.reset();
    for (const Host& host : hosts) {
      key.add(host.commit);
      for (const PinPlace& place : host.places) key.add(place.file).add(std::to_string(place.line));
      for (const PinEdit& other : host.others) key.add(other.place.file).add(other.name);
    }
    key_ = key.add(pins[0]).add(pins[1]).hex();
  }
  if (has_commits(options.layer)) add_layer();
  std::vector<Clone> clones;
  for (const auto& folder : options.dependencies) clones.emplace_back(Repository(folder));
  find_pins(searched, clones);
  const bool may_pin_llvm = options.layer.folder.empty() &&
                            has(Words{"cmake", "halide", "script"}, options.builder) &&
                            !options.user_sets("LLVM_(DIR|ROOT)|MLIR_DIR");
  const bool has_llvm_submodule =
      contains(context_.repository.read(context_.bad_end.tree, ".gitmodules").value_or(""), "llvm");
  if (!clones.empty() || (may_pin_llvm && has_llvm_submodule)) {
    find_remotes(clones, build_texts(context_));
    if (may_pin_llvm) find_llvm(clones);
  }
  find_prefix();
}

void Pairings::add_layer() {
  const LayerOption& layer = context_.options.layer;
  const Repository other(layer.folder);
  if (!llvm_folder(context_.repository, context_.bad_end)) {
    context_.llvm_source = LlvmSource{other, other.commit(layer.bad)};
    return;
  }
  context_.llvm_source = LlvmSource{context_.repository, context_.bad_end, context_.good_end, true};
  links_.push_back({context_.repository, other, {{layer.bad}}});
  context_.repository = other;
  context_.bad_end = other.commit(layer.bad);
  context_.good_end.reset();
}

void Pairings::find_pins(const BuilderContext& searched, const std::vector<Clone>& clones) {
  if (!searched.good_end) return;
  std::vector<Clone> below;
  std::copy_if(clones.begin(), clones.end(), std::back_inserter(below), [&](const Clone& clone) {
    return clone.repository.root() != searched_.root() && std::ranges::none_of(links_, [&](const Link& link) {
             return link.project.root() == clone.repository.root();
           });
  });
  const Words submodules = submodule_paths(searched_, searched.bad_end.tree);
  moved_ = moved_pins(searched_, {searched.good_end->tree, searched.bad_end.tree}, below,
                      below.empty() ? &submodules : nullptr);
  for (const MovedPin& pin : moved_) {
    const auto is_whole = [&](const MovedPin& other) {
      return other.clone == pin.clone && other.can_be_followed();
    };
    if (has(searched.options.dependencies, pin.clone) && std::ranges::none_of(moved_, is_whole))
      throw UsageError("{}", fetch_advice(pin));
    if (pin.can_be_followed() && !has(pin_files_, pin.file())) pin_files_.push_back(pin.file());
  }
}

// The clone may have been made from anywhere, so the addresses that the project itself gives count too.
void Pairings::find_remotes(const std::vector<Clone>& clones, const Words& texts) {
  for (const Clone& clone : clones) {
    LocalRemote& remote = remotes_.emplace_back(LocalRemote{clone});
    const auto add_those_in = [&](const std::string& text) {
      for (const auto& address : addresses_in(text)) {
        if (clone.is_at(address)) remote.addresses.insert(address);
      }
    };
    const auto add_one_near = [&](const Repository& project, const std::string& tree, const PinPlace& place) {
      const std::string text = project.read(tree, place.file).value_or("");
      add_those_in(text);
      // Only a hash is sure to be this clone's.
      const std::string address =
          is_hash(place.name) && remote.addresses.empty() ? address_near(place, text) : "";
      if (!address.empty()) remote.addresses.insert(address);
    };
    for (const auto& text : texts) add_those_in(text);
    for (const MovedPin& pin : moved_) {
      if (pin.clone == clone.repository.root())
        add_one_near(searched_, searched_bad_end_.tree, pin.places[1][0]);
    }
    for (const Link& link : links_) {
      const Host& host = link.hosts[0];
      if (link.dependency.root() == clone.repository.root() && !host.places.empty())
        add_one_near(link.project, link.project.commit(host.commit).tree, host.places[0]);
    }
  }
}

void Pairings::find_llvm(const std::vector<Clone>& clones) {
  const Repository& project = context_.repository;
  const std::string& tree = context_.bad_end.tree;
  std::vector<Clone> candidates = clones;
  for (const auto& path : submodule_paths(project, tree)) {
    if (const auto copy = users_submodule(project, tree, path)) candidates.emplace_back(*copy);
  }
  for (const Clone& clone : candidates) {
    const auto place = is_llvm_clone(clone.repository) ? pin_in(project, tree, clone) : std::nullopt;
    const bool is_named = has(context_.options.dependencies, clone.repository.root().string());
    if (!place || (!is_named && clone.commit_named(place->name).empty())) continue;
    if (!takes_built_llvm(context_, *place, is_named)) return;
    if (clone.commit_named(place->name).empty())
      throw UsageError("{}", fetch_advice(clone.repository, *place));
    llvm_clone_ = clone;
    LlvmSource source{.repository = clone.repository, .bad_end = llvm_at(*place), .pin_file = place->file};
    const auto is_this_pin = [&](const PinPlace& other) { return other.file == place->file; };
    if (links_.size() == 1 && links_[0].dependency.root() == clone.repository.root() &&
        std::ranges::any_of(links_[0].hosts[0].places, is_this_pin)) {
      source.is_searched = true;
      source.good_end = clone.repository.commit(context_.options.pinned_by[0].pins[0]);
      source.bad_end = clone.repository.commit(context_.options.pinned_by[0].pins[1]);
    }
    for (const MovedPin& pin : links_.empty() ? moved_ : std::vector<MovedPin>{}) {
      if (pin.can_be_followed() && is_this_pin(pin.places[1][0])) source.good_end = llvm_at(pin.places[0][0]);
    }
    context_.llvm_source = source;
    if (links_.empty() && !has(pin_files_, place->file)) pin_files_.push_back(place->file);
    return;
  }
}

void Pairings::find_prefix() {
  prefix_ = "";
  if (context_.llvm_source && context_.llvm_source->is_searched) return;
  for (const Link& link : links_) {
    const auto& places = link.hosts[0].places;
    const auto place = std::ranges::find_if(places, &PinPlace::is_submodule);
    if (place == places.end()) return prefix_.reset();
    prefix_ = place->file + "/" + *prefix_;
  }
}

std::vector<fs::path> Pairings::lenders() const {
  std::set<fs::path> all;
  const auto add = [&](const Repository& repository) {
    for (const fs::path& folder : repository.object_folders()) all.insert(folder);
  };
  for (const Link& link : links_) add(link.dependency);
  for (const LocalRemote& remote : remotes_) add(remote.clone.repository);
  return {all.begin(), all.end()};
}

size_t Pairings::choices() const {
  size_t count = context_.options.layer.by_date && context_.llvm_source ? 2 : 1;
  for (const Link& link : links_) count *= link.hosts.size();
  return count;
}

PinPlace Pairings::llvm_pin(const Repository& project, const Revision& revision) const {
  const Clone& clone = llvm_clone_.value();
  if (auto place = pin_in(project, revision.tree, clone, context_.llvm_source.value().pin_file))
    return *place;
  throw MachineError("{0} pins no commit of {1}. To leave it out: bisect mark {0} skip",
                     short_id(revision.id), clone.repository.root().string());
}

Revision Pairings::llvm_at(const PinPlace& place) const {
  const Clone& clone = llvm_clone_.value();
  const std::string commit = clone.commit_named(place.name);
  if (commit.empty()) throw MachineError("{}", fetch_advice(clone.repository, place));
  return clone.repository.commit(commit);
}

// Turns the pairing's project, so far a revision of the link's dependency, into the one that pins it.
void Pairings::lift(const Link& link, const Host& host, const std::function<const Checkout&()>& workspace,
                    Pairing& pairing, Words& remarks) const {
  Revision dependency = pairing.project;
  if (&link != &links_.front()) pairing.steps.push_back(commit_by_hand());
  if (link.fork && link.fork->patches() > 0) {
    const Fork::Patched patched = link.fork->with_patches(workspace().handle(), dependency);
    dependency.tree = patched.tree;
    append(remarks, patched.departures);
    if (!patched.carried.empty()) pairing.steps.push_back(carry_by_hand(patched.carried));
  }
  if (context_.llvm_source && context_.llvm_source->is_searched && &link == &links_.back()) {
    pairing.llvm = dependency;
    pairing.steps.emplace_back(llvm_build_mark);
  }
  const auto addresses =
      pairing.llvm ? std::set<std::string>{} : public_addresses(link.dependency, link.project, host);
  append(pairing.steps, pin_by_hand(link.project, host, addresses, pairing.git_settings));
  pairing.project = link.project.commit(host.commit);
  if (host.places.empty()) return;
  const std::string commit = commit_with_tree(workspace().handle(), dependency, dependency.tree).id;
  pairing.wanted[link.dependency.root()] = commit;
  std::vector<PinEdit> edits = host.others;
  for (const PinPlace& place : host.places)
    edits.push_back({place, name_for(place, commit, link.dependency)});
  pairing.project.tree = tree_with_pins(workspace().handle(), pairing.project.tree, edits);
}

std::optional<Pairing> Pairings::pair(const Revision& revision, size_t choice,
                                      const std::function<const Checkout&()>& workspace) const {
  const LayerOption& layer = context_.options.layer;
  Words remarks;
  std::string other_layer = layer.bad;
  if (layer.by_date && context_.llvm_source && choice >= choices() / 2) {
    other_layer = main_line_at(Repository(layer.folder), revision.time).id;
    if (other_layer == layer.bad) return std::nullopt;
    remarks.push_back("the other layer at " + short_id(other_layer));
  }
  Pairing pairing{revision};
  for (const Link& link : links_) {
    const size_t number = choice % link.hosts.size();
    choice /= link.hosts.size();
    if (number > 0) remarks.push_back(label_of(link.hosts[number]));
    lift(link, link.fork ? link.hosts[number] : Host{other_layer}, workspace, pairing, remarks);
  }
  // The project's own commands may ask git what is checked out.
  if (!key_.empty())
    pairing.project = commit_with_tree(workspace().handle(), pairing.project, pairing.project.tree);
  pairing.partner = fmt::format("{}", fmt::join(remarks, " and "));
  if (!context_.llvm_source || pairing.llvm) return pairing;

  const Repository& llvm = context_.llvm_source->repository;
  std::string commit = other_layer;
  if (llvm_clone_) {
    const bool is_unaltered = key_.empty() && searched_.commit(revision.id).tree == revision.tree;
    const PinPlace place =
        llvm_pin(is_unaltered ? searched_ : Repository(workspace().source()), pairing.project);
    pairing.llvm = llvm_at(place);
    commit = read_pin_by_hand(place);
  } else {
    pairing.llvm = llvm.commit(commit);
  }
  append(pairing.steps, {R"(project="$PWD" llvm=)" + commit, enter_clone(llvm, R"("$llvm")"), llvm_build_mark,
                         R"(cd "$project")"});
  return pairing;
}

Environment Pairings::variables(const Pairing& pairing, const Checkout& checkout) const {
  return serve_locally(remotes_, checkout.folder() / Checkout::shared_name / "remotes", checkout.objects(),
                       pairing.wanted);
}

// To the searched repository a submodule is one path, which no transplant can move.
BuildGraph Pairings::for_search(BuildGraph graph) const {
  const std::string& prefix = prefix_.value();
  graph.users = files_below(prefix, graph.users);
  graph.configuration = files_below(prefix, graph.configuration);
  graph.left_out = files_below(prefix, graph.left_out);
  for (const auto& pin : pin_files_) {
    std::set<std::uint32_t> units;
    for (const auto& [path, users] : files_below(pin + "/", graph.users))
      units.insert(users.begin(), users.end());
    if (!units.empty()) graph.users[pin].assign(units.begin(), units.end());
    graph.configuration.insert(pin);
  }
  return graph;
}

void Pairings::for_search(Unbuildable& failure) const {
  if (prefix_) failure.error_lines = files_below(*prefix_, failure.error_lines);
}

}  // namespace bisect
