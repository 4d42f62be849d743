#include "src/explain/reduction.h"

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "recipes/explain/variants.h"
#include "src/store/recipe_json.h"

namespace bisect {

BISECT_STORED(Toolchain, revision, tools, search_path)
BISECT_STORED(Criteria, reference, pattern, any_failure)
BISECT_STORED(FailingCase, spec, criteria, bad, good, time_limit, scratch)

namespace {

bool keeps_failure(const FailingCase& failing, const std::string& content) {
  const RecipeSpec variant = with_input(failing.spec, reducible_input(failing.spec), content);
  return failing.verdict(variant, failing.bad) == Verdict::bad &&
         (!failing.good || failing.verdict(variant, *failing.good) == Verdict::good);
}

// llvm-reduce often crashes part of the way, so the test keeps the last candidate that it accepted.
fs::path accepted_file(const fs::path& folder) { return folder / "accepted"; }

// "" if it got nowhere.
std::string reduce_with(const fs::path& reducer, const FailingCase& failing, const std::string& input,
                        std::string& complaint, Log& log) {
  const ScratchFolder folder(failing.scratch);
  FailingCase inner = failing;
  inner.scratch = folder.path();
  // A candidate that is turned down for being slow costs nothing but the chance to take it.
  const Failure& failure = failing.criteria.reference.begin()->second;
  if (!failure.is_runaway()) inner.time_limit = std::min(inner.time_limit, 0.5 + 3 * failing.usual_seconds);
  Environment environment{{"TMPDIR", folder.path()}};
  // Symbolising takes longer than most crashes do, and only these kinds are told apart by their frames.
  if (!has(std::array{FailureKind::crash, FailureKind::assertion, FailureKind::sanitizer}, failure.kind) &&
      failing.criteria.pattern.empty())
    environment["LLVM_DISABLE_SYMBOLIZATION"] = "1";
  write_file(folder.path() / "case", to_blob(inner));
  const fs::path test = folder.path() / "test.sh";
  write_file(test,
             fmt::format("#!/bin/sh\nexec {} \"$1\"\n",
                         shell_join({own_executable(), std::string(reduction_test_word), folder.path()})));
  make_executable(test);
  const std::string suffix = fs::path(replace_all(input, ".txt", "")).extension();
  const std::string& original = failing.spec.inputs.at(input);
  write_file(folder.path() / ("input" + suffix), original);

  const fs::path accepted = accepted_file(folder.path());
  const auto show = [&] {
    std::error_code absent;
    const auto size = fs::file_size(accepted, absent);
    log.show({.what = "reducing, at " + format_size(absent ? original.size() : size)});
  };
  const ProcessResult result = run_process({.argv = {reducer, "--test=" + test.string(), "input" + suffix},
                                            .folder = folder.path(),
                                            .environment = environment,
                                            .on_tick = show,
                                            .merge_errors = true});
  if (is_file(folder.path() / "fault")) throw MachineError("{}", read_file(folder.path() / "fault"));
  complaint = shorten(trim(printable(result.output)), 300);
  const std::string content = is_file(accepted) ? read_file(accepted) : "";
  return content != original && !content.empty() && keeps_failure(failing, content) ? content : "";
}

}  // namespace

bool run_reduction_test(const fs::path& folder, const fs::path& candidate) try {
  const std::string content = read_file(candidate);
  if (is_file(folder / "fault")) return false;
  // Many of llvm-reduce's passes offer the same candidate again.
  const fs::path answer = folder / "answers" / Hasher().add(content).hex();
  if (!is_file(answer))
    write_file(answer,
               keeps_failure(from_blob<FailingCase>(read_file(folder / "case")), content) ? "yes" : "no");
  if (read_file(answer) != "yes") return false;
  write_file(accepted_file(folder), content);
  return true;
} catch (const MachineError& error) {
  write_file(folder / "fault", error.what());  // llvm-reduce would take it for a verdict
  return false;
}

ReductionRecord reduce_input(const FailingCase& failing, const std::vector<fs::path>& reducers, Log& log) {
  const std::string input = reducible_input(failing.spec);
  if (input.empty())
    throw CannotExplain(
        "llvm-reduce needs IR or MIR, and the recipe has no .ll, .bc or .mir input. Clang writes one "
        "with -S -emit-llvm -Xclang -disable-llvm-passes.");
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
  throw CannotExplain(
      fmt::format("No llvm-reduce could shrink {} ({}). For a build from source, add --target llvm-reduce.",
                  input, complaint));
}

}  // namespace bisect
