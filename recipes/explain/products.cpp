#include "recipes/explain/products.h"

#include "recipes/explain/variants.h"
#include "recipes/run/runner.h"

namespace bisect {

std::string product_of(RecipeSpec spec, const Toolchain& toolchain, const RunConditions& conditions) {
  const auto product = keep_product(spec);
  StepReader reader{[&](size_t step, const StepFiles& files, std::string& text) {
    if (step > product.first) return;
    const fs::path file =
        step < product.first || product.second.empty() ? files.output : files.folder / product.second;
    text = (is_file(file) ? read_file(file) : "") + (files.errors == file ? "" : read_file(files.errors));
  }};
  run_recipe(spec, toolchain, conditions, &reader);
  return reader.text;
}

std::string code_after_each_pass(RecipeSpec spec, const Toolchain& toolchain,
                                 const RunConditions& conditions) {
  const std::vector<size_t> compilers = steps_with_passes(spec);
  if (compilers.empty()) return "";
  // A small reproducer prints a megabyte or so. What comes after the limit is not compared.
  spec.output_limit = std::uintmax_t{32} << 20;
  StepReader reader{[&](size_t step, const StepFiles& files, std::string& text) {
    if (step == compilers.back() && is_file(files.errors)) text = read_file(files.errors);
  }};
  run_recipe(with_llvm_option(std::move(spec), compilers.back(), "-print-after-all"), toolchain, conditions,
             &reader);
  return reader.text;
}

}  // namespace bisect
