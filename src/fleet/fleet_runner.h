// The coordinator of a fleet. It builds and tests nothing, and knows only what has come back.
#pragma once

#include "src/fleet/remote_probe.h"
#include "src/probe/probe_runner.h"

namespace bisect {

class FleetRunner : public ProbeRunner {
 public:
  // Up to `width` of the probes that the search waits for are added to `handed_out`.
  FleetRunner(const Request& request, const RecipeSpec& recipe, const ToolchainSource& toolchains,
              RunRecorder& recorder, size_t width, std::vector<RemoteProbe>& handed_out);

  std::optional<Observation> recall(const Revision& revision, Patience patience) override;
  Observation run(const ProbeOrder& order) override { throw Waiting{{order}}; }
  Trial hold(const Claim& claim) override;
  void hand_out(const Waiting& waiting) override;

 private:
  [[nodiscard]] std::string trial_id(const Claim& claim, size_t number) const;
  RemoteProbe& issue(const Revision& revision, const std::string& id);

  RemoteProbe model_;  // each probe is this with a revision filled in
  bool is_costly_;
  RunRecorder& recorder_;
  size_t width_;
  std::vector<RemoteProbe>& handed_out_;
  std::multimap<std::string, RemoteResult> results_;  // by revision
  std::map<std::string, RemoteResult> trials_;        // by id
  std::map<std::string, size_t> trials_used_;         // by claim
};

// False for a repeat. Throws UsageError for a result that does not belong to the run.
bool record_result(Store& store, const RemoteResult& result);

}  // namespace bisect
