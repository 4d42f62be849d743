// Installed releases.
#pragma once

#include "builders/common/release.h"
#include "src/supply/toolchain_source.h"

namespace bisect {

class InstalledToolchains : public ToolchainSource {
 public:
  explicit InstalledToolchains(std::vector<Release> releases) : releases_(std::move(releases)) {}

  // Oldest first.
  [[nodiscard]] std::vector<Revision> revisions() const {
    std::vector<Revision> all;
    for (const auto& release : releases_)
      all.push_back({.id = release.toolchain.revision, .subject = release.prefix});
    return all;
  }

  // Throws UsageError.
  [[nodiscard]] const Release& pick(const std::string& typed) const {
    return releases_[pick_release(releases_, typed)];
  }

  [[nodiscard]] bool lacks(const std::string& typed) const { return is_absent(releases_, typed); }

  // For a version that is lacking: the next that is installed, on the side away from `bad`, or else "".
  [[nodiscard]] std::string nearest_beyond(const std::string& typed, const std::string& bad) const {
    return release_beyond(releases_, typed, pick(bad));
  }

  Supply supply(const ToolchainRequest& request) override {
    Toolchain toolchain = pick(request.revision.id).toolchain;
    toolchain.checkout = fs::current_path();  // for a script, which has no checkout to run in
    return {.product = toolchain, .origin = Origin::installed, .is_from_nothing = true};
  }
  [[nodiscard]] SupplyFacts facts() const override { return {.profile = Profile::installed}; }
  [[nodiscard]] Stock stock(const Revision& revision) const override {
    return {BuildRecord{.fingerprint = pick(revision.id).toolchain.fingerprint}, true, true, true};
  }

 private:
  std::vector<Release> releases_;
};

}  // namespace bisect
