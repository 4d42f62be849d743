#include "recipes/draft/terminal.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/model/toolchain.h"
#include "recipes/load/missing_input.h"
#include "recipes/shell/shell_line.h"

namespace bisect {
namespace {

struct Typed {
  std::string command;
  std::string output;
};

std::string without_wrappers(std::string command) {
  static const RE2 wrapper(
      R"(^\s*(sudo|(/usr/bin/)?time( -[vp])?|timeout( -[sk] ?\w+| --\S+)* [\d.]+[smh]?) +)");
  while (RE2::Replace(&command, wrapper, "")) continue;
  return std::string(trim(command));
}

// Such a path is taken out later, which could not be done in text that only a shell can read.
std::string with_plain_homes(std::string command) {
  static const RE2 home(R"((^|[ =]|-[ILB])(~|\$\w+|\$\{\w+\})/)", RE2::Latin1);
  RE2::GlobalReplace(&command, home, "\\1/home/");
  return command;
}

std::string first_word(const std::string& command) {
  static const RE2 word(R"(^(?:[A-Z_]+=\S* +)*"?([^\s"]*))", RE2::Latin1);
  std::string found;
  RE2::PartialMatch(without_wrappers(command), word, &found);
  return found;
}

// In the next line, as Unix and Windows write it.
bool goes_on(const std::string& command) { return command.ends_with('\\') || command.ends_with(" ^"); }

// Sentences begin with "clang" too, and so do its messages.
bool calls_a_tool(const std::string& text) {
  static const RE2 arguments(R"(^\S+ +([-/]\w|--\w|[<@^\\]|\S+\.\w{1,4}( |$)))", RE2::Latin1);
  static const RE2 names_a_file(
      R"(\w\.(ll|mir|bc|mlir|c|C|cc|cpp|cppm|cxx|ii?|mm?|cu|cl|s|S|o|a|f90)\b| -( |$))", RE2::Latin1);
  static const RE2 archives(R"(\S*\bar(-\d+)? +-?\w+ +\S+\.a .*)", RE2::Latin1);
  const std::string command = without_wrappers(text);
  if (RE2::FullMatch(command, archives)) return true;
  return !tool_meant_by(first_word(command)).empty() && RE2::PartialMatch(command, arguments) &&
         (goes_on(command) || RE2::PartialMatch(command, names_a_file));
}

// As in `echo 'int a;' | clang -x c -`.
bool is_piped_into_a_tool(const std::string& text) {
  static const RE2 echoed(R"re((?:echo|printf) (?:-\w+ )?(?:'[^']*'|"[^"]*") *\| *(.*))re", RE2::Latin1);
  std::string rest;
  return RE2::FullMatch(text, echoed, &rest) && calls_a_tool(rest);
}

// The command after a prompt. Source has lines that begin with # or > too, so those need more to go by.
std::optional<std::string> after_prompt(std::string_view line) {
  static const RE2 prompt(
      R"(\s*((?:\(\S+\) ?)?(?:\[[^\]]*\] ?|[\w.-]+@[\w.-]+[^\s$#%>]*(?: [~/]\S*)? ?|[~/][^\s$#%>]* ?|(?:PS )?[A-Z]:\\[^>]*|PS ?)?))"
      "([$%#>]|\xE2\x9D\xAF|\xE2\x9E\x9C)( ?) *(.*?)\\s*",
      RE2::Latin1);
  std::string place;
  std::string sign;
  std::string blank;
  std::string command;
  if (!RE2::FullMatch(line, prompt, &place, &sign, &blank, &command)) return std::nullopt;
  const std::string program = first_word(command);
  const bool is_known = calls_a_tool(command) || program.starts_with("./") ||
                        has(Words{"cat", "echo"}, program) ||
                        (!tool_meant_by(program).empty() && contains(command, " -"));
  const bool is_sure =
      (!place.empty() && !place.starts_with("/*") && !place.starts_with("//")) || sign == "$" || sign == "%";
  return is_known || (is_sure && (command.empty() || !blank.empty())) ? std::optional(command) : std::nullopt;
}

std::vector<Typed> typed_in(const Passage& passage) {
  static const RE2 quoted("`([^`]+)`", RE2::Latin1);
  static const RE2 labelled(R"(^\W*(?:[A-Z][\w ]{0,30}:\W*\s)?(.*))", RE2::Latin1);
  static const RE2 program(R"(\s*\./[\w.-]+( [^:]*)?)", RE2::Latin1);
  std::vector<Typed> typed;
  bool is_listening = false;
  for (const auto line : lines_of(passage.text)) {
    if (is_listening && typed.back().output.empty() && goes_on(typed.back().command)) {
      typed.back().command.back() = ' ';
      typed.back().command += trim(line.substr(line.starts_with("> ") ? 2 : 0));
      continue;
    }
    const bool shows_file = is_listening && first_word(typed.back().command) == "cat";
    std::optional<std::string> command = after_prompt(line);
    // A script has no prompts.
    if (!command && line.starts_with("cat ") && contains(line, "<<")) command = trim(line);
    if (!command && (calls_a_tool(std::string(line)) || (!shows_file && RE2::FullMatch(line, program))))
      command = trim(line);
    if (std::string rest; !command && !passage.is_fenced && !contains(line, "`") &&
                          !contains(line, "Program arguments:") && !shows_file &&
                          RE2::FullMatch(line, labelled, &rest) && calls_a_tool(rest))
      command = rest;
    if (command) typed.push_back({*command});
    // In prose, the next paragraph is no longer output.
    is_listening = command || (is_listening && (passage.is_fenced || shows_file || !trim(line).empty()));
    if (is_listening && !command) typed.back().output.append(line) += '\n';
    re2::StringPiece rest(line);
    for (std::string span;
         !is_listening && !passage.is_fenced && RE2::FindAndConsume(&rest, quoted, &span);) {
      span = after_prompt(span).value_or(span);
      // These two read the report's block when they are given no file.
      if (calls_a_tool(span) ||
          RE2::PartialMatch(span, R"(^(\S*/)?(opt|llc) +--?(passes|mtriple|march|O\d))"))
        typed.push_back({span});
    }
  }
  return typed;
}

class TerminalReader {
 public:
  void read(const Typed& typed, bool is_fenced) {
    static const RE2 piece(R"re(((?:'[^']*'|"[^"]*"|[^;&]|&[^&;])+)(?:;|&&|$))re", RE2::Latin1);
    if (read_file_shown(typed, is_fenced)) return;
    bool belongs = false;
    re2::StringPiece rest(typed.command);
    for (std::string text; RE2::FindAndConsume(&rest, piece, &text);)
      belongs |= read_piece(without_wrappers(text));
    if (belongs) terminal.attempts.back().output += typed.output;
  }

  // The block after a command holds what it printed.
  void add_output(const std::string& text) {
    if (!terminal.attempts.empty() && terminal.attempts.back().output.empty())
      terminal.attempts.back().output = text;
  }

  Terminal terminal;

 private:
  bool read_file_shown(const Typed& typed, bool is_fenced) {
    static const RE2 cat(
        R"re(cat +(?:<<-? ?['"]?(\w+)['"]? *)?(?:> *)?([\w./+-]+)(?: *<<-? ?['"]?(\w+)['"]?)?)re");
    static const RE2 echo(R"re(echo +('[^']*'|"[^"]*") *> *([\w./+-]+))re", RE2::Latin1);
    std::string name;
    std::string text;
    std::string end;
    std::string other_end;
    if (RE2::FullMatch(typed.command, echo, &text, &name)) {
      text = text.substr(1, text.size() - 2) + "\n";
    } else if (RE2::FullMatch(typed.command, cat, &end, &name, &other_end)) {
      end += other_end;
      text = typed.output.substr(
          0, end.empty() ? std::string::npos : ("\n" + typed.output).find("\n" + end + "\n"));
      // In plain text nothing marks where the file ends and the prose goes on.
      if (const auto source = source_in_prose(text); !is_fenced && end.empty() && !source.empty())
        text.resize(text.rfind(source.back().text) + source.back().text.size());
    }
    if (!trim(text).empty()) terminal.files.emplace(fs::path(name).filename(), text);
    return !name.empty();
  }

  bool read_piece(const std::string& text) try {
    auto& attempts = terminal.attempts;
    const std::string program = first_word(text);
    const bool compiles = calls_a_tool(text) || is_piped_into_a_tool(text) ||
                          (has(Words{"opt", "llc"}, tool_meant_by(program)) && !contains(text, "-version"));
    const bool runs = !compiles && tool_meant_by(program).empty() &&
                      (program.starts_with("./") || program.starts_with("qemu-") || program == "a.out");
    if (!attempts.empty() && attempts.back().runs_program && text == "echo $?") {
      Step& last = attempts.back().steps.back();
      last = {.argv = {"sh", "-c", steps_text({last}) + "; echo $?"}};
      return true;
    }
    if (!compiles && (!runs || attempts.empty())) return false;
    const std::vector<Step> steps =
        parse_shell_line((program == "a.out" ? "./" : "") + with_plain_homes(text));
    if (compiles && (attempts.empty() || starts_anew(attempts.back(), steps)))
      attempts.push_back({.compiler = program});
    attempts.back().runs_program |= runs || tool_meant_by(steps.back().argv[0]) == "lli";
    attempts.back().steps.insert(attempts.back().steps.end(), steps.begin(), steps.end());
    return true;
  } catch (const UsageError&) {
    return false;  // prose with an apostrophe
  }

  // A link follows its compiles, but the same source is compiled again only for another try.
  static bool starts_anew(const Attempt& attempt, const std::vector<Step>& steps) {
    if (attempt.runs_program || shows_crash(attempt.output) || contains(attempt.output, "error: "))
      return true;
    const auto sources_of = [](const Step& step) {
      Words sources{step.input};
      for (size_t i = 1; i < step.argv.size(); ++i)
        sources.push_back(step.argv[i - 1] == "-o" ? "" : step.argv[i]);
      std::erase_if(
          sources, [](const std::string& word) { return !is_compiler_input(word) && !word.ends_with(".C"); });
      return sources;
    };
    const Words sources = sources_of(steps[0]);
    return std::any_of(attempt.steps.begin(), attempt.steps.end(), [&](const Step& earlier) {
      const Words before = sources_of(earlier);
      return std::find_first_of(sources.begin(), sources.end(), before.begin(), before.end()) !=
             sources.end();
    });
  }
};

}  // namespace

std::string tool_meant_by(const std::string& word) {
  static const RE2 decorated(
      R"((?:\S*[/\\])?x?(\S+?)(?:tk|[-_.]?(?:tk|trunk|tot|main|master|git|new|dev|head|latest|snapshot|mp|r?\d[\w.]*)|-[0-9a-f]{6,})*(?:\.exe)?)");
  std::string name;
  if (!RE2::FullMatch(word, decorated, &name)) return "";
  // llvm-lto2 and ld64.lld have digits of their own, and x86_64-linux-gnu-gcc its x.
  const std::string bare = bare_tool_name(word);
  if (bare.starts_with("x86") || bare.starts_with("llvm-")) name = bare;
  return family_of(name) == ToolFamily::none ? "" : name;
}

bool shows_crash(const std::string& output) {
  static const RE2 marks(
      "PLEASE submit|Stack dump|internal compiler error|LLVM ERROR|error in backend|frontend command failed|"
      "UNREACHABLE executed|confused by earlier errors|unable to execute command",
      RE2::Latin1);
  return RE2::PartialMatch(output, marks);
}

Terminal read_terminal(const BugReport& report) {
  TerminalReader reader;
  for (const Passage& passage : report.passages) {
    const std::vector<Typed> typed = typed_in(passage);
    for (const Typed& one : typed) reader.read(one, passage.is_fenced);
    if (typed.empty() && passage.is_fenced && source_suffix(passage).empty()) reader.add_output(passage.text);
  }
  return reader.terminal;
}

}  // namespace bisect
