#include "src/driver/reproduction.h"

#include <fmt/format.h>

#include "bisect/model/names.h"
#include "recipes/explain/variants.h"

namespace bisect {
namespace {

constexpr size_t most_tries = 25;  // a failure that shows 3 times in 10 is missed once in 7,000
constexpr double seconds_for_tries = 120;

// A flaky failure may not show at the first run.
bool fails_in_the_end(Lab& lab, size_t recipe, const Revision& bad) {
  Prober& prober = lab.prober(recipe);
  while (!take_reference(lab, recipe, bad)) {
    const Observation& seen = prober.observe(bad);
    const size_t tries = 1 + seen.repeats.size();
    if (prober.judgement_of(seen).verdict != Verdict::good || tries >= most_tries ||
        static_cast<double>(tries) * seen.outcome.value().slowest_finished_cell() > seconds_for_tries) {
      return false;
    }
    prober.repeat(bad);
  }
  return true;
}

// Tries harder before giving up: the crash that a test expects, then optimised builds.
bool fails_at(Lab& lab, size_t recipe, const Revision& bad) {
  lab.journal().set_heading("the bad end, " + short_id(bad.id));
  while (!fails_in_the_end(lab, recipe, bad)) {
    Prober& prober = lab.prober(recipe);
    if (prober.judgement_of(prober.observe(bad)).verdict != Verdict::good) return false;
    if (!prober.record_of(prober.observe(bad)).not_run.empty())
      return false;  // more likely why than the profile
    auto optimised = lab.workshop() == nullptr ? nullptr : lab.workshop()->builder().optimised();
    if (auto literal = with_crashes_unexpected(lab.spec(recipe))) {
      lab.journal().note(
          "The test passes at the bad end because it expects a crash; that crash is taken as the failure.");
      lab.replace_recipe(recipe, std::move(*literal));
    } else if (optimised) {
      lab.journal().note(fmt::format(
          "The bad end does not fail in the {} profile; trying an optimised build, the {} profile.",
          lab.timeline().profile(), optimised->profile()));
      lab.replace_builder(std::move(optimised));
    } else {
      return false;
    }
  }
  return true;
}

std::string why_no_failure(Lab& lab, size_t recipe, const Revision& bad) {
  Prober& prober = lab.prober(recipe);
  const Observation& seen = prober.observe(bad);
  prober.announce(seen);
  const Judgement judgement = prober.judgement_of(seen);
  if (judgement.verdict == Verdict::good && !judgement.detail.empty())
    return fmt::format("The bad end, {}, does not fail, but {}. Give --run-via to reach one.",
                       short_id(bad.id), judgement.detail);
  if (judgement.verdict != Verdict::good) {
    return fmt::format("The bad end, {}, is {}: {}. Give a --bad that shows the failure.", short_id(bad.id),
                       name_of(judgement.verdict), judgement.detail);
  }
  return fmt::format("The bad end, {}, does not fail. Check the command{}.{}", short_id(bad.id),
                     lab.good() ? ", and whether --good and --bad are swapped" : "",
                     lab.timeline().profile() == "optimised"
                         ? " A failure that shows only without assertions needs --profile release."
                         : "");
}

// The newest revision first, then outward from the good one in doubling strides.
std::vector<Revision> places_to_look(const Lab& lab, const Revision& good, Find find) {
  const auto later = find == Find::fix ? std::vector<Revision>{} : lab.timeline().after(good, Timeline::all);
  const auto earlier = lab.timeline().before(good, Timeline::all);
  std::vector<Revision> places;
  if (!later.empty()) places.push_back(later.back());
  for (const auto* line : {&later, &earlier}) {
    for (size_t distance = 1; distance < line->size(); distance += good.is_commit() ? distance : 1)
      places.push_back((*line)[distance - 1]);
  }
  if (!earlier.empty()) places.push_back(earlier.back());
  return places;
}

std::optional<Revision> look_for_failure(Lab& lab, size_t recipe, Find find) {
  lab.journal().set_heading("looking for a failure");
  Prober& prober = lab.prober(recipe);
  for (const auto& revision : places_to_look(lab, lab.good().value(), find)) {
    // An old toolchain that cannot read the input is not the failure that the user has in mind.
    const Observation& seen = prober.observe(revision, Patience::high);
    if (prober.judgement_of(seen).verdict == Verdict::other_failure && take_reference(lab, recipe, revision))
      return revision;
    prober.announce(seen);
  }
  return std::nullopt;
}

}  // namespace

bool take_reference(Lab& lab, size_t recipe, const Revision& revision) {
  Prober& prober = lab.prober(recipe);
  const Observation& seen = prober.observe(revision, Patience::high);
  Reference reference = seen.outcome ? reference_from(*seen.outcome, prober.criteria()) : Reference{};
  for (const auto& outcome : seen.repeats) {
    if (reference.empty()) reference = reference_from(outcome, prober.criteria());
  }
  prober.set_reference(reference);
  if (reference.empty()) return false;
  const auto& [cell, failure] = *reference.begin();
  lab.record(recipe).failure = failure;
  lab.record(recipe).reproducer = prober.recipe().reproducer(cell);
  lab.record(recipe).reference = reference;
  prober.announce(seen);
  lab.journal().say(fmt::format("The failure ({}): {}", name_of(failure.kind), failure.summary));
  return true;
}

std::optional<Revision> reproduce(Lab& lab, size_t recipe, Find find) {
  const auto& bad = lab.bad();
  std::string& message = lab.record(recipe).message;
  if (!bad) {
    if (auto found = look_for_failure(lab, recipe, find)) return found;
    message = "No revision that was tried fails. Give one that does with --bad.";
  } else if (lab.good() && bad->is_commit() && lab.good()->tree == bad->tree &&
             !lab.prober(recipe).recipe().needs().checkout) {
    message = "The two ends hold exactly the same files, so they behave alike. Check --good and --bad.";
  } else if (fails_at(lab, recipe, *bad)) {
    return bad;
  } else {
    message = why_no_failure(lab, recipe, *bad);
  }
  lab.record(recipe).outcome = RunOutcome::not_reproduced;
  return std::nullopt;
}

}  // namespace bisect
