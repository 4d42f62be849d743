// The revisions that a search moves along, and their toolchains: commits, or installed releases.
#pragma once

#include <functional>
#include <limits>
#include <variant>

#include "bisect/history/carry.h"
#include "bisect/history/route.h"
#include "src/store/records.h"

namespace bisect {

struct Supply {
  std::variant<Toolchain, Unbuildable> product;
  std::string origin;  // as in ProbeRecord
};

class Timeline {
 public:
  static constexpr size_t all = std::numeric_limits<size_t>::max();

  virtual ~Timeline() = default;

  [[nodiscard]] virtual Route route(const Revision& good, const Revision& bad) const = 0;

  // Up to `count` revisions, nearest first.
  [[nodiscard]] virtual std::vector<Revision> before(const Revision& revision, size_t count) const = 0;
  [[nodiscard]] virtual std::vector<Revision> after(const Revision& revision, size_t count) const = 0;

  [[nodiscard]] virtual bool is_older(const std::string& a, const std::string& b) const = 0;

  // What is known of the revision's toolchain without doing any work.
  [[nodiscard]] virtual std::optional<BuildRecord> recall(const Revision& revision) const = 0;

  // Its toolchain can be had without a build.
  [[nodiscard]] virtual bool is_ready(const Revision& revision) const = 0;

  // The toolchain is valid until the next call.
  virtual Supply supply(const Revision& revision, bool with_checkout) = 0;

  // Every test of a supplied toolchain goes through this. It throws if the result cannot be believed.
  virtual void run_programs(bool /*may_edit_checkout*/, const std::function<void()>& work) { work(); }

  // The revision's tree with what the user carries, as far as that applies.
  virtual Altered with_carries(const Revision& /*revision*/) { return {}; }

  [[nodiscard]] virtual std::string profile() const = 0;

  // False when a probe costs little more than its test.
  [[nodiscard]] virtual bool is_costly() const = 0;
};

}  // namespace bisect
