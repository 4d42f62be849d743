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

  std::optional<Observation> recall(const Revision& revision, Rigour rigour, Patience patience) override;
  std::optional<Observation> run(const ProbeOrder& /*order*/) override { return std::nullopt; }
  void hand_out(const Waiting& waiting) override;

 private:
  RemoteProbe model_;  // each probe is this with a revision filled in
  bool is_costly_;
  RunRecorder& recorder_;
  size_t width_;
  std::vector<RemoteProbe>& handed_out_;
  std::multimap<std::string, RemoteResult> results_;  // by revision
};

// False for a repeat. Throws UsageError for a result that does not belong to the run.
bool record_result(Store& store, const RemoteResult& result);

}  // namespace bisect
