// What the commands that show a run have in common.
#pragma once

#include "src/report/report.h"
#include "src/store/store.h"

namespace bisect {

class ReportOutput {
 public:
  // `json` is "", "-" or a file. Throws UsageError for a file that cannot be written, before hours are spent.
  explicit ReportOutput(const std::string& json);

  void write(const Report& report, bool with_summary) const;

 private:
  fs::path json_;
};

// The latest if no number is given. Throws UsageError.
RunRecord stored_run(const Store& store, std::optional<std::int64_t> id);

}  // namespace bisect
