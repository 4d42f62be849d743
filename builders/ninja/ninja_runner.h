// Runs Ninja in one build folder, with ccache, and counts the work. It lives for one build.
#pragma once

#include "bisect/base/process.h"
#include "builders/common/ccache.h"
#include "builders/ninja/ninja_progress.h"

namespace bisect {

class NinjaRunner {
 public:
  NinjaRunner(BuildSite site, const fs::path& ccache_folder, unsigned jobs, Log& log);

  [[nodiscard]] const BuildSite& site() const { return site_; }
  [[nodiscard]] fs::path folder() const { return site_.area / "build"; }
  [[nodiscard]] unsigned jobs() const { return jobs_; }
  [[nodiscard]] Environment& environment() { return environment_; }

  // Says where the runs of `make` will end; the first call counts. Without it, the progress has no total.
  void aim_at(const Words& targets);

  // The user sees this build and the later one as one.
  void count_towards(const NinjaRunner& later, size_t its_steps);

  ProcessResult make(const Words& targets, const std::string& manifest_name,
                     const std::function<void(std::string_view)>& on_line = nullptr);

  [[nodiscard]] BuildWork work() const;

 private:
  [[nodiscard]] std::optional<size_t> count_steps(const std::string& manifest_name) const;

  BuildSite site_;
  unsigned jobs_;
  Log& log_;
  Ccache ccache_;
  Environment environment_;
  size_t compile_steps_ = 0;
  Words goal_;
  NinjaProgress::Outlook outlook_;
  std::shared_ptr<NinjaProgress> progress_ = std::make_shared<NinjaProgress>();
};

}  // namespace bisect
