#include "src/explain/reproducer.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/model/toolchain.h"

namespace bisect {
namespace {

constexpr size_t names_tried = 6;

struct LoneRun {
  Verdict verdict = Verdict::good;
  std::string errors;
  std::string output;
};

// The options that say how to compile, without those that name the user's files or steer the preprocessor.
Words portable_options(const Words& arguments, const Words& sources) {
  static const RE2 joined(
      R"(-[IDU].+|-M[MDP]*|-MMD|-Wp,.*|-sys-header-deps|-f\w+-compilation-dir=.*|--?o=.*|)"
      R"(-Qunused-arguments|-fcolor-diagnostics)",
      RE2::Latin1);
  Words options = without_options(arguments, {"-o",
                                              "-I",
                                              "-D",
                                              "-U",
                                              "-include",
                                              "-imacros",
                                              "-isystem",
                                              "-iquote",
                                              "-idirafter",
                                              "-isysroot",
                                              "-internal-isystem",
                                              "-internal-externc-isystem",
                                              "-resource-dir",
                                              "-dependency-file",
                                              "-MF",
                                              "-MT",
                                              "-MQ",
                                              "-dumpdir",
                                              "-fdebug-compilation-dir",
                                              "-fcuda-include-gpubinary"});
  std::erase_if(options,
                [&](const std::string& word) { return has(sources, word) || RE2::FullMatch(word, joined); });
  return options;
}

ReproducerRecord lone(const std::string& tool, const Words& options, const std::string& input,
                      std::string content) {
  Words command{tool};
  append(command, options);
  append(command, {input, "-o", "output"});
  return {command, input, std::move(content)};
}

std::string ir_name(const std::string& content) {
  if (holds_bitcode(content)) return "input.bc";
  return RE2::PartialMatch(content, R"((?m)^---)") ? "input.mir" : "input.ll";
}

class ReproducerMaker {
 public:
  ReproducerMaker(const SwitchedCase& test, const FoundPass& found)
      : test_(test), found_(found), listed_(found.job.value()), job_(listed_.job.argv) {
    const CompilerCall& call = listed_.call.call;
    const bool is_the_call = !call.is_driver();
    tool_ = is_the_call || is_front_end_job(job_) ? bare_tool_name(call.tool) : "";
    // The files are gone by now, but a driver names the source last, and the switch has seen the call's.
    options_ = portable_options({job_.begin() + 1, job_.end()},
                                is_the_call ? listed_.call.sources : Words{job_.back()});
  }

  std::optional<Reproducer> nearest() const {
    const size_t number = found_.record.number;
    if (number > 0 || !found_.record.name.empty()) {
      const auto optimised = capture(Capture::ir, no_pass_limit);
      const size_t optimiser_passes = passes_listed(test_.compilers->errors_of(listed_.job.id)).size();
      const bool is_in_back_end = optimised && (listed_.broke_down || number > optimiser_passes);
      if (auto made = is_in_back_end ? from_back_end(*optimised) : from_optimiser()) return made;
    }
    return from_input();
  }

 private:
  [[nodiscard]] std::optional<std::string> capture(Capture what, size_t limit) const {
    SwitchPlan plan = found_.plan;
    plan.job_limits[listed_.job.id] = limit;
    plan.captured = listed_.job.id;
    plan.capture = what;
    plan.records = true;
    static_cast<void>(test_.guess(plan));
    auto content = test_.compilers->capture();
    if (!content || !holds_bitcode(*content)) return content;
    const std::string text = run(lone("opt", {"-S"}, "input.bc", *content), true).output;
    return text.empty() ? content : text;
  }

  [[nodiscard]] LoneRun run(const ReproducerRecord& record, bool wants_output = false) const {
    const FailingCase alone = case_of(test_.failing, record);
    if (!alone.bad.tools.contains(record.command[0]) && !is_llvm_driver(record.command[0]))
      return {Verdict::untestable};
    StepReader reader{[&](size_t, const StepFiles& files, std::string& text) {
      const fs::path file = files.folder / "output";
      text = read_file(files.errors) + read_file(files.output) + '\0';
      if (wants_output && is_file(file)) text += read_file(file);
    }};
    const Outcome outcome = alone.run(alone.spec, alone.bad, &reader);
    const size_t end = reader.text.find('\0');
    const bool has_passed = outcome.cells.at(0).status == CellStatus::passed;
    return {has_passed ? Verdict::good : alone.verdict(outcome), reader.text.substr(0, end),
            has_passed ? reader.text.substr(end + 1) : ""};
  }

  [[nodiscard]] std::optional<Reproducer> if_it_holds(ReproducerRecord record,
                                                      bool starts_at_the_pass = false) const {
    record.fails = listed_.broke_down;
    if (run(record).verdict != (record.fails ? Verdict::bad : Verdict::good)) return std::nullopt;
    if (!record.fails && found_.record.number > 0 && !runs_the_pass(record)) return std::nullopt;
    return Reproducer{std::move(record), starts_at_the_pass};
  }

  [[nodiscard]] bool runs_the_pass(ReproducerRecord record) const {
    const std::string limit = fmt::format("-opt-bisect-limit={}", no_pass_limit);
    append(record.command, llvm_option_for_job(record.command, limit).value_or(Words{"-mllvm", limit}));
    return std::ranges::any_of(passes_listed(run(record).errors), [&](const std::string& entry) {
      return pass_and_unit(entry).first == found_.record.name;
    });
  }

  // The job's own program, on IR.
  [[nodiscard]] std::optional<Reproducer> from_ir(const std::string& ir, const Words& more) const {
    if (tool_.empty() || listed_.call.unit.is_link) return std::nullopt;
    Words options = options_;
    if (is_front_end_job(job_)) {
      options = without_options(options, {"-x"});
      append(options, more);
      append(options, {"-x", "ir"});
    }
    return if_it_holds(lone(tool_, options, ir_name(ir), ir));
  }

  // A pass is listed by its title or its class, and `opt` is asked which of its options that is.
  [[nodiscard]] Words options_for_pass(const std::string& name) const {
    const auto said_to = [&](const char* question) { return run({{"opt", question}}).errors; };
    if (std::string option;
        contains(name, " ") &&
        RE2::PartialMatch(said_to("-help"), R"((?m)^\s+--?(\S+)\s+- )" + RE2::QuoteMeta(name) + "$", &option))
      return {"-" + option};
    const std::string wanted = lower_case(replace_all(name, "-", ""));
    std::vector<std::pair<std::ptrdiff_t, std::string>> by_likeness;
    const std::string known = said_to("--print-passes");
    for (const auto line : lines_of(known)) {
      const std::string pass(trim(line.substr(0, line.find('<'))));
      const std::string plain = replace_all(pass, "-", "");
      const auto shared =
          std::mismatch(plain.begin(), plain.end(), wanted.begin(), wanted.end()).first - plain.begin();
      if (line.starts_with("  "))
        by_likeness.emplace_back(static_cast<std::ptrdiff_t>(plain.size()) - 100 * shared, pass);
    }
    std::ranges::sort(by_likeness);
    Words options;
    for (size_t i = 0; i < std::min(names_tried, by_likeness.size()); ++i)
      options.push_back("-passes=" + by_likeness[i].second);
    return options;
  }

  // As in -passes=sroa<modify-cfg>, if the job has them.
  [[nodiscard]] std::string with_parameters(const std::string& option) const {
    std::string parameters;
    const std::string pass = option.substr(option.find('=') + 1);
    RE2::PartialMatch(shell_join(job_), "[=,( ']" + RE2::QuoteMeta(pass) + "(<[^>]*>)", &parameters);
    return option + parameters;
  }

  [[nodiscard]] Words llvm_options() const {
    Words options;
    for (size_t i = 0; i < options_.size(); ++i) {
      const bool is_llvms = tool_ == "opt" || (i > 0 && options_[i - 1] == "-mllvm");
      if (is_llvms && options_[i].starts_with('-')) options.push_back(options_[i]);
    }
    return options;
  }

  [[nodiscard]] std::optional<Reproducer> from_optimiser() const {
    const PassRecord& pass = found_.record;
    const auto before = pass.verified ? capture(Capture::ir, pass.number - 1) : std::nullopt;
    if (!before) return std::nullopt;
    const auto listed_for = [&](Words options) {
      options.emplace_back("-opt-bisect-limit=0");
      return passes_listed(run(lone("opt", options, ir_name(*before), *before)).errors);
    };
    for (const auto& option : options_for_pass(pass.name)) {
      const Words listed = listed_for({option});
      const auto is_it = [&](const std::string& entry) { return pass_and_unit(entry).first == pass.name; };
      if (std::ranges::none_of(listed, is_it)) continue;
      // Of the job's own options, those go along that do not choose other passes.
      Words options{with_parameters(option), "-S"};
      for (const auto& other : llvm_options()) {
        if (!has(options, other) && listed_for({option, other}) == listed) options.push_back(other);
      }
      if (auto made = if_it_holds(lone("opt", options, ir_name(*before), *before), true)) return made;
      break;
    }
    return from_ir(*before, {});
  }

  [[nodiscard]] Words llc_options() const {
    if (tool_ == "llc") return options_;
    static const RE2 level(R"(-(?:-lto-|-?plugin-opt=)?O(\w*))");
    Words options{tool_.empty() ? "-O2" : "-O0"};
    for (const auto& word : job_) {
      if (std::string name; RE2::FullMatch(word, level, &name))
        options[0] = has(Words{"0", "1", "3"}, name) ? "-O" + name : name == "fast" ? "-O3" : "-O2";
      if (word.starts_with("-plugin-opt=mcpu=")) options.push_back("-" + word.substr(word.find('=') + 1));
    }
    if (has(job_, "-target-cpu")) options.push_back("-mcpu=" + value_after(job_, "-target-cpu"));
    if (value_after(job_, "-mrelocation-model") == "pic" || has(job_, "-pie") || has(job_, "-shared"))
      options.emplace_back("-relocation-model=pic");
    if (has(job_, "-emit-obj")) options.emplace_back("-filetype=obj");
    append(options, llvm_options());
    return options;
  }

  // `llc` names a pass's option when it prints the code before it.
  [[nodiscard]] std::optional<Reproducer> from_machine_pass(const std::string& ir) const {
    const Failure failure = test_.failing.failure();
    const bool is_noticed_later = failure.kind == FailureKind::verifier || failure.signature.pass.empty();
    const std::string title = is_noticed_later ? found_.record.name : failure.signature.pass;
    const auto with = [&](const Words& more, const std::string& content) {
      Words options = llc_options();
      append(options, more);
      return lone("llc", options, ir_name(content), content);
    };
    if (found_.function.empty() || (is_noticed_later && !found_.record.verified)) return std::nullopt;
    const std::string printed =
        run(with({"-print-before-all", "-filter-print-funcs=" + found_.function}, ir)).errors;
    const RE2 banner("IR Dump Before " + RE2::QuoteMeta(title) + R"( \(([\w-]+)\))", RE2::Latin1);
    re2::StringPiece rest(printed);
    std::string pass;
    size_t runs = 0;
    while (RE2::FindAndConsume(&rest, banner, &pass)) ++runs;
    // A verifier lets a function's later passes run, so the last of several may not be the one.
    if (runs == 0 || (runs > 1 && is_noticed_later)) return std::nullopt;
    if (runs > 1) pass += fmt::format(",{}", runs - 1);
    const std::string before = run(with({"-stop-before=" + pass}, ir), true).output;
    if (before.empty()) return std::nullopt;
    return if_it_holds(with({"-start-before=" + pass}, before), true);
  }

  [[nodiscard]] std::optional<Reproducer> from_back_end(const std::string& ir) const {
    if (auto made = listed_.broke_down ? from_machine_pass(ir) : std::nullopt) return made;
    if (auto made = if_it_holds(lone("llc", llc_options(), ir_name(ir), ir))) return made;
    return from_ir(ir, {"-disable-llvm-passes"});
  }

  // A driver's line is shorter than its job's, and other releases take it too.
  [[nodiscard]] std::optional<Reproducer> from_input() const {
    const auto content =
        tool_.empty() || listed_.call.unit.is_link ? std::nullopt : capture(Capture::input, no_pass_limit);
    if (!content) return std::nullopt;
    if (!is_front_end_job(job_) || value_after(job_, "-x") == "ir") return from_ir(*content, {});
    const fs::path source = listed_.call.unit.file;
    const std::string name = "input" + (source.has_extension() ? source.extension().string() : ".c");
    const CompilerCall& call = listed_.call.call;
    const bool is_whole_call = call.is_driver() && target_of_job(job_).empty();
    Words options = is_whole_call ? portable_options(call.arguments, listed_.call.sources) : options_;
    options.emplace_back("-w");
    return if_it_holds(lone(tool_, options, name, *content));
  }

  const SwitchedCase& test_;
  const FoundPass& found_;
  const ListedJob& listed_;
  const Words& job_;
  std::string tool_;  // "" if the job cannot be run alone
  Words options_;
};

}  // namespace

std::optional<Reproducer> make_reproducer(const SwitchedCase& test, const FoundPass& found) {
  if (!found.job) return std::nullopt;
  test.log.show({.what = "making a reproducer"});
  return ReproducerMaker(test, found).nearest();
}

FailingCase case_of(const FailingCase& failing, const ReproducerRecord& reproducer) {
  FailingCase alone = failing;
  alone.spec = {.cells = {{.steps = {{.argv = reproducer.command}}}},
                .memory_limit = failing.spec.memory_limit};
  if (!reproducer.input.empty()) alone.spec.inputs[reproducer.input] = reproducer.content;
  Failure failure = failing.failure();
  failure.step = 1;
  failure.signature.program.clear();
  failure.signature.tests.clear();
  alone.criteria = {.reference = {{"", failure}}};
  return alone;
}

// That it passes means something only if no other pass has had a hand in it first.
std::optional<bool> is_only_exposed(const FailingCase& failing, const Reproducer& reproducer) {
  if (!failing.good || !reproducer.record.fails) return std::nullopt;
  const FailingCase alone = case_of(failing, reproducer.record);
  const Outcome outcome = alone.run(alone.spec, *failing.good);
  if (alone.verdict(outcome) == Verdict::bad) return true;
  if (reproducer.starts_at_the_pass && outcome.cells.at(0).status == CellStatus::passed) return false;
  return std::nullopt;
}

}  // namespace bisect
