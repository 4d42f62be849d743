#include "recipes/explain/variants.h"

#include <re2/re2.h>

#include "bisect/model/toolchain.h"

namespace bisect {
namespace {

bool is_clang(const Step& step) {
  return has(Words{"clang", "clang++", "clang-cl"}, bare_tool_name(step.argv[0]));
}

bool is_driver(const Step& step) {
  return is_clang(step) || has(Words{"flang", "flang-new"}, bare_tool_name(step.argv[0]));
}

bool names_file(const std::string& word, const std::string& name) {
  return fs::path(replace_all(word, scratch_mark, ".")).lexically_normal() == name;
}

}  // namespace

std::optional<RecipeSpec> with_crashes_unexpected(RecipeSpec changed) {
  bool any = false;
  for (auto& cell : changed.cells) {
    auto& steps = cell.steps;
    const auto crash =
        std::ranges::find_if(steps, [](const Step& step) { return step.expect == Expect::crash; });
    if (crash == steps.end()) continue;
    crash->expect = Expect::success;
    steps.erase(crash + 1, steps.end());  // they check the crash's message
    any = true;
  }
  return any ? std::optional(std::move(changed)) : std::nullopt;
}

RecipeSpec only_cell(RecipeSpec spec, const std::string& cell) {
  std::erase_if(spec.cells, [&](const CellSpec& other) { return other.name != cell; });
  return spec;
}

std::vector<size_t> steps_with_passes(const RecipeSpec& spec) {
  std::vector<size_t> found;
  for (size_t i = 0; !spec.cells.empty() && i < spec.cells[0].steps.size(); ++i) {
    const Step& step = spec.cells[0].steps[i];
    if (!step.validator && (is_driver(step) || has(Words{"opt", "llc"}, bare_tool_name(step.argv[0]))))
      found.push_back(i);
  }
  return found;
}

RecipeSpec with_llvm_option(RecipeSpec spec, size_t step, const std::string& option) {
  Step& changed = spec.cells.at(0).steps.at(step);
  Words flags{option};
  if (is_driver(changed)) flags.insert(flags.begin(), "-mllvm");
  Words& argv = changed.argv;
  argv.insert(argv.begin() + (argv.size() > 1 && has(Words{"-cc1", "-fc1"}, argv[1]) ? 2 : 1), flags.begin(),
              flags.end());
  return spec;
}

std::string reducible_input(const RecipeSpec& spec) {
  static const RE2 module(R"(\.(ll|bc|mir|mlir)(\.txt)?$)");
  static const RE2 source(R"(\.(c|cc|cpp|cxx|i|ii|m|mm|cu|cl|hip)(\.txt)?$)");
  // Best is one that a compiler is given, then IR, because source beside it is mostly a driver, then the
  // largest.
  std::tuple<bool, bool, size_t, std::string> best;
  for (const auto& [name, content] : spec.inputs) {
    const bool is_module = RE2::PartialMatch(name, module);
    if ((!is_module && !RE2::PartialMatch(name, source)) || spec.cells.empty()) continue;
    const auto is_input = [&, &name = name](const std::string& word) { return names_file(word, name); };
    const auto reads_it = [&](const Step& step) {
      return !step.validator && (is_input(step.input) || std::ranges::any_of(step.argv, is_input));
    };
    const auto& steps = spec.cells[0].steps;
    best = std::max(best, {std::ranges::any_of(steps, reads_it), is_module, content.size(), name});
  }
  return std::get<std::string>(best);
}

RecipeSpec without_crash_files(RecipeSpec spec) {
  for (Step& step : spec.cells.at(0).steps) {
    if (is_clang(step) && !has(step.argv, "-cc1"))
      step.argv.insert(step.argv.begin() + 1, "-fno-crash-diagnostics");
  }
  return spec;
}

RecipeSpec with_input(RecipeSpec spec, const std::string& input, const std::string& content) {
  const std::string original = "original-" + fs::path(input).filename().string();
  spec.inputs[original] = std::exchange(spec.inputs.at(input), content);
  for (Step& step : spec.cells.at(0).steps) {
    for (auto& word : step.argv) {
      if (bare_tool_name(step.argv[0]) == "FileCheck" && names_file(word, input)) word = original;
    }
  }
  return spec;
}

std::pair<size_t, std::string> keep_product(RecipeSpec& spec) {
  auto& steps = spec.cells.at(0).steps;
  size_t last = steps.size() - 1;
  while (last > 0 && steps[last].validator) --last;
  // What a compiler wrote says more than what a program that ran it printed.
  if (const auto compilers = steps_with_passes(spec); !compilers.empty()) last = compilers.back();
  Step& step = steps[last];
  if (step.output == "/dev/null") step.output.clear();
  const auto flag = std::find(step.argv.begin(), step.argv.end() - 1, "-o");
  if (flag == step.argv.end() - 1) {
    // Given a file and no -o, llc writes beside its input.
    if (bare_tool_name(step.argv[0]) == "llc" && step.input.empty() && !step.piped &&
        std::ranges::none_of(step.argv, [](auto& word) { return word.starts_with("-o="); }))
      append(step.argv, {"-o", "-"});
    return {last, ""};
  }
  if (flag[1] == "/dev/null") flag[1] = "output";
  return {last, is_standard_output(flag[1]) ? "" : replace_all(flag[1], scratch_mark, ".")};
}

}  // namespace bisect
