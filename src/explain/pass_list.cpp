#include "src/explain/pass_list.h"

#include <re2/re2.h>
#include <sys/wait.h>

#include "recipes/judge/classify.h"

namespace bisect {
namespace {

bool has_broken_down(const JobRecord& job, const std::string& errors, const Failure& sought) {
  if (!job.status) return sought.is_runaway();
  const int status = *job.status;
  const bool is_signal = WIFSIGNALED(status);
  // The list would push the message out of what is read.
  const size_t last_pass = errors.rfind("BISECT: ");
  const auto failure = classify_step(
      {.argv = job.argv}, {.ending = is_signal ? Ending::signalled : Ending::exited,
                           .code = is_signal ? WTERMSIG(status) : WEXITSTATUS(status),
                           .errors = errors.substr(last_pass == std::string::npos ? 0 : last_pass)});
  return failure && failure->is_breakdown();
}

// The legacy pass manager does not say whose loop it is. The passes on both sides of it must agree.
std::string function_round(const Words& passes, size_t number) {
  const auto is_on_loop = [&](size_t other) { return passes[other - 1].ends_with(" on loop"); };
  size_t before = number;
  size_t after = number;
  while (before > 0 && is_on_loop(before)) --before;
  while (after <= passes.size() && is_on_loop(after)) ++after;
  if (before == 0 || after > passes.size()) return "";
  const std::string function = function_of(passes, before);
  return function == function_of(passes, after) ? function : "";
}

}  // namespace

Words passes_listed(const std::string& errors) {
  static const RE2 entry(R"(BISECT: (?:NOT )?running (?:pass|case) \(\d+\):? (.*))", RE2::Latin1);
  Words passes;
  re2::StringPiece rest(errors);
  for (std::string what; RE2::FindAndConsume(&rest, entry, &what);) passes.push_back(what);
  return passes;
}

std::pair<std::string, std::string> pass_and_unit(const std::string& entry) {
  const size_t on = std::min(entry.find(" on "), entry.size());
  return {entry.substr(0, on), entry.substr(std::min(on + 4, entry.size()))};
}

// Some releases name a loop as they do a function. A loop's passes follow those that prepare its function.
std::string function_of(const Words& passes, size_t number) {
  static const RE2 said(R"((?:function \(?|^SCC \(|^\()([^(),]+)\)?$)", RE2::Latin1);
  static const RE2 on_several(R"(^(\[module\]|module \(|SCC \(|\())", RE2::Latin1);
  static const RE2 on_loop(R"((?i)^(loop at |<unnamed loop>))", RE2::Latin1);
  static const RE2 prepares_loops("(?i)lcssa", RE2::Latin1);
  static const RE2 works_on_loops(
      "(?i)licm|indvar|loop-?(inst|simplify-?cfg|rotate|idiom|deletion|full|unroll-full|flatten|interchange|"
      "predication|reduce|strength)|unswitch",
      RE2::Latin1);
  const auto [pass, unit] = pass_and_unit(passes.at(number - 1));
  if (std::string function; RE2::PartialMatch(unit, said, &function)) return function;
  if (RE2::PartialMatch(unit, on_several)) return "";
  if (unit == "loop") return function_round(passes, number);
  if (!RE2::PartialMatch(unit, on_loop) && !RE2::PartialMatch(pass, works_on_loops)) return unit;
  for (size_t earlier = number - 1; earlier > 0; --earlier) {
    if (RE2::PartialMatch(pass_and_unit(passes[earlier - 1]).first, prepares_loops))
      return function_of(passes, earlier);
  }
  return "";
}

void JobList::keep_only(const std::function<bool(const ListedJob&)>& is_kept) {
  std::erase_if(jobs, [&](const ListedJob& listed) {
    if (!is_kept(listed)) plan.job_limits[listed.job.id] = no_pass_limit;
    return !is_kept(listed);
  });
}

SwitchPlan JobList::limited(size_t job, size_t limit) const {
  SwitchPlan changed = plan;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (i >= job) changed.limits[jobs[i].call.unit] = 0;
    if (i <= job) changed.job_limits[jobs[i].job.id] = i == job ? limit : no_pass_limit;
  }
  return changed;
}

JobList list_jobs(const SwitchedCase& test, const SwitchPlan& plan, const std::set<Unit>& units) {
  test.log.show({.what = "listing the passes"});
  SwitchPlan listing = plan;
  listing.records = true;
  for (const Unit& unit : units) listing.limits[unit] = no_pass_limit;
  JobList list{.plan = plan, .verdict = test.guess(listing)};
  // A build that goes on may leave a file as it is, and no proof would notice that its passes are missing.
  const std::vector<Unit> listed = units_of(test.compilers->calls());
  if (test.has_guessed() && !std::ranges::all_of(units, [&](const Unit& unit) { return has(listed, unit); }))
    list.verdict = test.verdict(listing);
  for (const auto& call : test.compilers->calls()) {
    for (const auto& job : call.jobs) {
      const std::string errors = test.compilers->errors_of(job.id);
      const std::string first = "running pass (1) ";
      list.jobs.push_back({call, job, passes_listed(errors),
                           has_broken_down(job, errors, test.failing.failure()),
                           errors.find(first) == errors.rfind(first)});
    }
  }
  return list;
}

JobList jobs_that_break(const SwitchedCase& test) {
  std::set<Unit> failed;
  for (const auto& call : test.calls) {
    if (!call.ok) failed.insert(call.unit);
  }
  if (failed.empty() || !test.failing.failure().is_breakdown()) return {};
  JobList list = list_jobs(test, {}, failed);
  list.keep_only([](const ListedJob& listed) { return listed.broke_down; });
  return list;
}

}  // namespace bisect
