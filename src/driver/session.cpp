#include "src/driver/session.h"

#include "bisect/base/error.h"
#include "bisect/history/resolve.h"
#include "bisect/model/names.h"
#include "builders/registry.h"
#include "recipes/run/make_recipe.h"
#include "src/driver/investigation.h"
#include "src/driver/release_timeline.h"

namespace bisect {
namespace {

Needs combined_needs(const std::vector<std::shared_ptr<const Recipe>>& recipes) {
  Needs all;
  for (const auto& recipe : recipes) {
    Needs needs = recipe->needs();
    all.commands.insert(all.commands.end(), needs.commands.begin(), needs.commands.end());
    all.programs.merge(needs.programs);
    all.subjects.merge(needs.subjects);
    append(all.inputs, needs.inputs);
    all.checkout |= needs.checkout;
  }
  return all;
}

class Session {
 public:
  Session(const Request& request, const Invocation& invocation, const Home& home, fs::path scratch,
          Journal& journal)
      : request_(request),
        invocation_(invocation),
        home_(home),
        scratch_(std::move(scratch)),
        journal_(journal) {}

  void run() {
    set_up();
    for (size_t index = 0; index < recipes_.size(); ++index) {
      if (recipes_.size() > 1)
        journal_.say(fmt::format("Recipe {} of {}: {}", index + 1, recipes_.size(), recipes_[index]->name()));
      if (invocation_.dry_run) {
        preview(index);
      } else if (request_.check_only) {
        check(index);
      } else {
        bisect(index);
      }
    }
    rank_findings();
    // The least satisfying of the recipes' outcomes; the enumeration is in that order.
    RunSummary& summary = journal_.summary();
    summary.outcome = RunOutcome::found;
    for (const auto& record : summary.recipes) summary.outcome = std::max(summary.outcome, record.outcome);
  }

 private:
  [[nodiscard]] Timeline& timeline() {
    return workshop_ ? static_cast<Timeline&>(*workshop_) : releases_.value();
  }
  [[nodiscard]] RecipeRecord& record(size_t index) { return journal_.summary().recipes[index]; }

  void rank_findings() {
    std::vector<FindingRecord*> all;
    for (auto& recipe : journal_.summary().recipes) {
      for (auto& finding : recipe.findings) all.push_back(&finding);
    }
    for (FindingRecord* finding : all) {
      finding->age_rank = std::count_if(all.begin(), all.end(), [&](const FindingRecord* other) {
        return timeline().is_older(other->finding.candidates.back(), finding->finding.candidates.back());
      });
    }
  }

  void set_up() {
    RunSummary& summary = journal_.summary();
    for (const auto& spec : request_.recipes) {
      const auto& recipe = recipes_.emplace_back(make_recipe(spec));
      summary.recipes.push_back({.name = recipe->name(), .reproducer = recipe->reproducer("")});
      if (invocation_.fresh) journal_.store().forget_outcomes(recipe->key());
    }
    const Needs needs = combined_needs(recipes_);
    if (request_.uses_releases())
      releases_.emplace(find_releases(request_.releases, request_.toolchains, needs));
    if (!request_.repository.empty()) set_up_workshop(needs);
    const auto end = [&](const std::string& name) -> std::optional<Revision> {
      if (name.empty()) return std::nullopt;
      return workshop_ ? workshop_->repository().commit(name) : releases_.value().pick(name);
    };
    good_ = end(request_.good);
    bad_ = end(request_.bad);
    summary.good = good_ ? good_->id : "";
    summary.bad = bad_ ? bad_->id : "";
    if (good_ && bad_ && !request_.check_only) refuse_equal_ends();
    make_probers();
    journal_.save();
  }

  void set_up_workshop(const Needs& needs) {
    const Repository repository(request_.repository);
    const BuilderContext context{request_.build, needs, repository,
                                 repository.commit(request_.bad.empty() ? request_.tip : request_.bad),
                                 home_.ccache()};
    make_first_builder_ = [context] { return make_builder(context); };
    workshop_.emplace(repository, request_.tip.empty() ? main_line(repository) : request_.tip,
                      make_first_builder_(), home_, journal_);
    if (invocation_.fresh) workshop_->forget_builds();
    journal_.summary().repository = request_.repository;
    journal_.summary().builder = request_.build.builder;
    journal_.say("Building " + workshop_->builder().description() + ".");
  }

  void refuse_equal_ends() {
    if (good_->id == bad_->id)
      throw UsageError("--good and --bad are both {}. Give two that behave differently.", bad_->id);
    if (workshop_ && !workshop_->repository().merge_base(good_->id, bad_->id))
      static_cast<void>(workshop_->route(*good_, *bad_));
  }

  std::unique_ptr<Prober> prober_on(Timeline& timeline, size_t index) {
    const ProberSettings settings{index,
                                  scratch_,
                                  request_.timeout > 0 ? std::optional(request_.timeout) : std::nullopt,
                                  {.pattern = request_.match, .any_failure = request_.any_failure}};
    return std::make_unique<Prober>(recipes_[index], timeline, journal_, settings);
  }

  void make_probers() {
    probers_.clear();
    std::vector<Prober*> all;
    for (size_t index = 0; index < recipes_.size(); ++index)
      all.push_back(probers_.emplace_back(prober_on(timeline(), index)).get());
    for (Prober* prober : all) prober->share_builds_with(all);
  }

  // Makes the failure at this revision, if it has one, the failure that is sought.
  bool take_reference(size_t index, Prober& prober, const Revision& revision) {
    const Observation& seen = prober.observe(revision, Patience::high);
    const Reference reference = seen.outcome ? reference_from(*seen.outcome, prober.criteria()) : Reference{};
    if (reference.empty()) return false;
    prober.set_reference(reference);
    record(index).failure = reference.begin()->second;
    record(index).reproducer = prober.recipe().reproducer(reference.begin()->first);
    prober.announce(seen);
    journal_.say(fmt::format("The failure ({}): {}", name_of(record(index).failure->kind),
                             record(index).failure->summary));
    return true;
  }

  // Tries harder to see a failure before giving up: the crash that a test expects, then optimised builds.
  bool reproduce_at(size_t index, const Revision& bad) {
    journal_.set_heading("the bad end, " + short_id(bad.id));
    while (!take_reference(index, *probers_[index], bad)) {
      if (probers_[index]->judgement_of(probers_[index]->observe(bad)).verdict != Verdict::good) return false;
      auto optimised = workshop_ ? workshop_->builder().optimised() : nullptr;
      if (auto literal = recipes_[index]->with_crashes_unexpected()) {
        journal_.note(
            "The test passes at the bad end because it expects a crash; that crash is taken as the failure.");
        recipes_[index] = std::move(literal);
      } else if (optimised) {
        journal_.note(fmt::format(
            "The bad end does not fail in the {} profile; trying the {} profile, an optimised build.",
            workshop_->profile(), optimised->profile()));
        workshop_->use(std::move(optimised));
      } else {
        return false;
      }
      make_probers();
    }
    return true;
  }

  void explain_no_failure(size_t index, const Revision& bad) {
    Prober& prober = *probers_[index];
    const Observation& seen = prober.observe(bad);
    prober.announce(seen);
    const Judgement judgement = prober.judgement_of(seen);
    std::string& message = record(index).message;
    if (judgement.verdict == Verdict::good) {
      message = fmt::format(
          "The bad end, {}, does not fail. Check the command, and whether --good and --bad are swapped.",
          short_id(bad.id));
      if (timeline().profile() == "optimised")
        message += " A failure that shows only without assertions needs --profile release.";
    } else {
      message = fmt::format("The bad end, {}, is {}: {}. Give a --bad that shows the failure.",
                            short_id(bad.id), name_of(judgement.verdict), judgement.detail);
    }
    record(index).outcome = RunOutcome::not_reproduced;
  }

  // With --good alone: the newest revision if it fails, or else the nearest failing one found in doubling
  // strides.
  std::optional<Revision> find_a_failure(size_t index) {
    journal_.set_heading("looking for a failure");
    const auto later = timeline().after(*good_, std::numeric_limits<size_t>::max());
    const auto earlier = timeline().before(*good_, std::numeric_limits<size_t>::max());
    std::vector<Revision> tries;
    for (const auto* line :
         request_.find == Find::fix ? std::vector{&earlier} : std::vector{&later, &earlier}) {
      if (line == &later && !later.empty()) tries.push_back(later.back());
      for (size_t distance = 1; distance < line->size(); distance = workshop_ ? distance * 2 : distance + 1)
        tries.push_back((*line)[distance - 1]);
      if (!line->empty()) tries.push_back(line->back());
    }
    for (const auto& revision : tries) {
      // An old toolchain that cannot read the input is not the failure that the user has in mind.
      const Observation& seen = probers_[index]->observe(revision, Patience::high);
      if (probers_[index]->judgement_of(seen).verdict == Verdict::other_failure &&
          take_reference(index, *probers_[index], revision)) {
        return revision;
      }
      probers_[index]->announce(seen);
    }
    record(index).message = "No revision that was tried fails. Give one that does with --bad.";
    record(index).outcome = RunOutcome::not_reproduced;
    return std::nullopt;
  }

  // Releases are built differently and from branches, so their verdicts only say where to look first.
  std::optional<Revision> consult_releases(size_t index, const Revision& bad, Bench& bench) {
    const Repository& repository = workshop_->repository();
    const auto prober = prober_on(*releases_, index);
    prober->set_reference(bench.prober.reference());
    std::optional<Revision> newest_good;
    for (const auto& release : releases_->revisions()) {
      const auto tag = releases_->version_of(release).empty()
                           ? std::nullopt
                           : find_release(repository, releases_->version_of(release));
      if (!tag)
        journal_.note(fmt::format("Release {} has no tag in the repository, so it cannot narrow the range.",
                                  release.id));
      const Verdict verdict = tag ? prober->probe(release) : Verdict::untestable;
      if (!is_decisive(verdict)) continue;
      const auto fork = repository.merge_base(*tag, bad.id);
      for (const auto& id : {fork, good_ ? repository.merge_base(*tag, good_->id) : std::nullopt}) {
        if (id && id != bad.id && id != request_.good) bench.hearsay.emplace(*id, verdict == Verdict::good);
      }
      if (verdict == Verdict::good && fork && fork != bad.id &&
          fork != repository.merge_base(bad.id, main_line(repository))) {
        newest_good = repository.commit(*fork);
      }
    }
    return newest_good;
  }

  Bench bench_for(size_t index) {
    return {timeline(),       workshop_ ? &*workshop_ : nullptr, *probers_[index], journal_, record(index),
            request_.strategy};
  }

  void bisect(size_t index) {
    if (workshop_ && index > 0 && workshop_->builder().key() != make_first_builder_()->key()) {
      workshop_->use(make_first_builder_());
      make_probers();
    }
    if (good_ && bad_ && bad_->is_commit() && good_->tree == bad_->tree &&
        !recipes_[index]->needs().checkout) {
      record(index).message =
          "The two ends hold exactly the same files, so they behave alike. Check --good and --bad.";
      record(index).outcome = RunOutcome::not_reproduced;
      return;
    }
    if (bad_ && !reproduce_at(index, *bad_)) return explain_no_failure(index, *bad_);
    const std::optional<Revision> bad = bad_ ? bad_ : find_a_failure(index);
    if (!bad) return;
    Bench bench = bench_for(index);
    const auto hinted = workshop_ && releases_ ? consult_releases(index, *bad, bench) : std::nullopt;
    Investigation(bench, *bad).run(good_, hinted, request_.find);
  }

  void check(size_t index) {
    std::vector<std::pair<Prober*, Revision>> targets;
    for (const auto& end : {bad_, good_}) {
      if (end && workshop_) targets.emplace_back(probers_[index].get(), *end);
    }
    const auto on_releases = releases_ ? prober_on(*releases_, index) : nullptr;
    for (const auto& release : releases_ ? releases_->revisions() : std::vector<Revision>{})
      targets.emplace_back(on_releases.get(), release);
    // Everything runs before anything is judged, so that each hang is measured against the others' times.
    for (const auto& [prober, revision] : targets) prober->observe(revision, Patience::high);

    Reference reference;
    for (const auto& [prober, revision] : targets) {
      const Observation& seen = prober->observe(revision, Patience::high);
      const bool defines_bad =
          bad_ ? revision.id == bad_->id : prober->judgement_of(seen).verdict == Verdict::other_failure;
      if (defines_bad && seen.outcome) reference = reference_from(*seen.outcome, prober->criteria());
    }
    if (!reference.empty()) record(index).failure = reference.begin()->second;
    if (bad_ && reference.empty())
      journal_.note(fmt::format("{} does not fail, so nothing counts as bad.", short_id(bad_->id)));
    for (const auto& [prober, revision] : targets) {
      prober->set_reference(reference);
      prober->probe(revision, Patience::high);
    }
    record(index).outcome = RunOutcome::checked;
  }

  void preview(size_t index) {
    if (!good_ || !bad_) throw UsageError("--dry-run needs both --good and --bad.");
    // A stored toolchain makes the failure's clues free to have.
    if (timeline().is_ready(*bad_) || probers_[index]->recall(*bad_) != nullptr)
      take_reference(index, *probers_[index], *bad_);
    Bench bench = bench_for(index);
    const Route route = timeline().route(*good_, *bad_);
    record(index).plan = RouteSearch(bench, route).preview();
    record(index).outcome = RunOutcome::checked;
  }

  const Request& request_;
  const Invocation& invocation_;
  const Home& home_;
  fs::path scratch_;
  Journal& journal_;
  std::vector<std::shared_ptr<const Recipe>> recipes_;
  std::function<std::unique_ptr<Builder>()> make_first_builder_;
  std::optional<Workshop> workshop_;
  std::optional<ReleaseTimeline> releases_;
  std::vector<std::unique_ptr<Prober>> probers_;
  std::optional<Revision> good_;
  std::optional<Revision> bad_;
};

}  // namespace

void carry_out_run(const Request& request, std::int64_t run, const Invocation& invocation, const Home& home,
                   Store& store, Log& console) {
  auto lock = FileLock::try_take(home.run_lock(run));
  if (!lock) {
    console.say(fmt::format("Another bisect is working on run {}; waiting for it.", run));
    lock = FileLock::wait_for(home.run_lock(run));
  }
  fs::remove_all(home.scratch(run));  // left by a run that was killed
  Journal journal(store, run, console);
  try {
    Session(request, invocation, home, home.scratch(run), journal).run();
  } catch (const std::exception& error) {
    if (dynamic_cast<const Interrupted*>(&error) == nullptr) {
      journal.summary().outcome = RunOutcome::error;
      journal.summary().message = error.what();
    }
    journal.save();
    throw;
  }
  journal.save();
  fs::remove_all(home.scratch(run));
}

}  // namespace bisect
