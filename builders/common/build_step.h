#pragma once

#include "bisect/base/process.h"
#include "bisect/model/builder.h"

namespace bisect {

// Runs a program that fills the site's area. Its two streams are merged, and a daemon that it starts may
// stay.
ProcessResult run_build_step(const BuildSite& site, Command command,
                             const std::function<ProcessResult(const Command&)>& run = run_process);

}  // namespace bisect
