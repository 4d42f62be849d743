#include "recipes/judge/judge.h"

#include <re2/re2.h>

#include <array>

#include "bisect/base/text.h"
#include "recipes/judge/front_end_forms.h"
#include "recipes/judge/wording.h"

namespace bisect {
namespace {

// A container or a cast fails on behalf of its caller, and an optimised build has no frame for it.
bool is_utility(const std::string& function) {
  static const RE2 utility(
      R"(^(std|__gnu_cxx)::|^llvm::(\w*(cast|isa|Cast)\w*|Small\w+|Dense\w+|ArrayRef|StringRef|Optional|Pointer\w+|ilist\w*|)"
      R"(iterator\w*|simplify_type|function_ref|detail)\b|^llvm::\w+::(get|is|has)[A-Z]\w*$)");
  return RE2::PartialMatch(function, utility);
}

Words named_frames(const Signature& signature) {
  Words named;
  for (const auto& frame : signature.frames) {
    if (!frame.empty() && !is_utility(frame)) named.push_back(frame);
  }
  return named;
}

bool same_pass(const Signature& a, const Signature& b) {
  // The legacy pass manager prints a title ("Combine redundant instructions"), the new one a name
  // ("instcombine").
  const bool comparable =
      !a.pass.empty() && !b.pass.empty() && contains(a.pass, " ") == contains(b.pass, " ");
  return !comparable || same_wording(a.pass, b.pass);
}

// Whatever one side does not know is no evidence of a difference.
bool same_site(const Signature& a, const Signature& b) {
  if (!same_pass(a, b)) return false;
  const Words first = named_frames(a);
  const Words second = named_frames(b);
  if (first.empty() || second.empty()) return true;
  // Inlining and a new helper add or drop a frame. Stripped builds name only some frames, so their first may
  // be far out.
  const auto is_near_top = [](const std::string& frame, const Words& frames, bool anywhere) {
    const auto at = std::find(frames.begin(), frames.end(), frame);
    return at != frames.end() && (anywhere || at - frames.begin() < 2);
  };
  return is_near_top(first[0], second, a.frames[0].empty()) ||
         is_near_top(second[0], first, b.frames[0].empty());
}

bool same_assertion(const Signature& a, const Signature& b) {
  const bool same_file = a.file == b.file;
  const bool same_function = !a.function.empty() && a.function == b.function;
  const bool same_text = !a.message.empty() && !b.message.empty() && same_wording(a.message, b.message);
  const bool same_condition = a.condition == b.condition && !has(Words{"", "false"}, a.condition);
  const bool nothing_differs = a.condition == b.condition && a.message == b.message;
  if (!same_file && !same_function) return false;
  if (!same_text && !nothing_differs && !(same_condition && same_function)) return false;
  // One in a header, such as cast<>'s, guards thousands of callers.
  const bool is_shared = !RE2::PartialMatch(a.file, R"(\.(cpp|cc|cxx|c)$)");
  return !is_shared || same_site(a, b);
}

bool same_crash(const Signature& a, const Signature& b) {
  // Damage to the heap is noticed later, anywhere, and by whichever signal.
  if (a.detail == "heap damage" || b.detail == "heap damage") {
    return same_pass(a, b) && (a.detail == b.detail || (!a.pass.empty() && !b.pass.empty()));
  }
  const bool same_signal = a.detail == b.detail || a.detail.empty() || b.detail.empty();
  return same_signal && same_wording(a.message, b.message) && same_site(a, b);
}

bool same_diagnostic(const Signature& a, const Signature& b) {
  // The lines of the toolchain's own headers move, so only those of one file are compared.
  const auto file = [](const std::string& place) { return place.substr(0, place.rfind(':')); };
  const bool is_input = !RE2::PartialMatch(file(a.place), R"(^[^.]*$|\.(h|tcc)$)");
  if (is_input && file(a.place) == file(b.place) && a.place != b.place) return false;
  if (!a.condition.empty() && !b.condition.empty()) return a.condition == b.condition;
  return same_wording(a.message, b.message);
}

using Tests = std::set<std::string>;

Tests without_tests(Tests tests, const Tests& others) {
  for (const auto& name : others) tests.erase(name);
  return tests;
}

// Those that fail at the good end are no part of what is sought.
Tests excused_tests(const Criteria& criteria) {
  return criteria.good_diagnostic ? criteria.good_diagnostic->signature.tests : Tests{};
}

// A runner may stop at its first failure, so it must have got as far as the bad end's did, or have failed
// only where that one went on.
bool passes_sought_tests(const Failure& failure, const Failure& sought, const Tests& excused) {
  const Tests& failed = failure.signature.tests;
  const Tests wanted = without_tests(sought.signature.tests, excused);
  if (failed.empty() || wanted.empty() || without_tests(wanted, failed) != wanted) return false;
  const auto tests_run = [](const Failure& one) { return one.tests_passed + one.signature.tests.size(); };
  return (failure.tests_passed > 0 && tests_run(failure) >= tests_run(sought)) ||
         std::ranges::includes(sought.signature.tests, failed);
}

bool fails_sought_tests(const Failure& failure, const Failure& sought, const Tests& excused) {
  if (excused.empty()) return false;
  const Tests wanted = without_tests(sought.signature.tests, excused);
  return !wanted.empty() && without_tests(failure.signature.tests, excused) == wanted;
}

// Clang's -verify compares its diagnostics with the input's comments, once it has got to the end.
bool is_unmet_expectation(const Failure& failure) {
  return RE2::PartialMatch(failure.summary, "diagnostics (expected but not seen|seen but not expected)");
}

bool is_good_diagnostic(const Failure& failure, const Failure& sought, const Criteria& criteria) {
  if (!could_be_good(failure, sought)) return false;
  const auto& good = criteria.good_diagnostic;
  // What is wrong with the source may be worded anew by the very commit that ends the crash.
  if (failure.rejects_source) return sought.follows_error || (good && good->rejects_source);
  return good &&
         (same_failure(*good, failure) || (is_unmet_expectation(*good) && is_unmet_expectation(failure)));
}

// The steps share one time limit, so which of them meets it is chance.
bool gets_past(const Cell& cell, const Failure& sought) {
  return sought.is_breakdown() && cell.finished_steps.contains(sought.step) &&
         !(sought.is_runaway() && cell.failure->is_runaway());
}

// One call of a driver links only when all its compiles have succeeded. That is not so of a whole build.
bool gets_to_link(const Failure& failure, const Failure& sought) {
  static const RE2 lone_driver(R"(\S*[cf]lang\S* [^;&|`$]*)", RE2::Latin1);
  return sought.is_breakdown() && failure.step == sought.step && !failure.is_breakdown() &&
         RE2::FullMatch(sought.command, lone_driver) && contains(sought.output, "frontend command failed") &&
         contains(failure.output, "linker command failed");
}

bool is_rival(const Failure& failure, const Failure& sought) {
  return sought.rejects_source && failure.rejects_source;
}

bool fits_pattern(const Cell& cell, const Criteria& criteria) {
  const RE2 pattern("(?m)" + criteria.pattern, RE2::Latin1);
  return RE2::PartialMatch(cell.printed, pattern) ||
         RE2::PartialMatch(cell.failure->output + "\n" + cell.failure->summary, pattern);
}

bool is_sought(const Cell& cell, const Failure& sought, const Criteria& criteria) {
  const Failure& failure = *cell.failure;
  // The output also quotes the source, in which the pattern may occur by chance.
  if (sought.kind == FailureKind::warning)
    return failure_in({.warnings = diagnostics_in(failure.output)}, criteria).has_value();
  if (!criteria.pattern.empty()) return fits_pattern(cell, criteria);
  if (failure.is_obstacle) return false;
  return (criteria.any_failure && failure.kind != FailureKind::rejected_input) ||
         same_failure(sought, failure) || fails_sought_tests(failure, sought, excused_tests(criteria));
}

// The verdict on a cell that has failed, if it is good or bad.
std::optional<Judgement> judge_against(const Cell& cell, const Failure& sought, const Criteria& criteria) {
  const Failure& failure = *cell.failure;
  if (is_good_diagnostic(failure, sought, criteria))
    return Judgement{Verdict::good, (failure.is_compared ? "" : "an ordinary error: ") + failure.summary};
  if (is_sought(cell, sought, criteria)) return Judgement{Verdict::bad, failure.summary};
  if (const auto& good = criteria.good_diagnostic;
      good && is_about_same_line(failure, sought) && same_failure(*good, failure))
    return Judgement{Verdict::good, "another diagnostic: " + failure.summary};
  if (gets_past(cell, sought))
    return Judgement{Verdict::good, "the step gets to its end; then " + failure.summary};
  if (gets_to_link(failure, sought))
    return Judgement{Verdict::good, "the compile gets to its end; then " + failure.summary};
  if (cell.status == CellStatus::passed) return Judgement{Verdict::good, failure.summary};
  if (passes_sought_tests(failure, sought, excused_tests(criteria)))
    return Judgement{Verdict::good, "only " + failure.summary};
  return std::nullopt;
}

// Which verdict speaks for a matrix when its cells disagree.
int weight_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::bad: return 3;
    case Verdict::other_failure: return 2;
    case Verdict::good: return 0;
    default: return 1;
  }
}

}  // namespace

bool same_failure(const Failure& a, const Failure& b) {
  const Signature& first = a.signature;
  const Signature& second = b.signature;
  if (a.by_status_alone || b.by_status_alone) return a.by_status_alone == b.by_status_alone;
  if (a.is_runaway() && b.is_runaway()) return first.detail == second.detail;
  if (a.kind != b.kind || first.tests != second.tests) return false;
  if (!first.program.empty() && !second.program.empty() && first.program != second.program) return false;
  if (a.kind == FailureKind::rejected_input) return same_diagnostic(first, second);
  if (a.kind == FailureKind::assertion) return same_assertion(first, second);
  if (a.kind == FailureKind::crash) return same_crash(first, second);
  return first.detail == second.detail && same_wording(first.message, second.message) &&
         (a.kind != FailureKind::sanitizer || same_site(first, second));
}

bool is_about_same_line(const Failure& failure, const Failure& sought) {
  std::string place;
  return is_rival(failure, sought) && failure.step == sought.step &&
         RE2::PartialMatch(sought.summary, R"(^(.*?:\d+:))", &place) && failure.summary.starts_with(place);
}

bool could_be_good(const Failure& failure, const Failure& sought) {
  if (failure.is_compared) return true;
  if (failure.by_status_alone || (sought.step != 0 && failure.step != sought.step)) return false;
  if (!sought.signature.tests.empty() && failure.signature.tests != sought.signature.tests)
    return passes_sought_tests(failure, sought, failure.signature.tests);
  const bool is_too_old = failure.kind == FailureKind::rejected_input && !failure.rejects_source &&
                          !failure.finds_input_invalid();
  return sought.is_breakdown() && !failure.is_breakdown() && !is_too_old;
}

std::optional<Failure> failure_in(const Cell& cell, const Criteria& criteria) {
  if (cell.failure || criteria.pattern.empty()) return cell.failure;
  const RE2 pattern("(?m)" + criteria.pattern, RE2::Latin1);
  for (const auto line : lines_of(cell.warnings)) {
    if (RE2::PartialMatch(line, pattern)) return warning_as_failure(std::string(line));
  }
  return std::nullopt;
}

Reference reference_from(const Outcome& bad_end, const Criteria& criteria) {
  Reference bugs;
  Reference rejections;
  Reference warnings;
  for (const auto& cell : bad_end.cells) {
    if (const auto warning = cell.failure ? std::nullopt : failure_in(cell, criteria))
      warnings.emplace(cell.name, *warning);
    if (!cell.failure ||
        (criteria.pattern.empty() ? cell.failure->is_obstacle : !fits_pattern(cell, criteria)))
      continue;
    (cell.failure->kind == FailureKind::rejected_input ? rejections : bugs).emplace(cell.name, *cell.failure);
  }
  return !bugs.empty() ? bugs : !rejections.empty() ? rejections : warnings;
}

Judgement judge(const Cell& cell, const Criteria& criteria) {
  if (cell.status == CellStatus::skipped) return {Verdict::untestable, cell.reason};
  const auto wanted = criteria.reference.find(cell.name);
  const Failure* sought = wanted == criteria.reference.end() ? nullptr : &wanted->second;
  if (!cell.failure && sought != nullptr && sought->kind == FailureKind::warning) {
    if (const auto warning = failure_in(cell, criteria)) return {Verdict::bad, warning->summary};
  }
  if (!cell.failure && cell.not_run.empty()) return {};
  if (!cell.failure) {
    // What ran says nothing about a failure that shows only on the device.
    const bool could_hide_it = sought != nullptr && sought->needs_device;
    return {could_hide_it ? Verdict::untestable : Verdict::good, "the run step did not run: " + cell.reason};
  }
  const Failure& failure = *cell.failure;
  if (sought != nullptr) {
    if (const auto judgement = judge_against(cell, *sought, criteria)) return *judgement;
  }
  const bool is_readable = sought != nullptr && is_rival(failure, *sought);
  const bool unreadable =
      failure.kind == FailureKind::rejected_input && !failure.by_status_alone && !is_readable;
  return {unreadable ? Verdict::untestable : Verdict::other_failure, failure.summary};
}

Judgement judge(const Outcome& outcome, const Criteria& criteria) {
  Judgement overall;
  for (const auto& cell : outcome.cells) {
    if (!criteria.reference.empty() && !criteria.reference.contains(cell.name)) continue;
    Judgement judgement = judge(cell, criteria);
    const bool says_more = overall.detail.empty() && !judgement.detail.empty();
    if (weight_of(judgement.verdict) <= weight_of(overall.verdict) && !says_more) continue;
    overall = {judgement.verdict, cell.name.empty() ? judgement.detail : cell.name + ": " + judgement.detail};
  }
  return overall;
}

}  // namespace bisect
