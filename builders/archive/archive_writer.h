// Adds toolchains to an archive's folder. Several machines may do so at once.
#pragma once

#include "builders/archive/archive.h"

namespace bisect {

class ArchiveWriter {
 public:
  // Makes the folder if need be. Throws UsageError for one that holds something else.
  explicit ArchiveWriter(const fs::path& folder);

  // Whether an entry of this source, with these settings and this seal, serves the builder and is whole.
  [[nodiscard]] bool holds(const ArchiveListing& wanted, const Builder& builder) const;

  // Returns the bytes that it has written. Throws UsageError if the toolchain needs files outside itself.
  std::uintmax_t add(const ArchiveListing& listing, const Words& instructions, const Built& built) const;

 private:
  void write_index() const;
  [[nodiscard]] std::optional<ArchiveEntry> nearest_entry(const ArchiveListing& listing) const;
  ArchivedFile add_file(const fs::path& path, const ArchivedFile& before, std::uintmax_t& written) const;
  void publish(const std::string& name, const std::string& content) const;

  fs::path folder_;
  Archive archive_;
};

}  // namespace bisect
