#include "recipes/judge/front_end_forms.h"

#include <set>

#include "bisect/base/files.h"
#include "recipes/judge/form_parts.h"

namespace bisect {
namespace {

constexpr size_t most_diagnostic_bytes = 256 << 10;

}  // namespace

std::optional<Failure> recognise_diagnostic(const std::string& text) {
  static const Pattern error(R"(([^\s:]+):(\d+)(?::\d+)?: (?:fatal )?error: (.*))");
  // -Werror names the warning in brackets, and so does clang-tidy its check. That outlasts any rewording.
  static const Pattern tagged(R"((.*) \[(?:-Werror[,=])?(?:-W)?([\w+.=-]+)(?:,-warnings-as-errors)?\])");
  static const Pattern intermediate(R"(\.(ll|mir|bc)(\.txt)?$|^<stdin>$)");
  static const Pattern too_old(
      R"(file not found|' was not found|No such file|only available with|[Uu]nknown (key|enumerated))");
  std::string file;
  std::string line;
  std::string message;
  if (!RE2::PartialMatch(text, error, &file, &line, &message)) return std::nullopt;
  file = fs::path(file).filename();
  std::string words = message;
  std::string tag;
  RE2::FullMatch(message, tagged, &words, &tag);
  Failure failure = with_message(FailureKind::rejected_input, file + ":" + line + ": " + message, words);
  failure.signature.place = file + ":" + line;
  failure.signature.condition = tag == "-Werror" || tag == "clang-diagnostic-error" ? "" : tag;
  failure.rejects_source = !RE2::PartialMatch(file, intermediate) && !RE2::PartialMatch(message, too_old);
  return failure;
}

std::string diagnostics_in(const std::string& text) {
  static const Pattern diagnostic(R"((?i)(^|: )(warning|remark|error|optimized|missed): )");
  // An older release names the very warning that it does not have.
  static const Pattern about_options("unknown warning option|unrecognized command.line option");
  std::string kept;
  if (!RE2::PartialMatch(text, diagnostic)) return kept;
  std::set<std::string_view> seen;
  for (const auto line : lines_of(text)) {
    if (kept.size() < most_diagnostic_bytes && RE2::PartialMatch(line, diagnostic) &&
        !RE2::PartialMatch(line, about_options) && seen.insert(line).second)
      kept.append(line) += '\n';
  }
  return kept;
}

Failure warning_as_failure(const std::string& line) {
  Failure failure = with_message(FailureKind::warning, shorten(line, 300), line);
  failure.output = line;
  return failure;
}

std::optional<Failure> recognise_gcc_error(const std::string& text) {
  static const Pattern internal(R"(internal compiler error: (.*))");
  static const Pattern located(R"((.*?) ?\bin (.+), at (?:\S*/)?([\w.+-]+?)\.(\w+):\d+)");
  static const Pattern verifier(R"(error: (.*)\n(?s:.*)internal compiler error: .*verif.* failed)");
  static const Pattern signal(R"(Segmentation fault|Bus error|Aborted|Illegal instruction|Floating point)");
  static const Pattern bails_out(R"(:\d+: confused by earlier errors, bailing out)");
  std::string message;
  if (!RE2::PartialMatch(text, internal, &message)) {
    // This is all that a release says of an internal error after a diagnostic.
    if (!RE2::PartialMatch(text, bails_out)) return std::nullopt;
    return Failure{.kind = FailureKind::crash, .summary = "confused by earlier errors, bailing out"};
  }
  const std::string summary = "internal compiler error: " + message;
  std::string words;
  std::string function;
  std::string file;
  std::string suffix;
  if (RE2::FullMatch(message, located, &words, &function, &file, &suffix)) {
    Failure failure = with_message(FailureKind::assertion, summary, words);
    // One function has many checks, but their line numbers move. GCC 12 renamed its .c files to .cc.
    failure.signature.function = failure.signature.condition = function;
    failure.signature.file = file + (suffix == "c" ? ".cc" : "." + suffix);
    return failure;
  }
  if (RE2::PartialMatch(text, verifier, &words)) return with_message(FailureKind::verifier, summary, words);
  if (!RE2::PartialMatch(message, signal)) return with_message(FailureKind::fatal_error, summary, message);
  Failure failure{.kind = FailureKind::crash, .summary = summary};
  if (contains(message, "Segmentation") || contains(message, "Bus")) failure.signature.detail = "SIGSEGV";
  return failure;
}

std::optional<Failure> recognise_flang_error(const std::string& text) {
  static const Pattern internal(R"(^fatal internal error: (.*?)(?: at (\S+)\(\d+\))?$)");
  static const Pattern check(R"(CHECK\((.*)\) failed(?:: (.*))?)");
  // Lowering gives its reason as a diagnostic. The line after it is the same for every reason.
  static const Pattern gives_up(R"(error: (?:loc\(.*?\): )?(?:\S+:\d+: )?(.*)\nLLVM ERROR: aborting$)");
  std::string message;
  std::string file;
  if (!RE2::PartialMatch(text, internal, &message, &file)) {
    if (!RE2::PartialMatch(text, gives_up, &message)) return std::nullopt;
    return with_message(FailureKind::fatal_error, message, message);
  }
  std::string condition;
  std::string words = message;
  RE2::FullMatch(message, check, &condition, &words);
  Failure failure = with_message(FailureKind::assertion, "fatal internal error: " + message, words);
  failure.signature.condition = replace_all(condition, " ", "");
  failure.signature.file = fs::path(file).filename();
  return failure;
}

std::optional<Failure> recognise_halide_error(const std::string& text) {
  // The parts stand on one line up to Halide 19, unless it writes to a terminal, and later on three.
  static const Pattern internal(R"(Internal [Ee]rror at (\S+):\d+(?: triggered by user code at \S*:)?\s*)"
                                R"((?:Condition failed: (.*?)(?::?\n|: |:?\z))?(?:Error: ?)?(.*))");
  static const Pattern user(
      R"((?:^Unhandled exception: (?:Error:)?|(?:what\(\):\s*|exception of type Halide::\w+: )Error:|)"
      R"(^User error triggered at .*(?:\nCondition failed: .*)?(?:\nError:)?)\s*(.*))");
  static const Pattern aftermath(R"(^(Aborted|Abort trap|terminate called|Stack dump).*)");
  std::string file;
  std::string condition;
  std::string message;
  if (RE2::PartialMatch(text, internal, &file, &condition, &message)) {
    RE2::Replace(&message, aftermath, "");
    Failure failure = with_message(
        FailureKind::assertion, "Internal error: " + (trim(message).empty() ? condition : message), message);
    failure.signature.file = fs::path(file).filename();
    failure.signature.condition = replace_all(condition, " ", "");
    return failure;
  }
  if (!RE2::PartialMatch(text, user, &message)) return std::nullopt;
  // Halide aborts where another front end would exit.
  Failure failure = with_message(FailureKind::fatal_error, "Error: " + message, message);
  failure.rejects_source = !message.starts_with("Did not understand Halide target");
  return failure;
}

}  // namespace bisect
