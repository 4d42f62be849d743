// What the commands that show a run have in common.
#pragma once

#include "src/report/screen.h"
#include "src/store/store.h"

namespace bisect {

class ReportOutput {
 public:
  // `json` is "", "-" or a file. Throws UsageError for a file that cannot be written, before hours are spent.
  explicit ReportOutput(const std::string& json);

  // The summary goes to standard output, unless the JSON does.
  void write(const Report& report, const std::string& summary) const;

  // A summary of this machine's run. It writes the report's file, and ends with the answer and that path.
  [[nodiscard]] std::string summary_of(const Report& report) const;

  // Of the stream that gets the summary.
  [[nodiscard]] Screen screen() const;

  // While the run goes on. Only a plain file gets it, since a reader of a stream expects one report.
  void write_early(const Report& report) const;

 private:
  fs::path json_;
};

// The latest if no number is given. Throws UsageError.
RunRecord stored_run(const Store& store, std::optional<std::int64_t> id);

// Writes as a shell's > does, so that a link, a device or a file's permissions stay as they are.
void write_named_file(const fs::path& path, const std::string& text);

// Most recently active first, without those that another has started.
std::vector<RunRecord> users_runs(const Store& store);

}  // namespace bisect
