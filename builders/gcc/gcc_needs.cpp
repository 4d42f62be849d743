#include "builders/gcc/gcc_needs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "builders/common/command_line.h"

namespace bisect {
namespace {

class GccCommand : CommandLine {
 public:
  GccCommand(const CommandLine& line, GccNeeds& needs) : CommandLine(line), needs_(needs) {}

  // `program` is without a target's name.
  void read(const std::string& program) {
    bool links = !has_flag("-[cSE]|-MM?|-fsyntax-only|--version|-dump(version|machine)");
    std::set<std::string> libraries{"libgcc"};
    for (const auto& [name, language] : gcc_languages()) {
      const bool is_own = language.has_program(program);
      if (is_own || has_flag(language.signs)) needs_.languages.insert(name);
      if (is_own) libraries.insert(language.library);
      links &= program != language.compiler;
    }
    if (has_flag("-fopenmp|-fopenacc|-ftree-parallelize-loops=\\S+")) libraries.insert("libgomp");
    if (has_flag("-fsanitize=\\S+")) libraries.insert({"libsanitizer", "libstdc++-v3"});
    // From 16 on, the driver links it without being asked.
    if (has_flag("-latomic") || !has_inputs() || an_input_has("[Aa]tomic")) libraries.insert("libatomic");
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
    needs_.decimals |= an_input_has(R"((?i)decimal|[\d.]d[fdl]\b|mode_* ?\(_*[sdt]d)");
  }

 private:
  [[nodiscard]] bool an_input_includes(const std::string& header) const {
    return an_input_has(R"((?m)^\s*#\s*include\s*<(?:)" + header + ")>");
  }

  GccNeeds& needs_;
};

struct GccCall {
  std::string name;     // as the recipe has it
  std::string target;   // "" for this machine
  std::string program;  // the name without a target's
  Words arguments;
};

// The compiler may stand behind a wrapper, as in `timeout 5 gcc`.
std::optional<GccCall> gcc_call_in(const Words& command) {
  static const RE2 with_target(R"((?:([\w.-]+)-)?([\w+]+))");
  static const RE2 native(RE2::QuoteMeta(host_architecture()) + R"((-\w+)?-linux(-gnu)?)");
  for (auto word = command.begin(); word != command.end(); ++word) {
    GccCall call{.name = bare_tool_name(*word), .arguments = {word + 1, command.end()}};
    // These are links to the system's GCC, whose place a test gives to ours.
    if (call.name == "cc" || call.name == "c++") call.name = call.name == "cc" ? "gcc" : "g++";
    if (word->starts_with('-') || !RE2::FullMatch(call.name, with_target, &call.target, &call.program))
      continue;
    if (RE2::FullMatch(call.target, native)) call.target.clear();
    for (const auto& [name, language] : gcc_languages()) {
      if (language.has_program(call.program)) return call;
    }
  }
  return std::nullopt;
}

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
  GccNeeds result{.languages = {"c"},
                  .options = {"--disable-lto", "--disable-analyzer", "--disable-plugin", "--without-isl",
                              "--disable-multilib"},
                  .decimals = needs.inputs.empty()};
  std::vector<GccCall> calls;
  std::set<std::string> targets;
  for (const auto& command : needs.commands) {
    if (const auto call = gcc_call_in(command)) targets.insert(calls.emplace_back(*call).target);
  }
  // Beside a cross compiler, the native one only builds a helper or a reference.
  if (targets.size() > 1) targets.erase("");
  if (targets.size() > 1)
    throw UsageError("one build of GCC has one target, but the recipe has {}.", fmt::join(targets, " and "));
  if (!targets.empty()) result.target = *targets.begin();
  for (const auto& call : calls) {
    result.programs.insert(call.name);
    if (call.target == result.target) GccCommand({call.arguments, needs.inputs}, result).read(call.program);
  }
  // Otherwise that driver would look for a library that was not built.
  if (!result.libraries.empty() && !result.libraries.contains("libatomic"))
    result.options.insert("--disable-libatomic");
  return result;
}

}  // namespace bisect
