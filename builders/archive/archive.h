// Toolchains in a folder that any static web server can serve.
//
//   index.json                 the format, and a listing of each entry; it is made from the entries
//   entries/HASH.json          one toolchain: how it was built, and its files
//   files/HASH.zst             a file that stands alone
//   files/HASH-from-HASH.zst   a file as its difference from another
//
// Everything but the index is named by its content, and each file appears whole after all that it needs.
#pragma once

#include <stdexcept>

#include "builders/archive/archive_entry.h"

namespace bisect {

inline constexpr int archive_format = 1;

// Something is missing or damaged. It says nothing about a revision.
class ArchiveGap : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

bool is_web_address(const std::string& place);

// Its methods throw ArchiveGap.
class Archive {
 public:
  // A folder or a web address.
  explicit Archive(std::string place) : place_(std::move(place)) {}

  [[nodiscard]] const std::string& place() const { return place_; }
  [[nodiscard]] std::vector<ArchiveListing> index() const;
  [[nodiscard]] ArchiveEntry entry(const std::string& name) const;
  [[nodiscard]] std::string content(const ArchivedFile& file) const;

  // Writes the toolchain into an empty folder, and nowhere else.
  [[nodiscard]] Built unpack(const ArchiveListing& listing, const fs::path& root) const;

  // Where the last of these versions is kept.
  static std::string name_of_last(const std::vector<ArchivedVersion>& versions);

 private:
  [[nodiscard]] std::string read(const std::string& name, size_t most_bytes) const;
  [[nodiscard]] std::string read_json(const std::string& name) const;

  std::string place_;
};

}  // namespace bisect
