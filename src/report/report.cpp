#include "src/report/report.h"

#include <cmath>

#include "bisect/base/text.h"
#include "bisect/model/names.h"
#include "src/report/masking.h"

namespace bisect {
namespace {

double rounded(double value) { return std::round(value * 1000) / 1000; }

Report failure_report(const std::optional<Failure>& failure) {
  if (!failure) return nullptr;
  Words frames = failure->signature.frames;
  std::erase(frames, "");
  return {{"kind", name_of(failure->kind)},
          {"summary", failure->summary},
          {"command", failure->command},
          {"pass", or_null(failure->signature.pass)},
          {"frames", frames},
          {"output", failure->output}};
}

// A file that cannot be carried says why not.
Report file_report(const std::string& name, const std::string& content) {
  const std::string left_out = is_utf8(content) ? why_private(content) : "it is not text";
  Report report{
      {"input", name}, {"content", left_out.empty() ? Report(content) : Report()}, {"bytes", content.size()}};
  if (!left_out.empty()) report["left_out"] = left_out;
  return report;
}

void add_explained(Report& report, const Explained& explained) {
  if (const auto& isolated = explained.isolated) {
    report["isolated"] = {{"files", isolated->files},
                          {"links", isolated->links},
                          {"among", isolated->among},
                          {"function", or_null(isolated->function)}};
  }
  if (const auto& pass = explained.pass) {
    report["pass"] = {{"name", or_null(pass->name)},
                      {"unit", or_null(pass->unit)},
                      {"number", pass->number == 0 ? Report() : Report(pass->number)},
                      {"verified", pass->verified},
                      {"command", pass->command},
                      {"note", or_null(pass->note)},
                      {"file", or_null(pass->file)},
                      {"target", or_null(pass->target)}};
  }
  if (const auto& found = explained.undefined_behaviour) {
    report["undefined_behaviour"] =
        found->what.empty() ? Report() : Report{{"what", found->what}, {"where", found->where}};
  }
  if (const auto& reproducer = explained.reproducer) {
    report["reproducer"] = file_report(reproducer->input, reproducer->content);
    report["reproducer"].update({{"command", shell_join(reproducer->command)}, {"fails", reproducer->fails}});
  }
  if (const auto& reduced = explained.reduced) {
    report["reduced"] = file_report(reduced->input, reduced->content);
    report["reduced"].update({{"original_bytes", reduced->original_bytes},
                              {"reducer", reduced->reducer},
                              {"passes_with", or_null(reduced->good)}});
  }
  if (explained.output_diff) report["output_diff"] = *explained.output_diff;
}

// It searches back from the parent, with what the failing pass was given.
std::string older_cause_command(const FindingRecord& record, const RunSummary& summary) {
  Words command{"bisect", "run"};
  const std::string& repository = record.pin ? record.pin->repository : summary.repository;
  if (!repository.empty()) append(command, {"--repo", repository});
  for (const auto& [release, folders] : summary.installed) {
    if (!folders.empty()) append(command, {"--toolchain", fs::path(folders[0]).parent_path()});
  }
  if (record.profile == Profile::optimised || record.profile == Profile::release)
    append(command, {"--profile", name_of(*record.profile)});
  append(command, {"--bad", short_id(record.finding.previous), "--find", "cause", "--"});
  append(command, record.explained.reproducer.value().command);
  return shell_join(command);
}

Report confirmation_report(const Confirmation& confirmation, const std::string& metric) {
  Report report{{"profile", name_of(confirmation.profile)}, {"holds", confirmation.holds}};
  for (const auto& [side, seen] :
       {std::pair("previous", confirmation.before), {"revision", confirmation.after}})
    report[side] = {{"verdict", name_of(seen.verdict)}, {"detail", or_null(seen.detail)}};
  if (confirmation.effect) report["effect"] = effect_report(*confirmation.effect, metric);
  return report;
}

Report profile_report(const std::optional<Profile>& profile) {
  return profile ? Report(name_of(*profile)) : Report();
}

Report finding_report(const FindingRecord& record, const std::string& metric, const RunSummary& summary) {
  const Finding& finding = record.finding;
  Report report{{"kind", name_of(finding.kind)},
                {"revision", or_null(finding.revision)},
                {"previous", finding.previous},
                {"candidates", finding.candidates},
                {"verified", finding.verified},
                {"confidence", finding.confidence},
                {"explanation", or_null(finding.explanation)},
                {"commit", nullptr}};
  if (const auto& commit = record.commit) {
    report["commit"] = {{"subject", commit->subject},
                        {"author", commit->author},
                        {"email", commit->email},
                        {"date", format_time(commit->time)}};
  }
  report["at_bad_end"] = {{finding.kind == FindingKind::cause ? "reverts_cleanly" : "applies_cleanly",
                           or_null(record.moves_cleanly)},
                          {"cures", or_null(record.cures)}};
  report["releases"] = record.releases;
  report["reverts"] = or_null(record.reverts);
  report["relands"] = or_null(record.relands);
  report["reverted_by"] = or_null(record.reverted_by);
  for (const auto& obstacle : record.obstacles) {
    report["obstacles"].push_back({{"verdict", name_of(obstacle.verdict)},
                                   {"detail", obstacle.detail},
                                   {"first", obstacle.first},
                                   {"last", obstacle.last}});
  }
  if (const auto& lead = record.lead)
    report["lead"] = {{"revision", lead->revision}, {"subject", lead->subject}, {"carried", lead->carried}};
  if (record.effect) report["effect"] = effect_report(*record.effect, metric);
  report["exposed"] = or_null(record.explained.exposed);
  // In a project over LLVM, the older cause is in another history.
  const bool is_in_llvm = record.pin || (summary.builder != "halide" && summary.layer.empty());
  if (record.explained.exposed == true && is_in_llvm)
    report["older_cause_command"] = older_cause_command(record, summary);
  add_explained(report, record.explained);
  report["profile"] = profile_report(record.profile ? record.profile : summary.profile);
  report["build"] = {
      {"instructions", record.profile || record.pin ? record.instructions : summary.instructions}};
  if (!record.remedies.empty()) report["build"]["remedies"] = record.remedies;
  if (record.confirmation) report["confirmation"] = confirmation_report(*record.confirmation, metric);
  for (const auto& earlier : record.superseded) {
    report["superseded"].push_back({{"revision", earlier.revision},
                                    {"previous", earlier.previous},
                                    {"subject", earlier.subject},
                                    {"reverted_by", earlier.reverted_by}});
  }
  if (record.came_in_two_steps()) {
    report["in_two_steps"] = true;
    report["steps_verified"] = record.steps_are_verified;
  }
  if (!record.subjects.empty()) report["subjects"] = record.subjects;
  if (record.is_lead) report["is_lead"] = true;
  if (record.good_side_rejects_input) report["good_side_rejects_input"] = true;
  if (record.was_hidden) report["hidden"] = true;
  if (const auto& pin = record.pin) {
    report["repository"] = or_null(pin->repository);
    report["project_url"] = or_null(pin->project_url);
    report["pin"] = pin->file;
    report["range"] = {{"good", pin->good}, {"bad", pin->bad}};
    report["run"] = pin->run == 0 ? Report() : Report(pin->run);
  }
  for (const FindingRecord& inside : record.inside)
    report["inside"] = finding_report(inside, metric, summary);
  report["recipes"] = Report::array();
  return report;
}

// Recipes that have the same finding share one entry.
Report findings_report(const RunSummary& summary) {
  std::vector<std::pair<std::int64_t, Report>> findings;
  std::map<std::string, size_t> entries;
  for (const auto& recipe : summary.recipes) {
    std::vector<FindingRecord> records = recipe.findings;
    if (recipe.lead) records.push_back(*recipe.lead);
    for (const auto& record : records) {
      const Report report = finding_report(record, recipe.metric, summary);
      const Report identity{report["kind"],
                            report["candidates"],
                            report["verified"],
                            report["profile"],
                            record.confirmation && record.confirmation->holds,
                            record.is_lead,
                            with_those_inside(report).back()->at("candidates")};
      const auto [entry, is_new] = entries.emplace(report_json(identity), findings.size());
      if (is_new) findings.emplace_back(record.age_rank, report);
      for (Report* found : with_those_inside(findings[entry->second].second))
        (*found)["recipes"].push_back(recipe.name);
    }
  }
  std::ranges::stable_sort(findings, [](const auto& a, const auto& b) { return a.first < b.first; });
  Report list = Report::array();
  for (const auto& [rank, report] : findings) list.push_back(report);
  return list;
}

Report probe_report(const ProbeRecord& probe, const RunSummary& summary) {
  Report report{{"revision", probe.revision},
                {"verdict", name_of(probe.verdict)},
                {"detail", or_null(probe.detail)},
                {"subject", probe.subject},
                {"recipe", summary.recipes.at(probe.recipe).name},
                {"origin", name_of(probe.origin)},
                {"profile", name_of(probe.profile)},
                {"seconds", rounded(probe.seconds)},
                {"runs", probe.runs},
                {"failures", probe.failures},
                {"clean_runs", probe.clean_runs}};
  if (const auto& positions = summary.recipes[probe.recipe].positions; positions.contains(probe.revision))
    report["position"] = positions.at(probe.revision);
  if (probe.value) report["value"] = *probe.value;
  if (!probe.carried.empty()) report["carried"] = probe.carried;
  if (const auto& failure = probe.build_failure; failure && !failure->command.empty())
    report["build_failure"] = {
        {"error", failure->whole_error}, {"log", failure->log_file}, {"command", failure->command}};
  if (!probe.not_run.empty()) report["not_run"] = probe.not_run;
  for (const auto& cell : probe.cells) {
    report["cells"].push_back(
        {{"name", cell.name}, {"verdict", name_of(cell.verdict)}, {"detail", or_null(cell.detail)}});
  }
  return report;
}

Report plan_report(const PlanRecord& plan) {
  Report suspects = Report::array();
  for (const auto& suspect : plan.suspects) {
    suspects.push_back({{"revision", suspect.revision},
                        {"subject", suspect.subject},
                        {"chance", suspect.chance},
                        {"reasons", suspect.reasons}});
  }
  return {{"commits", plan.commits},
          {"next", plan.next},
          {"probes", rounded(plan.probes)},
          {"transplants", rounded(plan.transplants)},
          {"seconds", or_null(plan.seconds)},
          {"least_seconds", or_null(plan.least_seconds)},
          {"most_seconds", or_null(plan.most_seconds)},
          {"suspects", suspects}};
}

Report recipe_report(const RecipeRecord& recipe) {
  Report report{{"name", recipe.name},
                {"outcome", name_of(recipe.outcome)},
                {"message", or_null(recipe.message)},
                {"failure", failure_report(recipe.failure)},
                {"reproduce", recipe.reproducer},
                {"transplants", Report::array()}};
  for (const auto& transplant : recipe.transplants) {
    report["transplants"].push_back({{"base", transplant.base},
                                     {"action", transplant.undoes ? "undo" : "apply"},
                                     {"commits", transplant.commits},
                                     {"result", name_of(transplant.result)}});
  }
  if (!recipe.variables.empty()) report["variables"] = recipe.variables;
  if (recipe.flaky)
    report["flaky"] = {{"when_bad", rounded(recipe.flaky->when_bad)},
                       {"when_good", rounded(recipe.flaky->when_good)}};
  for (const auto& [cell, failure] : recipe.reference) {
    if (!cell.empty()) report["failing_cells"].push_back(cell);
  }
  if (recipe.commits > 0) report["commits"] = recipe.commits;
  if (recipe.effect) report["effect"] = effect_report(*recipe.effect, recipe.metric);
  add_explained(report, recipe.explained);
  if (const auto& front_end = recipe.front_end) {
    report["front_end"] = file_report("module.ll", front_end->ir);
    report["front_end"]["release"] = front_end->release;
    if (!front_end->left_out.empty())
      report["front_end"].update({{"content", nullptr}, {"left_out", front_end->left_out}});
  }
  if (recipe.plan) report["plan"] = plan_report(*recipe.plan);
  return report;
}

Report progress_report(const RunSummary& summary) {
  const Progress& progress = summary.progress;
  Report report{{"recipe", summary.recipes.at(progress.recipe).name},
                {"recipes_done", progress.recipe},
                {"task", or_null(progress.task)},
                {"activity", or_null(progress.activity)},
                {"left", nullptr}};
  if (const auto& left = progress.left; left && left->steps > 0) {
    report["left"] = {{"count", left->steps},
                      {"of", left->all_steps},
                      {"good", or_null(left->good)},
                      {"bad", left->bad},
                      {"seconds", or_null(left->seconds)}};
  }
  return report;
}

Report overhead_report(const Overhead& overhead) {
  return {{"first_checkout_seconds", rounded(overhead.first_checkout_seconds)},
          {"survey_seconds", rounded(overhead.survey_seconds)},
          {"longest_plan_seconds", rounded(overhead.longest_plan_seconds)},
          {"longest_gap_seconds", rounded(overhead.longest_gap_seconds)},
          {"peak_memory_bytes", overhead.peak_memory}};
}

}  // namespace

Report effect_report(const Effect& effect, const std::string& metric) {
  const auto percent = [&](double change) { return rounded(100 * change / std::abs(effect.before)); };
  return {
      {"metric", metric},
      {"before", effect.before},
      {"after", effect.after},
      {"change", effect.change},
      {"interval", {effect.low, effect.high}},
      {"percent", effect.before == 0 ? Report() : Report(percent(effect.change))},
      {"percent_interval", effect.before == 0 ? Report() : Report{percent(effect.low), percent(effect.high)}},
      {"samples", effect.samples},
      {"p_value", effect.p_value}};
}

Report cost_report(const Cost& cost) {
  return {{"builds", cost.builds},
          {"partial_builds", cost.partial_builds},
          {"compiled", cost.compiled},
          {"seconds", rounded(cost.seconds)},
          {"transplants", cost.transplants},
          {"cached", cost.cached},
          {"tests", cost.tests},
          {"build_seconds", rounded(cost.build_seconds)},
          {"test_seconds", rounded(cost.test_seconds)},
          {"cpu_seconds", rounded(cost.cpu_seconds)}};
}

Report make_report(const RunRecord& run) {
  const RunSummary& summary = run.summary;
  const RecipeRecord first = summary.recipes.empty() ? RecipeRecord{} : summary.recipes[0];
  Report report{{"schema", 1},
                {"outcome", name_of(summary.outcome)},
                {"message", or_null(summary.message.empty() ? first.message : summary.message)},
                {"failure", failure_report(first.failure)},
                {"findings", findings_report(summary)},
                {"probes", Report::array()},
                {"cost", cost_report(summary.cost)},
                {"total_cost", cost_report(summary.earlier_cost + summary.cost)},
                {"notes", summary.notes},
                {"project_url", or_null(summary.project_url)},
                {"recipes", Report::array()},
                {"range",
                 {{"good", or_null(summary.good)},
                  {"bad", or_null(summary.bad)},
                  {"merge_base", or_null(summary.merge_base)}}},
                {"build",
                 {{"builder", or_null(summary.builder)},
                  {"profile", profile_report(summary.profile)},
                  {"layer", or_null(summary.layer)},
                  {"compiler", or_null(summary.compiler)},
                  {"instructions", summary.instructions}}},
                {"host", or_null(summary.host)},
                {"run",
                 {{"id", run.id},
                  {"started", format_time(run.started)},
                  {"updated", format_time(run.updated)},
                  {"version", summary.version.empty() ? BISECT_VERSION : summary.version}}},
                {"overhead", overhead_report(summary.overhead)}};
  if (summary.outcome >= RunOutcome::interrupted && summary.progress.recipe < summary.recipes.size())
    report["progress"] = progress_report(summary);
  if (!summary.remedies.empty()) report["build"]["remedies"] = summary.remedies;
  if (!summary.installed.empty()) report["build"]["installed"] = summary.installed;
  for (const auto& probe : run.probes) report["probes"].push_back(probe_report(probe, summary));
  for (const auto& recipe : summary.recipes) report["recipes"].push_back(recipe_report(recipe));
  return report;
}

Report as_live(Report report) {
  if (report["outcome"] == "interrupted") report["run"]["live"] = true;
  return report;
}

bool is_utf8(const std::string& bytes) {
  return Report::parse(Report(bytes).dump(-1, ' ', false, Report::error_handler_t::replace)) == bytes;
}

std::string report_json(const Report& report) {
  std::string json = report.dump(2, ' ', false, Report::error_handler_t::replace) + "\n";
  // JSON lets some control characters stand as they are.
  return printable(json) == json ? json : report.dump(2, ' ', true, Report::error_handler_t::replace) + "\n";
}

}  // namespace bisect
