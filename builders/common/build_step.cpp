#include "builders/common/build_step.h"

#include <fstream>

#include "bisect/base/disk_space.h"
#include "bisect/base/host.h"
#include "bisect/base/secrets.h"
#include "builders/common/ccache.h"

namespace bisect {

ProcessResult run_build_step(const BuildSite& site, Command command,
                             const std::function<ProcessResult(const Command&)>& run) {
  const std::string temporary = environment_variable("TMPDIR");
  command.writes_to = {site.area, temporary.empty() ? "/tmp" : temporary};
  command.environment.insert(site.environment.begin(), site.environment.end());
  if (site.clean) command.unset = users_ccache_variables();
  command.merge_errors = true;
  command.end_strays = false;
  require_room(command.writes_to);  // nothing is harmed yet, so the area stays
  if (!site.log.empty()) {
    std::ofstream(site.log, std::ios::app)
        << "$ cd " << shell_quote(command.folder.string()) << " && " << shell_join(command.argv) << '\n';
    command.output_file = site.log;
  }
  try {
    ProcessResult result = run(command);
    result.output = masked(std::move(result.output));
    // Only the log of a build that fails is kept.
    if (!result.ok() && is_file(site.log)) write_if_changed(site.log, masked(read_file(site.log)));
    return result;
  } catch (const DiskFull&) {
    // Half a generated file, or a check that failed for want of room, would pass for up to date.
    remove_tree(site.area);
    throw;
  }
}

}  // namespace bisect
