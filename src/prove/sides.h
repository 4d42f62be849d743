// The toolchains that a proof may rest on. They are called sides.
//
// A side is a revision that is built now, in a new checkout and an empty build folder, and is tested where it
// was built. Sides that are asked for together have one set of settings: the run's builder, and only the
// remedies without which one of them does not build. Either all do without a submodule, or none. Ready-made
// toolchains stand in only when all come from one source: installed releases, or entries that one command has
// added to an archive in this way.
//
// The first side takes nothing from any cache, and fills one of its own. Another may read that cache, where
// ccache finds that the preprocessed input is the same. So only the edits between the two can make them
// differ.
#pragma once

#include <list>

#include "src/supply/built_toolchains.h"
#include "src/supply/installed_toolchains.h"

namespace bisect {

class Sides {
 public:
  explicit Sides(InstalledToolchains& releases) : releases_(&releases) {}

  // The caches of a run that was stopped are used again, unless it is `fresh`.
  Sides(BuiltToolchains& builds, RunRecorder& recorder, bool fresh)
      : builds_(&builds), recorder_(&recorder), resumes_(!fresh) {}

  // Whose cache a revision that is asked for alone may read. A side that has read another's can be in no
  // proof without that other, so one that is hoped to be half of a proof keeps to its neighbours.
  enum class Company { neighbours, anyone };

  struct Made {
    std::vector<Supply> supplies;  // each stays usable for as long as it is held
    Remedies remedies;
    std::map<fs::path, std::string> done_without;  // submodules, as in RevisionBuilder::Made
  };

  // With `for_script`, the test runs in the checkout.
  Made make(const std::vector<Revision>& revisions, bool for_script, Company company = Company::anyone);

  // From now on no side reads a cache, and none that has is used again. A side of the user's build command is
  // built again for each of its turns.
  void share_nothing();

  // These are for the planner's prices.
  [[nodiscard]] bool is_at_hand(const Revision& revision) const;
  [[nodiscard]] bool has_own_cache(const Revision& revision) const;

 private:
  struct Cache;
  struct Kept {
    std::string source;
    std::shared_ptr<Cache> cache;
    Supply supply;
    std::map<fs::path, std::string> done_without;
  };

  [[nodiscard]] bool keeps_only_last() const;
  std::optional<Made> from_archive(const std::vector<Revision>& revisions);
  Made build_alike(const std::vector<Revision>& revisions, bool for_script, Company company);
  [[nodiscard]] std::shared_ptr<Cache> cache_to_read(const Revision& revision, const Remedies& remedies,
                                                     const std::set<std::string>& asked,
                                                     Company company) const;
  Kept build(const Revision& revision, const Remedies& remedies, std::shared_ptr<Cache> cache,
             bool for_script);
  [[nodiscard]] std::string source_of(const Revision& revision) const;

  InstalledToolchains* releases_ = nullptr;
  BuiltToolchains* builds_ = nullptr;
  RunRecorder* recorder_ = nullptr;
  bool resumes_ = false;
  bool may_share_ = true;
  std::list<Kept> kept_;                   // the last used first
  std::map<std::string, Remedies> needs_;  // by source: those that it has failed without
};

}  // namespace bisect
