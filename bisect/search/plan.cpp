#include "bisect/search/plan.h"

namespace bisect {

void enter_probe(Evidence& evidence, const Plan& plan) {
  const auto& probe = std::get<Probe>(plan.action);
  if (evidence.probes.contains(probe.position)) return;
  evidence.spending.probes[probe.position] = plan.seconds;
  if (!probe.is_clean && !evidence.ready.contains(probe.position))
    evidence.spending.build_folder = probe.position;
}

void enter_transplant(Evidence& evidence, const Plan& plan, Experiment experiment) {
  const auto& transplant = std::get<Transplant>(plan.action);
  for (const auto& [step, move] : transplant.moves) experiment.asked[step] = move.fit;
  experiment.chance_expected = transplant.chance_expected;
  // A repair compiles only the files that failed.
  experiment.seconds = experiment.builds == 0 ? 0 : plan.seconds * (1 + double(experiment.builds - 1) / 3);
  evidence.spending.build_folder = transplant.base;
  evidence.experiments.push_back(std::move(experiment));
}

}  // namespace bisect
