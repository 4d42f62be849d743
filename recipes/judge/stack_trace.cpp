#include "recipes/judge/stack_trace.h"

#include <re2/re2.h>

#include <map>
#include <optional>

namespace bisect {
namespace {

constexpr size_t frames_kept = 32;
constexpr int calls_that_mean_recursion = 20;

constexpr size_t deepest_handler = 16;

enum class Role {
  own,       // the program at its work
  runtime,   // the C library or a sanitizer, which deliver a signal and raise one
  reporter,  // it announces the failure
  start,     // it starts the process or a thread
};

struct Frame {
  std::string function;
  Role role = Role::own;
};

Role role_of(std::string_view line, const std::string& function) {
  static const RE2 start(R"(^_*(libc_start|start_thread|thread_start|clone3?$))");
  static const RE2 runtime_file(
      R"(\blib(c|pthread|system_\w+)(-[\d.]+)?\.(so|dylib)|linux-vdso|\./(nptl|signal|stdlib|assert|malloc|intl|csu)/|sysdeps/)");
  static const RE2 runtime_function(
      R"(^_*(GI_+)?(restore_rt|sigtramp|sigaction|pthread_kill\w*|raise|gsignal|abort|assert_\w+|libc_message\w*|)"
      R"(malloc_printerr|sanitizer.*|[a-z]+san_.*|interceptor_.*)$)");
  // Whatever GCC and Flang call theirs, they take a message as printf does.
  static const RE2 takes_message(R"(char const\*, \.\.\.\)|va_list)");
  static const RE2 reports(
      R"(PrintStackTrace|SignalHandler|^crash_signal$|(fatal|internal|bad_alloc)_error$|unreachable_internal$|)"
      R"(_(abort|assert_fail|check_failed)$|^_fatal_insn)");
  if (RE2::PartialMatch(function, start)) return Role::start;
  if (RE2::PartialMatch(line, runtime_file) || RE2::PartialMatch(function, runtime_function))
    return Role::runtime;
  if (RE2::PartialMatch(line, takes_message) || RE2::PartialMatch(function, reports)) return Role::reporter;
  return Role::own;
}

std::optional<Frame> parse_frame(std::string_view line) {
  static const RE2 lldb(R"(frame #\d+: 0x[0-9a-f]+ [^`]*`?(.*))");
  static const RE2 numbered(R"(^\s*#\d+\s+(?:0x[0-9a-fA-F]+\s*)?(?:in )?(.*))");
  static const RE2 without_symboliser(R"(^\d+\s+\S+\s+0x[0-9a-fA-F]+\s*(.*))");
  static const RE2 gcc(R"(^0x[0-9a-f]+ ([A-Za-z_].*))");
  static const RE2 location(R"((^| )(\(\S+\+0x[0-9a-f]+\)|\+ \d+|at \S+:\d+|from /|\S+:\d+(:\d+)?$).*)");
  std::string rest;
  if (!RE2::PartialMatch(line, lldb, &rest) && !RE2::PartialMatch(line, numbered, &rest) &&
      !RE2::PartialMatch(line, without_symboliser, &rest) && !RE2::PartialMatch(line, gcc, &rest)) {
    return std::nullopt;
  }
  RE2::Replace(&rest, location, "");
  Frame frame{plain_function_name(rest)};
  if (frame.function == "??") frame.function.clear();
  frame.role = role_of(line, frame.function);
  return frame;
}

// The first stack, without the runtime's frames at its outer end.
std::vector<Frame> stack_in(const std::string& text) {
  std::vector<Frame> stack;
  for (const auto line : lines_of(text)) {
    if (!stack.empty() && trim(line).empty()) break;  // a sanitizer goes on with other stacks
    const auto frame = parse_frame(line);
    if (frame && frame->role == Role::start) break;
    if (frame) stack.push_back(*frame);
  }
  while (!stack.empty() && stack.back().role == Role::runtime) stack.pop_back();
  return stack;
}

// A frame belongs to the handler by its place, whatever its name: it lies further in than the delivery of the
// signal, which is the first run of the runtime's frames, or than a function that reports the failure.
size_t frames_of_handler(const std::vector<Frame>& stack) {
  size_t count = 0;
  bool is_delivered = false;
  for (size_t i = 0; i < std::min(stack.size(), deepest_handler); ++i) {
    const bool is_runtime = stack[i].role == Role::runtime;
    if (stack[i].role == Role::reporter || (is_runtime && (!is_delivered || count == i))) count = i + 1;
    is_delivered |= is_runtime;
  }
  return count;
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
  const std::vector<Frame> stack = stack_in(text);
  for (size_t i = frames_of_handler(stack); i < stack.size(); ++i) {
    if (stack[i].role == Role::runtime) continue;
    frames.push_back(stack[i].function);
    if (!stack[i].function.empty()) ++calls[stack[i].function];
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
