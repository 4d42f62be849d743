// The entries of an archive that serve one builder on this machine, brought into the store as they are
// needed.
#pragma once

#include "builders/archive/archive.h"
#include "builders/common/toolchain_store.h"
#include "src/store/run_recorder.h"

namespace bisect {

class ArchivedToolchains {
 public:
  // An archive that cannot be read has no entries, and the user is told.
  ArchivedToolchains(const std::string& place, const Builder& builder, const BuildOptions& options,
                     ToolchainStore& store, fs::path scratch, RunRecorder& recorder);

  [[nodiscard]] bool lists(const std::string& source) const { return listings_.contains(source); }

  // What each of the source's sealed entries records about how it was built.
  [[nodiscard]] std::set<std::string> seals(const std::string& source) const;

  struct Entry {
    Toolchain toolchain;
    Remedies remedies;
  };

  // Nothing for a gap, which is then no longer listed. With one of `seals`, only such an entry will do.
  std::optional<Entry> fetch(const std::string& source, const std::string& seal = "");

 private:
  Toolchain unpack(const ArchiveListing& listing);

  Archive archive_;
  const Builder& builder_;
  ToolchainStore& store_;
  fs::path scratch_;
  RunRecorder& recorder_;
  std::multimap<std::string, ArchiveListing> listings_;  // by source
};

}  // namespace bisect
