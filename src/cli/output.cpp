#include "src/cli/output.h"

#include <unistd.h>

#include <fstream>
#include <iostream>

#include "bisect/base/error.h"
#include "src/cli/console.h"
#include "src/report/content.h"
#include "src/report/formats.h"
#include "src/store/home.h"

namespace bisect {

ReportOutput::ReportOutput(const std::string& json)
    : json_(json.empty() || json == "-" ? fs::path(json) : fs::absolute(json)) {
  if (!json_.is_absolute()) return;
  const fs::path target = access(json_.c_str(), F_OK) == 0 ? json_ : json_.parent_path();
  if (is_folder(json_) || access(target.c_str(), W_OK) != 0) {
    throw UsageError("--json {}: cannot write there. Give a file in a folder that exists.", json);
  }
}

void ReportOutput::write(const Report& report, const std::string& summary) const {
  (json_ == "-" ? std::cerr : std::cout) << summary << std::flush;
  if (json_.empty()) return;
  std::ofstream file;
  if (json_ != "-") file.open(json_);
  std::ostream& stream = json_ == "-" ? std::cout : file;
  if (!(stream << report_json(report) << std::flush)) {
    throw MachineError("cannot write the report to {}. It is kept; see `bisect report`.", json_.string());
  }
}

Screen ReportOutput::screen() const { return screen_of(json_ == "-" ? STDERR_FILENO : STDOUT_FILENO); }

std::string ReportOutput::summary_of(const Report& report) const {
  if (is_only_verdicts(report)) return report_text(report);
  const std::int64_t run = report.at("run").at("id");
  const std::string whole = whole_report_text(report);
  const char* what =
      contains(whole, "\nReproduce") ? "The whole report, and how to reproduce it" : "The whole report";
  std::string where = Home::from_environment().report_file(run);
  try {
    write_file(where, whole);
  } catch (const std::runtime_error&) {
    // A full disk must not cost the answer.
    where = fmt::format("bisect report {} --format text", run);
  }
  const Screen room = screen();
  const bool fits_a_row = rows_of(fmt::format("{}: {}", what, where), room) == 1;
  return answer_text(report, fmt::format("{}:{}{}", what, fits_a_row ? " " : "\n  ", where), room);
}

void ReportOutput::write_early(const Report& report) const {
  if (json_.is_absolute() &&
      (!fs::exists(fs::symlink_status(json_)) || fs::is_regular_file(fs::symlink_status(json_))))
    write_file(json_, report_json(report));
}

void write_named_file(const fs::path& path, const std::string& text) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush))
    throw MachineError("cannot write {}.", path.string());
}

std::vector<RunRecord> users_runs(const Store& store) {
  auto runs = store.runs();
  std::erase_if(runs, [](const RunRecord& run) { return run.summary.is_inside; });
  return runs;
}

RunRecord stored_run(const Store& store, std::optional<std::int64_t> id) {
  if (!id) {
    const auto runs = users_runs(store);
    if (runs.empty()) throw UsageError("there are no runs yet. Start one with `bisect run`.");
    id = runs[0].id;
  }
  const auto run = store.run(*id);
  if (!run || store.request_of(*id).empty())
    throw UsageError("there is no run {}. `bisect list` shows the runs.", *id);
  return *run;
}

}  // namespace bisect
