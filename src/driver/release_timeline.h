#pragma once

#include "builders/releases.h"
#include "src/driver/timeline.h"

namespace bisect {

class ReleaseTimeline : public Timeline {
 public:
  explicit ReleaseTimeline(std::vector<Release> releases);

  [[nodiscard]] const std::vector<Revision>& revisions() const { return revisions_; }
  [[nodiscard]] const std::vector<int>& version_of(const Revision& revision) const {
    return releases_[index_of(revision)].version;
  }

  // Throws UsageError.
  [[nodiscard]] const Revision& pick(const std::string& typed) const {
    return revisions_[pick_release(releases_, typed)];
  }

  [[nodiscard]] Route route(const Revision& good, const Revision& bad) const override;
  [[nodiscard]] std::vector<Revision> before(const Revision& revision, size_t count) const override;
  [[nodiscard]] std::vector<Revision> after(const Revision& revision, size_t count) const override;
  [[nodiscard]] bool is_older(const std::string& a, const std::string& b) const override {
    return index_of({a}) < index_of({b});
  }
  [[nodiscard]] std::optional<BuildRecord> recall(const Revision& revision) const override;
  [[nodiscard]] bool is_ready(const Revision& /*revision*/) const override { return true; }
  Supply supply(const Revision& revision, bool with_checkout) override;
  [[nodiscard]] std::string profile() const override { return "installed"; }
  [[nodiscard]] bool is_costly() const override { return false; }

 private:
  [[nodiscard]] size_t index_of(const Revision& revision) const {
    return pick_release(releases_, revision.id);
  }

  std::vector<Release> releases_;
  std::vector<Revision> revisions_;
};

}  // namespace bisect
