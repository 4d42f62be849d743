#include "builders/gcc/gcc_needs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"

namespace bisect {
namespace {

bool any_matches(const Words& texts, const RE2& pattern) {
  return std::any_of(texts.begin(), texts.end(),
                     [&](auto& text) { return RE2::PartialMatch(text, pattern); });
}

class GccCommand {
 public:
  GccCommand(const Words& command, const Words& inputs, GccNeeds& needs)
      : line_(fmt::format(" {} ", fmt::join(command, " "))), inputs_(inputs), needs_(needs) {}

  // `program` is without a target's name.
  void read(const std::string& program) {
    bool links = !has_flag("-[cSE]|-MM?|-fsyntax-only|--version|-dump(version|machine)");
    std::set<std::string> libraries{"libgcc"};
    for (const auto& [name, language] : gcc_languages()) {
      const bool is_own = has(Words{language.driver, language.built_driver, language.compiler}, program);
      if (is_own || has_flag(language.signs)) needs_.languages.insert(name);
      if (is_own) libraries.insert(language.library);
      links &= program != language.compiler;
    }
    if (has_flag("-fopenmp|-fopenacc|-ftree-parallelize-loops=\\S+")) libraries.insert("libgomp");
    if (has_flag("-fsanitize=\\S+")) libraries.insert({"libsanitizer", "libstdc++-v3"});
    if (has_flag("-latomic")) libraries.insert("libatomic");
    if (has_flag("-lstdc\\+\\+")) libraries.insert("libstdc++-v3");
    if (links) needs_.libraries.merge(libraries);
    // The headers of these libraries are made along with them.
    if (needs_.languages.contains("c++") && an_input_includes(R"([a-z_]+|(bits|ext|experimental)/.*)"))
      needs_.libraries.insert({"libgcc", "libstdc++-v3"});
    if (an_input_includes(R"(omp\.h|openacc\.h)")) needs_.libraries.insert({"libgcc", "libgomp"});
    if (needs_.libraries.contains("libstdc++-v3")) needs_.languages.insert("c++");

    // A variable or a response file may hold any option.
    if (has_flag("-flto\\S*|[$@]\\S+")) needs_.options.erase("--disable-lto");
    if (has_flag("-fanalyzer|[$@]\\S+")) needs_.options.erase("--disable-analyzer");
    if (has_flag("-fplugin=\\S+")) needs_.options.erase("--disable-plugin");
    if (has_flag("-fgraphite\\S*|-floop-(nest-optimize|parallelize-all|block)"))
      needs_.options.erase("--without-isl");
    if (links && has_flag("-mx?32")) needs_.options.erase("--disable-multilib");
  }

 private:
  [[nodiscard]] bool has_flag(const std::string& pattern) const {
    return RE2::PartialMatch(line_, RE2(" (?:" + pattern + ") ", RE2::Latin1));
  }

  [[nodiscard]] bool an_input_includes(const std::string& header) const {
    const RE2 include(R"((?m)^\s*#\s*include\s*<(?:)" + header + ")>", RE2::Latin1);
    return any_matches(inputs_, include);
  }

  std::string line_;
  const Words& inputs_;
  GccNeeds& needs_;
};

}  // namespace

const std::map<std::string, GccLanguage>& gcc_languages() {
  static const std::map<std::string, GccLanguage> languages{
      {"c", {"gcc", "xgcc", "cc1", "libgcc", R"(\S+\.[ci])"}},
      {"c++", {"g++", "xg++", "cc1plus", "libstdc++-v3", R"(\S+\.(cc|cpp|cxx|C|ii|hpp)|-x ?c\+\+\S*)"}},
      {"fortran",
       {"gfortran", "gfortran", "f951", "libgfortran", R"(\S+\.[fF](or|90|95|03|08)?|-x ?f(77|95)\S*)"}},
      {"d", {"gdc", "gdc", "d21", "libphobos", "-x ?d"}},
      {"go", {"gccgo", "gccgo", "go1", "libgo", R"(\S+\.go)"}}};
  return languages;
}

GccNeeds work_out_gcc_needs(const Needs& needs) {
  static const RE2 tool(R"((?:([\w.-]+)-)?(x?gcc|x?g\+\+|gfortran|gdc|gccgo|cc1|cc1plus|f951))");
  GccNeeds result{.languages = {"c"},
                  .options = {"--disable-lto", "--disable-analyzer", "--disable-plugin", "--without-isl",
                              "--disable-multilib"}};
  std::set<std::string> targets;
  for (const auto& command : needs.commands) {
    // The compiler may stand behind a wrapper, as in `timeout 5 gcc`.
    for (auto word = command.begin(); word != command.end(); ++word) {
      std::string target;
      std::string program;
      if (word->starts_with('-') || !RE2::FullMatch(bare_tool_name(*word), tool, &target, &program)) continue;
      result.programs.insert(bare_tool_name(*word));
      targets.insert(target.starts_with(host_architecture()) && contains(target, "linux") ? "" : target);
      GccCommand({word + 1, command.end()}, needs.inputs, result).read(program);
      break;
    }
  }
  // Beside a cross compiler, the native one only builds a helper or a reference.
  if (targets.size() > 1) targets.erase("");
  if (targets.size() > 1)
    throw UsageError("one build of GCC has one target, but the recipe has {}.", fmt::join(targets, " and "));
  if (!targets.empty()) result.target = *targets.begin();
  static const RE2 decimal(R"((?i)decimal|[\d.]d[fdl]\b|mode_* ?\(_*[sdt]d)", RE2::Latin1);
  result.decimals = needs.inputs.empty() || any_matches(needs.inputs, decimal);
  return result;
}

}  // namespace bisect
