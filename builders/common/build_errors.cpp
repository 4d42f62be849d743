#include "builders/common/build_errors.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/machine_fault.h"
#include "builders/common/host_needs.h"

namespace bisect {
namespace {

// Only a runaway template has more.
constexpr size_t longest_error = 20000;

using LogLines = std::vector<std::string_view>;

// The line that points into the source above it.
bool is_caret(std::string_view line) {
  static const RE2 caret(R"([\s|]*~*\^[~ ]*)");
  return RE2::FullMatch(line, caret);
}

// Quoted source and echoed commands may hold any words, so only the tools' own messages are judged.
LogLines tool_messages(const LogLines& lines) {
  static const RE2 numbered_source(R"(^\s*\d+ \| )");
  static const RE2 status(R"(^\[\d+/\d+\] |^FAILED: |^ninja: (Entering|build stopped: (subcommand|cannot)))");
  LogLines messages;
  for (size_t i = 0; i < lines.size(); ++i) {
    const bool quoted =
        RE2::PartialMatch(lines[i], numbered_source) || (i + 1 < lines.size() && is_caret(lines[i + 1]));
    const bool command = i > 0 && lines[i - 1].starts_with("FAILED: ");
    if (!quoted && !command && !trim(lines[i]).empty() && !RE2::PartialMatch(lines[i], status)) {
      messages.push_back(lines[i]);
    }
  }
  return messages;
}

void throw_if_machine_fault(const LogLines& lines, const LogLines& messages) {
  // From a recipe these could be the bug. From a compiler or a build tool they are not.
  static const RE2 fault(
      "Cannot allocate memory|Resource temporarily unavailable|out of memory allocating|LLVM ERROR: out of "
      "memory|"
      R"((^|: |\d )(Killed|Terminated)(: \d+)?($|  | \(program)|interrupted by user|/[^\s:]*: (command )?not found$|)"
      R"(^g?make\S*: \*\*\* \[.*\] (Killed|Terminated|Error 137)$|^ccache: error)");
  for (const auto line : messages) {
    if (machine_fault_in(line) || RE2::PartialMatch(line, fault)) {
      throw MachineError("the build failed because of this machine, not the revision: {}",
                         shorten(trim(line), 300));
    }
  }
  // A compiler, linker or TableGen that rejects its input says why. One that was killed leaves nothing.
  static const RE2 compiler_step(
      R"(^\[\d+/\d+\] (Building \w+ object |Linking |Precompiling |Building \S+\.inc\.\.\.))");
  for (size_t i = 1; i + 2 < lines.size(); ++i) {
    if (lines[i].starts_with("FAILED: ") && RE2::PartialMatch(lines[i - 1], compiler_step) &&
        (lines[i + 2].starts_with("ninja: ") || lines[i + 2].starts_with("["))) {
      throw MachineError(
          "the compiler stopped without a message while making {}; it was probably killed. Try fewer --jobs.",
          trim(lines[i].substr(8)));
    }
  }
}

// Its place among the messages, or else that of the last one.
size_t first_error_among(const LogLines& messages) {
  static const RE2 error(
      R"((?i)\berror\b ?(:|\[|at |in )|\w+Error: |undefined (reference|symbol)|multiple definition|)"
      R"(: \*\*\* |\*\*\* .* \*\*\*|)"
      R"(cannot find -l|: (command )?not found$|^(make\S*|\S*env): \S+: No such file or directory$|is missing on your system)");
  static const RE2 is_no_error(R"(: (warning|note): |^checking |^-- |\(ignored\)$)");
  static const RE2 sought_by_configure(R"(configure: (line )?\d+: .*not found$)");
  static const RE2 gives_no_reason(R"(: \*\*\* \[)");
  const auto is = [&](size_t i, const RE2& kind) {
    return i < messages.size() && RE2::PartialMatch(messages[i], kind);
  };
  size_t first = 0;
  while (first < messages.size() &&
         (!is(first, error) || is(first, is_no_error) || is(first, sought_by_configure)))
    ++first;
  // Configure scripts do without many programs, and put stars before mere notices. So those lines count only
  // where the build stops.
  if (first > 0 && is(first - 1, sought_by_configure)) return first - 1;
  if (is(first, error) && !is(first, gives_no_reason)) return first;
  while (first > 0 && messages[first - 1].starts_with("*** ")) --first;
  return std::min(first, messages.size() - 1);
}

std::string error_line(const LogLines& messages, size_t first) {
  // CMake puts the reason on the next line.
  const bool continues = messages[first].starts_with("CMake Error") && messages[first].ends_with(":") &&
                         first + 1 < messages.size();
  return std::string(trim(messages[first])) + (continues ? " " + std::string(trim(messages[first + 1])) : "");
}

// From the includes and instantiations that lead to the error, to the last of its notes.
std::string error_with_context(const LogLines& lines, std::string_view error) {
  static const RE2 leads_to_it(
      R"(^In file included from |^\s+from \S+:\d+|: (In|At) \w+ |: in function |:\s+(recursively )?required (from|by) |)"
      R"(^Traceback |^  File "|^    \S|^--   (No p|P)ackage ')");
  static const RE2 belongs_to_it(
      R"(^\s|^$|: note: |^In file included from |^>>> |^Call Stack |first defined here)");
  const auto at =
      std::find_if(lines.begin(), lines.end(), [&](auto line) { return line.data() == error.data(); });
  auto begin = at;
  while (begin != lines.begin() && RE2::PartialMatch(begin[-1], leads_to_it)) --begin;
  auto end = at + 1;
  // CMake indents neither its request to set these variables nor their names.
  if (contains(error, "set to NOTFOUND")) end += std::min<std::ptrdiff_t>(2, lines.end() - end);
  while (end != lines.end() && (RE2::PartialMatch(*end, belongs_to_it) || is_caret(*end) ||
                                (end + 1 != lines.end() && is_caret(end[1]))))
    ++end;
  return shorten(trim(fmt::format("{}", fmt::join(begin, end, "\n"))), longest_error);
}

std::map<std::string, std::set<size_t>> error_lines_of(const LogLines& messages) {
  static const RE2 located(R"(^([^\s:]+):(\d+):(?:\d+:)? (?:fatal )?error: )");
  std::map<std::string, std::set<size_t>> lines;
  for (const auto message : messages) {
    std::string path;
    size_t line = 0;
    if (RE2::PartialMatch(message, located, &path, &line))
      lines[fs::path(path).lexically_normal()].insert(line);
  }
  return lines;
}

}  // namespace

void throw_if_a_check_was_killed(const std::string& log) {
  static const RE2 silent(R"((FAILED: .*)\n.*\n\s*ninja: build stopped)", RE2::Latin1);
  static const RE2 killed(
      R"((?m)^(.*(?:Killed signal terminated|unable to execute command: Killed|terminated with signal 9\b|)"
      R"(virtual memory exhausted|out of memory allocating|No space left on device).*|\s*Killed(?:: 9)?)$)",
      RE2::Latin1);
  if (std::string line; RE2::PartialMatch(log, silent, &line) || RE2::PartialMatch(log, killed, &line))
    throw MachineError("a compiler was stopped by this machine during one of CMake's checks: {}",
                       shorten(trim(line), 300));
}

Unbuildable diagnose_build(const ProcessResult& result, const fs::path& source) {
  if (result.ending == Ending::signalled)
    throw MachineError("the build was ended by {}.", signal_name(result.code));
  std::string log = replace_all(printable(result.output + result.errors), source.string() + "/", "");
  RE2::GlobalReplace(&log, R"((\.\./)+)" + RE2::QuoteMeta(source.filename().string()) + "/", "");
  const LogLines lines = lines_of(log);
  const LogLines messages = tool_messages(lines);
  throw_if_machine_fault(lines, messages);

  static const RE2 in_the_source(
      R"(:\d+: (fatal )?error: |[Uu]ndefined (reference|symbol)|multiple definition|duplicate symbol)");
  static const RE2 may_be_mended(
      "CMake Error|No such file or directory|file not found|cannot find -l|library .*not found|No module "
      "named|"
      "internal compiler error|PLEASE submit a bug report|Permission denied");
  if (messages.empty())
    return {.first_error = fmt::format("the build exited with status {}", result.code),
            .log = log,
            .lasting = false};
  const size_t first = first_error_among(messages);
  const std::string error = error_line(messages, first);
  const std::string whole = error_with_context(lines, messages[first]);
  const Lack lack = lacked_by_host(whole, source);
  // An upgrade may mend a header of the machine's.
  const bool is_outside = error.starts_with('/') && !error.starts_with(source.parent_path().string());
  const size_t failed = log.find("FAILED: ");
  return {.first_error = shorten(error, 2000),
          .log = shorten(failed == std::string::npos ? log : log.substr(failed), 6000),
          .lasting = !is_outside && RE2::PartialMatch(error, in_the_source) &&
                     !RE2::PartialMatch(log, may_be_mended),
          .error_lines = error_lines_of(messages),
          .whole_error = whole,
          .lacks = lack.advice,
          .lacked_name = lack.name};
}

}  // namespace bisect
