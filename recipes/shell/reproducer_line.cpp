#include "recipes/shell/reproducer_line.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/secrets.h"

namespace bisect {
namespace {

// The shell's own `!` would take a crash for the expected failure, and LLVM's `not` may not have been built.
constexpr const char* fails_function = R"(fails() { "$@"; case $? in 0|12[6-9]|1[3-8]?) false;; esac; })";
constexpr const char* crashes_function = R"(crashes() { "$@"; case $? in 129|1[3-8]?) ;; *) false;; esac; })";
// What a step says as it fails must not vanish into the file that the next was to read.
constexpr const char* into_function =
    R"(into() { file=$1; shift; "$@" > "$file" 2>&1 || { set -- $?; cat "$file" >&2; return $1; }; })";

std::string printed_file(size_t step) { return fmt::format("{}/step-{}.out", scratch_mark, step + 1); }

// The step then takes the toolchain's programs from PATH.
void use_plain_names(Step& step, const std::map<std::string, std::string>& spellings) {
  std::string* text = shell_text_of(step);
  for (const auto& [typed, name] : spellings) {
    if (step.argv[0] == typed) step.argv[0] = name;
    if (text == nullptr || contains(typed, "/")) continue;
    RE2::GlobalReplace(text, R"((^|[\s;&|(]))" + RE2::QuoteMeta(typed) + R"(($|[\s;&|)]))",
                       "\\1" + name + "\\2");
  }
}

// The recipe runs a pipeline stage by stage. In a real one the stages would race, and only the last would
// count.
void unpipe(std::vector<Step>& steps) {
  for (size_t i = 1; i < steps.size(); ++i) {
    if (!std::exchange(steps[i].piped, false) || !steps[i].input.empty()) continue;
    Step& before = steps[i - 1];
    steps[i].input = before.output.empty() ? printed_file(i - 1) : "/dev/null";
    if (before.output.empty()) before.output = printed_file(i - 1);
  }
}

// As compare_output does, it ignores blanks at the ends of lines, and empty lines at the end.
std::string output_check(const std::string& expected, const std::string& file) {
  const std::string tidy = R"sh(printf '%s\n' "$(sed 's/[[:space:]]*$//' {})")sh";
  return fmt::format("printf %s {} > expected.txt && {} > expected.out && {} | diff expected.out -",
                     shell_quote(expected), fmt::format(fmt::runtime(tidy), "expected.txt"),
                     fmt::format(fmt::runtime(tidy), file));
}

}  // namespace

std::string reproducer_line(const RecipeSpec& spec, const CellSpec& cell,
                            const std::map<std::string, std::string>& spellings) {
  std::vector<Step> steps = spec.setup;
  steps.insert(steps.end(), cell.steps.begin(), cell.steps.end());
  unpipe(steps);
  const auto product =
      std::find_if(steps.rbegin(), steps.rend(), [](const Step& step) { return !step.validator; });
  const bool moves = std::ranges::any_of(steps, [](const Step& step) { return !step.folder.empty(); });
  std::string check;
  if (cell.checks_output && product != steps.rend()) {
    if (product->output.empty()) product->output = printed_file(size_t(steps.rend() - product) - 1);
    const fs::path folder = product->output.starts_with(scratch_mark) ? "" : product->folder;
    check = (moves ? R"( && cd "$here" && )" : " && ") +
            output_check(cell.expected_output,
                         shell_quote(replace_all(folder / product->output, scratch_mark, ".")));
  }

  std::set<std::string> functions;
  for (size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    use_plain_names(step, spellings);
    std::erase_if(step.environment,
                  [](const auto& variable) { return is_secret(variable.first, variable.second); });
    if (const Expect expect = std::exchange(step.expect, Expect::success); expect != Expect::success) {
      functions.insert(expect == Expect::crash ? crashes_function : fails_function);
      step.argv.insert(step.argv.begin(), expect == Expect::crash ? "crashes" : "fails");
    }
    if (step.output == printed_file(i) && std::exchange(step.merge_errors, false)) {
      functions.insert(into_function);
      step.argv.insert(step.argv.begin(), {"into", std::exchange(step.output, "")});
    }
  }
  std::string line = steps_text(steps) + check;
  std::set<std::string> folders = output_folders(spec);
  if (!spec.test.lines.empty() && contains(line, "Output")) folders.insert("Output");
  if (!folders.empty())
    line = fmt::format("mkdir -p -- {} && {}", shell_join({folders.begin(), folders.end()}), line);
  for (const auto& function : functions) line = fmt::format("{} && {}", function, line);
  return line;
}

}  // namespace bisect
