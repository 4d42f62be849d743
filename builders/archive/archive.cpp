#include "builders/archive/archive.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/base/http.h"
#include "bisect/base/interrupt.h"
#include "builders/archive/differences.h"

namespace bisect {
namespace {

// These leave room for about 40,000 entries. Parsed JSON takes up to 200 bytes for each value.
constexpr size_t largest_json = 64 << 20;
constexpr std::ptrdiff_t most_json_values = 2'000'000;

const std::string& checked_hash(const std::string& hash) {
  if (!RE2::FullMatch(hash, "[0-9a-f]{32}")) throw ArchiveGap("it has a name that is no hash");
  return hash;
}

[[noreturn]] void refuse_name(const fs::path& name) {
  throw ArchiveGap(fmt::format("{} leads outside the toolchain", name.string()));
}

void write_files(const Archive& archive, const ArchiveEntry& entry, const fs::path& root) {
  // The links come last, so that nothing is written through one.
  for (const bool links : {false, true}) {
    for (const auto& [name, file] : entry.files) {
      if (file.link.empty() == links) continue;
      const auto path = resolve_inside(root, name);
      if (!path || fs::path(name).lexically_normal() != name || fs::exists(fs::symlink_status(*path)))
        refuse_name(name);
      std::error_code is_a_file;
      fs::create_directories(path->parent_path(), is_a_file);
      if (is_a_file) refuse_name(name);
      if (links) {
        fs::create_symlink(file.link, *path);
      } else {
        write_file(*path, archive.content(file));
        if (file.is_executable) make_executable(*path);
      }
    }
  }
}

}  // namespace

bool is_web_address(const std::string& place) {
  return place.starts_with("http://") || place.starts_with("https://");
}

std::string Archive::name_of_last(const std::vector<ArchivedVersion>& versions) {
  return fmt::format("files/{}{}.zst", checked_hash(versions.back().hash),
                     versions.size() == 1 ? "" : "-from-" + checked_hash(versions.end()[-2].hash));
}

std::string Archive::read(const std::string& name, size_t most_bytes) const try {
  if (!is_web_address(place_)) {
    const fs::path file = fs::path(place_) / name;
    if (std::error_code unreadable;
        fs::exists(file, unreadable) && (!is_file(file) || fs::file_size(file) > most_bytes))
      throw ArchiveGap(name + " is larger than it can be");
    return read_file(file);
  }
  HttpResponse response = http_download(place_ + (place_.ends_with('/') ? "" : "/") + name, most_bytes);
  if (response.status != 200)
    throw ArchiveGap(fmt::format("the server answers {} for {}", response.status, name));
  return std::move(response.body);
} catch (const MachineError& error) {
  throw ArchiveGap(error.what());
}

std::string Archive::read_json(const std::string& name) const {
  std::string text = read(name, largest_json);
  const auto starts_value = [](char c) { return c == ',' || c == '[' || c == '{'; };
  if (std::count_if(text.begin(), text.end(), starts_value) > most_json_values)
    throw ArchiveGap(name + " is larger than it can be");
  return text;
}

std::vector<ArchiveListing> Archive::index() const try {
  const auto index = nlohmann::json::parse(read_json("index.json"));
  if (index.at("format") != archive_format) throw ArchiveGap("a newer bisect has written it");
  auto listings = index.at("entries").get<std::vector<ArchiveListing>>();
  for (auto& listing : listings) listing.settings = as_digests(std::move(listing.settings));
  return listings;
} catch (const nlohmann::json::exception&) {
  throw ArchiveGap("index.json is damaged; the next `bisect archive add` writes it again");
}

ArchiveEntry Archive::entry(const std::string& name) const {
  const std::string file = fmt::format("entries/{}.json", checked_hash(name));
  const std::string text = read_json(file);
  if (Hasher().add(text).hex() != name) throw ArchiveGap(file + " does not fit its hash");
  try {
    ArchiveEntry found = nlohmann::json::parse(text);
    found.listing.settings = as_digests(std::move(found.listing.settings));
    return found;
  } catch (const nlohmann::json::exception& error) {
    throw ArchiveGap(fmt::format("{} is no entry: {}", file, error.what()));
  }
}

std::string Archive::content(const ArchivedFile& file) const try {
  std::string content;
  std::vector<ArchivedVersion> so_far;
  for (const auto& version : file.versions) {
    throw_if_interrupted();
    so_far.push_back(version);
    const std::string name = name_of_last(so_far);
    // The frame, the version before and the new one are all held at once.
    if (version.bytes > physical_memory() / 4) throw ArchiveGap(name + " is too large for this machine");
    auto next = unpack_file(read(name, largest_frame_for(version.bytes)), content, version.bytes);
    if (!next || Hasher().add(*next).hex() != version.hash) throw ArchiveGap(name + " does not fit its hash");
    content = std::move(*next);
  }
  return content;
} catch (const std::bad_alloc&) {
  throw ArchiveGap("one of its files is too large for the memory that bisect may use");
}

Built Archive::unpack(const ArchiveListing& listing, const fs::path& root) const {
  ArchiveEntry found = entry(listing.name);
  found.listing.name = listing.name;
  // An older bisect that writes the index leaves the seals out of it.
  if (listing.seal.empty()) found.listing.seal = found.listing.batch = "";
  if (nlohmann::json(found.listing) != nlohmann::json(listing))
    throw ArchiveGap("index.json does not agree with the entry");
  if (found.files.empty()) throw ArchiveGap("it has no files");
  write_files(*this, found, root);
  Built built{.root = root,
              .tools = found.tools,
              .search_path = found.search_path,
              .features = listing.features,
              .partner = found.partner};
  std::vector<fs::path> names = built.search_path;
  for (const auto& [name, file] : found.files) names.push_back(built.files.emplace_back(name));
  for (const auto& [name, path] : built.tools) names.push_back(path);
  for (const auto& name : names) {
    std::error_code loops;
    // A link to nowhere is not followed here, but would be by a program that wrote to it.
    const fs::path end = fs::is_symlink(root / name, loops)
                             ? (root / name).parent_path() / fs::read_symlink(root / name)
                             : root / name;
    if (!is_within(fs::weakly_canonical(end, loops), fs::canonical(root))) refuse_name(name);
  }
  return built;
}

}  // namespace bisect
