// A smaller input with the same failure, by llvm-reduce, mlir-reduce or cvise.
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "recipes/explain/variants.h"
#include "src/explain/failing_case.h"
#include "src/store/recipe_json.h"

namespace bisect {

BISECT_STORED(Toolchain, revision, tools, search_path, left_out, root)
BISECT_STORED(FailingCase, spec, criteria, bad, good, time_limit, scratch, libraries)

namespace {

bool keeps_failure(const FailingCase& failing, const std::string& content) {
  const RecipeSpec variant = with_input(failing.spec, reducible_input(failing.spec), content);
  return failing.verdict(variant, failing.bad) == Verdict::bad &&
         (!failing.good || failing.verdict(variant, *failing.good) == Verdict::good);
}

// llvm-reduce often crashes part of the way, so the test keeps the candidate that it has accepted.
fs::path accepted_file(const fs::path& folder) { return folder / "accepted"; }

// How a reducer wants to be called, and how it calls the test.
struct Call {
  Words arguments;
  std::string before_test = "exec ";
  std::string candidate = "\"$1\"";
};

Call call_of(const std::string& tool, const fs::path& test, const std::string& file) {
  if (tool == "cvise")
    return {{"--n", std::to_string(usable_cores()), "--tidy", "--skip-key-off", test, file}, "exec ", file};
  // To mlir-reduce, a test that fails has found its input interesting.
  if (tool == "mlir-reduce")
    return {{file, "-reduction-tree=traversal-mode=0 test=./test.sh", "-o", "-"}, "! "};
  return {{"--test=" + test.string(), file}};
}

// "" if it got nowhere.
std::string reduce_with(const fs::path& reducer, const FailingCase& failing, const std::string& input,
                        std::string& complaint, Log& log) {
  const ScratchFolder folder(failing.scratch);
  FailingCase inner = failing;
  inner.scratch = folder.path();
  // A candidate that is turned down for being slow costs nothing but the chance to take it.
  const Failure& failure = failing.criteria.reference.begin()->second;
  if (!failure.is_runaway()) inner.time_limit = std::min(inner.time_limit, 0.5 + 3 * failing.usual_seconds);
  // cvise makes a socket there, whose path must be short.
  const ScratchFolder temporary(fs::temp_directory_path());
  Environment environment{{"TMPDIR", temporary.path()}};
  // Symbolising takes longer than most crashes do, and only these kinds are told apart by their frames.
  if (!has(std::array{FailureKind::crash, FailureKind::assertion, FailureKind::sanitizer}, failure.kind) &&
      failing.criteria.pattern.empty())
    environment["LLVM_DISABLE_SYMBOLIZATION"] = "1";
  inner.spec = without_crash_files(inner.spec);
  write_file(folder.path() / "case", to_blob(inner));
  const fs::path test = folder.path() / "test.sh";
  const std::string suffix = fs::path(replace_all(input, ".txt", "")).extension();
  const Call call = call_of(reducer_for(input), test, "input" + suffix);
  write_file(test,
             fmt::format("#!/bin/sh\n{}{} {}\n", call.before_test,
                         shell_join({own_executable(), std::string(reduction_test_word), folder.path()}),
                         call.candidate));
  make_executable(test);
  const std::string& original = failing.spec.inputs.at(input);
  write_file(folder.path() / ("input" + suffix), original);

  const fs::path accepted = accepted_file(folder.path());
  const auto show = [&] {
    std::error_code absent;
    const auto size = fs::file_size(accepted, absent);
    log.show({.what = "reducing, at " + counted(absent ? original.size() : size, "byte")});
  };
  Words argv{reducer};
  append(argv, call.arguments);
  const ProcessResult result = run_process({.argv = argv,
                                            .folder = folder.path(),
                                            .environment = environment,
                                            .on_tick = show,
                                            .merge_errors = true});
  if (is_file(folder.path() / "fault")) throw MachineError("{}", read_file(folder.path() / "fault"));
  complaint = shorten(trim(printable(result.output)), 300);
  // cvise tests several candidates at once, and its own result is the one that it has settled on.
  const bool has_settled = reducer_for(input) == "cvise" && result.ok();
  const fs::path last = has_settled ? folder.path() / ("input" + suffix) : accepted;
  const std::string content = is_file(last) ? read_file(last) : "";
  return content != original && !content.empty() && keeps_failure(failing, content) ? content : "";
}

}  // namespace

bool run_reduction_test(const fs::path& folder, const fs::path& candidate) try {
  const std::string content = read_file(candidate);
  if (is_file(folder / "fault")) return false;
  // Many of llvm-reduce's passes offer the same candidate again.
  const fs::path answer = folder / "answers" / Hasher().add(content).hex();
  const auto test = [&] {
    write_file(answer,
               keeps_failure(from_blob<FailingCase>(read_file(folder / "case")), content) ? "yes" : "no");
  };
  try {
    if (!is_file(answer)) test();
  } catch (const MachineError&) {
    test();  // cvise ends the tests that it no longer needs, which looks like a fault to those that see it
  }
  if (read_file(answer) != "yes") return false;
  write_file(accepted_file(folder), content);
  return true;
} catch (const MachineError& error) {
  // The reducer would take it for a verdict. But cvise removes a candidate that it has lost interest in.
  if (is_file(candidate)) write_file(folder / "fault", error.what());
  return false;
}

std::string reducer_for(const std::string& input) {
  const std::string suffix = fs::path(replace_all(input, ".txt", "")).extension();
  return has(Words{".ll", ".bc", ".mir"}, suffix) ? "llvm-reduce"
         : suffix == ".mlir"                      ? "mlir-reduce"
                                                  : "cvise";
}

ReductionRecord reduce_input(FailingCase failing, const std::vector<fs::path>& reducers, Log& log) {
  const std::string input = reducible_input(failing.spec);
  // The line that a diagnostic is about moves as the input shrinks.
  failing.criteria.reference.begin()->second.signature.place.clear();
  const FailureKind kind = failing.criteria.reference.begin()->second.kind;
  if (!failing.good && (kind == FailureKind::wrong_output || kind == FailureKind::rejected_input))
    throw CannotExplain(
        "Almost any broken input fails in this way, so reducing needs a toolchain that passes. Give --good.");
  std::string complaint = "none is installed";
  for (const auto& reducer : reducers) {
    const std::string content = reduce_with(reducer, failing, input, complaint, log);
    if (content.empty()) continue;
    return {input, content, failing.spec.inputs.at(input).size(), reducer.filename(),
            failing.good ? failing.good->revision : ""};
  }
  const std::string tool = reducer_for(input);
  const std::string remedy = tool != "cvise"    ? " For a build from source, add --target " + tool + "."
                             : reducers.empty() ? " Run: apt install cvise"
                                                : "";
  throw CannotExplain(fmt::format("No {} could shrink {} ({}).{}", tool, input, complaint, remedy));
}

}  // namespace bisect
