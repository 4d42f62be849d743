#include "builders/ninja/ninja_runner.h"

#include <re2/re2.h>

#include "bisect/base/clock.h"
#include "builders/common/build_step.h"

namespace bisect {
namespace {

// Turns Ninja's status lines into an activity with an estimate of the time left.
class NinjaProgress {
 public:
  explicit NinjaProgress(std::string what) : activity_{std::move(what)} {}

  // True for the line of a finished compile.
  bool read(std::string_view line) {
    static const RE2 status(R"(^\[(\d+)/(\d+)\] (Building \w+ object|Precompiling)?)");
    std::string compile;
    return RE2::PartialMatch(line, status, &activity_.done, &activity_.total, &compile) && !compile.empty();
  }

  const Activity& activity() {
    const double seconds = watch_.seconds();
    if (activity_.done > 0 && activity_.total >= activity_.done && seconds > 1) {
      activity_.seconds_left = seconds * double(activity_.total - activity_.done) / double(activity_.done);
    }
    return activity_;
  }

 private:
  Stopwatch watch_;
  Activity activity_;
};

}  // namespace

NinjaRunner::NinjaRunner(BuildSite site, const fs::path& ccache_folder, unsigned jobs, Log& log)
    : site_(std::move(site)),
      jobs_(jobs),
      log_(log),
      ccache_(ccache_folder, site_),
      environment_(ccache_.environment()) {
  environment_["NINJA_STATUS"] = "[%f/%t] ";
  environment_["LC_ALL"] = "C";  // errors are read in English
}

ProcessResult NinjaRunner::make(const Words& targets, const std::string& manifest_name,
                                const std::function<void(std::string_view)>& on_line) {
  Words argv{"ninja", "-f", manifest_name, "-j", std::to_string(jobs_), "-k", site_.is_transplant ? "0" : "1",
             "--"};
  append(argv, targets);
  NinjaProgress progress(activity);
  const auto read_line = [&](std::string_view line) {
    compile_steps_ += progress.read(line) ? 1 : 0;
    if (on_line) on_line(line);
  };
  return run_build_step(
      site_,
      {.argv = argv, .folder = folder(), .environment = environment_, .on_line = read_line, .on_tick = [&] {
         log_.show(progress.activity());
       }});
}

BuildWork NinjaRunner::work() const {
  const size_t cached = std::min(ccache_.work().cached, compile_steps_);
  return {.compiled = compile_steps_ - cached, .cached = cached};
}

}  // namespace bisect
