// The input and the command in a bug report.
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/model/toolchain.h"
#include "recipes/draft/clang_arguments.h"
#include "recipes/draft/draft.h"
#include "recipes/draft/implied_options.h"
#include "recipes/draft/terminal.h"
#include "recipes/draft/wrong_code.h"
#include "recipes/explain/variants.h"
#include "recipes/load/inputs.h"
#include "recipes/shell/run_lines.h"

namespace bisect {
namespace {

using Sources = std::vector<Passage>;

Sources sources_in(const BugReport& report) {
  Sources sources;
  for (const Passage& passage : report.passages) {
    if (passage.is_fenced && !source_suffix(passage).empty()) sources.push_back(passage);
  }
  for (const bool is_fenced : {false, true}) {
    for (const Passage& passage : sources.empty() ? report.passages : std::vector<Passage>{}) {
      const Sources found = passage.is_fenced == is_fenced ? source_in_prose(passage.text) : Sources{};
      sources.insert(sources.end(), found.begin(), found.end());
    }
  }
  return sources;
}

// The compiler that the report is about, or "".
std::string subject_of(std::string text) {
  // Compiler Explorer's address has "gcc" in it whichever is meant, and the compiler that does well is not at
  // fault.
  static const RE2 beside_the_point(
      R"((?i)\w+\.godbolt\.org|GCC installation: \S+|--gcc-\S+|\S*/gcc/\S+|)"
      R"((accepted by|works (fine )?(with|in|on)|unlike|compiles (fine )?(with|in|on)) (gcc|g\+\+|clang)|)"
      R"((gcc|g\+\+|clang)\S*( (trunk|and|msvc|edg|icc|both|all|also|correctly|[\d.]+),?)* (accept|compiles|is fine|handles))",
      RE2::Latin1);
  RE2::GlobalReplace(&text, beside_the_point, "");
  const auto mentions = [&](const char* pattern) {
    std::string copy = text;
    return RE2::GlobalReplace(&copy, RE2(pattern, RE2::Latin1), "");
  };
  if (contains(text, "internal compiler error")) return "gcc";
  const int clang = mentions("(?i)clang|llvm");
  const int gcc = mentions(R"((?i)gcc|\bg\+\+)");
  return clang + gcc == 0 ? "" : gcc > clang ? "gcc" : "clang";
}

// A stack dump joins its words with blanks and quotes nothing, so `default<O2>` is no redirection there.
Words dumped_command(const std::string& text) {
  static const RE2 dumped(R"((?m)Program arguments:[ \t]*(\S.*?)[ \t`]*$)", RE2::Latin1);
  std::string command;
  if (!RE2::PartialMatch(text, dumped, &command)) return {};
  if (command.substr(0, command.find(' ')).ends_with(".exe")) command = replace_all(command, "\\", "/");
  return shell_split(command);
}

// Many reports name only the options, or nothing at all.
std::vector<Attempt> guessed_attempts(const BugReport& report, const Passage& source,
                                      const std::string& subject) {
  static const RE2 wrong_code("(?i)wrong.code|miscompil|(wrong|incorrect) (result|output|value|code)",
                              RE2::Latin1);
  const std::string suffix = source_suffix(source);
  if (has(Words{"", ".ll", ".mir", ".mlir"}, suffix)) return {};
  Words argv{suffix != ".cpp" ? subject : subject == "gcc" ? "g++" : "clang++"};
  std::string prose;
  for (const Passage& passage : report.passages) {
    if (!passage.is_fenced || passage.text.starts_with('-')) prose += passage.text;
  }
  append(argv, options_named_in(prose, source.text, suffix == ".cpp"));
  argv.emplace_back("<source>");
  if (!RE2::PartialMatch(prose, wrong_code) || !contains(source.text, "main")) {
    argv.insert(argv.end() - 1, "-c");
    return {{.steps = {{.argv = argv}}, .compiler = subject}};
  }
  Words plain = argv;
  plain.insert(plain.end() - 1, "-O0");
  const Step run{.argv = {"./a.out"}};
  return {{{{.argv = plain}, run}, subject, "", true}, {{{.argv = argv}, run}, subject, "", true}};
}

// A crash says most about which command is meant, then two runs that differ, then an error.
void choose_steps(std::vector<Attempt> attempts, const Words& dumped, const std::string& subject,
                  Draft& draft) {
  const auto first_that = [&](const auto& holds) {
    return std::find_if(attempts.begin(), attempts.end(), holds);
  };
  auto chosen = first_that([](const Attempt& attempt) { return shows_crash(attempt.output); });
  if (chosen == attempts.end() && !dumped.empty() && (attempts.empty() || !has(dumped, "-cc1"))) {
    draft.steps = {{.argv = fit_for_any_release(dumped, {})}};
    return;
  }
  // The program that was run is then only the control.
  const auto is_refused = [](const Attempt& attempt) {
    return !attempt.runs_program && contains(attempt.output, "error: ");
  };
  if (chosen == attempts.end() && dumped.empty() && first_that(is_refused) == attempts.end() &&
      draft_wrong_code(attempts, subject, draft))
    return;
  const auto is_subjects = [&](const Attempt& attempt) {
    return contains(attempt.compiler, "clang") != (subject == "gcc");
  };
  if (std::any_of(attempts.begin(), attempts.end(), is_subjects) && chosen == attempts.end()) {
    std::erase_if(attempts, std::not_fn(is_subjects));
    chosen = attempts.end();
  }
  if (chosen == attempts.end())
    chosen = first_that([](auto& attempt) { return contains(attempt.output, "error: "); });
  // Another linker is there for comparison.
  if (chosen == attempts.end())
    chosen = first_that([](auto& attempt) { return contains(steps_text(attempt.steps), "-fuse-ld=lld"); });
  if (chosen == attempts.end() && attempts.size() > 1)
    draft.doubts.emplace_back("Several commands could be the one that fails; the last was taken.");
  if (!attempts.empty()) draft.steps = (chosen == attempts.end() ? attempts.back() : *chosen).steps;
}

bool suits(const std::string& suffix, const std::string& name) {
  const auto family = [](const std::string& extension) -> std::string {
    if (has(Words{".mir", ".mlir", ".s"}, lower_case(extension))) return lower_case(extension);
    return has(Words{".ll", ".bc"}, extension) ? "ir" : "source";
  };
  return name.starts_with('<') ? suffix != ".s" : family(suffix) == family(fs::path(name).extension());
}

bool is_named(const Passage& block, const std::string& name) {
  const std::string first_line = block.text.substr(0, block.text.find('\n'));
  return contains(block.lead_in, name) || (contains(first_line, name) && !contains(first_line, "#include"));
}

// The block that is introduced by the file's name, or else the first of its kind.
void add_input(Draft& draft, Sources& blocks, const std::string& name, const fs::path& markdown) {
  const auto fits = [&](const Passage& block) { return suits(source_suffix(block), name); };
  auto block =
      std::find_if(blocks.begin(), blocks.end(), [&](auto& one) { return fits(one) && is_named(one, name); });
  if (block == blocks.end() && std::count_if(blocks.begin(), blocks.end(), fits) > 1)
    draft.doubts.emplace_back("Several blocks could be the input; the first was taken.");
  if (block == blocks.end()) block = std::find_if(blocks.begin(), blocks.end(), fits);
  if (block == blocks.end() || name.ends_with(".o")) {
    throw UsageError(
        "{} does not show {}. If it is an attachment, save it and give the command: bisect recipe new NAME "
        "-- {}",
        markdown.string(), name,
        printable(draft.steps.size() == 1 ? steps_text(draft.steps) : shell_quote(steps_text(draft.steps))));
  }
  std::string suffix = source_suffix(*block);
  // The driver knows the language better than the block's label does.
  if (suffix == ".c" && contains(steps_text({draft.steps[0]}), "++")) suffix = ".cpp";
  const std::string saved = name.starts_with('<')   ? "input" + suffix
                            : name.ends_with(".bc") ? fs::path(name).stem().string() + ".ll"
                                                    : name;
  for (Step& step : draft.steps) std::replace(step.argv.begin(), step.argv.end(), name, saved);
  for (Step& step : draft.steps) step.input = step.input == name ? saved : step.input;
  draft.files[saved] = block->text;
  blocks.erase(block);
}

void add_inputs(Draft& draft, Sources sources, const Terminal& terminal, const fs::path& markdown) {
  static const RE2 include(R"re(#\s*include\s*"([\w.+-]+)")re", RE2::Latin1);
  Words inputs = remove_reporters_paths(draft);
  if (inputs.empty() && !tool_meant_by(draft.steps[0].argv[0]).empty())
    inputs = {draft.steps[0].input = "<stdin>"};
  std::set<std::string> known;
  for (const Step& step : draft.steps) {
    const auto flag = std::find(step.argv.begin(), step.argv.end() - 1, "-o");
    known.insert(flag == step.argv.end() - 1 ? step.output : flag[1]);
  }
  for (const auto& [name, text] : terminal.files) {
    if (!known.contains(name) && !has(Words{"", ".", "..", "recipe.toml"}, name)) draft.files[name] = text;
  }
  // The file may have been shown under another name than it was compiled under.
  for (const auto& [name, text] : sources.empty() ? terminal.files : std::map<std::string, std::string>{}) {
    if (!has(inputs, name) && !name.ends_with(".h")) sources.push_back({text});
  }
  std::set<std::string> stems;
  for (const auto& name : inputs) {
    // `clang -c a.c` makes a.o, and `llc a.ll` a.s.
    const bool is_made =
        !stems.insert(fs::path(name).stem()).second && RE2::PartialMatch(name, R"(\.(o|s|bc|ll)$)");
    if (known.insert(name).second && !draft.files.contains(name) && !is_made)
      add_input(draft, sources, name, markdown);
  }
  for (const auto& [name, text] : std::map(draft.files)) {
    re2::StringPiece rest(text);
    for (std::string header; RE2::FindAndConsume(&rest, include, &header);) {
      const auto block =
          std::find_if(sources.begin(), sources.end(), [&](auto& one) { return is_named(one, header); });
      if (block != sources.end()) draft.files.emplace(header, block->text);
      if (!draft.files.contains(header))
        draft.doubts.push_back("The report does not show the header " + header + ".");
    }
  }
}

void draft_from_test(const Passage& block, Draft& draft) {
  const std::string name = "input" + source_suffix(block);
  const RecipeSpec test{.cells = {{.steps = parse_run_lines(block.text, name)}}};
  draft.steps = with_crashes_unexpected(test).value_or(test).cells[0].steps;
  draft.files[name] = block.text;
  for (Step& step : draft.steps) {
    // Looking them up would turn the step into shell text.
    const auto headers = std::find(step.argv.begin(), step.argv.end(), builtin_headers_mark);
    if (headers != step.argv.end() && !contains(block.text, "#include"))
      step.argv.erase(headers - 1, headers + 1);
  }
  remove_reporters_paths(draft);
}

}  // namespace

Draft draft_from_issue(const fs::path& markdown) {
  // Reports that were moved from Bugzilla have an invisible blank after each #.
  const std::string text = replace_all(read_as_typed(markdown), "&#8203;", "");
  const BugReport report = read_report_text(text);
  const Sources sources = sources_in(report);
  Draft draft{.description = printable(report.title)};
  for (const Passage& block : sources) {
    if (!RE2::PartialMatch(block.text, R"((?m)^\W*RUN:)")) continue;
    draft_from_test(block, draft);
    return draft;
  }
  Terminal terminal = read_terminal(report);
  const std::string named =
      subject_of(subject_of(report.title).empty() || shows_crash(text) ? text : report.title);
  const std::string subject = named.empty() ? "clang" : named;
  // Someone has only shown what another compiler makes of it.
  const auto is_other_compilers = [&](const Attempt& attempt) {
    return family_of(tool_meant_by(attempt.compiler)) ==
               (subject == "gcc" ? ToolFamily::llvm : ToolFamily::gcc) &&
           !shows_crash(attempt.output);
  };
  if (!named.empty() && !sources.empty() &&
      std::all_of(terminal.attempts.begin(), terminal.attempts.end(), is_other_compilers))
    terminal.attempts.clear();
  choose_steps(terminal.attempts, dumped_command(text), subject, draft);
  if (draft.steps.empty() && !sources.empty()) {
    choose_steps(guessed_attempts(report, sources[0], subject), {}, subject, draft);
    draft.doubts.emplace_back(
        "The report has no command, so this one is a guess from the options that it names.");
  }
  if (draft.steps.empty())
    throw UsageError("{} has no `Program arguments:` line, RUN: line or compiler command.",
                     markdown.string());
  add_inputs(draft, sources, terminal, markdown);
  make_warning_an_error(report, draft);
  allow_old_c(draft);
  compile_only_if_no_program(draft);
  return draft;
}

}  // namespace bisect
