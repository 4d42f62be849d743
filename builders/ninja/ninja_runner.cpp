#include "builders/ninja/ninja_runner.h"

#include <re2/re2.h>

#include "builders/common/build_step.h"

namespace bisect {

NinjaRunner::NinjaRunner(BuildSite site, const fs::path& ccache_folder, unsigned jobs, Log& log)
    : site_(std::move(site)),
      jobs_(jobs),
      log_(log),
      ccache_(ccache_folder, site_),
      environment_(ccache_.environment()) {
  environment_["NINJA_STATUS"] = "[%f/%t] ";
  environment_["LC_ALL"] = "C";  // errors are read in English
}

void NinjaRunner::aim_at(const Words& targets) {
  if (goal_.empty()) goal_ = targets;
}

void NinjaRunner::count_towards(const NinjaRunner& later, size_t its_steps) {
  progress_ = later.progress_;
  outlook_.steps_elsewhere = its_steps;
}

// Under a manifest's own name, a dry run shows only the step that would write it again.
std::optional<size_t> NinjaRunner::count_steps(const std::string& manifest_name) const {
  const std::string other_name = "count.ninja";
  write_if_changed(folder() / other_name, "include " + manifest_name + "\n");
  Words argv{"ninja", "-f", other_name, "-n", "--"};
  append(argv, goal_);
  const ProcessResult result = run_process({.argv = argv, .folder = folder(), .environment = environment_});
  if (!result.ok()) return std::nullopt;
  size_t steps = 0;
  RE2::PartialMatch(result.output, R"(\[\d+/(\d+)\] )", &steps);
  return steps;
}

ProcessResult NinjaRunner::make(const Words& targets, const std::string& manifest_name,
                                const std::function<void(std::string_view)>& on_line) {
  static const RE2 compile(R"(^\[\d+/\d+\] (Building \w+ object|Precompiling))");
  const auto is_among_targets = [&](const std::string& target) { return has(targets, target); };
  outlook_.is_last_run = !goal_.empty() && std::ranges::all_of(goal_, is_among_targets);
  // A transplant is over too soon to repay the second that counting takes.
  if (!goal_.empty() && !outlook_.is_last_run && !outlook_.steps && !site_.is_transplant)
    outlook_.steps = count_steps(manifest_name);
  progress_->begin_run(outlook_);

  Words argv{"ninja", "-f", manifest_name, "-j", std::to_string(jobs_), "-k", site_.is_transplant ? "0" : "1",
             "--"};
  append(argv, targets);
  const auto read_line = [&](std::string_view line) {
    progress_->read(line);
    compile_steps_ += RE2::PartialMatch(line, compile) ? 1 : 0;
    if (on_line) on_line(line);
  };
  ProcessResult result = run_build_step(
      site_,
      {.argv = argv, .folder = folder(), .environment = environment_, .on_line = read_line, .on_tick = [&] {
         log_.show(progress_->activity());
       }});
  if (!result.ok()) outlook_.steps.reset();
  if (outlook_.steps) *outlook_.steps -= std::min(*outlook_.steps, progress_->steps_of_run());
  return result;
}

BuildWork NinjaRunner::work() const {
  const size_t cached = std::min(ccache_.work().cached, compile_steps_);
  return {.compiled = compile_steps_ - cached, .cached = cached};
}

}  // namespace bisect
