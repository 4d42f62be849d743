#include "src/probe/archived_toolchains.h"

#include <fmt/ranges.h>

#include "bisect/base/host.h"

namespace bisect {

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
  built.features.insert(compiler_feature + listing.compiler);
  for (const auto& remedy : listing.remedies) built.features.insert(remedy_feature + remedy);
  return store_.add(builder_, listing.source, built);
}

std::optional<Toolchain> ArchivedToolchains::fetch(const std::string& source) {
  while (lists(source)) {
    const auto entry = listings_.lower_bound(source);
    try {
      return unpack(entry->second);
    } catch (const ArchiveGap& gap) {
      recorder_.note(
          fmt::format("The archive's {} is left out: {}.", short_id(entry->second.commit), gap.what()));
      listings_.erase(entry);
    }
  }
  return std::nullopt;
}

std::string ArchivedToolchains::foreign_compiler(const std::string& source) const {
  const ArchiveListing& listing = listings_.lower_bound(source)->second;
  const std::set<std::string> surplus = builder_.surplus(listing.features);
  const bool is_as_ours = !listing.compiler.empty() && listing.compiler == builder_.compiler() &&
                          listing.remedies == recorder_.summary().remedies && surplus.empty();
  return is_as_ours ? "" : fmt::format("{} {} {}", listing.compiler, listing.remedies, surplus);
}

bool ArchivedToolchains::has_alike(const std::string& source, const Words& others) {
  return std::all_of(others.begin(), others.end(),
                     [&, how = foreign_compiler(source)](const std::string& other) {
                       return fetch(other) && foreign_compiler(other) == how;
                     });
}

}  // namespace bisect
