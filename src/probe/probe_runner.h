// Where probes and trials run: in this process, or on a fleet.
#pragma once

#include "recipes/run/time_limits.h"
#include "src/probe/observation.h"
#include "src/prove/proof.h"

namespace bisect {

// How much of the toolchain is to be built.
enum class Extent { enough, whole, part };

struct ProbeOrder {
  Revision revision;
  Patience patience = Patience::high;
  bool as_side = false;     // build it as one side of a proof, because the answer is expected here
  bool is_evidence = true;  // the search rests on it, so it is stored, and may be taken from the store
  size_t earlier_runs = 0;
  size_t runs = 1;  // fewer are made if they are slow
  Extent extent = Extent::enough;
};

// Thrown for work that a fleet has yet to do. A search there starts afresh for each round, and gets as far as
// the results at hand allow. So their order, repeats and losses cannot matter.
struct Waiting {
  std::vector<ProbeOrder> probes;
  std::optional<Claim> trial;
};

// Does `work` for each item, and waits for all their probes at once.
template <typename Items, typename Work>
void together(const Items& items, const Work& work) {
  Waiting all;
  for (const auto& item : items) {
    try {
      work(item);
    } catch (const Waiting& one) {
      all.probes.insert(all.probes.end(), one.probes.begin(), one.probes.end());
    }
  }
  if (!all.probes.empty()) throw Waiting{all};
}

// What a search may go by. Each contradiction takes it one step down.
enum class Trust { everything, this_invocation, only_sides };

class ProbeRunner : public Trials {
 public:
  explicit ProbeRunner(std::optional<double> time_limit) : limits(time_limit) {}

  // What is known without building or testing, as far as it holds under today's time limit.
  virtual std::optional<Observation> recall(const Revision& revision, Patience patience) = 0;

  // The new runs. A fleet throws Waiting.
  virtual Observation run(const ProbeOrder& order) = 0;

  // Sends off the work that the search has come to wait for.
  virtual void hand_out(const Waiting& /*waiting*/) {}

  // Stores the last of the observation's runs, which `run` has not made.
  virtual void save_last_run(const Observation& /*seen*/) {}

  // Drops the outcomes that are stored, and perhaps the builds.
  virtual void forget(bool /*builds_too*/) {}

  [[nodiscard]] virtual bool is_here() const { return false; }

  TimeLimits limits;
  Trust trust = Trust::everything;
  bool failure_is_proven = false;  // by the proof of a bump, for the search inside it
};

}  // namespace bisect
