#include "recipes/shell/shell_line.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/base/secrets.h"

namespace bisect {
namespace {

bool is_assignment(const std::string& word) {
  static const RE2 assignment(R"(^[A-Za-z_]\w*=)");
  return RE2::PartialMatch(word, assignment);
}

bool is_shell_word(const std::string& word) {
  static const Words words{"if",     "then",  "else",    "elif",  "fi",   "for",    "while", "until",  "do",
                           "done",   "case",  "esac",    "!",     "{",    "}",      "cd",    "export", "set",
                           "unset",  "exit",  "exec",    ".",     ":",    "source", "[[",    "time",   "trap",
                           "ulimit", "umask", "command", "pushd", "popd", "eval",   "shopt"};
  return has(words, word);
}

// Moves `NAME=value`, `env` and `not` from the front of the words into the step.
void absorb_prefixes(Step& step) {
  Words& argv = step.argv;
  while (argv.size() > 1) {
    const std::string first = argv[0];
    if (is_assignment(first)) {
      step.environment[first.substr(0, first.find('='))] = first.substr(first.find('=') + 1);
    } else if (fs::path(first).filename() == "not") {
      step.expect = step.expect == Expect::success ? Expect::failure : Expect::success;
      if (argv[1] == "--crash" && argv.size() > 2) {
        step.expect = Expect::crash;
        argv.erase(argv.begin());
      }
    } else if (first != "env" || argv[1].starts_with('-')) {
      break;
    }
    argv.erase(argv.begin());
  }
}

bool checks_output(const std::string& program) {
  static const Words checkers{"FileCheck", "count", "grep",      "diff", "cmp",
                              "test",      "ptxas", "spirv-val", "lli"};
  return has(checkers, fs::path(program).filename().string()) || program.starts_with("FileCheck-");
}

// False if the redirection is not one that a step can hold.
bool redirect(Step& step, const std::string& how, const std::string& file) {
  // bisect opens a step's files, and these would then be its own streams.
  if (file.starts_with("/dev/std") || file.starts_with("/dev/fd/") || file.starts_with("/proc/self/"))
    return false;
  if (how == "<") {
    step.input = file;
  } else if (how == "2>") {
    step.errors = file;
  } else if (!step.merge_errors && has(Words{">", ">>", "1>", "1>>", "&>", "&>>"}, how)) {
    step.output = file;
    step.append = how.ends_with(">>");
    step.merge_errors = how.starts_with('&');
  } else {
    return false;
  }
  return true;
}

// Nothing if the tokens need a real shell.
std::optional<std::vector<Step>> steps_of(const std::vector<ShellToken>& tokens, const Words& builtins = {}) {
  std::vector<Step> steps(1);
  for (size_t i = 0; i < tokens.size(); ++i) {
    const ShellToken& token = tokens[i];
    if (token.expands) return std::nullopt;
    if (!token.is_operator) {
      steps.back().argv.push_back(token.text);
    } else if (token.text == "2>&1") {
      steps.back().merge_errors = true;
    } else if (has(Words{"|", "|&", "&&", "\n"}, token.text) ||
               (token.text == ";" && i + 1 == tokens.size())) {
      steps.back().merge_errors |= token.text == "|&";
      if (!steps.back().argv.empty()) steps.push_back({.piped = token.text.starts_with('|')});
    } else if (++i == tokens.size() || tokens[i].is_operator || tokens[i].expands ||
               !redirect(steps.back(), token.text, tokens[i].text)) {
      return std::nullopt;
    }
  }
  if (steps.back().argv.empty() && !steps.back().piped) steps.pop_back();
  for (auto& step : steps) {
    absorb_prefixes(step);
    if (step.argv.empty() || (is_shell_word(step.argv[0]) && !has(builtins, step.argv[0])) ||
        is_assignment(step.argv[0]))
      return std::nullopt;
    step.validator = &step != steps.data() && checks_output(step.argv[0]);
  }
  return steps;
}

// Whether the line can change the shell for the lines after it.
bool changes_shell(const std::vector<ShellToken>& tokens) {
  static const Words words =
      split("cd pushd popd export set unset shopt umask ulimit trap source . function", ' ');
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (i > 0 && !tokens[i - 1].is_operator && !is_shell_word(tokens[i - 1].text)) continue;
    const bool ends = i + 1 == tokens.size() || tokens[i + 1].is_operator;
    if (has(words, tokens[i].text) || (is_assignment(tokens[i].text) && (ends || tokens[i].expands)))
      return true;
  }
  return false;
}

// One step that runs the lines as lit does, up to the first that fails.
Step in_one_shell(const Words& lines) {
  return {.argv = {"bash", "-o", "pipefail", "-c", fmt::format("{{ {}\n}}", fmt::join(lines, "\n} && { "))}};
}

// A plain `cd` or `export` is followed here, so that the programs after it are still steps of their own.
bool is_followed(const Step& step) {
  if (step.argv[0] == "cd") return step.argv.size() == 2 && !step.argv[1].starts_with('-');
  return step.argv[0] != "export" || std::all_of(step.argv.begin() + 1, step.argv.end(), is_assignment);
}

// `shell` has the folder and the variables that the steps before have left.
void add_in_shell(Step step, Step& shell, std::vector<Step>& steps) {
  if (step.argv[0] == "cd") {
    const std::string& to = step.argv[1];
    shell.folder = to.starts_with(scratch_mark) ? to : (fs::path(shell.folder) / to).string();
  } else if (step.argv[0] == "export") {
    for (auto word = step.argv.begin() + 1; word != step.argv.end(); ++word)
      shell.environment[word->substr(0, word->find('='))] = word->substr(word->find('=') + 1);
  } else {
    step.folder = shell.folder;
    step.environment.insert(shell.environment.begin(), shell.environment.end());
    step.validator |= !steps.empty() && fs::path(step.argv[0]).filename() == "FileCheck";
    steps.push_back(std::move(step));
  }
}

}  // namespace

std::vector<Step> parse_lines_of_one_shell(const Words& lines) {
  std::vector<Step> steps;
  Step shell;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const std::vector<ShellToken> tokens = shell_tokens(*line);
    if (tokens.empty()) continue;
    auto own = steps_of(tokens, {"cd", "export"});
    if (own && !std::all_of(own->begin(), own->end(), is_followed)) own.reset();
    if (!own && changes_shell(tokens)) {
      add_in_shell(in_one_shell({line, lines.end()}), shell, steps);
      break;
    }
    for (auto& step : own ? *own : parse_shell_line(*line)) add_in_shell(step, shell, steps);
  }
  return steps;
}

std::vector<Step> parse_shell_line(const std::string& line) {
  const std::vector<ShellToken> tokens = shell_tokens(line);
  if (tokens.empty()) throw UsageError("a command is empty.");
  for (const auto& token : tokens) {
    if (token.is_operator && contains("'\"", token.text))
      throw UsageError("a quote ({}) is not closed in: {}", token.text, line);
  }
  if (tokens.back().is_operator && contains("|&& < >> 2>", tokens.back().text)) {
    throw UsageError("nothing follows '{}' in: {}", tokens.back().text, line);
  }
  if (auto steps = steps_of(tokens); steps && !steps->empty()) return *steps;
  if (!find_program("bash")) return {{.argv = {"sh", "-c", line}}};
  // In `! llc 2>&1 | grep ERROR` the compiler's own status is not meant to count.
  const bool negates = std::ranges::any_of(tokens, [](const ShellToken& token) { return token.text == "!"; });
  return {{.argv = negates ? Words{"bash", "-c", line} : Words{"bash", "-o", "pipefail", "-c", line}}};
}

std::vector<Step> parse_words(const Words& words) {
  static const Words operators{"|", "&&", "<", ">", "2>", "2>&1"};
  if (words.size() == 1 && contains(words[0], " ") && !is_file(words[0])) return parse_shell_line(words[0]);
  std::vector<ShellToken> tokens;
  for (const auto& word : words) tokens.push_back({word, has(operators, word)});
  if (auto steps = steps_of(tokens); steps && !steps->empty()) return *steps;
  return {{.argv = words}};
}

void add_validator(CellSpec& cell, std::vector<Step> validator) {
  const Step& last = cell.steps.back();
  const auto flag = std::find(last.argv.begin(), last.argv.end() - 1, "-o");
  const bool names_a_file =
      !last.output.empty() || (flag != last.argv.end() - 1 && !is_standard_output(flag[1]));
  // `llc a.ll` writes a.s without being told to.
  const auto is_implied_output = [&](const std::string& word) {
    return std::any_of(last.argv.begin() + 1, last.argv.end(), [&](const fs::path& input) {
      return input.has_extension() && input.extension() != fs::path(word).extension() &&
             fs::path(word).has_extension() && input.stem() == fs::path(word).stem();
    });
  };
  const Words& words = validator.at(0).argv;
  validator[0].piped = !names_a_file && validator[0].input.empty() &&
                       std::none_of(words.begin() + 1, words.end(), is_implied_output);
  for (auto& step : validator) cell.steps.emplace_back(std::move(step)).validator = true;
}

std::vector<Words> commands_in(const std::string& script) {
  std::vector<Words> commands(1);
  for (const auto& token : shell_tokens(script)) {
    Words& command = commands.back();
    if (token.is_operator && !contains(token.text, "<") && !contains(token.text, ">")) {
      if (!command.empty()) commands.emplace_back();
    } else if (command.empty() && is_assignment(token.text)) {
      const size_t equals = token.text.find('=');
      if (is_secret(token.text.substr(0, equals), token.text.substr(equals + 1))) continue;
      command.push_back(token.text.substr(equals + 1));  // LLC=bin/llc, INPUT=/tmp/x.ll
      commands.emplace_back();
    } else if (!command.empty() || !is_shell_word(token.text)) {
      command.push_back(token.text);
    }
  }
  if (commands.back().empty()) commands.pop_back();
  return commands;
}

}  // namespace bisect
