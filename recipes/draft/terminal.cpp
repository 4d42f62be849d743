#include "recipes/draft/terminal.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/model/toolchain.h"
#include "recipes/draft/sources.h"
#include "recipes/shell/shell_line.h"

namespace bisect {
namespace {

// What to write for `<name>`, which stands between `before` and `after`. Nothing if it is two redirections.
std::optional<std::string> in_place_of(const std::string& name, std::string_view before,
                                       std::string_view after) {
  static const RE2 means_input(
      R"((?i)(.*[ _-])?(in|input|source|src|file|filename|test|testcase|repro\w*|ir|code))");
  static const RE2 goes_on_with_file(R"(^ *[^ |&;>-])", RE2::Latin1);
  std::string word = replace_all(name, " ", "-");
  if (contains(name, "."))
    return RE2::PartialMatch(after, goes_on_with_file) ? std::nullopt : std::optional(word);
  if (after.starts_with('/')) return "/home";
  if (after.starts_with('.') || before.ends_with(" -o ")) return word;
  if (!after.empty() && after[0] != ' ') return std::nullopt;
  return before.ends_with(' ') && RE2::FullMatch(name, means_input) ? "'<source>'" : "'<" + name + ">'";
}

// Reporters write `<in>.ll` for a file whose name does not matter.
std::string without_placeholders(std::string command) {
  static const RE2 placeholder(R"(^<([A-Za-z]+(?: [A-Za-z]+)+|[\w./-]+)>)", RE2::Latin1);
  const std::vector<ShellToken> tokens = shell_tokens(command);
  for (size_t i = tokens.size(); i-- > 0;) {
    const std::string_view before = std::string_view(command).substr(0, tokens[i].start);
    const std::string_view rest = std::string_view(command).substr(before.size());
    std::string name;
    if (!RE2::PartialMatch(rest, placeholder, &name)) continue;
    if (!before.empty() && !before.ends_with(' ') && !before.ends_with('=')) continue;
    if (const auto word = in_place_of(name, before, rest.substr(name.size() + 2)))
      command.replace(before.size(), name.size() + 2, *word);
  }
  return command;
}

// Without wrappers such as `time`. A path from a variable becomes one that is plainly the reporter's, because
// it could not be taken out of text that only a shell can read.
std::string plain_command(std::string command) {
  static const RE2 wrapper(
      R"(^\s*(sudo|(LD_LIBRARY_)?PATH=\S*|(/usr/bin/)?time( -[vp])?|timeout( -[sk] ?\w+| --\S+)* [\d.]+[smh]?) +)");
  static const RE2 home(R"((^|[ =]|-[ILB])(~|\$\w+|\$\{\w+\})/)", RE2::Latin1);
  command = without_placeholders(command);
  while (RE2::Replace(&command, wrapper, "")) continue;
  RE2::GlobalReplace(&command, home, "\\1/home/");
  // ROCm's names for Clang would run the machine's own, whichever toolchain is under test.
  RE2::Replace(&command, R"(^(\S*/)?hipcc )", "clang++ -x hip ");
  RE2::Replace(&command, R"(^(?:\S*/)?amd([cf]lang))", "\\1");
  // GCC's developers call the compiler proper, which is not on any PATH.
  if (RE2::Replace(&command, R"(^\S*\bcc1 )", "gcc -S ") ||
      RE2::Replace(&command, R"(^\S*\bcc1plus )", "g++ -S "))
    command = replace_all(command, " -quiet", "");
  return command;
}

// Sentences begin with "clang" too, and so do its messages. So a command must go on as one does.
bool calls_a_tool(const std::string& text) {
  static const RE2 command(
      R"re((?:[A-Z_]+=\S* +)*"?([^\s"]+)"? +(?:[-/]\w|--\w|'?[<@^\\]|\S+\.\w{1,4}(?: |$)).*)re", RE2::Latin1);
  static const RE2 has_input(R"(\w\.\w{1,4}\b|<source>| -( |$)|[\\^]$|^\S*\b(opt|llc) )", RE2::Latin1);
  std::string program;
  return RE2::FullMatch(text, command, &program) && !undecorated_tool_name(program).empty() &&
         RE2::PartialMatch(text, has_input) && !contains(text, "-version");
}

// Whatever follows a sure prompt is a command. Other lines may be source or a quotation, so they must look
// like one.
std::optional<std::string> command_in(std::string_view line, bool is_in_file) {
  static const RE2 prompt(
      R"(\s*(?:(?:\(\S+\) ?)?(?:\[[^\]]*\]|[\w.-]+@[^\s$#%>]+(?: [~/]\S*)?) ?[$%#>]|(?:[\w.:~/-]+(?: \w+)?)? ?\$|%|)"
      "\xE2\x9D\xAF|\xE2\x9E\x9C)(?: +(.*?))?\\s*",
      RE2::Latin1);
  static const RE2 lead(R"(\s*(?:(?:PS|[A-Z]:\\)[^>]*>|[$#>+]|(;+|//|[A-Z][\w ]{0,30}:))?\s*(.*?)\s*)",
                        RE2::Latin1);
  static const RE2 other_command(
      R"((\./[\w.-]+|(\S*/)?(qemu-\S+|spike|wine|wasmtime|valgrind))( [^:]*)?|cat [^,]*[.<]\S.*|echo .*[|>].*)",
      RE2::Latin1);
  std::string command;
  std::string remark;
  if (RE2::FullMatch(line, prompt, &command)) return command;
  RE2::FullMatch(line, lead, &remark, &command);
  if (!remark.empty() && (is_in_file || remark == "Program arguments:")) return std::nullopt;
  const std::string plain = plain_command(command);
  if (calls_a_tool(plain) || (remark.empty() && RE2::FullMatch(plain, other_command))) return command;
  return std::nullopt;
}

// Unix and Windows mark a command that goes on in the next line. Bugzilla wraps a long one without a mark.
bool join_next_line(std::string& command, std::string_view next, bool is_fenced) {
  static const RE2 more(R"((--?[a-zA-Z]\S*|\S+\.(c|C|cc|cpp|cxx|ii?|ll))( .*)?)", RE2::Latin1);
  if (command.ends_with('\\') || command.ends_with(" ^")) {
    command.pop_back();
  } else if (is_fenced || command.size() < 45 || !RE2::FullMatch(next, more)) {
    return false;
  }
  command.append(" ").append(trim(next.substr(next.starts_with("> ") ? 2 : 0)));
  return true;
}

struct TypedLine {
  std::string command;
  std::string output;
};

std::vector<TypedLine> typed_lines_in(const Passage& passage) {
  static const RE2 quoted(R"(`(?:\$ )?([^`]+)`)", RE2::Latin1);
  std::vector<TypedLine> typed;
  bool is_output = false;
  for (const auto line : lines_of(passage.text)) {
    if (is_output && typed.back().output.empty() &&
        join_next_line(typed.back().command, line, passage.is_fenced))
      continue;
    const bool is_in_file = is_output && typed.back().command.starts_with("cat ");
    if (const auto command = command_in(line, is_in_file)) {
      typed.push_back({*command});
      is_output = true;
    } else if (is_output && (passage.is_fenced || is_in_file || !trim(line).empty())) {
      typed.back().output.append(line) += '\n';
    } else if (!passage.is_fenced) {
      is_output = false;
      re2::StringPiece rest(line);
      for (std::string span; RE2::FindAndConsume(&rest, quoted, &span);) {
        if (calls_a_tool(plain_command(span)) || span.starts_with("./")) typed.push_back({span});
      }
    }
  }
  return typed;
}

// False if the command is no `cat` or `echo` of a file.
bool read_shown_file(const TypedLine& typed, bool is_fenced, Terminal& terminal) {
  static const RE2 cat(
      R"re(cat +(?:<<-? *['"\\]?([^\s'">]+)['"]? *)?(?:> *)?([\w./+-]+)(?: *<<-? *['"\\]?([^\s'"]+)['"]?)?)re");
  static const RE2 echo(R"re(echo +('[^']*'|"[^"]*") *> *([\w./+-]+))re", RE2::Latin1);
  std::string name;
  std::string text;
  std::string end;
  std::string other_end;
  if (RE2::FullMatch(typed.command, echo, &text, &name)) {
    text = text.substr(1, text.size() - 2) + "\n";
  } else if (RE2::FullMatch(typed.command, cat, &end, &name, &other_end)) {
    end += other_end;
    text = typed.output;
    if (!end.empty()) {
      text = text.substr(0, ("\n" + text).find("\n" + end + "\n"));
    } else if (!is_fenced) {
      text = up_to_end_of_source(text);
    }
  }
  if (!trim(text).empty()) terminal.files.emplace(fs::path(name).filename(), text);
  return !name.empty();
}

// Split at ; and &&, and without a remark at the end.
Words commands_of(std::string line) {
  static const RE2 remark(R"(^([^'"]*?) +(//|<-+|-+>|=>) .*)", RE2::Latin1);
  RE2::Replace(&line, remark, "\\1");
  Words commands;
  size_t start = 0;
  for (const ShellToken& token : shell_tokens(line)) {
    if (!token.is_operator || (token.text != ";" && token.text != "&&")) continue;
    commands.emplace_back(trim(line.substr(start, token.start - start)));
    start = token.start + token.text.size();
  }
  commands.emplace_back(trim(line.substr(start)));
  return commands;
}

// No list of emulators and validators is needed, because they are given what a tool has made.
bool belongs(const std::vector<Step>& steps, const std::vector<Typed>& earlier) {
  static const Words only_look = split("cat cd chmod echo file gdb less lldb ls rm vi vim", ' ');
  const std::set<std::string> used = files_used_by(steps);
  const auto is_compile = [&](Step step) {
    if (const std::string* text = shell_text_of(step)) return calls_a_tool(*text);
    const std::string tool = undecorated_tool_name(step.argv[0]);
    return tool == "opt" || tool == "llc" ||
           (!tool.empty() && (step.piped || std::any_of(used.begin(), used.end(), is_input_name)));
  };
  if (contains(steps_text(steps), "-version")) return false;
  if (std::any_of(steps.begin(), steps.end(), is_compile)) return true;
  return !has(only_look, steps[0].argv[0]) &&
         std::any_of(earlier.begin(), earlier.end(), [&](const Typed& one) {
           const std::set<std::string> made = files_made_by(one.steps);
           return std::find_first_of(made.begin(), made.end(), used.begin(), used.end()) != made.end();
         });
}

void read_commands(const TypedLine& typed, std::vector<Typed>& commands) try {
  const size_t first = commands.size();
  for (const auto& text : commands_of(typed.command)) {
    std::vector<Step> steps = parse_shell_line(plain_command(text));
    if (steps[0].argv[0] == "a.out") steps[0].argv[0] = "./a.out";
    if (belongs(steps, commands)) commands.push_back({steps});
  }
  if (commands.size() > first) commands.back().output = typed.output;
} catch (const UsageError&) {
  // It was an empty prompt, or a sentence with an apostrophe.
}

}  // namespace

Terminal read_terminal(const std::vector<Passage>& report) {
  Terminal terminal;
  for (const Passage& passage : report) {
    const std::vector<TypedLine> lines = typed_lines_in(passage);
    for (const TypedLine& typed : lines) {
      if (!read_shown_file(typed, passage.is_fenced, terminal)) read_commands(typed, terminal.commands);
    }
    // The block after a command holds what it printed.
    if (lines.empty() && passage.is_fenced && source_suffix(passage).empty() && !terminal.commands.empty() &&
        terminal.commands.back().output.empty())
      terminal.commands.back().output = passage.text;
  }
  return terminal;
}

bool is_input_name(const std::string& word) {
  static const RE2 input(
      R"(<source>|<stdin>|[^-].*\.(ll|mir|bc|mlir|c|C|cc|cpp|cppm|cxx|ii?|mm?|cu|cl|hip|hlsl|s|S|o|a|lds|[fF](90|95|03|08)?|cuf)(\.txt)?)");
  return RE2::FullMatch(word, input);
}

std::set<std::string> files_made_by(const std::vector<Step>& steps) {
  std::set<std::string> made;
  for (const Step& step : steps) {
    if (!step.output.empty()) made.insert(fs::path(step.output).filename());
    const auto flag = std::find(step.argv.begin(), step.argv.end() - 1, "-o");
    const std::string tool = undecorated_tool_name(step.argv[0]);
    if (flag != step.argv.end() - 1) {
      made.insert(fs::path(flag[1]).filename());
    } else if (step.argv[0].ends_with("objcopy")) {
      made.insert(fs::path(step.argv.back()).filename());
    } else if (RE2::FullMatch(bare_tool_name(step.argv[0]), "(.*-)?ar") && step.argv.size() > 2) {
      made.insert(fs::path(step.argv[2]).filename());
    } else if (has(step.argv, "-c") || has(step.argv, "-S") || tool == "llc" || tool == "llvm-as") {
      // These name their output after their input.
      for (const fs::path input : step.argv) {
        if (!is_input_name(input)) continue;
        for (const char* suffix : {".o", ".s", ".bc", ".ll"}) made.insert(input.stem().string() + suffix);
        made.erase(input.filename());
      }
    } else if (!tool.empty()) {
      made.insert("a.out");
    }
  }
  return made;
}

std::set<std::string> files_used_by(const std::vector<Step>& steps) {
  std::set<std::string> used;
  for (const Step& step : steps) {
    used.insert(fs::path(step.input).filename());
    for (size_t i = 0; i < step.argv.size(); ++i) {
      if (i == 0 || step.argv[i - 1] != "-o") used.insert(fs::path(step.argv[i]).filename());
    }
  }
  return used;
}

}  // namespace bisect
