// Chooses a recipe's steps among the commands that a bug report shows.
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "recipes/draft/clang_arguments.h"
#include "recipes/draft/input_files.h"
#include "recipes/draft/terminal.h"
#include "recipes/explain/variants.h"
#include "recipes/load/inputs.h"
#include "recipes/shell/run_lines.h"

namespace bisect {
namespace {

struct Candidate {
  std::vector<Step> steps;
  bool is_shown_to_fail = false;
  Words doubts;
};

// A heading, or Bugzilla's summary.
std::string title_of(const std::vector<Passage>& report) {
  static const RE2 title(R"((?m)^ *(?:# +|Summary:[ \t]+|(?:Subject: )?\[Bug [\w+-]+/\d+\] |Bug \d+ - )(.*))",
                         RE2::Latin1);
  std::string found;
  RE2::PartialMatch(report[0].text, title, &found);
  return printable(trim(found));
}

bool shows_compiler_crash(const std::string& text) {
  static const RE2 marks(
      "PLEASE submit|Stack dump|internal compiler error|LLVM ERROR|error in backend|frontend command failed|"
      "UNREACHABLE executed|confused by earlier errors|unable to execute command|fatal internal error",
      RE2::Latin1);
  return RE2::PartialMatch(text, marks);
}

// Only under a command do these words tell which program has died.
bool shows_crash(const std::string& output) {
  static const RE2 death(
      R"(Assertion .* failed|Aborted|[Ss]egmentation fault|Illegal instruction|Floating point exception|Bus error|Killed|\^C)",
      RE2::Latin1);
  return shows_compiler_crash(output) || RE2::PartialMatch(output, death);
}

bool shows_error(const std::string& output) { return contains(output, "error: "); }

bool shows_failed_compile(const std::string& text) {
  static const RE2 diagnostic(R"(:\d+: (fatal )?error: )", RE2::Latin1);
  return shows_compiler_crash(text) || RE2::PartialMatch(text, diagnostic);
}

Draft draft_from_test(const ShownSource& source) {
  const std::string name = "input" + source.suffix;
  const RecipeSpec test{.cells = {{.steps = parse_run_lines(source.text, name)}}};
  Draft draft{.steps = with_crashes_unexpected(test).value_or(test).cells[0].steps,
              .files = {{name, source.text}}};
  for (Step& step : draft.steps) {
    // Looking them up would turn the step into shell text.
    const auto headers = std::find(step.argv.begin() + 1, step.argv.end(), builtin_headers_mark);
    if (headers != step.argv.end() && headers - 1 != step.argv.begin() && !contains(source.text, "#include"))
      step.argv.erase(headers - 1, headers + 1);
  }
  remove_reporters_paths(draft);
  return draft;
}

// The command, after the earlier ones that make what it reads.
std::vector<Step> with_its_makers(const std::vector<Typed>& commands, size_t last) {
  std::vector<Step> steps = commands[last].steps;
  std::set<std::string> wanted = files_used_by(steps);
  for (size_t i = last; i-- > 0;) {
    const std::set<std::string> made = files_made_by(commands[i].steps);
    if (std::erase_if(wanted, [&](const std::string& name) { return made.contains(name); }) == 0) continue;
    wanted.merge(files_used_by(commands[i].steps));
    steps.insert(steps.begin(), commands[i].steps.begin(), commands[i].steps.end());
  }
  return steps;
}

// A stack dump joins its words with blanks and quotes nothing, so `default<O2>` is no redirection there.
void add_dumped_command(const std::string& text, std::vector<Candidate>& candidates) {
  static const RE2 dumped(R"((?m)Program arguments:[ \t]*(\S.*?)[ \t`]*$)", RE2::Latin1);
  std::string command;
  if (!RE2::PartialMatch(text, dumped, &command)) return;
  if (command.substr(0, command.find(' ')).ends_with(".exe")) command = replace_all(command, "\\", "/");
  const Words words = shell_split(command);
  if (words.empty()) return;
  Candidate& candidate = candidates.emplace_back(Candidate{{{.argv = fit_for_any_release(words, {})}}, true});
  if (has(words, "-cc1") && !is_input_name(words.back()))
    candidate.doubts = {"Missing: the report's -cc1 line is cut short, so it may lack options."};
}

// The likeliest comes first. Where nothing is shown to fail, all the commands run. The one at fault is then
// among them, and those that work do no harm.
std::vector<Candidate> candidates_in(const std::vector<Typed>& commands, const std::string& text) {
  std::vector<Candidate> candidates;
  const auto add_those_that = [&](bool (*fails)(const std::string&)) {
    for (size_t i = 0; i < commands.size(); ++i) {
      if (fails(commands[i].output)) candidates.push_back({with_its_makers(commands, i), true});
    }
  };
  add_those_that(shows_crash);
  add_dumped_command(text, candidates);
  add_those_that(shows_error);
  Candidate all{.is_shown_to_fail = shows_failed_compile(text)};
  for (const Typed& typed : commands)
    all.steps.insert(all.steps.end(), typed.steps.begin(), typed.steps.end());
  if (!all.steps.empty()) candidates.push_back(all);
  return candidates;
}

// For a report that shows only source. Options elsewhere in the text are as likely to be a workaround.
Candidate stand_in_for(const ShownSource& source, const std::string& title, const std::string& text) {
  static const RE2 option(R"((?:^|[\s`(])(-O\w|--?(?:std|target|passes)=[\w+.-]*\w|-[fmW][\w=+-]+))",
                          RE2::Latin1);
  const bool is_gcc = contains(lower_case(text), "gcc") && !contains(lower_case(text), "clang");
  const std::map<std::string, std::string> tools{{".ll", contains(title, "-passes=") ? "opt" : "llc"},
                                                 {".mir", "llc"},
                                                 {".mlir", "mlir-opt"},
                                                 {".f90", is_gcc ? "gfortran" : "flang"},
                                                 {".cpp", is_gcc ? "g++" : "clang++"}};
  Words argv{is_gcc ? "gcc" : "clang"};
  if (tools.contains(source.suffix)) argv = {tools.at(source.suffix)};
  re2::StringPiece rest(title);
  for (std::string word; RE2::FindAndConsume(&rest, option, &word);) argv.push_back(word);
  argv.emplace_back("<source>");
  return {{{.argv = argv}},
          shows_failed_compile(text),
          {fmt::format(
              "Missing: no command was found in the report. This one has {}.",
              argv.size() > 2 ? "only the title's options, so add the others" : "no options, so add them")}};
}

// Reporters leave out what they did not get to, or take for granted. So source without `main` is not linked,
// and a program is run unless its compile is what fails.
void finish_lone_compile(Draft& draft, bool is_shown_to_fail) {
  static const RE2 driver(R"(clang(\+\+)?|flang(-new)?|(.*-)?g(cc|\+\+|fortran))");
  static const RE2 says_what_to_make(
      R"( -([cSEr]|[cf]c1|fsyntax-only|shared|nostdlib|-analyze|-precompile)( |$))");
  static const RE2 is_about_linking(" -(fuse-ld=|flto|Wl,)");
  static const RE2 is_for_another_machine(R"(^\w+-\S*g(cc|\+\+)| --?target\b)");
  static const RE2 main(R"((?m)\bmain\s*\(|^\s*(?i:program) )", RE2::Latin1);
  Words& argv = draft.steps[0].argv;
  const std::string command = shell_join(argv);
  if (draft.steps.size() != 1 || !draft.missing.empty() || !RE2::FullMatch(argv[0], driver) ||
      RE2::PartialMatch(command, says_what_to_make))
    return;
  const auto has_main = [](const auto& file) { return RE2::PartialMatch(file.second, main); };
  if (std::none_of(draft.files.begin(), draft.files.end(), has_main)) {
    if (!RE2::PartialMatch(command, is_about_linking)) argv.emplace_back("-c");
  } else if (!is_shown_to_fail && !RE2::PartialMatch(command, is_for_another_machine)) {
    draft.steps.push_back({.argv = {"./" + *files_made_by(draft.steps).begin()}});
    draft.doubts.emplace_back(
        "The report does not show the compile fail, so a step that runs the program was added. If it is the "
        "compiler that crashes or hangs, remove that step and compare_output.");
  }
}

void say_how_it_is_judged(Draft& draft) {
  const auto runs_a_product = [](const Step& step) {
    return step.argv[0] == "lli" || (undecorated_tool_name(step.argv[0]).empty() &&
                                     !has(Words{"echo", "printf", "cat", "bash"}, step.argv[0]));
  };
  draft.compares_output = std::any_of(draft.steps.begin(), draft.steps.end(), runs_a_product);
  if (draft.compares_output) {
    draft.doubts.emplace_back(
        "What the good end prints and returns counts as right, so give --good and --bad.");
  } else {
    draft.doubts.emplace_back(
        "Missing: the report does not show these steps fail, and nothing checks what they write. Wrong or "
        "slow code "
        "needs a validator, a false warning needs -Werror=NAME, and a missing error needs `not` before the "
        "command.");
  }
}

// A report often begins with a command for a file that is only attached, and goes on to a reduced one.
Draft draft_from_commands(const std::vector<Passage>& report, const std::vector<ShownSource>& sources,
                          const std::string& text) {
  const Terminal terminal = read_terminal(report);
  std::vector<Candidate> candidates = candidates_in(terminal.commands, text);
  if (candidates.empty() && !sources.empty()) candidates = {stand_in_for(sources[0], title_of(report), text)};
  std::vector<Draft> drafts;
  for (const Candidate& candidate : candidates) {
    Draft& draft = drafts.emplace_back(Draft{.steps = candidate.steps, .doubts = candidate.doubts});
    add_inputs(draft, sources, terminal.files);
    finish_lone_compile(draft, candidate.is_shown_to_fail);
    if (!candidate.is_shown_to_fail) say_how_it_is_judged(draft);
    if (candidate.steps.size() < terminal.commands.size())
      draft.doubts.emplace_back("The report shows other commands too. See that the one at fault was taken.");
    if (draft.missing.empty()) return draft;
  }
  return drafts.empty() ? Draft{} : drafts[0];
}

}  // namespace

Draft draft_from_issue(const fs::path& markdown) {
  // Reports that were moved from Bugzilla have an invisible blank after each #, and a log may have colours.
  std::string text = read_as_typed(markdown);
  RE2::GlobalReplace(&text, RE2(R"(&#8203;|\x1b\[[\d;]*[mK])", RE2::Latin1), "");
  const std::vector<Passage> report = passages_of(text);
  const std::vector<ShownSource> sources = sources_in(report);
  const auto test = std::find_if(sources.begin(), sources.end(), [](const ShownSource& source) {
    return RE2::PartialMatch(source.text, R"((?m)^\W*RUN:)");
  });
  Draft draft = test != sources.end() ? draft_from_test(*test) : draft_from_commands(report, sources, text);
  if (draft.steps.empty())
    throw UsageError("{} has no `Program arguments:` line, RUN: line, compiler command or source.",
                     markdown.string());
  remove_debug_options(draft);
  draft.description = title_of(report);
  return draft;
}

}  // namespace bisect
