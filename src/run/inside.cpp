#include "src/run/inside.h"

#include <fmt/ranges.h>

#include "bisect/base/error.h"
#include "bisect/history/fork.h"
#include "bisect/model/names.h"
#include "src/run/bump.h"

namespace bisect {
namespace {

FindingRecord not_searched(const MovedPin& pin, FindingKind kind, std::string why) {
  FindingRecord record{.finding = {.kind = kind, .confidence = 0, .explanation = std::move(why)}};
  record.pin = PinRecord{.repository = pin.clone, .file = pin.file(), .good = pin.end(0), .bad = pin.end(1)};
  if (!pin.clone.empty()) record.pin->project_url = Repository(pin.clone).web_address();
  return record;
}

bool names_candidates(const FindingRecord& record) { return !record.finding.candidates.empty(); }

// Whether the step from one end to the other is among those that moving the pin takes.
bool lies_between(const MovedPin& pin, const std::array<std::string, 2>& ends) {
  const Repository clone(pin.clone);
  if (!clone.rev_parse(ends[0]) || !clone.rev_parse(ends[1])) return false;
  const std::string& commit = clone.is_ancestor(ends[0], ends[1]) ? ends[1] : ends[0];
  return clone.is_ancestor(commit, pin.commits[0]) != clone.is_ancestor(commit, pin.commits[1]);
}

class PinFollower {
 public:
  PinFollower(const Request& request, size_t recipe, const Invocation& invocation, const Home& home,
              RunRecorder& recorder, const InnerRun& carry_out)
      : request_(request),
        recipe_(recipe),
        is_fresh_(invocation.fresh),
        home_(home),
        recorder_(recorder),
        carry_out_(carry_out),
        project_(request.repository) {
    for (const auto& folder : request.build.dependencies) {
      if (folder != request.repository) clones_.emplace_back(Repository(folder));
    }
    const RecipeRecord& record = recorder.summary().recipes[recipe];
    criteria_ = {record.reference, request.match, request.any_failure, record.good_diagnostic};
  }

  void follow(FindingRecord& found) {
    const Finding& finding = found.finding;
    std::array sides{finding.previous, finding.revision};
    if (finding.kind == FindingKind::fix) std::swap(sides[0], sides[1]);
    std::vector<MovedPin> pins =
        moved_pins(project_, {project_.commit(sides[0]).tree, project_.commit(sides[1]).tree}, clones_);
    if (pins.empty()) return;
    const auto rest =
        std::stable_partition(pins.begin(), pins.end(), std::mem_fn(&MovedPin::can_be_followed));
    const std::vector<MovedPin> unknown(rest, pins.end());
    pins.erase(rest, pins.end());
    found_ = &found;
    if (const std::string reason = reason_to_stay(); !pins.empty() && !reason.empty())
      return keep(not_searched(pins[0], finding.kind, reason));
    if (!pins.empty()) search_or_say_why(sides, pins);
    if (unknown.empty() || (!pins.empty() && names_candidates(found.inside[0]))) return;
    keep(not_searched(unknown[0], finding.kind, advice_on(unknown, sides)));
    for (const MovedPin& pin : unknown) {
      if (has(request_.build.dependencies, pin.clone)) throw MachineError("{}", fetch_advice(pin));
    }
  }

 private:
  [[nodiscard]] Until until() const { return request_.until.value_or(Until::verified); }

  void keep(FindingRecord inside) {
    found_->inside = {std::move(inside)};
    recorder_.save();
  }

  [[nodiscard]] std::string reason_to_stay() const {
    if (request_.only_inside && request_.only_inside->empty()) return "It was not asked for.";
    if (request_.on_fleet) return "A fleet does not search there. Give the same arguments to `bisect run`.";
    if (request_.build.builder == "prebuilt")
      return "Binaries are fetched only for the project's own commits.";
    if (until() == Until::verified && !found_->finding.verified) return "The bump itself is not verified.";
    return "";
  }

  [[nodiscard]] std::string advice_on(const std::vector<MovedPin>& unknown,
                                      const std::array<std::string, 2>& sides) const {
    const MovedPin& pin = unknown[0];
    if (!pin.clone.empty()) return fetch_advice(pin);
    std::string advice = fmt::format(
        "No clone of it is known. With one, go on by: bisect run --good {} --bad {} --dependency CLONE, and "
        "the "
        "same test.",
        short_id(sides[0]), short_id(sides[1]));
    if (pin.places[1][0].is_submodule())
      advice +=
          " Or fetch it first: " + project_.git_command("submodule update --init " + shell_quote(pin.file()));
    for (size_t i = 1; i < unknown.size(); ++i) {
      advice += fmt::format(" {} also goes from {} to {}.", unknown[i].file(), short_id(unknown[i].end(0)),
                            short_id(unknown[i].end(1)));
    }
    return advice;
  }

  // What the user said about the project's commits does not apply to the dependency's.
  [[nodiscard]] Request request_for(const MovedPin& pin, std::vector<Host> hosts) const {
    Request inner = request_;
    inner.repository = pin.clone;
    inner.good = pin.commits[0];
    inner.bad = pin.commits[1];
    inner.build.pinned_by.insert(inner.build.pinned_by.begin(),
                                 {request_.repository, pin.commits, std::move(hosts)});
    if (found_->profile && can_be_chosen(*found_->profile)) inner.build.profile = found_->profile;
    inner.recipes = {request_.recipes[recipe_]};
    for (size_t other = 0; other < request_.recipes.size(); ++other) {
      if (other != recipe_) inner.companions.push_back(request_.recipes[other]);
    }
    inner.find = Find::implied;
    inner.explain = inner.releases = false;
    inner.tip = inner.build_dir = inner.archive = "";
    inner.toolchains.clear();
    inner.notes.clear();
    inner.carries.clear();
    inner.imported.clear();
    return inner;
  }

  // These builds are neither of the project's commits nor of the dependency's, so they are no run's probes.
  Verdict test(const MovedPin& pin, const Host& host, size_t side, bool must_be_sure) {
    Request request = request_for(pin, {host});
    request.task = Task::check;
    Store& store = recorder_.store();
    RunRecorder errand(store, store.open_run(fmt::format("errands of run {}", recorder_.run()), ""),
                       recorder_);
    errand.tells_verdicts = false;
    RunContext run(request, {}, home_, errand);
    Prober& prober = run.prober(0);
    prober.set_reference(criteria_.reference);
    if (criteria_.good_diagnostic) prober.accept_as_good(*criteria_.good_diagnostic);
    const Revision revision = run.line().revision(pin.commits.at(side));
    const Observation& seen =
        prober.observe({.revision = revision, .as_side = must_be_sure && until() == Until::verified});
    while (prober.judgement_of(seen).verdict == Verdict::good && recorder_.summary().recipes[recipe_].flaky &&
           prober.wants_another_run(seen, Doubt::may_be_hidden))
      prober.repeat(revision);
    const Verdict verdict = prober.judgement_of(seen).verdict;
    add_cost(errand.summary().cost);
    if (!must_be_sure) {
      recorder_.say(fmt::format("  {} with {} at {}{}: {}", short_id(host.commit), pin.file(),
                                short_id(revision.id), host.others.empty() ? "" : " and the other pins moved",
                                name_of(verdict)));
    }
    return verdict;
  }

  void add_cost(const Cost& cost) { recorder_.summary().cost = recorder_.summary().cost + cost; }

  FindingRecord run_inside(const MovedPin& pin, const Request& inner) {
    Store& store = recorder_.store();
    FindingRecord record = not_searched(pin, found_->finding.kind, "The search there has not ended.");
    const std::int64_t run = record.pin.value().run = store.open_run(inner.key(), inner.to_bytes());
    keep(record);
    if (recorder_.on_lead) recorder_.on_lead();
    recorder_.set_heading("inside the bump");
    recorder_.say(fmt::format("Going on in {}, as run {}.", pin.clone, run));
    carry_out_(inner, run, {.fresh = is_fresh_, .proven_failure = criteria_});
    const RunSummary summary = store.run(run).value().summary;
    add_cost(summary.cost);
    const RecipeRecord& searched = summary.recipes.at(0);
    record.finding.explanation = searched.message;
    if (searched.findings.empty()) return record;
    FindingRecord inside = searched.findings.back();
    inside.pin = record.pin;
    return inside;
  }

  FindingRecord search_behind(const Bump::Suspect& suspect) {
    const MovedPin& pin = suspect.pin;
    Request inner = request_for(pin, suspect.hosts);
    if (auto& only = inner.only_inside) {
      std::tie(inner.good, inner.bad) = std::pair(only->front()[0], only->front()[1]);
      only->erase(only->begin());
    }
    FindingRecord inside = run_inside(pin, inner);
    // The two sides were built in different hosts. If one takes both, the commit can be proven there.
    const Finding lead = inside.finding;
    const bool is_only_lead = lead.revision.empty() && lead.candidates.size() == 1 && inside.lead;
    for (size_t i = 0; is_only_lead && i < suspect.hosts.size() && suspect.hosts.size() > 1; ++i) {
      inner.build.pinned_by[0].hosts = {suspect.hosts[suspect.hosts.size() - 1 - i]};
      inner.good = lead.kind == FindingKind::cause ? lead.previous : lead.candidates[0];
      inner.bad = lead.kind == FindingKind::cause ? lead.candidates[0] : lead.previous;
      FindingRecord again = run_inside(pin, inner);
      if (again.finding.revision.empty()) continue;
      inside = std::move(again);
      break;
    }
    if (names_candidates(inside)) note_fork(pin, inside);
    return inside;
  }

  static void note_fork(const MovedPin& pin, FindingRecord& inside) {
    const Repository clone(pin.clone);
    const Fork fork(clone, pin.commits);
    Finding& finding = inside.finding;
    const std::string remark = fork.describe(finding.revision);
    finding.explanation = trim(finding.explanation + " " + remark);
  }

  void search_in(const std::array<std::string, 2>& sides, std::vector<MovedPin> pins) {
    const FindingKind kind = found_->finding.kind;
    for (const MovedPin& pin : pins) {
      recorder_.say(fmt::format("{} moves {} between {} and {} of {}.", short_id(found_->finding.revision),
                                pin.file(), short_id(pin.commits[0]), short_id(pin.commits[1]), pin.clone));
    }
    keep(not_searched(pins[0], kind, "The search there has not begun."));
    recorder_.set_heading("whether it is the pin");
    Bump::Test tester;
    if (request_.recipes[recipe_].metric.empty()) tester = std::bind_front(&PinFollower::test, this);
    std::vector<Bump::Suspect> suspects = Bump(sides, pins, tester).suspects();
    if (suspects.empty()) {
      return keep(
          not_searched(pins[0], kind,
                       "The rest of the commit makes the difference: with that moved back, it still fails."));
    }
    if (request_.only_inside) {
      std::erase_if(suspects, [&](const Bump::Suspect& suspect) {
        return !lies_between(suspect.pin, request_.only_inside->front());
      });
    }
    for (const Bump::Suspect& suspect : suspects) {
      keep(search_behind(suspect));
      if (names_candidates(found_->inside[0])) return;
    }
  }

  // The bump is an answer. Bad usage would leave no report of it, and one who has not asked to go on keeps it
  // whatever fails.
  void search_or_say_why(const std::array<std::string, 2>& sides, const std::vector<MovedPin>& pins) try {
    search_in(sides, pins);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& error) {
    if (!request_.build.dependencies.empty()) throw MachineError("{}", error.what());
    keep(not_searched(pins[0], found_->finding.kind,
                      fmt::format("The search there has failed: {}", error.what())));
  }

  const Request& request_;
  size_t recipe_;
  bool is_fresh_;
  const Home& home_;
  RunRecorder& recorder_;
  const InnerRun& carry_out_;
  Repository project_;
  std::vector<Clone> clones_;
  Criteria criteria_;
  FindingRecord* found_ = nullptr;
};

}  // namespace

void follow_pins(const Request& request, const Invocation& invocation, const Home& home,
                 RunRecorder& recorder, const InnerRun& carry_out) {
  if (request.repository.empty() || request.task != Task::search || invocation.dry_run) return;
  RunSummary& summary = recorder.summary();
  for (size_t recipe = 0; recipe < summary.recipes.size(); ++recipe) {
    for (FindingRecord& found : summary.recipes[recipe].findings) {
      if (found.finding.revision.empty() || found.is_lead || found.was_hidden) continue;
      PinFollower(request, recipe, invocation, home, recorder, carry_out).follow(found);
    }
  }
}

bool was_following_pins(const RunSummary& before, const Request& request, const std::string& setup) {
  if (before.setup != setup) return false;
  bool has_begun = false;
  for (const RecipeRecord& recipe : before.recipes) {
    if (recipe.outcome >= RunOutcome::interrupted) return false;
    for (const FindingRecord& found : recipe.findings) {
      if (!found.finding.verified && request.until.value_or(Until::verified) == Until::verified) return false;
      has_begun |= !found.inside.empty();
    }
  }
  return has_begun && before.outcome >= RunOutcome::interrupted;
}

}  // namespace bisect
