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

// The compiler broke down, which it must not do on any input.
bool is_breakdown(const Failure& failure) {
  return !failure.by_status_alone && !failure.in_compiled_program &&
         (failure.is_runaway() ||
          has(std::array{FailureKind::crash, FailureKind::assertion, FailureKind::fatal_error,
                         FailureKind::verifier, FailureKind::sanitizer},
              failure.kind));
}

bool is_good_diagnostic(const Failure& failure, const Failure& sought, const Criteria& criteria) {
  if (!could_be_good(failure, sought)) return false;
  const auto& good = criteria.good_diagnostic;
  // What is wrong with the source may be worded anew by the very commit that ends the crash.
  if (failure.rejects_source) return sought.follows_error || (good && good->rejects_source);
  return good && same_failure(*good, failure);
}

bool fits_pattern(const Failure& failure, const Criteria& criteria) {
  return RE2::PartialMatch(failure.output + "\n" + failure.summary,
                           RE2("(?m)" + criteria.pattern, RE2::Latin1));
}

bool is_sought(const Failure& failure, const Failure& sought, const Criteria& criteria) {
  // The output also quotes the source, in which the pattern may occur by chance.
  if (sought.kind == FailureKind::warning)
    return failure_in({.warnings = diagnostics_in(failure.output)}, criteria).has_value();
  if (!criteria.pattern.empty()) return fits_pattern(failure, criteria);
  if (failure.only_a_warning) return false;
  return (criteria.any_failure && failure.kind != FailureKind::rejected_input) ||
         same_failure(sought, failure);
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
  if (a.kind != b.kind) return false;
  if (!first.program.empty() && !second.program.empty() && first.program != second.program) return false;
  if (a.kind == FailureKind::rejected_input) return same_diagnostic(first, second);
  if (a.kind == FailureKind::assertion) return same_assertion(first, second);
  if (a.kind == FailureKind::crash) return same_crash(first, second);
  return first.detail == second.detail && same_wording(first.message, second.message) &&
         (a.kind != FailureKind::sanitizer || same_site(first, second));
}

bool could_be_good(const Failure& failure, const Failure& sought) {
  if (failure.is_compared) return true;
  const bool is_plain = failure.kind == FailureKind::error && contains(failure.summary, "error: ");
  return is_breakdown(sought) && !failure.by_status_alone && (failure.rejects_source || is_plain);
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
        (criteria.pattern.empty() ? cell.failure->only_a_warning : !fits_pattern(*cell.failure, criteria)))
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
  if (sought != nullptr && is_good_diagnostic(failure, *sought, criteria))
    return {Verdict::good, (failure.is_compared ? "" : "a plain diagnostic: ") + failure.summary};
  if (sought != nullptr && is_sought(failure, *sought, criteria)) return {Verdict::bad, failure.summary};
  if (cell.status == CellStatus::passed && sought != nullptr) return {Verdict::good, failure.summary};
  const bool is_rival = sought != nullptr && sought->rejects_source && failure.rejects_source;
  const bool unreadable =
      failure.kind == FailureKind::rejected_input && !failure.by_status_alone && !is_rival;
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
