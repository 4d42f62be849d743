#include "builders/cmake/header_plan.h"

#include <map>
#include <nlohmann/json.hpp>

#include "builders/cmake/include_scanner.h"

namespace bisect {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeaderGroup, folders, headers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(HeaderPlan, groups, plain_sources, shared_code, proven,
                                                seconds_saved)

namespace {

// In units of one parse of the header. Precompiling also instantiates, writes and generates code. Each
// member then pays a little to load it, and is rebuilt when it changes whether it uses it or not.
constexpr double cost_to_precompile = 4;
constexpr double cost_per_member = 0.04;

struct Cluster {
  Words folders;
  std::string flavour;
  std::vector<size_t> sources;
  std::vector<int> uses;  // by header: how many of the sources include it
  double saving = 0;
};

double gain(int uses, size_t members) {
  return std::max(0.0, uses - cost_to_precompile - cost_per_member * static_cast<double>(members));
}

double saving_together(const IncludeScanner& scanner, const Cluster& a, const Cluster* b) {
  const size_t members = a.sources.size() + (b == nullptr ? 0 : b->sources.size());
  double saving = 0;
  for (size_t header = 0; header < a.uses.size(); ++header) {
    const int uses = a.uses[header] + (b == nullptr ? 0 : b->uses[header]);
    if (uses > 0) saving += scanner.file(header).weight * gain(uses, members);
  }
  return saving;
}

void merge_while_it_pays(const IncludeScanner& scanner, std::vector<Cluster>& clusters) {
  std::map<std::pair<size_t, size_t>, double> gains;
  const auto weigh_pairs_with = [&](size_t i, size_t limit) {
    for (size_t j = 0; j < limit; ++j) {
      if (j == i || clusters[j].folders.empty() || clusters[j].flavour != clusters[i].flavour) continue;
      gains[std::minmax(i, j)] =
          saving_together(scanner, clusters[i], &clusters[j]) - clusters[i].saving - clusters[j].saving;
    }
  };
  for (auto& cluster : clusters) cluster.saving = saving_together(scanner, cluster, nullptr);
  for (size_t i = 0; i < clusters.size(); ++i) weigh_pairs_with(i, i);
  while (!gains.empty()) {
    const auto best =
        std::max_element(gains.begin(), gains.end(), [](auto& a, auto& b) { return a.second < b.second; });
    if (best->second <= 0) break;
    const size_t kept = best->first.first;
    const size_t dropped = best->first.second;
    Cluster& into = clusters[kept];
    const Cluster from = std::exchange(clusters[dropped], {});
    append(into.folders, from.folders);
    into.sources.insert(into.sources.end(), from.sources.begin(), from.sources.end());
    for (size_t header = 0; header < into.uses.size(); ++header) into.uses[header] += from.uses[header];
    into.saving = saving_together(scanner, into, nullptr);
    std::erase_if(
        gains, [&](const auto& pair) { return pair.first.first == dropped || pair.first.second == dropped; });
    weigh_pairs_with(kept, clusters.size());
  }
  std::erase_if(clusters, [](const Cluster& cluster) { return cluster.folders.empty(); });
}

// Some headers may only be reached through another, so one that is already brought in is not listed.
Words headers_worth_it(const IncludeScanner& scanner, const Cluster& cluster) {
  Words headers;
  std::vector<bool> brought_in(scanner.size());
  for (const size_t source : cluster.sources) {
    for (const size_t header : scanner.closure(source)) {
      if (brought_in[header] || gain(cluster.uses[header], cluster.sources.size()) <= 0) continue;
      headers.push_back(scanner.file(header).path);
      brought_in[header] = true;
      for (const size_t inner : scanner.closure(header)) brought_in[inner] = true;
    }
  }
  return headers;
}

}  // namespace

HeaderPlan HeaderPlan::load(const fs::path& file) {
  const auto json = nlohmann::json::parse(is_file(file) ? read_file(file) : "", nullptr, false);
  return json.is_object() ? json.get<HeaderPlan>() : HeaderPlan{};
}

void HeaderPlan::save(const fs::path& file) const { write_if_changed(file, nlohmann::json(*this).dump(1)); }

void HeaderPlan::cover(const std::vector<SourceUnit>& units) {
  std::set<std::string> covered;
  for (const auto& group : groups) covered.insert(group.folders.begin(), group.folders.end());
  IncludeScanner scanner;
  std::map<std::string, Cluster> by_folder;
  std::map<std::string, std::multiset<std::string>> flavours;
  for (const auto& unit : units) {
    if (covered.contains(unit.folder())) continue;
    Cluster& cluster = by_folder[unit.folder()];
    auto& seen = flavours[unit.folder()];
    seen.insert(unit.flavour);
    if (seen.count(unit.flavour) > seen.count(cluster.flavour)) cluster.flavour = unit.flavour;
    const size_t source = scanner.scan(unit.path, unit.include_folders);
    if (scanner.file(source).macro_sensitive) {
      plain_sources.insert(unit.path);
    } else {
      cluster.sources.push_back(source);
    }
  }

  std::vector<Cluster> clusters;
  for (auto& [folder, cluster] : by_folder) {
    cluster.folders = {folder};
    cluster.uses.resize(scanner.size());
    for (const size_t source : cluster.sources) {
      for (const size_t header : scanner.closure(source))
        cluster.uses[header] += scanner.file(header).macro_sensitive ? 0 : 1;
    }
    clusters.push_back(std::move(cluster));
  }
  merge_while_it_pays(scanner, clusters);
  for (const auto& cluster : clusters)
    groups.push_back({cluster.folders, headers_worth_it(scanner, cluster)});
}

}  // namespace bisect
