// Runs one cell's steps, or a script, once. It lives inside the sandbox.
#pragma once

#include "recipes/run/runner.h"
#include "recipes/run/stage.h"
#include "recipes/run/tool_watch.h"

namespace bisect {

class CellRunner {
 public:
  CellRunner(const RecipeSpec& spec, const Toolchain& toolchain, const RunConditions& conditions,
             Inside& inside, fs::file_time_type began);

  Cell run_script(const std::string& script);

  // `steps_before` is how many `once` steps have run.
  Cell run_steps(const CellSpec& spec, size_t steps_before, StepReader* reader);

  [[nodiscard]] const Stage& stage() const { return stage_; }
  [[nodiscard]] const ToolWatch& tools() const { return tools_; }

 private:
  Cell run_until_failure(const CellSpec& spec, size_t steps_before, StepReader* reader,
                         std::optional<Cell>& unmet_check);
  [[nodiscard]] bool runs_a_product(const Command& command) const;
  ProcessResult launch(const Step& step, Command command, Cell& cell);
  [[nodiscard]] ProcessResult send_away(const Step& step, Command command) const;
  [[nodiscard]] std::string why_untestable(const std::string& program, const ProcessResult& result) const;
  [[nodiscard]] Cell without_device(Cell cell, const CellSpec& spec, size_t first) const;
  [[nodiscard]] Cell with_wrong_output(Cell cell, const CellSpec& spec, Failure failure) const;
  [[nodiscard]] Cell failed(Cell cell, Failure failure, std::string command) const;
  [[nodiscard]] std::map<std::string, std::string> spellings() const;
  [[nodiscard]] bool may_mean_a_tool(const Step& step, const fs::path& folder) const;
  [[nodiscard]] std::optional<std::string> program_for(const Step& step, size_t index,
                                                       const fs::path& folder) const;
  [[nodiscard]] std::optional<Command> command_for(const Step& step, size_t index, double seconds_used) const;

  const RecipeSpec& spec_;
  const Toolchain& toolchain_;
  const Inside& inside_;
  Stage stage_;
  ToolPath path_;
  ToolWatch tools_;
  Command common_;
};

// A FileCheck that judges an earlier step's output.
bool is_file_check(const Step& step);

Cell skipped_cell(Cell cell, std::string reason);

}  // namespace bisect
