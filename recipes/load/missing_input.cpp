#include "recipes/load/missing_input.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/model/toolchain.h"
#include "recipes/shell/shell_line.h"

namespace bisect {
namespace {

class InputChecker {
 public:
  InputChecker(const RecipeSpec& spec, const fs::path& base, const InCheckout& in_checkout)
      : spec_(spec), base_(base), in_checkout_(in_checkout) {}

  void read(Step step) {
    if (!step.folder.empty() || step.expect != Expect::success) is_known_ = false;
    if (const std::string* text = shell_text_of(step)) {
      // A condition may be there to deal with a file that is absent.
      if (RE2::PartialMatch(*text, R"(\b(cd|if|for|not)\b|!|\|\|)")) is_known_ = false;
      for (const Words& command : commands_in(*text)) read_command(command);
      return;
    }
    if (!step.input.empty()) append(step.argv, {"<", step.input});
    read_command(step.argv);
  }

 private:
  void read_command(const Words& command) {
    static const RE2 takes_a_name(
        R"(--?(o|output|out|M[FTQJ]|D|main-file-name|include\S*|imacros|dumpbase|assume-filename|\S*(name|file|output))|[12&]?>>?)");
    static const RE2 object(R"(@.+|.*\.(o|a|obj|cppm|f|f90|F90|td))");
    // These name their output without an option.
    static const RE2 other_tool(R"(llvm-.*|(.*-)?(cpp|gcov.*|gcc-\w+))");
    const bool is_compiler =
        family_of(command[0]) != ToolFamily::none && !RE2::FullMatch(bare_tool_name(command[0]), other_tool);
    // Another program may take a name for any purpose. It is believed only when nothing else is named.
    const bool is_only_input = is_first_ && spec_.inputs.empty();
    for (size_t i = 1; i < command.size() && is_known_; ++i) {
      const std::string& word = command[i];
      if (word.starts_with('-') || RE2::PartialMatch(word, R"([\s$`*?{~=])") ||
          RE2::FullMatch(command[i - 1], takes_a_name))
        continue;
      // With `-x c` a source may have any suffix.
      const bool stands_alone =
          RE2::FullMatch(word, R"([^:]*\w\.[a-zA-Z][\w+]*)") &&
          RE2::FullMatch(command[i - 1], R"([^-].*|-([cSEgw]|O\w*|fsyntax-only)|-.*=.*)");
      if (is_compiler ? is_compiler_input(word) || RE2::FullMatch(word, object) || stands_alone
                      : is_only_input && is_compiler_input(word))
        require(word.substr(word.starts_with('@') ? 1 : 0));
      // These two take one file, whatever it is called.
      if (has(Words{"llc", "opt"}, bare_tool_name(command[0])) && !command[i - 1].starts_with('-') &&
          !RE2::FullMatch(word, R"([<>&\d]+|@.*)"))
        require(word);
    }
    // `llc a.ll` writes a.s and `clang -c a.c` writes a.o, but another program may write anything.
    for (const auto& word : command) stems_.insert(fs::path(word).stem());
    if (!is_compiler || contains(shell_join(command), "-save-temps")) is_known_ = false;
    is_first_ = false;
  }

  void require(const fs::path& name) const {
    const std::string normal = name.lexically_normal();
    std::error_code unreadable;
    if (spec_.inputs.contains(normal) || spec_.outputs.contains(normal) || stems_.contains(name.stem()) ||
        fs::exists(base_ / name, unreadable) || (in_checkout_ && name.is_relative() && in_checkout_(normal)))
      return;
    Words present;
    for (const auto& path : list_folder((base_ / name).parent_path())) present.push_back(path.filename());
    const std::string advice = suggestion(name.filename().string(), present);
    // In a checkout the build may make it, so only a near miss of a file of the user's is taken for a
    // mistake.
    if (in_checkout_ && (advice.empty() || name.stem().string().size() < 3)) return;
    throw UsageError("the input '{}' does not exist.{}", name.string(), advice);
  }

  const RecipeSpec& spec_;
  const fs::path& base_;
  const InCheckout& in_checkout_;
  std::set<std::string> stems_;
  bool is_first_ = true;
  bool is_known_ = true;  // which files exist by now
};

}  // namespace

bool is_compiler_input(const std::string& name) {
  static const RE2 suffix(R"(\.(ll|mir|bc|mlir|c|cc|cpp|cxx|i|ii|m|mm|cu|cl|hip|hlsl|s|S)(\.txt)?$)");
  return RE2::PartialMatch(name, suffix);
}

void refuse_missing_input(const RecipeSpec& spec, const fs::path& base, const InCheckout& in_checkout) {
  if (spec.test.is_in_suite) return;
  for (const auto& cell : spec.cells) {
    InputChecker checker(spec, base, in_checkout);
    for (const auto* steps : {&spec.setup, &cell.steps}) {
      for (const auto& step : *steps) checker.read(step);
    }
  }
}

}  // namespace bisect
