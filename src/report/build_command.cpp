#include "src/report/build_command.h"

#include <fmt/format.h>

#include "bisect/base/text.h"
#include "src/report/fields.h"

namespace bisect {
namespace {

void leave_out_of_build(Report& holder) {
  if (!field(holder, "build").is_object()) return;
  Report& build = holder["build"];
  build["command"] = nullptr;
  build["command_left_out"] = true;
  if (!build.contains("instructions")) return;
  for (Report& line : build["instructions"]) {
    // This is the line that UserCommand::by_hand has written in every release.
    if (line.get<std::string>().starts_with("sh -c "))
      line = fmt::format(R"(sh -c "${{{}:?}}")", build_command_variable);
  }
}

void leave_out_of_failure(Report& holder) {
  if (field(holder, "build_failure").is_object()) holder["build_failure"]["command"] = nullptr;
}

}  // namespace

Report for_publishing(Report report, BuildCommand command) {
  if (command == BuildCommand::published) return report;
  leave_out_of_failure(report);  // of a suite's tip
  if (!has(Words{"script", "prebuilt"}, text_of(field(report, "build"), "builder"))) return report;
  leave_out_of_build(report);
  for (Report& finding : report["findings"]) leave_out_of_build(finding);
  for (Report& probe : report["probes"]) leave_out_of_failure(probe);
  return report;
}

}  // namespace bisect
