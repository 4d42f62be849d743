#include "recipes/run/runner.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/model/json.h"
#include "recipes/front_ends/stand_in.h"
#include "recipes/lit/ask_lit.h"
#include "recipes/run/cell_runner.h"
#include "recipes/run/files_read.h"
#include "recipes/shell/run_lines.h"

namespace bisect {

BISECT_STORED(Reads, looked_at, opened, written, opened_by_toolchain, is_complete)

namespace {

constexpr double setup_time_limit = 600;  // it says nothing about how long a cell may take

using Work = std::function<Cell(CellRunner&)>;

std::string why_toolchain_is_unused(const Cell& cell, const Toolchain& toolchain) {
  std::string example = toolchain.tools.empty() ? "NAME" : toolchain.tools.begin()->first;
  for (const char* name : {"gcc", "clang"}) {
    if (toolchain.tools.contains(name)) example = name;
  }
  return fmt::format(
      "the test never started a program of the toolchain{}. If its build is up to date, clean that first, "
      "as in `make clean && make` or `ninja -t clean && ninja`. If it runs another compiler, name this one, "
      "as in `make CC={}`",
      cell.failure ? fmt::format(", and failed without it ({})", cell.failure->summary) : "", example);
}

// Programs do without their caches, and a compiler does not crash or hang for want of a file.
bool may_explain(const std::string& refused_path, const Cell& cell) {
  static const RE2 incidental(R"(/\.[^./]|/__pycache__/|\.gcda$|^/(dev|proc|sys|var)/)", RE2::Latin1);
  if (!cell.failure || RE2::PartialMatch(refused_path, incidental)) return false;
  return cell.failure->is_about_output() || cell.failure->kind == FailureKind::error ||
         cell.failure->kind == FailureKind::rejected_input;
}

// A result that comes from the sandbox, and not from the toolchain, is no verdict. Throws MachineError if the
// trace shows that the steps would have gone otherwise in the user's shell.
void throw_if_sandbox_showed(const Cell& cell, const std::vector<Access>& accesses, const Stage& stage,
                             const Inside& inside) {
  const fs::path original_folder = inside.original_of(inside.folder);
  for (const auto& access : accesses) {
    const fs::path path = fs::path(access.path).lexically_normal();
    if (access.kind == Access::Kind::refused && may_explain(inside.original_of(path), cell))
      inside.throw_refusal(path);
    const bool opens = access.kind == Access::Kind::read || access.kind == Access::Kind::started;
    if (!opens || original_folder == inside.folder || !is_within(path, original_folder)) continue;
    const fs::path copy = inside.mirror / path.relative_path();
    if (is_within(path, inside.mirror) || !is_file(copy) || !stage.is_made_by_a_step(copy) ||
        inside.is_kept(copy))
      continue;
    throw MachineError(
        "the test runs in a copy of its folder. It made {0} there, and then used your own {0} by its "
        "absolute path. Have it use relative paths, or configure a new build folder.",
        path.lexically_relative(original_folder).string());
  }
}

SandboxPlan plan_for(const RecipeSpec& spec, const Toolchain& toolchain, const RunConditions& conditions) {
  SandboxPlan plan{.thrown_away = {toolchain.root},
                   .kept = kept_folders(spec),
                   .is_open = !spec.script.empty(),
                   .goes_on = !conditions.new_dates.empty()};
  // A variant of the recipe has other inputs and outputs, which must not take the place of the user's.
  if (conditions.is_variant) {
    std::erase_if(plan.kept, [&](const fs::path& kept) {
      return is_within(spec.folder, kept) || is_within(kept, spec.folder);
    });
  }
  if (!toolchain.reports.empty()) plan.kept.push_back(toolchain.reports);
  if (conditions.environment.contains("BISECT_WRITABLE"))
    plan.kept.emplace_back(conditions.environment.at("BISECT_WRITABLE"));
  if (toolchain.runs_in_checkout || plan.is_open) {
    plan.folder = toolchain.checkout;
  } else if (is_folder(spec.folder)) {
    plan.folder = spec.folder;
  }
  return plan;
}

// Gives each cell a new sandbox, which starts with what the recipe's `once` steps have made.
class RecipeRun {
 public:
  RecipeRun(const RecipeSpec& spec, const Toolchain& toolchain, const RunConditions& conditions,
            StepReader* reader, Outcome& outcome)
      : spec_(spec),
        toolchain_(toolchain),
        conditions_(conditions),
        reader_(reader),
        outcome_(outcome),
        plan_(plan_for(spec, toolchain, conditions)),
        sandbox_(plan_, conditions.scratch) {
    // The clock that dates files lags behind the usual one.
    write_file(conditions.scratch / "began", "");
    began_ = fs::last_write_time(conditions.scratch / "began");
  }

  // Runs the `once` steps. If they do not pass, it returns their result, which is then that of every cell.
  std::optional<Cell> prepare() {
    if (spec_.setup.empty()) return std::nullopt;
    const Cell cell =
        run_inside([&](CellRunner& runner) { return runner.run_steps({.steps = spec_.setup}, 0, nullptr); },
                   std::max(conditions_.time_limit, setup_time_limit));
    was_used_once_ = was_used_;
    if (cell.status != CellStatus::passed) return unless_without_toolchain(cell);
    sandbox_.keep_as_preparation();
    return std::nullopt;
  }

  Cell run(const Work& work) { return unless_without_toolchain(run_inside(work, conditions_.time_limit)); }

 private:
  Cell run_inside(const Work& work, double time_limit) {
    RunConditions conditions = conditions_;
    conditions.time_limit = time_limit;
    // A caller that preloads a library of its own wants only what that library sees, and no verdict.
    std::optional<ReadTrace> trace;
    const ScratchFolder notes(conditions.scratch);
    const bool builds_the_project = plan_.is_open && toolchain_.runs_in_checkout;
    if (!conditions.libraries.empty() && !conditions.environment.contains("LD_PRELOAD") &&
        !builds_the_project) {
      const Environment& variables = trace.emplace(notes.path(), conditions.libraries).environment();
      conditions.environment.insert(variables.begin(), variables.end());
    }
    conditions.environment.erase("BISECT_WRITABLE");

    const nlohmann::json reply = sandbox_.run([&](Inside& inside) -> nlohmann::json {
      CellRunner runner(spec_, toolchain_, conditions, inside, began_);
      for (const auto& [name, date] : conditions.new_dates) runner.stage().set_date(name, date);
      Cell cell = work(runner);
      cell.compiles = runner.tools().compiles();
      const std::vector<Access> accesses = trace ? trace->accesses() : std::vector<Access>{};
      if (const std::string helper = runner.tools().helper_sought(accesses); !helper.empty()) {
        cell = skipped_cell({}, fmt::format("the test starts {}, which was not built", helper));
        cell.helper = helper;
      }
      if (!plan_.is_open) throw_if_sandbox_showed(cell, accesses, runner.stage(), inside);
      return {{"cell", cell},
              {"was_used", runner.tools().was_used(accesses)},
              {"reads", reads_of(accesses, spec_, inside)},
              {"text", reader_ == nullptr ? "" : reader_->text}};
    });
    was_used_ = was_used_once_ || reply["was_used"];
    if (reader_ != nullptr) reader_->text = reply["text"];
    if (!spec_.folder.empty()) {
      std::vector<fs::path> ours{conditions.scratch, conditions.cache, toolchain_.root};
      std::erase_if(ours, [&](const fs::path& folder) { return is_within(spec_.folder, folder); });
      note_reads(reply["reads"], spec_, ours, plan_.kept, outcome_);
    }
    return reply["cell"];
  }

  // Where the checkout itself is tested, it need not have a program.
  [[nodiscard]] Cell unless_without_toolchain(const Cell& cell) const {
    if (was_used_ || toolchain_.runs_in_checkout || cell.status == CellStatus::skipped) return cell;
    return {.status = CellStatus::skipped,
            .reason = why_toolchain_is_unused(cell, toolchain_),
            .seconds = cell.seconds,
            .is_without_toolchain = true};
  }

  const RecipeSpec& spec_;
  const Toolchain& toolchain_;
  const RunConditions& conditions_;
  StepReader* reader_;
  Outcome& outcome_;
  SandboxPlan plan_;
  Sandbox sandbox_;
  fs::file_time_type began_;
  bool was_used_ = false;
  bool was_used_once_ = false;  // by the `once` steps, whose products the cells may only run
};

// Nothing is asked if the suite has gone, because its features would all seem to be lacking.
LitAnswer ask_about_test(const RecipeSpec& spec, const Toolchain& toolchain) {
  const LitTest& test = spec.test;
  if (!spec.inputs.contains(test.name) || (test.is_in_suite && !lit_suite_of(spec.folder))) return {};
  LitAnswer answer =
      ask_lit(fs::absolute(fs::path(spec.folder) / test.name), spec.inputs.at(test.name), toolchain);
  // It has answered for this test before, so the fault is not the test's.
  if (!answer.trouble.empty() && !test.lines.empty())
    throw MachineError("lit could not be asked about {}: {}.", test.name, answer.trouble);
  return answer;
}

// For a toolchain on which a `%if` or the host's triple comes out otherwise than the recipe has it.
CellSpec with_lines(CellSpec cell, const LitTest& test, const Words& lines) {
  const std::vector<Step> steps = parse_expanded_lines(lines, test.name);
  const auto count = static_cast<std::ptrdiff_t>(std::min(test.steps, cell.steps.size()));
  cell.steps.insert(cell.steps.erase(cell.steps.begin(), cell.steps.begin() + count), steps.begin(),
                    steps.end());
  return cell;
}

}  // namespace

Outcome run_recipe(const RecipeSpec& spec, const Toolchain& given, const RunConditions& conditions,
                   StepReader* reader) {
  const Toolchain toolchain =
      spec.front_end.empty() ? given : with_front_end(given, spec, conditions.scratch / "front-end");
  Outcome outcome{.time_limit = conditions.time_limit};
  std::map<std::string, std::string> named;
  for (const auto& file : spec.outside_files) {
    if (is_file(file) && !spec.outputs.contains(file)) named[file] = state_of_file(file, spec);
  }
  RecipeRun run(spec, toolchain, conditions, reader, outcome);
  const LitAnswer lit = toolchain.missing.empty() ? ask_about_test(spec, toolchain) : LitAnswer{};
  const std::string obstacle =
      toolchain.missing.empty()
          ? lit.unsupported
          : fmt::format("this revision has no {}", fmt::join(toolchain.missing, " and no "));
  const std::optional<Cell> stopped = obstacle.empty() ? run.prepare() : skipped_cell({}, obstacle);
  const auto add = [&](const Work& work) -> Cell& {
    Cell cell = stopped ? *stopped : run.run(work);
    return outcome.cells.emplace_back(std::move(cell));
  };
  if (!spec.script.empty()) add([&](CellRunner& runner) { return runner.run_script(spec.script); });
  const bool lines_differ = !spec.test.lines.empty() && !lit.lines.empty() && lit.lines != spec.test.lines;
  for (const auto& cell : spec.cells) {
    add([&](CellRunner& runner) {
      return runner.run_steps(lines_differ ? with_lines(cell, spec.test, lit.lines) : cell, spec.setup.size(),
                              reader);
    }).name = cell.name;
  }
  // What the run itself changed, such as its log, is not one of its inputs.
  for (const auto& [file, state] : named) {
    if (state_of_file(file, spec) == state) outcome.files_read[file] = state;
  }
  return outcome;
}

}  // namespace bisect
