// What the two halves of the switch, outside the sandbox and inside, tell each other through its folder.
#pragma once

#include "src/explain/switch.h"
#include "src/store/json.h"

namespace bisect {

BISECT_STORED(Unit, tool, file, is_link)
BISECT_STORED(CompilerCall, tool, arguments)
BISECT_STORED(JobRecord, id, argv, status)
BISECT_STORED(CallRecord, unit, call, typed, sources, has_siblings, step, started, ok, product, jobs)
BISECT_STORED(SwitchPlan, is_bad, others, driver_options, limits, job_limits, captured, capture, records,
              compiles_others_anew)

struct SwitchFiles {
  fs::path folder;

  [[nodiscard]] fs::path stand_ins() const { return folder / "bin"; }
  [[nodiscard]] fs::path plan() const { return folder / "plan"; }
  [[nodiscard]] fs::path objects() const { return folder / "ccache"; }
  [[nodiscard]] fs::path capture() const { return folder / "capture"; }
  [[nodiscard]] fs::path calls() const { return folder / "calls"; }
  [[nodiscard]] fs::path errors() const { return folder / "errors"; }

  // It is emptied before each run.
  [[nodiscard]] fs::path work() const { return folder / "work"; }

  // Holds a file for each compiler, with its path, and one with the toolchain's fingerprint.
  [[nodiscard]] fs::path side(bool is_bad) const { return folder / (is_bad ? "bad" : "good"); }
};

}  // namespace bisect
