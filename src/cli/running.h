// What the commands that carry out a run have in common.
#pragma once

#include "src/cli/run_options.h"
#include "src/fleet/fleet_runner.h"
#include "src/report/report.h"

namespace bisect {

struct RunEnding {  // NOLINT(bugprone-exception-escape): a JSON value's destructor allocates
  int status = 0;
  RunRecord record;
  Report report;                    // null after a usage error
  std::vector<RemoteProbe> probes;  // of a run on a fleet that needs more results
  bool is_whole = false;            // nothing was thrown

  [[nodiscard]] bool is_done() const { return is_whole && probes.empty(); }
};

// Every way of ending but a usage error has a report, even if the store cannot be had. `tell` is given it
// once, on another thread if a signal has to end the process. `tell_early` is given one whenever the lead
// changes, and when findings are about to be explained.
RunEnding run_to_end(Invocation invocation, const std::function<Request(Store&)>& make_request,
                     const std::function<void(const RunEnding&)>& tell,
                     const std::function<void(const Report&)>& tell_early = nullptr);

// The same, and it writes the report and posts it as the arguments say. Returns the exit status.
int run_and_report(const RunArguments& arguments, const std::function<Request(Store&)>& make_request);

// With the folder and the build variables that it started with.
Request request_of_run(const Store& store, std::optional<std::int64_t> run);

// Throws UsageError before any work is done.
void check_post(const PostOptions& post);
void post_report(const PostOptions& post, const Report& report);

}  // namespace bisect
