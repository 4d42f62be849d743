#include "builders/archive/archive_writer.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/interrupt.h"
#include "builders/archive/differences.h"

namespace bisect {
namespace {

// A file is unpacked through all its earlier versions. These keep that to a few seconds, and limit what one
// damaged file takes with it.
constexpr size_t most_versions = 32;
constexpr size_t most_bytes_unpacked = size_t(2) << 30;

void require_standing_alone(const Built& built) {
  std::vector<fs::path> names = built.search_path;
  for (const auto& [name, path] : built.tools) names.push_back(path);
  names.insert(names.end(), built.files.begin(), built.files.end());
  for (const auto& name : names) {
    if (!is_within(fs::weakly_canonical(built.root / name), fs::canonical(built.root)))
      throw UsageError("this toolchain cannot go into an archive, because {} lies outside it.",
                       name.string());
  }
}

// The lock is the first thing that is made, and the index is only ever replaced through `incoming`. A copy of
// an archive may lack both.
bool is_archive_or_empty(const fs::path& folder) {
  static const RE2 entry_name(R"([0-9a-f]{32}\.json)");
  const auto names = list_folder(folder);
  const auto entries = list_folder(folder / "entries");
  if (names.empty()) return !is_file(folder);
  if (is_file(folder / "lock") && (names.size() == 1 || is_folder(folder / "incoming"))) return true;
  return std::any_of(entries.begin(), entries.end(), [](const fs::path& path) {
    return RE2::FullMatch(path.filename().string(), entry_name);
  });
}

}  // namespace

ArchiveWriter::ArchiveWriter(const fs::path& folder) : folder_(folder), archive_(folder) {
  if (!is_archive_or_empty(folder))
    throw UsageError("{} holds something else. Give an archive, or a new or empty folder.", folder.string());
  ScratchFolder::remove_abandoned(folder_ / "incoming");
  write_index();
}

// The name of a half-written file must differ between machines too, which a process number would not ensure.
void ArchiveWriter::publish(const std::string& name, const std::string& content) const {
  const ScratchFolder scratch(folder_ / "incoming");
  write_file(scratch.path() / "file", content);
  fs::create_directories((folder_ / name).parent_path());
  fs::rename(scratch.path() / "file", folder_ / name);
}

// The last to take the lock sees every entry, so none is lost however the writers overlap.
void ArchiveWriter::write_index() const {
  const FileLock lock = FileLock::wait_for(folder_ / "lock");
  const auto old = nlohmann::json::parse(
      is_file(folder_ / "index.json") ? read_file(folder_ / "index.json") : "", nullptr, false);
  if (old.contains("format") && old["format"].is_number() && old["format"] > archive_format)
    throw UsageError("a newer bisect has written the archive in {}.", folder_.string());
  std::vector<ArchiveListing> listings;
  for (const auto& path : list_folder(folder_ / "entries")) {
    try {
      listings.push_back(archive_.entry(path.stem()).listing);
      listings.back().name = path.stem();
    } catch (const ArchiveGap&) {
      continue;
    }
  }
  // A reader takes the first entry of a commit that will do.
  std::stable_partition(listings.begin(), listings.end(),
                        [](const ArchiveListing& listing) { return !listing.seal.empty(); });
  publish("index.json", nlohmann::json{{"format", archive_format}, {"entries", listings}}.dump());
}

bool ArchiveWriter::holds(const ArchiveListing& wanted, const Builder& builder) const {
  for (const auto& listing : archive_.index()) {
    if (listing.source != wanted.source || listing.settings != wanted.settings ||
        listing.seal != wanted.seal || !builder.accepts(listing.features))
      continue;
    try {
      for (const auto& [name, file] : archive_.entry(listing.name).files)
        std::ignore = archive_.content(file);
      return true;
    } catch (const ArchiveGap&) {
      continue;
    }
  }
  return false;
}

std::optional<ArchiveEntry> ArchiveWriter::nearest_entry(const ArchiveListing& listing) const try {
  std::optional<ArchiveListing> nearest;
  for (const auto& other : archive_.index()) {
    const bool is_alike = other.settings == listing.settings && other.features == listing.features &&
                          other.compiler == listing.compiler;
    if (is_alike &&
        (!nearest || std::abs(other.time - listing.time) < std::abs(nearest->time - listing.time)))
      nearest = other;
  }
  return nearest ? std::optional(archive_.entry(nearest->name)) : std::nullopt;
} catch (const ArchiveGap&) {
  return std::nullopt;
}

ArchivedFile ArchiveWriter::add_file(const fs::path& path, const ArchivedFile& before,
                                     std::uintmax_t& written) const {
  if (fs::is_symlink(path)) return {.link = fs::read_symlink(path)};
  const std::string content = read_file(path);
  const ArchivedVersion version{Hasher().add(content).hex(), content.size()};
  ArchivedFile file{before.versions, is_executable(path)};
  std::string base;
  try {
    base = archive_.content(before);
  } catch (const ArchiveGap&) {
    file.versions.clear();
  }
  if (!file.versions.empty() && file.versions.back().hash == version.hash) return file;
  if (file.versions.size() >= most_versions ||
      (file.versions.size() + 1) * content.size() > most_bytes_unpacked) {
    file.versions.clear();
    base.clear();
  }
  file.versions.push_back(version);
  const std::string frame = pack_file(content, base);
  publish(Archive::name_of_last(file.versions), frame);
  written += frame.size();
  return file;
}

std::uintmax_t ArchiveWriter::add(const ArchiveListing& listing, const Words& instructions,
                                  const Built& built) const {
  require_standing_alone(built);
  ArchiveEntry before = nearest_entry(listing).value_or(ArchiveEntry{});
  ArchiveEntry entry{listing, instructions, {}, built.tools, built.search_path, built.partner};
  std::uintmax_t written = 0;
  for (const auto& name : built.files) {
    throw_if_interrupted();
    entry.files[name] = add_file(built.root / name, before.files[name], written);
  }
  const std::string text = nlohmann::json(entry).dump(1);
  publish(fmt::format("entries/{}.json", Hasher().add(text).hex()), text);
  write_index();
  return written + text.size();
}

}  // namespace bisect
