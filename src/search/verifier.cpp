#include "src/search/verifier.h"

#include <fmt/format.h>

#include "src/search/partial_checks.h"
#include "src/search/restarts.h"

namespace bisect {
namespace {

constexpr const char* samples_disagree = "New samples do not bear out the search's.";

void add_remark(Finding& finding, const std::string& remark) {
  finding.explanation += (finding.explanation.empty() ? "" : " ") + remark;
}

// Releases are not built.
bool is_about_commits(const Claim& claim) { return claim.witnesses.at(0).revision.is_commit(); }

void show_verifying(const Claim& claim, RunRecorder& recorder) {
  recorder.set_heading(is_about_commits(claim) ? "verifying on clean builds" : "verifying");
}

// Minutes of silence look like a hang of bisect's own.
void warn_of_long_run(const Finding& finding, const Claim& claim, RunRecorder& recorder) {
  const auto is_hang = [](const auto& cell) { return cell.second.kind == FailureKind::hang; };
  const auto bad = std::ranges::find(claim.witnesses, Verdict::bad, &Witness::verdict);
  if (claim.hang_limit <= claim.time_limit || bad == claim.witnesses.end() ||
      std::ranges::none_of(claim.criteria.reference, is_hang))
    return;
  if (!finding.revision.empty())
    recorder.say(
        fmt::format("The search points to {} as the {}.", short_id(finding.revision), name_of(finding.kind)));
  recorder.say(fmt::format(
      "To prove that {} hangs and is not just slow, one run will wait {}. --timeout SECONDS shortens that.",
      short_id(bad->revision.id), format_duration(claim.hang_limit)));
}

const Revision& revision_of(const SideRuns& side, const Claim& claim,
                            const std::optional<Revision>& bad_end) {
  for (const Witness& witness : claim.witnesses) {
    if (witness.revision.id == side.revision) return witness.revision;
  }
  return bad_end.value();
}

}  // namespace

Claim Verifier::claim_about(std::vector<Witness> witnesses) const {
  const TimeLimits& limits = prober_.runner().limits;
  Claim claim{.witnesses = std::move(witnesses),
              .criteria = prober_.criteria(),
              .time_limit = limits.limit(Patience::high),
              .hang_limit = limits.hang_limit()};
  if (prober_.is_flaky()) claim.flaky = prober_.rates();
  return claim;
}

Claim Verifier::claim_about(const Revision& before, const Revision& after, MetricClaim metric) const {
  Claim claim = claim_about({{before}, {after}});
  metric.most_rounds = most_rounds_for(prober_.typical_test_seconds());
  claim.metric = std::move(metric);
  return claim;
}

// It returns if searching again would not help: the side behaves as the search saw it, so that the claim came
// from a mark, or it behaves otherwise only with a remedy that the other side needs.
void Verifier::learn_from(const Revision& revision, const SideRuns& side, const Remedies& remedies) {
  const bool was_tried =
      prober_.has_seen([&](auto& seen) { return seen.revision.id == revision.id && seen.was_tried(); });
  if (!was_tried) return prober_.note_trial(revision, side, true);
  // A run that finished under the long limit has raised the limits, and with that the search's hang is void.
  if (prober_.recall(revision) == nullptr) throw StartAgain();

  const Observation& searched = prober_.seen(revision);
  const Observation clean{.runs = side.runs, .unbuildable = side.unbuildable};
  const Runs runs = prober_.runs_of(clean);
  const bool is_mixed = runs.failures > 0 && runs.passes > 0;
  const Verdict expected = prober_.tested_as(searched).verdict;
  const Verdict verdict = prober_.tested_as(clean).verdict;
  if (verdict == expected && (!is_mixed || prober_.is_flaky()))
    return prober_.note_trial(revision, side, false);
  if (!is_mixed && !can_trust_less() && !remedies.empty()) return;
  const bool binaries_agree = side.fingerprint == searched.fingerprint;
  const bool may_be_chance = is_mixed && (binaries_agree || !prober_.is_flaky());
  // A partial build does not notice what is broken in the files that it leaves out.
  if (may_be_chance || !can_trust_less() || (searched.is_partial && side.unbuildable)) {
    prober_.note_trial(revision, side, true);
    throw StartAgain();
  }
  throw Contradiction{
      fmt::format("{} was {} in the search, but is {} when it is {}tested now.", short_id(revision.id),
                  in_words(expected), in_words(verdict), revision.is_commit() ? "built cleanly and " : ""),
      searched.is_memory || searched.origin == Origin::remembered || searched.origin == Origin::stored,
      binaries_agree, searched.is_partial};
}

Ruling Verifier::ask(const Claim& claim, const std::optional<Revision>& bad_end) {
  show_verifying(claim, recorder_);
  Ruling ruling = prove(claim, bad_end, prober_.runner());
  if (!prober_.recipe().is_current()) throw StartAgain();  // the sides may have had different tests
  auto* objection = std::get_if<Objection>(&ruling);
  if (claim.metric && objection != nullptr && can_trust_less()) throw Contradiction{samples_disagree, true};
  if (claim.metric) return ruling;
  const Trial& trial = trial_behind(ruling);
  const size_t none = trial.sides.size();
  const size_t at_fault = objection != nullptr ? objection->side.value_or(none) : none;
  for (size_t i = 0; i < trial.sides.size(); ++i) {
    if (i != at_fault) prober_.note_trial(revision_of(trial.sides[i], claim, bad_end), trial.sides[i], false);
  }
  if (at_fault == none) return ruling;
  const SideRuns& side = trial.sides[at_fault];
  const Revision& revision = revision_of(side, claim, bad_end);
  learn_from(revision, side, trial.remedies);
  return ruling;
}

// The user's word may name a commit that no proof bears out. Nothing else may.
void Verifier::withhold(Finding& finding, const Objection& objection) const {
  if (finding.revision.empty()) return;
  if (objection.side) {
    const Observation& seen = prober_.seen({objection.trial.sides[*objection.side].revision});
    if (seen.mark) {
      return add_remark(finding, fmt::format("It rests on {}, which is {}.", short_id(seen.revision.id),
                                             prober_.judgement_of(seen).detail));
    }
  }
  finding.explanation =
      fmt::format("The search points to {}. {}", short_id(finding.revision), objection.reason);
  finding.revision.clear();
}

void Verifier::verify(FindingRecord& record, const Claim& claim, const std::optional<Revision>& bad_end) {
  Finding& finding = record.finding;
  const auto remark_if_named = [&](const std::string& remark) {
    if (!finding.revision.empty()) add_remark(finding, remark);
  };
  if (until_ != Until::verified) {
    const bool is_in_part = prober_.has_seen([](const Observation& seen) { return seen.is_partial; });
    return remark_if_named(fmt::format("It was only narrowed down{}. Run again without --until to verify it.",
                                       is_in_part ? ", on partial builds" : ""));
  }
  for (const Witness& witness : claim.witnesses) {
    const Observation* seen = prober_.recall(witness.revision);
    if (seen != nullptr && !seen->carried.empty())
      return remark_if_named("Only builds of the unaltered commits could verify it.");
  }
  const bool trusts_bad_end =
      !bad_end || prober_.runner().failure_is_proven || prober_.seen(*bad_end).is_from_nothing;
  warn_of_long_run(finding, claim, recorder_);
  const Ruling ruling =
      ask(claim, trusts_bad_end ? std::nullopt : std::optional(prober_.seen(*bad_end).revision));
  const auto* proof = std::get_if<Proof>(&ruling);
  if (proof == nullptr) return withhold(finding, std::get<Objection>(ruling));
  proof->vouch_for(record);
  if (record.steps_are_verified)
    add_remark(finding, is_about_commits(claim) ? "Each was verified against its parent."
                                                : "Each was verified against the release before it.");
  if (const auto& measured = proof->trial().comparison) record.effect = measured->effect;
}

void Verifier::check(const std::vector<Revision>& revisions) {
  if (until_ != Until::verified) {
    for (const Revision& revision : revisions) {
      const Observation* seen = prober_.recall(revision);
      if (seen != nullptr && seen->is_partial) compare_with_whole_build(prober_, revision);
    }
    return;
  }
  std::vector<Witness> witnesses;
  for (const Revision& revision : revisions) {
    const Observation& seen = prober_.observe({revision});
    witnesses.push_back({seen.revision, prober_.tested_as(seen).verdict});
  }
  ask(claim_about(witnesses), std::nullopt);
}

void Verifier::check(const Claim& claim,
                     const std::function<bool(const std::optional<Comparison>&)>& is_borne_out) {
  if (until_ != Until::verified || !can_trust_less()) return;
  show_verifying(claim, recorder_);
  if (!is_borne_out(prober_.runner().hold(claim).comparison)) throw Contradiction{samples_disagree, true};
}

void Verifier::check_memory(const Revision& revision) {
  const Observation& seen = prober_.seen(revision);
  if (until_ != Until::verified || !seen.is_memory || seen.mark || prober_.is_flaky() || !can_trust_less())
    return;
  const Verdict before = prober_.tested_as(seen).verdict;
  const Verdict now =
      prober_.tested_as(prober_.runner().run({.revision = seen.revision, .is_evidence = false})).verdict;
  if (now == before) return;
  throw Contradiction{fmt::format("{} was {} before, but is {} when it is tested now.", short_id(revision.id),
                                  name_of(before), name_of(now)),
                      true, true};
}

void Verifier::doubt_memory(const std::vector<Witness>& witnesses) {
  if (until_ != Until::verified || prober_.runner().trust != Trust::everything) return;
  for (const Witness& witness : witnesses) {
    if (prober_.seen(witness.revision).origin == Origin::remembered)
      throw Contradiction{"The runs of the test do not agree.", true, true};
  }
}

}  // namespace bisect
