#include "recipes/load/test_file.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "recipes/lit/ask_lit.h"
#include "recipes/load/inputs.h"
#include "recipes/shell/run_lines.h"

namespace bisect {
namespace {

// Returns why lit could not do it, or "".
std::string expand_with_lit(RecipeSpec& spec, const fs::path& path, const std::string& text) {
  const LitAnswer answer = ask_lit(path, text, {});
  if (!answer.trouble.empty()) return answer.trouble;
  try {
    spec.cells = {{.steps = parse_expanded_lines(answer.lines, spec.name)}};
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", spec.name, error.what());
  }
  // Every line may stand under a condition that does not hold.
  if (spec.cells[0].steps.empty()) spec.cells[0].steps = {{.argv = {"true"}}};
  spec.test = {spec.name, lit_suite_of(path.parent_path()).has_value(), answer.lines,
               spec.cells[0].steps.size()};
  return "";
}

}  // namespace

RecipeSpec read_test_file(const fs::path& path) {
  static const RE2 condition(R"((?m)(^|[^\w-])(REQUIRES|UNSUPPORTED):)", RE2::Latin1);
  RecipeSpec spec{.name = path.filename()};
  std::string trouble;
  if (lit_suite_of(path.parent_path())) {
    // A suite's test may hold a strange byte on purpose.
    const std::string raw = read_input(path);
    const bool was_resaved = raw.starts_with("\xEF\xBB\xBF") && path.extension() == ".ll";
    const std::string& text = spec.inputs[spec.name] = was_resaved ? as_typed(raw) : raw;
    trouble = expand_with_lit(spec, path, text);
    if (trouble.empty()) return spec;
    spec.inputs.clear();
  }
  const std::string text = read_test_text(path);
  try {
    spec.cells = {{.steps = parse_run_lines(text, spec.name)}};
    if (RE2::PartialMatch(text, condition)) spec.test.name = spec.name;
  } catch (const UsageError& error) {
    if (!contains(error.what(), "the substitution")) throw;
    if (trouble.empty()) trouble = expand_with_lit(spec, path, text);
    if (!trouble.empty())
      throw UsageError("{} lit may know it, but could not be asked: {}.", error.what(), trouble);
  }
  return spec;
}

}  // namespace bisect
