#include "recipes/draft/clang_arguments.h"

#include <re2/re2.h>

#include "recipes/load/missing_input.h"

namespace bisect {
namespace {

std::string value_after(const Words& words, const std::string& flag) {
  const auto at = std::find(words.begin(), words.end() - 1, flag);
  return at == words.end() - 1 ? "" : at[1];
}

// The source is preprocessed and nothing is linked, so what names a file has no more use.
Words own_options(const Words& driver) {
  static const RE2 with_value(R"(-(D|U|Xclang|mllvm|Xarch_\w+))");
  static const RE2 dropped_with_value(
      R"(-(o|x|I|L|B|F|M[FTQJ]|i\w+|include-pch|target|arch|Xlinker|-sysroot|-config))");
  static const RE2 dropped(
      R"([^-].*|-([cSEvs]|M\w*|[IoxLlBF].*|Wl,.*|i[a-z]+[/.].*|.*=/.*|.*=native|emit-llvm|fsyntax-only|shared|static.*|)"
      R"(-driver-mode=.*|-target=.*|f(no-)?crash-diagnostics.*|fuse-ld=.*|save-temps.*|fmodules?-(cache|map|file).*))");
  Words kept;
  for (size_t i = 0; i < driver.size(); ++i) {
    if (RE2::FullMatch(driver[i], with_value) && i + 1 < driver.size()) {
      append(kept, {driver[i], driver[i + 1]});
      ++i;
    } else if (RE2::FullMatch(driver[i], dropped_with_value)) {
      ++i;
    } else if (!RE2::FullMatch(driver[i], dropped)) {
      kept.push_back(driver[i]);
    }
  }
  return kept;
}

// Those that the driver only hands on, and does not add by itself.
Words options_handed_on(const Words& cc1) {
  static const RE2 alike(
      R"(-(O.*|std=.*|[DUW].+|w|pedantic.*|f(sanitize=.*|openmp(-simd)?|fast-math|blocks|ms-(extensions|compatibility)|)"
      R"(coroutines.*|objc-arc|lto(=.*)?|no-(builtin.*|rtti|inline.*)|wrapv|freestanding|experimental-.*|enable-matrix|)"
      R"(coverage-mapping|zero-call-used-regs=.*|trivial-auto-var-init=.*)))");
  Words kept;
  for (size_t i = 1; i + 1 < cc1.size(); ++i) {
    if (has(Words{"-D", "-U", "-mllvm"}, cc1[i])) {
      append(kept, {cc1[i], cc1[i + 1]});
      ++i;
    } else if (RE2::FullMatch(cc1[i], alike)) {
      kept.push_back(cc1[i]);
    } else if (cc1[i].starts_with("-debug-info-kind=")) {
      kept.emplace_back(contains(cc1[i], "line") ? "-gline-tables-only" : "-g");
    }
  }
  if (has(cc1, "-pic-level") && !has(cc1, "-pic-is-pie")) kept.emplace_back("-fPIC");
  return kept;
}

}  // namespace

Words fit_for_any_release(const Words& cc1, const Words& driver) {
  if (!has(cc1, "-cc1") || !has(cc1, "-main-file-name") || has(cc1, "-aux-triple") || has(cc1, "-analyze"))
    return cc1;
  const std::string language = value_after(cc1, "-x");
  const std::string triple = value_after(cc1, "-triple");
  const bool knows_driver = !driver.empty() && !has(driver, "--driver-mode=cl");
  Words words{contains(language, "++") ? "clang++" : "clang"};
  if (!triple.empty()) words.push_back("--target=" + triple);
  append(words, knows_driver ? own_options(driver) : options_handed_on(cc1));
  const bool is_native =
      std::any_of(driver.begin(), driver.end(), [](auto& word) { return word.ends_with("=native"); });
  for (size_t i = 1; i + 1 < cc1.size() && (is_native || !knows_driver); ++i) {
    // A feature that is switched off may be one that an older release has never heard of.
    if (has(Words{"-target-cpu", "-target-abi", "-target-feature"}, cc1[i]) && !cc1[i + 1].starts_with('-'))
      append(words, {"-Xclang", cc1[i], "-Xclang", cc1[i + 1]});
  }
  const bool emits_ir = has(cc1, "-emit-llvm") || has(cc1, "-emit-llvm-bc");
  if (emits_ir && !contains(shell_join(words), "-flto")) words.emplace_back("-emit-llvm");
  static const Words early_ends{"-fsyntax-only", "-E", "-S"};
  const auto end = std::find_first_of(cc1.begin(), cc1.end(), early_ends.begin(), early_ends.end());
  words.push_back(end == cc1.end() ? "-c" : *end);
  append(words, {"-fno-crash-diagnostics", "-Wno-unknown-warning-option", "-Qunused-arguments"});
  if (!language.empty()) append(words, {"-x", language});
  // A pasted line is often cut short, and the source is its last word.
  words.push_back(is_compiler_input(cc1.back()) || cc1.back() == "<source>"
                      ? cc1.back()
                      : value_after(cc1, "-main-file-name"));
  return words;
}

}  // namespace bisect
