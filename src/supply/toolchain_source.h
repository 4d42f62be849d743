// Where a search gets the toolchain of a revision, as soon as it can be had.
//
// Any of these may be stale. That costs only time, because src/prove takes nothing from here on trust.
#pragma once

#include <functional>
#include <variant>

#include "bisect/base/process.h"
#include "bisect/history/carry.h"
#include "src/store/records.h"

namespace bisect {

struct Supply;

struct ToolchainRequest {
  Revision revision;
  bool with_checkout = false;
  bool is_transplant = false;

  // What the toolchain is wanted for. With it, a partial one may be supplied. That has then been used so, for
  // the last time without reaching a hole, and is good for nothing else.
  std::function<void(const Supply&)> use;
  bool must_be_partial = false;  // even if a whole one is at hand
};

// A run of the test. It gives its programs these variables.
using TestRun = std::function<void(const Environment&)>;

struct Supply {
  std::variant<Toolchain, Unbuildable> product;
  Origin origin = Origin::built;
  bool is_from_nothing = false;  // its build found nothing of any other to use again
  bool took_shortcuts = false;   // as in BuildResult
  bool is_partial = false;

  // Every test goes through this. It throws if what the test did cannot be believed.
  std::function<void(const TestRun&)> in_place = [](const TestRun& test) { test({}); };
};

struct SupplyFacts {
  Profile profile = Profile::none;
  bool is_costly = false;             // a probe costs far more than its test
  const BuildGraph* graph = nullptr;  // null until something has been built with these settings
  Words favoured_folders;
  Words pin_files;                         // as in Pairings
  std::optional<double> seconds_for_lead;  // as in Problem
};

// What is known of a revision's toolchain without doing any work.
struct Stock {
  std::optional<BuildRecord> build;
  bool is_ready = false;     // it can be had without a build
  bool has_objects = false;  // it has been compiled here, so a tree that is near to it costs little
  bool is_kept = false;      // it stays usable while others are built
};

class ToolchainSource {
 public:
  virtual ~ToolchainSource() = default;

  // Unless it is kept, the toolchain is valid only until the next call.
  virtual Supply supply(const ToolchainRequest& request) = 0;

  [[nodiscard]] virtual SupplyFacts facts() const = 0;
  [[nodiscard]] virtual Stock stock(const Revision& revision) const = 0;

  // Drops all that earlier builds have left, because one of them has proved wrong.
  virtual void discard() {}

  // The revision's tree with what the user carries, as far as that applies.
  virtual Altered with_carries(const Revision& /*revision*/) { return {}; }

  // For a revision that cannot be tested as it was paired. False if there is no other way.
  virtual bool turn_to_next_partner(const Revision& /*revision*/) { return false; }

  // Where altered trees are written. Null if only real revisions can be had.
  virtual git_repository* scratch_repository() { return nullptr; }
};

}  // namespace bisect
