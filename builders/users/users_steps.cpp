#include "builders/users/users_steps.h"

namespace bisect {
namespace {

using UsersStep = NinjaSteps::Step;

// The log may have the time of a hit in ccache, or none. Real compiles take at least this for each header.
constexpr double least_seconds_for_header = 0.004;

fs::path copy_of_records(const fs::path& build, const fs::path& scratch) {
  for (const char* name : {"build.ninja", "CMakeFiles/rules.ninja", ".ninja_deps"}) {
    if (is_file(build / name)) write_file(scratch / name, read_file(build / name));
  }
  return scratch / "build.ninja";
}

void require_movable(const NinjaEdge& edge, const UsersFolders& folders) {
  if (edge.rule == "phony") return;
  if (edge.compiles() && edge.inputs.at(0).starts_with("../"))
    throw UnusableBuild("it names its sources by relative paths, as CMake did before 3.21");
  for (const auto& spelt : edge.outputs) {
    const std::string output = folders.normal(spelt);
    // That may be by way of a link, which the overlay would follow too.
    if (!resolve_inside(folders.build(), fs::path(output).parent_path() / "name"))
      throw UnusableBuild("it writes outside its folder, to " + output);
  }
}

std::optional<fs::file_time_type> time_of_last_run(const UsersStep& step, const fs::path& build) {
  using Kind = UsersStep::Kind;
  if (step.kind == Kind::compile && step.headers == 0 && !step.edge.binding("DEP_FILE").empty())
    return std::nullopt;
  std::error_code is_missing;
  const auto written = fs::last_write_time(build / step.edge.outputs[0], is_missing);
  // A generator that leaves its file alone is up to date all the same, which only the log tells.
  const bool is_logged_generator = step.kind == Kind::generator && step.time;
  if (!is_missing && is_logged_generator) return std::max(written, *step.time);
  if (!is_missing) return written;
  const bool is_only_a_name = (step.kind == Kind::alias && !step.edge.compiles()) ||
                              (is_logged_generator && contains(step.edge.outputs[0], "CMakeFiles/"));
  if (is_only_a_name) return fs::file_time_type::max();
  return std::nullopt;
}

}  // namespace

UsersSteps::UsersSteps(const UsersFolders& folders, const NinjaManifest& manifest, const Words& targets,
                       const fs::path& scratch)
    : NinjaSteps({folders.build(), folders.source(),
                  [&folders](const std::string& path) { return folders.normal(path); }},
                 manifest, targets, copy_of_records(folders.build(), scratch)) {
  for (const NinjaEdge* edge : manifest.closure(targets)) require_movable(*edge, folders);
  double seconds = 0;
  size_t timed = 0;
  for (Step& step : steps_to_correct()) {
    step.time = time_of_last_run(step, folders.build());
    if (step.kind != Step::Kind::compile || !step.time) continue;
    step.seconds = std::max(step.seconds, least_seconds_for_header * double(step.headers));
    seconds += step.seconds;
    ++timed;
  }
  if (timed == 0) throw UnusableBuild("nothing that the test needs has been compiled there");
  for (Step& step : steps_to_correct()) {
    if (step.kind == Step::Kind::compile && !step.time) step.seconds = seconds / double(timed);
  }
}

}  // namespace bisect
