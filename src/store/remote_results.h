// The probes that a run has handed to other machines, and what came back.
#pragma once

#include "src/store/database.h"
#include "src/store/records.h"

namespace bisect {

// The id of a probe that asks for a side of a proof, or a whole one, begins with this.
inline constexpr const char* clean_prefix = "clean-";

struct RemoteResult {
  std::int64_t run = 0;
  std::string id;
  std::string revision;
  std::string setup;  // a hash of the recipe and the build options, as the worker had them
  std::string host;   // its system and compiler
  std::optional<Unbuildable> unbuildable;
  std::vector<Outcome> outcomes;
  Words carried;
  std::string partner;
  Cost cost;
  bool is_clean = false;
  Remedies remedies;
  std::vector<SideRuns> sides;  // of a proof, which has no `outcomes`

  [[nodiscard]] std::vector<Outcome> all_outcomes() const;
  [[nodiscard]] std::string to_bytes() const;
  static RemoteResult from_bytes(const std::string& bytes);
};

class RemoteResults {
 public:
  explicit RemoteResults(const Database& database) : database_(database) {}

  void issue(std::int64_t run, const std::string& id, const std::string& setup, const std::string& revision);

  // Whether the run asked for just this.
  [[nodiscard]] bool was_issued(const RemoteResult& result) const;

  // False if it was there already.
  bool save(const RemoteResult& result);

  [[nodiscard]] std::vector<RemoteResult> results(std::int64_t run) const;
  void forget(std::int64_t run, bool only_clean);

 private:
  const Database& database_;
};

}  // namespace bisect
