// Runs Ninja in one build folder, with ccache, and counts the work. It lives for one build.
#pragma once

#include "bisect/base/process.h"
#include "builders/common/ccache.h"

namespace bisect {

class NinjaRunner {
 public:
  NinjaRunner(BuildSite site, const fs::path& ccache_folder, unsigned jobs, Log& log);

  [[nodiscard]] const BuildSite& site() const { return site_; }
  [[nodiscard]] fs::path folder() const { return site_.area / "build"; }
  [[nodiscard]] unsigned jobs() const { return jobs_; }
  [[nodiscard]] Environment& environment() { return environment_; }

  ProcessResult make(const Words& targets, const std::string& manifest_name,
                     const std::function<void(std::string_view)>& on_line = nullptr);

  [[nodiscard]] BuildWork work() const;

  std::string activity = "building";  // for the user

 private:
  BuildSite site_;
  unsigned jobs_;
  Log& log_;
  Ccache ccache_;
  Environment environment_;
  size_t compile_steps_ = 0;
};

}  // namespace bisect
