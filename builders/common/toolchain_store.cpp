#include "builders/common/toolchain_store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "builders/common/toolchain_files.h"

namespace bisect {
namespace {

struct IndexEntry {
  std::string fingerprint;
  std::set<std::string> features;
  std::map<std::string, fs::path> tools;
  std::vector<fs::path> search_path;
  std::uintmax_t bytes = 0;
  std::string partner;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(IndexEntry, fingerprint, features, tools, search_path, bytes,
                                                partner)

// Nothing if it is damaged; the next build writes it anew.
std::optional<IndexEntry> read_entry(const fs::path& path) try {
  return nlohmann::json::parse(path.extension() == ".json" ? read_file(path) : "").get<IndexEntry>();
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
} catch (const MachineError&) {
  return std::nullopt;  // evicted meanwhile
}

std::vector<IndexEntry> usable_entries(const fs::path& store, const Builder& builder,
                                       const std::string& source) {
  std::vector<IndexEntry> entries;
  for (const auto& path : list_folder(store / "index" / builder.facts().key / source)) {
    auto entry = read_entry(path);
    if (entry && !entry->fingerprint.empty() && builder.accepts(entry->features) &&
        is_folder(store / "files" / entry->fingerprint))
      entries.push_back(std::move(*entry));
  }
  return entries;
}

std::string fingerprint_of(const Built& built) {
  Hasher hasher;
  for (const auto& name : std::set(built.files.begin(), built.files.end())) {
    const fs::path file = built.root / name;
    hasher.add(name.string());
    if (fs::is_symlink(file)) {
      hasher.add(fs::read_symlink(file).string());
    } else {
      hasher.add(is_executable(file) ? "x" : "-").add_file(file);
    }
  }
  return hasher.hex();
}

}  // namespace

Toolchain toolchain_at(const fs::path& root, const Built& built, const std::string& fingerprint) {
  Toolchain toolchain{.fingerprint = fingerprint,
                      .missing = built.missing,
                      .partner = built.partner,
                      .runs_in_checkout = built.runs_in_checkout,
                      .root = root};
  for (const auto& [name, path] : built.tools) toolchain.tools[name] = root / path;
  for (const auto& feature : built.features) {
    if (feature.starts_with(left_out_mark)) toolchain.left_out.insert(feature.substr(1));
  }
  for (const auto& path : built.search_path) toolchain.search_path.push_back(root / path);
  return toolchain;
}

std::shared_ptr<FileLock> ToolchainStore::lease(const std::string& fingerprint) const {
  const fs::path path = folder_ / "locks" / fingerprint;
  auto lock = std::make_shared<FileLock>(FileLock::wait_for(path, FileLock::Mode::shared));
  fs::last_write_time(path, fs::file_time_type::clock::now());
  return lock;
}

std::set<std::string> ToolchainStore::sources(const Builder& builder) const {
  std::set<std::string> sources;
  for (const auto& path : list_folder(folder_ / "index" / builder.facts().key)) {
    if (!usable_entries(folder_, builder, path.filename()).empty()) sources.insert(path.filename());
  }
  return sources;
}

std::optional<ToolchainStore::Kept> ToolchainStore::find(const Builder& builder, const std::string& source,
                                                         const std::string& fingerprint) const {
  for (const auto& entry : usable_entries(folder_, builder, source)) {
    if (!fingerprint.empty() && entry.fingerprint != fingerprint) continue;
    auto lock = lease(entry.fingerprint);
    const fs::path root = folder_ / "files" / entry.fingerprint;
    if (!is_folder(root) || bytes_under(root) != entry.bytes) continue;  // evicted meanwhile, or damaged
    Kept kept;
    kept.built = {.root = root,
                  .tools = entry.tools,
                  .search_path = entry.search_path,
                  .features = entry.features,
                  .files = files_under(root, ""),
                  .partner = entry.partner};
    if (!intact_.contains(entry.fingerprint) && fingerprint_of(kept.built) != entry.fingerprint) continue;
    intact_.insert(entry.fingerprint);
    kept.toolchain = toolchain_at(root, kept.built, entry.fingerprint);
    kept.toolchain.lease = std::move(lock);
    return kept;
  }
  return std::nullopt;
}

Toolchain ToolchainStore::add(const Builder& builder, const std::string& source, const Built& built) {
  const std::string fingerprint = fingerprint_of(built);
  const fs::path root = folder_ / "files" / fingerprint;
  Toolchain toolchain = toolchain_at(root, built, fingerprint);
  toolchain.lease = lease(fingerprint);
  {
    const FileLock writing = FileLock::wait_for(folder_ / "lock");
    if (!is_folder(root) || fingerprint_of({.root = root, .files = files_under(root, "")}) != fingerprint) {
      ScratchFolder::remove_abandoned(folder_);
      const ScratchFolder scratch(folder_);
      const fs::path incoming = scratch.path() / "toolchain";
      for (const auto& name : built.files) {
        fs::create_directories((incoming / name).parent_path());
        fs::copy(built.root / name, incoming / name, fs::copy_options::copy_symlinks);
      }
      fs::remove_all(root);
      fs::create_directories(root.parent_path());
      fs::rename(incoming, root);
    }
  }
  const IndexEntry entry{fingerprint,       built.features,    built.tools,
                         built.search_path, bytes_under(root), built.partner};
  write_file(
      folder_ / "index" / builder.facts().key / source / (Hasher().add_all(entry.features).hex() + ".json"),
      nlohmann::json(entry).dump());
  trim(capacity_);
  return toolchain;
}

void ToolchainStore::forget(const Builder& builder) const {
  std::error_code in_use;  // by another run that is adding to it
  fs::remove_all(folder_ / "index" / builder.facts().key, in_use);
}

void ToolchainStore::pin(const std::string& owner, const Words& fingerprints) const {
  write_file(folder_ / "pins" / owner, fmt::format("{}\n", fmt::join(fingerprints, "\n")));
}

ToolchainStore::Usage ToolchainStore::trim(std::uintmax_t capacity) const {
  const FileLock writing = FileLock::wait_for(folder_ / "lock");
  std::string pinned;
  for (const auto& list : list_folder(folder_ / "pins")) pinned += is_file(list) ? read_file(list) : "";
  std::multimap<std::pair<bool, fs::file_time_type>, std::pair<fs::path, std::uintmax_t>> by_last_use;
  Usage usage;
  for (const auto& root : list_folder(folder_ / "files")) {
    if (!RE2::FullMatch(root.filename().string(), "[0-9a-f]{32}")) continue;  // someone else's
    std::error_code never_used;
    const std::uintmax_t bytes = bytes_under(root);
    by_last_use.insert({{contains(pinned, root.filename().string()),
                         fs::last_write_time(folder_ / "locks" / root.filename(), never_used)},
                        {root, bytes}});
    usage = {usage.toolchains + 1, usage.bytes + bytes};
  }
  std::set<std::string> evicted;
  for (const auto& [time, toolchain] : by_last_use) {
    if (usage.bytes <= capacity) break;
    if (const auto unused = FileLock::try_take(folder_ / "locks" / toolchain.first.filename())) {
      remove_tree(toolchain.first);
      evicted.insert(toolchain.first.filename());
      usage = {usage.toolchains - 1, usage.bytes - toolchain.second};
    }
  }
  if (evicted.empty()) return usage;
  walk_folder(folder_ / "index", [&](const fs::path& path, const struct stat& status) {
    if (S_ISREG(status.st_mode) && evicted.contains(read_entry(path).value_or(IndexEntry{}).fingerprint))
      fs::remove(path);
  });
  return usage;
}

}  // namespace bisect
