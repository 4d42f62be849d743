// The parsers that bisect has of its own, as functions of any bytes. Each may throw only our own errors.
#pragma once

#include "bisect/base/error.h"
#include "builders/common/build_errors.h"
#include "builders/ninja/ninja_programs.h"
#include "recipes/draft/draft.h"
#include "recipes/judge/classify.h"
#include "recipes/judge/judge.h"
#include "recipes/shell/run_lines.h"

namespace bisect {

inline void feed_parser(const std::string& parser, const std::string& bytes, const fs::path& scratch) try {
  if (parser == "failure") {
    const ProcessResult result{.code = 1, .errors = bytes};
    if (const auto failure = classify_step({.argv = {"llc"}}, result)) same_failure(*failure, *failure);
    diagnose_build(result, "/source");
  } else if (parser == "run-lines") {
    steps_text(parse_run_lines(bytes, "a.ll"));
  } else if (parser == "issue") {
    write_file(scratch / "issue.md", bytes);
    steps_text(draft_from_issue(scratch / "issue.md").steps);
  } else {
    write_file(scratch / "build.ninja", bytes);
    const NinjaManifest manifest(scratch);
    for (const NinjaEdge* edge : manifest.closure({"all"})) ninja_unescape(edge->text());
    static_cast<void>(programs_of(manifest));
  }
} catch (const UsageError&) {
} catch (const MachineError&) {
}

}  // namespace bisect
