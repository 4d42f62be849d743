// What an archive says about one toolchain.
#pragma once

#include <nlohmann/json.hpp>

#include "bisect/model/builder.h"
#include "builders/common/options.h"

namespace bisect {

// All that must be equal for one machine's toolchain to stand in for another's, by name. The host compiler is
// not among it, so that a team need not share one.
using ArchiveSettings = std::map<std::string, Words>;

ArchiveSettings archive_settings(const Builder& builder, const BuildOptions& options);

// Anyone may read an archive, and settings are only ever compared. So whatever the user typed becomes its
// digest. Digests stay as they are, so the plain settings of an older entry come out as a new entry's.
ArchiveSettings as_digests(ArchiveSettings settings);

// An entry as the index has it.
struct ArchiveListing {
  std::string name;  // the hash of the entry's file
  std::string commit;
  std::string source;  // as in RevisionBuilder
  std::int64_t time = 0;
  ArchiveSettings settings;
  std::set<std::string> features;
  std::string compiler;
  Remedies remedies;
  std::string fingerprint;

  // A digest of the settings of a fresh build, or empty for any other build.
  std::string seal;

  // No digest covers all that a build reads on its machine, and that may change from one day to the next. So
  // only entries that one command has added stand in for the two sides of a proof.
  std::string batch;
};

struct ArchivedVersion {
  std::string hash;
  size_t bytes = 0;
};

struct ArchivedFile {
  std::vector<ArchivedVersion> versions;  // the first stands alone, each other follows from the one before
  bool is_executable = false;
  std::string link;  // where a link leads; it has no versions
};

struct ArchiveEntry {
  ArchiveListing listing;  // without its name
  Words instructions;      // only for people, and only if the user has asked
  std::map<std::string, ArchivedFile> files;
  std::map<std::string, fs::path> tools;
  std::vector<fs::path> search_path;
  std::string partner;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ArchiveListing, name, commit, source, time, settings,
                                                features, compiler, remedies, fingerprint, seal, batch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ArchivedVersion, hash, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ArchivedFile, versions, is_executable, link)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ArchiveEntry, listing, instructions, files, tools,
                                                search_path, partner)

}  // namespace bisect
