#include "recipes/judge/stack_trace.h"

#include <re2/re2.h>

#include <map>
#include <optional>

namespace bisect {
namespace {

constexpr size_t frames_kept = 32;
constexpr int calls_that_mean_recursion = 20;

struct Frame {
  std::string function;
  bool is_machinery = false;
};

std::optional<Frame> parse_frame(std::string_view line) {
  static const RE2 lldb(R"(frame #\d+: 0x[0-9a-f]+ [^`]*`?(.*))");
  static const RE2 numbered(R"(^\s*#\d+\s+(?:0x[0-9a-fA-F]+\s*)?(?:in )?(.*))");
  static const RE2 without_symboliser(R"(^\d+\s+\S+\s+0x[0-9a-fA-F]+\s*(.*))");
  static const RE2 gcc(R"(^0x[0-9a-f]+ ([A-Za-z_].*))");
  static const RE2 location(R"((^| )(\(\S+\+0x[0-9a-f]+\)|\+ \d+|at \S+:\d+|from /|\S+:\d+(:\d+)?$).*)");
  static const RE2 system_library(
      R"(\blib(c|pthread|system_\w+)(-[\d.]+)?\.(so|dylib)|\./(nptl|signal|stdlib|assert|malloc|intl|csu)/|sysdeps/)");
  static const RE2 machinery(
      R"(PrintStackTrace|SignalHandler|CleanupOnSignal|CrashRecoveryContext\w*::Handle|^_*(GI_+)?(restore_rt|sigtramp|)"
      R"(sigaction|pthread_kill\w*|raise|gsignal|abort|assert_\w+|libc_message\w*|malloc_printerr|sanitizer.*|[a-z]+san_.*|)"
      R"(interceptor_.*)$|report_(fatal|bad_alloc)_error|llvm_unreachable_internal|__glibcxx_assert_fail|LLVMErrorHandler|Process::Exit|)"
      R"(^(crash_signal|internal_error|fancy_abort|_fatal_insn\w*|\w+_check_failed|diagnostic_\w+(::\w+)?)$)");
  std::string rest;
  if (!RE2::PartialMatch(line, lldb, &rest) && !RE2::PartialMatch(line, numbered, &rest) &&
      !RE2::PartialMatch(line, without_symboliser, &rest) && !RE2::PartialMatch(line, gcc, &rest)) {
    return std::nullopt;
  }
  RE2::Replace(&rest, location, "");
  Frame frame{plain_function_name(rest)};
  if (frame.function == "??") frame.function.clear();
  frame.is_machinery =
      RE2::PartialMatch(line, system_library) || RE2::PartialMatch(frame.function, machinery);
  return frame;
}

}  // namespace

std::string plain_function_name(std::string_view declaration) {
  static const RE2 noise(R"((\(anonymous namespace\)|\{anonymous\})::|\[abi:\w+\])");
  static const RE2 operator_name(R"(\boperator\s*(\(\)|[^\w\s(]+))");
  std::string text(declaration);
  RE2::GlobalReplace(&text, noise, "");
  RE2::GlobalReplace(&text, operator_name, "operator");
  std::string name;
  int depth = 0;
  for (const char c : text) {
    if (c == '(' && depth == 0) break;
    if (c == '<') ++depth;
    if (depth == 0) name += c;
    if (c == '>' && depth > 0) --depth;
  }
  name = trim(name);
  return name.substr(name.find_last_of(" *&") + 1);
}

Words frames_in(const std::string& text) {
  Words frames;
  std::map<std::string, int> calls;
  for (const auto line : lines_of(text)) {
    if (!calls.empty() && trim(line).empty()) break;  // a sanitizer goes on with other stacks
    const auto frame = parse_frame(line);
    if (!frame) continue;
    if (frame->is_machinery && calls.empty()) frames.clear();
    if (frame->is_machinery) continue;
    frames.push_back(frame->function);
    if (!frame->function.empty()) ++calls[frame->function];
  }
  // Where endless recursion overflows the stack is chance. The functions that recur are not.
  Words recurring;
  for (const auto& [function, count] : calls) {
    if (count >= calls_that_mean_recursion && frames.size() > 200) recurring.push_back(function);
  }
  if (!recurring.empty()) return recurring;
  frames.resize(calls.empty() ? 0 : std::min(frames.size(), frames_kept));
  return frames;
}

std::string pass_in(const std::string& text) {
  static const RE2 running(R"re(Running pass ['"]([^\n]+?)['"](?: on |\n|$))re");
  static const RE2 manager(
      R"(Pass ?Manager|Adaptor|^(module|cgscc|function|loop|loop-mssa|machine-function|devirt)[(<])");
  static const RE2 parameters("<.*>$");
  static const RE2 gcc(R"(during \w+ pass: (\S+))");
  std::string innermost;
  RE2::PartialMatch(text, gcc, &innermost);
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, running, &name);) {
    if (!RE2::PartialMatch(name, manager)) innermost = name;
  }
  RE2::Replace(&innermost, parameters, "");
  return innermost;
}

}  // namespace bisect
