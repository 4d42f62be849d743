#include "src/explain/pass_search.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/history/hunks.h"
#include "recipes/shell/reproducer_line.h"

namespace bisect {
namespace {

// The whole test if the call is one of its steps, and otherwise the call alone.
std::string command_with_limit(const FailingCase& failing, const ListedJob& listed, size_t limit) {
  const CallRecord& made = listed.call;
  const Words option =
      llvm_option_for_call(made.call, listed.job.argv, fmt::format("-opt-bisect-limit={}", limit));
  RecipeSpec spec = failing.spec;
  const bool limits_only_it = made.unit.is_link || !made.has_siblings;
  for (Step& step : spec.cells.at(0).steps) {
    if (!limits_only_it || Words(step.argv.begin() + 1, step.argv.end()) != made.typed.arguments) continue;
    step.argv.resize(1);
    append(step.argv, made.typed.with_options(option).arguments);
    return reproducer_line(spec, spec.cells[0], failing.failure().spellings);
  }
  // Its files are gone, and the reproducer serves instead.
  if (!spec.front_end.empty()) return reproducer_line(spec, spec.cells[0], failing.failure().spellings);
  CompilerCall call = made.unit.is_link ? made.typed : made.call;
  if (!made.unit.is_link && made.call.arguments != made.typed.arguments)
    call.arguments = without_options(call.arguments, {"-o"});
  return shell_quote(call.tool) + " " + shell_join(call.with_options(option).arguments);
}

FoundPass found_in(const JobList& list, size_t job) {
  const ListedJob& listed = list.jobs.at(job);
  FoundPass found{.record = {.file = listed.call.unit.file, .target = target_of_job(listed.job.argv)},
                  .job = listed,
                  .plan = list.limited(job, no_pass_limit)};
  return found;
}

FoundPass found_at(const SwitchedCase& test, const JobList& list, size_t job, size_t number) {
  FoundPass found = found_in(list, job);
  const ListedJob& listed = list.jobs[job];
  std::tie(found.record.name, found.record.unit) = pass_and_unit(listed.passes.at(number - 1));
  found.record.number = number;
  found.record.verified = true;
  found.record.command = command_with_limit(test.failing, listed, number);
  found.function = function_of(listed.passes, number);
  return found;
}

FoundPass no_pass(const FailingCase& failing, std::string note, FoundPass found = {}) {
  found.record.command = reproducer_line(failing.spec, failing.spec.cells.at(0), failing.failure().spellings);
  found.record.note = std::move(note);
  return found;
}

// The first invocation after which the verdict is `sought`. Nothing if it is so without any.
std::optional<FoundPass> first_to_make_it(Verdict sought, const SwitchedCase& test, const JobList& list) {
  const auto ask = [&](size_t job, size_t limit) {
    const Verdict verdict = test.guess(list.limited(job, limit));
    if (!is_decisive(verdict)) return verdict;
    return verdict == sought ? Verdict::bad : Verdict::good;
  };
  if (list.jobs.empty()) return std::nullopt;
  const Bracket jobs = first_bad(std::vector<double>(list.jobs.size() + 1, 1), false, [&](size_t count) {
    test.log.show({.what = fmt::format("the passes of {} of {}", count, counted(list.jobs.size(), "job"))});
    return ask(count, 0);
  });
  if (jobs.bad == 0) {
    test.prove({{list.limited(0, 0), sought}});
    return std::nullopt;
  }
  const size_t job = jobs.bad - 1;
  const size_t count = list.jobs[job].passes.size();
  if (!list.jobs[job].counts_once)
    return no_pass(test.failing, "One job compiles several modules here, so the pass cannot be told.",
                   found_in(list, job));
  const Bracket passes = first_bad(std::vector<double>(count + 1, 1), jobs.good == job, [&](size_t limit) {
    test.log.show({.what = fmt::format("the first {} of {} pass invocations", limit, count)});
    return ask(job, limit);
  });
  FoundPass found = found_at(test, list, job, std::max<size_t>(passes.bad, 1));
  found.record.verified = passes.good && *passes.good + 1 == passes.bad;
  if (found.record.verified) {
    const Verdict other = sought == Verdict::bad ? Verdict::good : Verdict::bad;
    test.prove({{list.limited(job, passes.bad - 1), other}, {list.limited(job, passes.bad), sought}});
  } else {
    found.record.note = "With fewer invocations it fails in another way, so an earlier one may be at fault.";
  }
  return found;
}

void require_failure(const JobList& list) {
  if (list.verdict != Verdict::bad)
    throw CannotExplain(
        "The test behaves otherwise with -opt-bisect-limit given, so passes cannot be searched.");
}

JobList with_passes_only(JobList list) {
  list.keep_only([](const ListedJob& listed) { return !listed.passes.empty(); });
  return list;
}

// Clang's stack dump says when it has handed the module to LLVM.
bool is_in_front_end(const Failure& failure) {
  const bool is_past_it =
      !failure.signature.pass.empty() ||
      RE2::PartialMatch(failure.output, R"(\d\.\s+(Code generation|Optimizer|Per-\w+ optimization))");
  const bool is_drivers = RE2::PartialMatch(failure.output, R"(Program arguments: \S*[cf]lang)");
  return is_drivers && !is_past_it;
}

constexpr const char* front_end_note =
    "It fails in the front end, before any pass has run, so no pass is involved.";

// The limits, good and bad, at which the two jobs have run the same passes, or have just ended a stretch in
// which they differ.
std::vector<std::pair<size_t, size_t>> equal_limits(const Words& good, const Words& bad) {
  const auto text = [](const Words& lines) { return fmt::format("{}\n", fmt::join(lines, "\n")); };
  std::vector<std::pair<size_t, size_t>> limits{{0, 0}};
  const auto go_on_to = [&](size_t good_limit) {
    while (limits.back().first < good_limit)
      limits.emplace_back(limits.back().first + 1, limits.back().second + 1);
  };
  for (const Hunk& hunk : hunks_between(text(good), text(bad))) {
    go_on_to(hunk.old_start - 1);
    limits.emplace_back(hunk.old_start - 1 + hunk.old_count, hunk.new_start - 1 + hunk.new_count);
  }
  go_on_to(good.size());
  return limits;
}

// The first invocation after which the metric is worse with the bad toolchain than with the good one.
FoundPass first_to_differ(const SwitchedCase& test, const JobList& good, const JobList& bad) {
  const FailingCase& failing = test.failing;
  std::map<std::pair<size_t, size_t>, std::string> values;
  const auto ask = [&](size_t job, std::pair<size_t, size_t> limits) {
    test.log.show({.what = fmt::format("both toolchains, up to invocation {}", limits.second)});
    const auto before = test.run(good.limited(job, limits.first)).metric(failing.spec.metric);
    const auto after = test.run(bad.limited(job, limits.second)).metric(failing.spec.metric);
    if (!before || !after) return Verdict::untestable;
    values[limits] = fmt::format("{} and {}", format_number(*before), format_number(*after));
    // Half of the change, because passes that have not run yet would have evened out lesser ones.
    const double share = (*after - *before) / (failing.metric.after - failing.metric.before);
    return share >= 0.5 ? Verdict::bad : Verdict::good;
  };
  const auto id_of = [](const ListedJob& listed) { return listed.job.id; };
  if (bad.jobs.empty() || !std::ranges::equal(good.jobs, bad.jobs, {}, id_of, id_of))
    return no_pass(failing,
                   "The two toolchains do not run the same jobs with passes, so the pass cannot be told.");
  const Bracket jobs = first_bad(std::vector<double>(bad.jobs.size() + 1, 1), false, [&](size_t count) {
    return ask(count, {0, 0});
  });
  if (jobs.bad == 0)
    return no_pass(failing,
                   "The two toolchains differ with every optional pass skipped, so the pass cannot be told.");
  const size_t job = jobs.bad - 1;
  const auto limits = equal_limits(good.jobs[job].passes, bad.jobs[job].passes);
  const Bracket steps = first_bad(std::vector<double>(limits.size(), 1), jobs.good == job,
                                  [&](size_t step) { return ask(job, limits[step]); });
  const auto from = limits[steps.good.value_or(0)];
  const auto to = limits[steps.bad];
  if (steps.good && to.second == from.second + 1 && to.first <= from.first + 1) {
    FoundPass found = found_at(test, bad, job, to.second);
    static_cast<void>(ask(job, from));
    static_cast<void>(ask(job, to));
    found.record.note = fmt::format(
        "With later passes skipped, the good and the bad toolchain give {} before it, and {} after it.",
        values[from], values[to]);
    return found;
  }
  if (steps.good && to.second == from.second && to.first == from.first + 1)
    return no_pass(failing,
                   fmt::format("The bad toolchain no longer runs {}.", good.jobs[job].passes[from.first]),
                   found_in(bad, job));
  return no_pass(
      failing,
      fmt::format("The two toolchains part between invocations {} and {}, where they run other passes, "
                  "so the pass cannot be told.",
                  from.second, to.second),
      found_in(bad, job));
}

}  // namespace

FoundPass find_pass_of_crash(const SwitchedCase& test, const JobList& broken) {
  const Failure failure = test.failing.failure();
  FoundPass last = found_in(broken, broken.jobs.size() - 1);
  if (is_in_front_end(failure)) return no_pass(test.failing, front_end_note, last);
  require_failure(broken);
  RE2::PartialMatch(failure.output, R"re((?:on function ['"]@?|In function: )([^'"\s]+))re", &last.function);
  if (auto found = first_to_make_it(Verdict::bad, test, with_passes_only(broken))) {
    if (!last.function.empty()) found->function = last.function;
    return *found;
  }
  last.record.name = failure.signature.pass;
  return no_pass(
      test.failing,
      fmt::format("It fails with every optional pass skipped, so the fault is in one that must run{}.",
                  last.record.name.empty() ? "" : "; the name is from the stack dump"),
      last);
}

FoundPass find_pass(const SwitchedCase& test, const SwitchPlan& plan, const std::set<Unit>& units) {
  const FailingCase& failing = test.failing;
  const JobList all = list_jobs(test, plan, units);
  if (all.jobs.empty())
    throw CannotExplain("The test starts no opt, llc, Clang, Flang or LLD, so passes cannot be searched.");
  // A diagnostic may also come from the back end, as that of a call that should have been optimised away.
  const auto failed =
      std::find_if(all.jobs.rbegin(), all.jobs.rend(), [](auto& one) { return one.job.status != 0; });
  if (failing.failure().rejects_source && failed != all.jobs.rend() && failed->passes.empty())
    return no_pass(failing, front_end_note, found_in(all, static_cast<size_t>(all.jobs.rend() - failed) - 1));
  const JobList bad = with_passes_only(all);
  require_failure(bad);
  if (failing.spec.metric.empty()) {
    if (auto found = first_to_make_it(Verdict::bad, test, bad)) return *found;
  }
  const FoundPass only = bad.jobs.size() == 1 ? found_in(bad, 0) : FoundPass{};
  if (!failing.good)
    return no_pass(
        failing,
        "It fails with every optional pass skipped, so the pass cannot be told. With --good, a missed "
        "optimisation is told from a fault in what must run.",
        only);
  const JobList good = with_passes_only(list_jobs(test, {.is_bad = false}, units));
  if (good.verdict != Verdict::good)
    return no_pass(failing, "It fails with the good toolchain's compilers too, so the pass cannot be told.");
  if (!failing.spec.metric.empty()) return first_to_differ(test, good, bad);
  const auto wanted = first_to_make_it(Verdict::good, test, good);
  if (!wanted)
    return no_pass(
        failing,
        "It fails with every optional pass skipped, and the good toolchain passes so. The fault is in "
        "the front end, or in a pass that must run.",
        only);
  const PassRecord& its = wanted->record;
  return no_pass(failing,
                 its.verified
                     ? fmt::format("It is a missed optimisation. With the good toolchain, {} on {} makes the "
                                   "test pass, as invocation {}.",
                                   its.name, its.unit, its.number)
                     : "It is a missed optimisation, whose pass cannot be told.",
                 only);
}

}  // namespace bisect
