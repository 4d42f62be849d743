#include "src/supply/archived_toolchains.h"

#include <fmt/ranges.h>

#include "bisect/base/host.h"

namespace bisect {
namespace {

std::string seal_of(const ArchiveListing& listing) {
  if (listing.seal.empty()) return "";
  return fmt::format("{} {} {}", listing.seal, listing.batch, listing.remedies);
}

}  // namespace

ArchivedToolchains::ArchivedToolchains(const std::string& place, const Builder& builder,
                                       const BuildOptions& options, ToolchainStore& store, fs::path scratch,
                                       RunRecorder& recorder)
    : archive_(place), builder_(builder), store_(store), scratch_(std::move(scratch)), recorder_(recorder) {
  try {
    const ArchiveSettings ours = archive_settings(builder, options);
    std::set<std::string> differences;
    for (auto& listing : archive_.index()) {
      std::set<std::string> its;
      for (const auto& [name, value] : ours) {
        if (listing.settings[name] != value) its.insert(name);
      }
      if (!builder.accepts(listing.features)) its.insert("tools or back ends");
      if (its.empty() && listing.settings == ours) listings_.emplace(listing.source, listing);
      differences.merge(its);
    }
    if (listings_.empty())
      throw ArchiveGap(differences.empty()
                           ? "it is empty"
                           : fmt::format("its toolchains differ from what this run needs in: {}",
                                         fmt::join(differences, ", ")));
    recorder.say(fmt::format("The archive has {} for this command.", counted(listings_.size(), "toolchain")));
  } catch (const ArchiveGap& gap) {
    recorder.note(fmt::format("The archive at {} is not used: {}.", place, gap.what()));
  }
}

Toolchain ArchivedToolchains::unpack(const ArchiveListing& listing) {
  if (auto kept = listing.fingerprint.empty() ? std::nullopt
                                              : store_.find(builder_, listing.source, listing.fingerprint))
    return std::move(kept->toolchain);
  recorder_.show({.what = "fetching from the archive"});
  const ScratchFolder folder(scratch_);
  Built built = archive_.unpack(listing, folder.path());
  for (const auto& [name, path] : built.tools) {
    if (const std::string complaint = loader_complaint(built.root / path); !complaint.empty())
      throw ArchiveGap(fmt::format("its {} cannot run here: {}", name, complaint));
  }
  return store_.add(builder_, listing.source, built);
}

std::set<std::string> ArchivedToolchains::seals(const std::string& source) const {
  std::set<std::string> all;
  for (auto [entry, end] = listings_.equal_range(source); entry != end; ++entry)
    all.insert(seal_of(entry->second));
  all.erase("");
  return all;
}

std::optional<ArchivedToolchains::Entry> ArchivedToolchains::fetch(const std::string& source,
                                                                   const std::string& seal) {
  for (auto [entry, end] = listings_.equal_range(source); entry != end;) {
    if (!seal.empty() && seal_of(entry->second) != seal) {
      ++entry;
      continue;
    }
    try {
      return Entry{unpack(entry->second), entry->second.remedies};
    } catch (const ArchiveGap& gap) {
      recorder_.note(
          fmt::format("The archive's {} is left out: {}.", short_id(entry->second.commit), gap.what()));
      entry = listings_.erase(entry);
    }
  }
  return std::nullopt;
}

}  // namespace bisect
