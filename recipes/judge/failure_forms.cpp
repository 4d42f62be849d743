#include "recipes/judge/failure_forms.h"

#include <re2/re2.h>

#include <array>

#include "bisect/base/files.h"
#include "bisect/base/text.h"
#include "recipes/judge/form_parts.h"
#include "recipes/judge/front_end_forms.h"
#include "recipes/judge/stack_trace.h"
#include "recipes/judge/wording.h"

namespace bisect {
namespace {

using Recognised = std::optional<Failure>;

Failure failed_assertion(std::string expression, const std::string& file, const std::string& function) {
  static const Pattern with_text(R"re((?s)(.*?)\s*(?:&&\s*|!)"(.*)"\)*)re");
  Failure failure{.kind = FailureKind::assertion, .summary = "Assertion `" + expression + "' failed"};
  std::string text;
  RE2::FullMatch(std::string(expression), with_text, &expression, &text);
  failure.signature = {.message = stable_text(text),
                       .condition = replace_all(expression, " ", ""),
                       .file = fs::path(file).filename(),
                       .function = plain_function_name(function)};
  if (!failure.signature.function.empty()) failure.summary += " in " + failure.signature.function;
  return failure;
}

Recognised assertion(const std::string& text) {
  static const Pattern glibc(R"(([^\s:]+):\d+: (?:(.*): )?Assertion [`'](.*)' failed)");  // and libstdc++
  static const Pattern macos(R"(Assertion failed: \((.*)\), function (.*), file (.*), line \d+)");
  static const Pattern musl(R"(Assertion failed: (.*) \(([^\s:]+): (.*): \d+\))");
  static const Pattern libcxx(R"(([^\s:]+):\d+: (?:libc\+\+ Hardening )?assertion (.*) failed: )");
  static const Pattern bare(R"(Assertion (?:[`'](.*)' failed|failed: (.*)))");
  std::string file;
  std::string function;
  std::string expression;
  if (RE2::PartialMatch(text, glibc, &file, &function, &expression) ||
      RE2::PartialMatch(text, macos, &expression, &function, &file) ||
      RE2::PartialMatch(text, musl, &expression, &file, &function) ||
      RE2::PartialMatch(text, libcxx, &file, &expression)) {
    return failed_assertion(expression, file, function);
  }
  std::string unquoted;
  if (RE2::PartialMatch(text, bare, &expression, &unquoted))
    return failed_assertion(expression + unquoted, "", "");
  return std::nullopt;
}

Recognised unreachable(const std::string& text) {
  static const Pattern form(R"((?:^(.*)\n)?UNREACHABLE executed(?: at (.*):\d+)?)");
  std::string message;
  std::string file;
  if (!RE2::PartialMatch(text, form, &message, &file)) return std::nullopt;
  Failure failure = with_message(FailureKind::assertion, "UNREACHABLE executed: " + message, message);
  failure.signature.file = fs::path(file).filename();
  return failure;
}

Recognised machine_verifier(const std::string& text) {
  static const Pattern form(R"(\*\*\* Bad machine code: (.*?) \*\*\*)");
  std::string reason;
  if (!RE2::PartialMatch(text, form, &reason)) return std::nullopt;
  return with_message(FailureKind::verifier, "Bad machine code: " + reason, reason);
}

// The closing line is the same for every fault. The first line of prose before it is the reason.
Recognised ir_verifier(const std::string& text) {
  static const Pattern closing(R"(Broken (module|function) found)");
  static const Pattern not_a_reason(
      R"(^(\s|$|[;!%@}]|ptr |label |i\d+\W|void |define |in function |\*\*\*|\S+:$)|warning:|remark:)");
  if (!RE2::PartialMatch(text, closing)) return std::nullopt;
  for (const auto line : lines_of(text)) {
    if (RE2::PartialMatch(line, not_a_reason)) continue;
    return with_message(FailureKind::verifier, std::string(line),
                        RE2::PartialMatch(line, closing) ? "" : std::string(line));
  }
  return std::nullopt;
}

// Unrelated bugs share these words, so the operation and its type are what identifies one.
Recognised selection_failure(const std::string& text) {
  static const Pattern global(
      R"(((?:cannot select|unable to (?:legalize|map|translate|lower)[ \w]*|instruction is not legal): )(.*?)(?: \(in function|$))");
  static const Pattern dag(R"(Cannot (?:yet )?select: (.*))");
  static const Pattern generic_instruction(
      R"((?:\(([^()]+)\).* = )?[a-z ]*\b(G_\w+(?: intrinsic\(@[\w.]+\))?))");
  static const Pattern node(R"(^(?:\w+: )?([\w.]+)[\w,]* = (?:<<)?([A-Za-z_][\w:]*))");
  std::string verb;
  std::string subject;
  std::string type;
  std::string operation;
  if (RE2::PartialMatch(text, dag, &subject)) {
    verb = "Cannot select: ";
    RE2::PartialMatch(subject, node, &type, &operation);
  } else if (RE2::PartialMatch(text, global, &verb, &subject)) {
    RE2::PartialMatch(subject, generic_instruction, &type, &operation);
  } else {
    return std::nullopt;
  }
  const std::string what = operation.empty() ? stable_text(replace_all(subject, "%llvm.", "llvm."))
                           : type.empty()    ? operation
                                             : type + " = " + operation;
  Failure failure = with_message(FailureKind::fatal_error, verb + what, verb.substr(0, verb.size() - 2));
  failure.signature.detail = what;
  return failure;
}

Recognised fatal_error(const std::string& text) {
  static const Pattern form(R"((?:LLVM ERROR|fatal error: error in backend): (.*))");
  std::string message;
  if (!RE2::PartialMatch(text, form, &message)) return std::nullopt;
  if (RE2::PartialMatch(message, "pass is not registered|^unknown (\\w+ )?pass")) {
    return with_message(FailureKind::rejected_input, message, message);
  }
  if (message.starts_with("out of memory"))
    return with_message(FailureKind::out_of_memory, "LLVM ERROR: " + message, "");
  return with_message(FailureKind::fatal_error, "LLVM ERROR: " + message, message);
}

Recognised back_end_diagnostic(const std::string& text) {
  static const Pattern in_function(R"(\bin function \S+ .*?\): (.*))");
  static const Pattern without_source(
      R"((?:error: <unknown>:0(?::0)?:|<(?:unknown|inline asm)>:\d+(?::\d+)?: error:) (.*))");
  static const Pattern error_line(R"(^(.*\berror: .*))");
  std::string line;
  std::string message;
  if (!RE2::PartialMatch(text, error_line, &line) || (!RE2::PartialMatch(line, in_function, &message) &&
                                                      !RE2::PartialMatch(line, without_source, &message))) {
    return std::nullopt;
  }
  return with_message(FailureKind::error, "error: " + message, message);
}

// The first that matches decides, so the specific forms stand before those that they also print.
constexpr std::array bug_forms{
    recognise_sanitizer, recognise_gcc_error,    recognise_flang_error, assertion,
    unreachable,         machine_verifier,       ir_verifier,           selection_failure,
    fatal_error,         recognise_halide_error, back_end_diagnostic};

}  // namespace

std::optional<Failure> recognise_bug(const std::string& text) {
  for (const auto form : bug_forms) {
    if (auto failure = form(text)) return failure;
  }
  return std::nullopt;
}

std::optional<Failure> recognise_sanitizer(const std::string& text) {
  static const Pattern report(
      R"((?:==\d+==\s*(?:ERROR|WARNING)|^WARNING): (\w+Sanitizer: .*?)(?: on | \(|: |$))");
  static const Pattern undefined(R"(([^\s:]+):\d+(?::\d+)?: runtime error: (.*))");
  std::string file;
  std::string message;
  if (RE2::PartialMatch(text, report, &message))
    return with_message(FailureKind::sanitizer, message, message);
  if (!RE2::PartialMatch(text, undefined, &file, &message)) return std::nullopt;
  Failure failure = with_message(FailureKind::sanitizer, "runtime error: " + message, message);
  failure.signature.detail = fs::path(file).filename();
  return failure;
}

std::optional<Failure> recognise_unknown_processor(const std::string& text) {
  static const Pattern form(R"(('.*' is not a recognized processor))");
  std::string message;
  if (!RE2::PartialMatch(text, form, &message)) return std::nullopt;
  return with_message(FailureKind::rejected_input, message, message);
}

std::optional<Failure> recognise_missing_library(const std::string& text) {
  static const std::string library = R"((?:\S*/)?(?:lib[^\s/:]+\.(?:a|so|dylib|o)|\w*crt[\w.-]*\.o))";
  static const Pattern linker("((?:cannot (?:find|open)|file not found:|no such file or directory:) '?" +
                              library +
                              R"(\b|(?:cannot find|unable to find library|library not found for) -l[^\s:]+|)"
                              R"(library '\S+' not found))");
  static const Pattern driver(
      R"(error: (cannot find (?:ROCm|HIP|CUDA|libdevice)[^;]*|no library 'libomptarget\S+' found))");
  std::string message;
  if (!RE2::PartialMatch(text, linker, &message) && !RE2::PartialMatch(text, driver, &message))
    return std::nullopt;
  Failure failure = with_message(FailureKind::rejected_input, "a library is missing: " + message, message);
  failure.is_obstacle = true;
  return failure;
}

std::optional<Failure> recognise_rejected_input(const std::string& text) {
  static const Pattern invalid_module(
      R"(input module (cannot be verified|is broken)|does not verify as correct)");
  static const Pattern refusal(
      R"(((?i:)"
      // The target.
      R"(unable to get target for|no available targets are compatible|does not support generation of this file type|)"
      R"((?:unknown|invalid|unsupported) (?:(?:offload )?target|arch name|(?:\w+ )?gpu architecture)|)"
      // An option or its value.
      R"((?:unknown|unrecogni[sz]ed|unsupported|invalid|illegal|no such) (?:command.line |warning )?(?:option|flag|switch)|)"
      R"((?:unknown|unrecogni[sz]ed) (?:command line )?argument|(?:unsupported|unexpected) argument '|^usage: |)"
      R"(for the --?\S* option:|cannot specify -|invalid (?:integral )?value '.*' in '|(?:bad|unknown) value \S+ for \S*-m|)"
      R"(only -std=|invalid linker name|no checks enabled|)"
      // A pass.
      R"(unknown (?:\w+ )?pass|invalid \S+ pass parameter|\S+ \S+ is not registered\.|syntax for the new pass manager|)"
      R"(unable to parse pass pipeline|)"
      // The input.
      R"(could not open input file|can't open file|(?:\S+: )?no such file or directory|invalid record|invalid bitcode|)"
      R"(unknown attribute kind|no check strings found|(?:parse|syntax) error).*))");
  std::string message;
  if (RE2::PartialMatch(text, invalid_module)) {
    message = lines_of(text).at(0);
    return with_message(FailureKind::rejected_input, "the input cannot be verified: " + message, message);
  }
  // A diagnostic quotes the source, which may say anything, so only a refusal before it counts.
  auto diagnostic = recognise_diagnostic(text);
  const size_t end = diagnostic ? text.rfind('\n', text.find(diagnostic->signature.place)) + 1 : text.size();
  if (!RE2::PartialMatch(text.substr(0, end), refusal, &message)) return diagnostic;
  // What follows only tells the user what to try.
  static const Pattern advice(R"((\.\s+Try: |, see --version|, please use ).*)");
  RE2::Replace(&message, advice, "");
  return with_message(FailureKind::rejected_input, message, message);
}

std::optional<Failure> recognise_checker(const std::string& text) {
  static const Pattern file_check(
      R"(:\d+:\d+: error: (?:[\w-]+: )?(?:expected string not found|excluded string found|string occurred|)"
      R"(is (?:not )?on the (?:same )?line|no match expected|match on wrong).*\n(.*))");
  static const Pattern ptxas(R"(^ptxas .*?(?:error|fatal)\s*: (.*))");
  static const Pattern spirv_val(R"(^error: (?:line )?\d+: (.*))");
  static const Pattern spirv_id(R"('?\d+\[%[\w.]+\]'?)");
  std::string message;
  // Before LLVM 7 the error of a CHECK-NOT quotes the output, and a note quotes the directive.
  static const Pattern old_exclusion(R"(note: [\w-]+: pattern specified here\n(.*))");
  if (RE2::PartialMatch(text, old_exclusion, &message) || RE2::PartialMatch(text, file_check, &message)) {
    const std::string directive(
        trim(message.substr(std::min(message.find_first_not_of(";/# \t"), message.size()))));
    return Failure{.kind = FailureKind::wrong_output,
                   .summary = "FileCheck fails at " + directive,
                   .signature = {.detail = directive}};
  }
  if (!RE2::PartialMatch(text, ptxas, &message) && !RE2::PartialMatch(text, spirv_val, &message))
    return std::nullopt;
  std::string without_ids = message;
  RE2::GlobalReplace(&without_ids, spirv_id, "");
  return with_message(FailureKind::rejected_output, message, without_ids);
}

}  // namespace bisect
