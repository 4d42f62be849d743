// Built toolchains, kept so that no revision is built twice.
//
//   files/FINGERPRINT/      a toolchain's files; revisions with identical binaries share one folder
//   index/KEY/SOURCE/*.json which fingerprint a configuration gave for a source, by features
//   locks/FINGERPRINT       held shared while in use; its time is that of the last use
//   pins/OWNER              fingerprints that are evicted last
//
// Folders appear by renaming, so a half-written toolchain is never seen.
#pragma once

#include <limits>
#include <optional>

#include "bisect/base/text.h"
#include "bisect/model/builder.h"

namespace bisect {

class ToolchainStore {
 public:
  // Without a capacity, adding evicts nothing.
  explicit ToolchainStore(fs::path folder,
                          std::uintmax_t capacity = std::numeric_limits<std::uintmax_t>::max())
      : folder_(std::move(folder)), capacity_(capacity) {}

  struct Kept {
    Toolchain toolchain;  // its lease keeps the files
    Built built;          // for adding it to another store
  };

  // A toolchain of this source, from this configuration, that the builder accepts and that fits its hash.
  // With a fingerprint, only that one will do.
  [[nodiscard]] std::optional<Kept> find(const Builder& builder, const std::string& source,
                                         const std::string& fingerprint = "") const;

  // The sources (trees or commits) for which `find` should succeed.
  [[nodiscard]] std::set<std::string> sources(const Builder& builder) const;

  // Copies the files in, then evicts the least recently used toolchains that exceed the capacity.
  Toolchain add(const Builder& builder, const std::string& source, const Built& built);

  // After this, no source has a toolchain from this configuration. The files stay until they are evicted.
  void forget(const Builder& builder) const;

  // Replaces the owner's list of toolchains that are evicted only after all others.
  void pin(const std::string& owner, const Words& fingerprints) const;

  struct Usage {
    size_t toolchains = 0;
    std::uintmax_t bytes = 0;
  };

  // Evicts down to `capacity`, sparing toolchains that are in use, and says what is left.
  Usage trim(std::uintmax_t capacity) const;

 private:
  [[nodiscard]] std::shared_ptr<FileLock> lease(const std::string& fingerprint) const;

  fs::path folder_;
  std::uintmax_t capacity_;
  mutable std::set<std::string> intact_;  // checked against their hashes by this process
};

// The toolchain that is made of `built`'s files as they lie under `root`.
Toolchain toolchain_at(const fs::path& root, const Built& built, const std::string& fingerprint);

}  // namespace bisect
