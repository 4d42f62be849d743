#include "recipes/shell/measuring_line.h"

#include <fmt/format.h>

#include "bisect/model/toolchain.h"
#include "recipes/shell/reproducer_line.h"

namespace bisect {
namespace {

// The shell function `measure CELL [COMMAND...]` adds lines "CELL VALUE" to the file $samples.
struct Meter {
  enum class Reads { tools, all_steps, files };

  Reads reads;
  std::string function;
  const char* of_cell;  // in awk: what a sample makes of its cell's value
  const char* of_all;   // and what a cell's value makes of the total
};

// Python, because the `time` of Linux and that of macOS have no option for memory in common.
std::string usage_function(const char* value) {
  return fmt::format(
      R"sh(python3 -c 'import os, subprocess, sys, time; start = time.monotonic(); )sh"
      R"sh(child = subprocess.Popen(sys.argv[3:]); _, status, used = os.wait4(child.pid, 0); )sh"
      R"sh(print(sys.argv[2], {}, file=open(sys.argv[1], "a")); )sh"
      R"sh(sys.exit(128 + status % 128 if status % 128 else status >> 8)' "$samples" "$@")sh",
      value);
}

std::string printed_function(const std::string& name) {
  return fmt::format(
      R"sh(cell=$1; shift; "$@" > "$samples.out" 2> "$samples.err"; set -- $?; cat "$samples.out"; )sh"
      R"sh(cat "$samples.err" >&2; awk -F = -v cell="$cell" 'NF == 2 && $1 ~ "^ *{} *$" )sh"
      R"sh({{ printf "%s %.12g\n", cell, $2 }}' "$samples.err" "$samples.out" >> "$samples"; return $1)sh",
      name);
}

Meter meter_for(const std::string& metric) {
  const char* add = "cells[$1] += $2";
  const char* replace = "cells[$1] = $2";
  const char* sum = "all += cells[cell]";
  if (metric == "wall") return {Meter::Reads::tools, usage_function("time.monotonic() - start"), add, sum};
  if (metric == "cpu")
    return {Meter::Reads::tools, usage_function("used.ru_utime + used.ru_stime"), add, sum};
  if (metric == "max-rss") {
    return {Meter::Reads::tools,
            usage_function(R"(used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))"),
            "if ($2 > cells[$1]) cells[$1] = $2", "if (cells[cell] > all) all = cells[cell]"};
  }
  if (metric.starts_with("size:")) {
    return {Meter::Reads::files,
            fmt::format(R"sh(bytes=$(wc -c < {}) && echo "$1 $bytes" >> "$samples")sh",
                        shell_quote(metric.substr(metric.find(':') + 1))),
            replace, sum};
  }
  return {Meter::Reads::all_steps, printed_function(metric), replace, sum};
}

// A metric has no failure that could tell how its tools were spelt.
void take_tool_from_path(Step& step) {
  const fs::path program = step.argv[0];
  const bool is_in_a_build = program.parent_path().filename() == "bin" && contains(step.argv[0], "build");
  if (!step.validator && (family_of(program) != ToolFamily::none || is_in_a_build))
    step.argv[0] = bare_tool_name(step.argv[0]);
}

}  // namespace

std::string measuring_line(RecipeSpec spec) {
  const std::string script_word = "THE_SCRIPT";
  if (spec.cells.empty()) spec.cells = {{.steps = {{.argv = {script_word}}}}};
  const Meter meter = meter_for(spec.metric);
  for (Step& step : spec.setup) take_tool_from_path(step);
  CellSpec all;
  for (size_t cell = 0; cell < spec.cells.size(); ++cell) {
    const Words measure{"measure", std::to_string(cell + 1)};
    for (Step step : spec.cells[cell].steps) {
      take_tool_from_path(step);
      if (meter.reads == Meter::Reads::all_steps || (meter.reads == Meter::Reads::tools && !step.validator))
        step.argv.insert(step.argv.begin(), measure.begin(), measure.end());
      all.steps.push_back(std::move(step));
    }
    if (meter.reads == Meter::Reads::files) all.steps.push_back({.argv = measure});
  }
  const std::string preparation = fmt::format("samples=$(mktemp) && measure() {{ {}; }}", meter.function);
  const std::string measuring = fmt::format(
      R"sh({} && printf '%s = ' {} >&2 && awk '{{ {} }} END {{ if (NR == 0) exit 1; for (cell in cells) {}; )sh"
      R"sh(printf "%.12g\n", all }}' "$samples")sh",
      reproducer_line(spec, all, {}), shell_quote(spec.metric), meter.of_cell, meter.of_all);
  if (spec.script.empty()) return preparation + " && " + measuring;
  return fmt::format("{} && measured() {{ {}; }} && measured {}", preparation,
                     replace_all(measuring, script_word, R"("$1")"), shell_quote(spec.script));
}

}  // namespace bisect
