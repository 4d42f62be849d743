#include <fmt/format.h>

#include "bisect/base/text.h"
#include "src/report/report.h"

namespace bisect {
namespace {

constexpr size_t candidates_listed = 20;

std::string str(const Report& value) { return value.is_string() ? value.get<std::string>() : ""; }

std::string row(std::string_view label, const std::string& value) {
  return value.empty() ? "" : fmt::format("  {:<11}{}\n", label, value);
}

std::string subject_of(const Report& report, const std::string& revision) {
  for (const auto& probe : report["probes"]) {
    if (probe["revision"] == revision) return str(probe["subject"]);
  }
  return "";
}

std::string at_bad_end_text(const Report& finding) {
  const bool is_cause = finding["kind"] == "cause";
  const Report& clean = finding["at_bad_end"][is_cause ? "reverts_cleanly" : "applies_cleanly"];
  const Report& cures = finding["at_bad_end"]["cures"];
  if (clean.is_null()) return "";
  if (clean == false) return is_cause ? "does not revert cleanly there" : "does not apply cleanly there";
  const std::string text = is_cause ? "reverts cleanly there" : "applies cleanly there";
  return cures.is_null() ? text
                         : text + (cures == true ? ", and that cures it" : ", but that does not cure it");
}

std::string finding_text(const Report& report, const Report& finding) {
  const bool is_cause = finding["kind"] == "cause";
  const Report& candidates = finding["candidates"];
  std::string text;
  if (finding["revision"].is_null()) {
    text = fmt::format("The {} is one of these {} revisions:\n", str(finding["kind"]), candidates.size());
    for (size_t i = 0; i < std::min(candidates.size(), candidates_listed); ++i) {
      text += fmt::format("  {}  {}\n", str(candidates[i]), subject_of(report, candidates[i]));
    }
    if (candidates.size() > candidates_listed)
      text += fmt::format("  ... up to {}; the JSON report has them all\n", str(candidates.back()));
  } else {
    text = fmt::format("{}: {}\n", is_cause ? "Cause" : "Fix", str(finding["revision"]));
    if (const Report& commit = finding["commit"]; !commit.is_null()) {
      text += row("Subject", commit["subject"]) +
              row("Author", fmt::format("{} <{}>", str(commit["author"]), str(commit["email"]))) +
              row("Date", commit["date"]);
    }
    text += row("Verified", fmt::format("it is {}, and {} before it is {}", is_cause ? "bad" : "good",
                                        short_id(finding["previous"]), is_cause ? "good" : "bad"));
    if (finding["confidence"] < 1)
      text += row("Confidence",
                  fmt::format("{:.1f}%", std::min(99.9, 100 * finding["confidence"].get<double>())));
    text += row("Bad end", at_bad_end_text(finding));
  }
  if (report["recipes"].size() > 1)
    text += row("Recipes", fmt::format("{}", fmt::join(finding["recipes"].get<Words>(), ", ")));
  return text + row("Note", str(finding["explanation"]));
}

std::string plan_text(const Report& plan) {
  std::string text =
      fmt::format("Plan for {}:\n", counted(plan["commits"], "commit")) + row("First", plan["next"]);
  text += row("Expected", fmt::format("about {:.0f} probes and {:.0f} transplants",
                                      plan["probes"].get<double>(), plan["transplants"].get<double>()));
  text += row("Time", plan["seconds"].is_null() ? "not known until one build has been timed"
                                                : "about " + format_duration(plan["seconds"]));
  text += "Top suspects:\n";
  for (const auto& suspect : plan["suspects"]) {
    text += fmt::format("  {:5.1f}%  {}  {}\n          {}\n", 100 * suspect["chance"].get<double>(),
                        short_id(suspect["revision"]), str(suspect["subject"]),
                        fmt::join(suspect["reasons"].get<Words>(), "; "));
  }
  return text;
}

std::string verdicts_text(const Report& report, const Report& recipe) {
  std::string text;
  for (const auto& probe : report["probes"]) {
    if (probe["recipe"] != recipe["name"]) continue;
    text += trim(fmt::format("{:<12}  {:<13}  {}", short_id(probe["revision"]), str(probe["verdict"]),
                             str(probe["detail"])));
    text += '\n';
    for (const auto& cell : probe.value("cells", Report::array()))
      text += fmt::format("    {:<13}  {}\n", str(cell["verdict"]), str(cell["name"]));
  }
  return text;
}

std::string recipe_text(const Report& report, const Report& recipe) {
  std::string text = report["recipes"].size() > 1 ? fmt::format("Recipe {}:\n", str(recipe["name"])) : "";
  if (recipe.contains("plan")) return text + plan_text(recipe["plan"]);
  if (recipe["outcome"] == "checked") return text + verdicts_text(report, recipe);
  if (!recipe["message"].is_null()) text += str(recipe["message"]) + "\n";
  if (const Report& failure = recipe["failure"]; !failure.is_null()) {
    text += row("Failure", fmt::format("{}: {}", str(failure["kind"]), str(failure["summary"])));
  }
  if (recipe.contains("flaky")) {
    text +=
        row("Flaky", fmt::format("a bad revision fails in about {:.0f}% of runs, and a good one in {:.0f}%",
                                 100 * recipe["flaky"]["when_bad"].get<double>(),
                                 100 * recipe["flaky"]["when_good"].get<double>()));
  }
  return text + row("Reproduce", recipe["reproduce"]);
}

}  // namespace

std::string report_text(const Report& report) {
  std::string text;
  if (report["outcome"] == "interrupted" || report["outcome"] == "error") {
    text = fmt::format("Run {} has not finished. {}\n", report["run"]["id"].dump(), str(report["message"]));
  }
  for (const auto& finding : report["findings"]) text += finding_text(report, finding);
  for (const auto& recipe : report["recipes"]) text += recipe_text(report, recipe);
  if (report["outcome"] == "checked") return printable(text);
  for (const auto& note : report["notes"]) text += row("Note", note);
  const Report& cost = report["cost"];
  const std::string transplants =
      cost["transplants"] == 0 ? "" : ", " + counted(cost["transplants"], "transplant");
  text += row("Cost", fmt::format("{}{}, {} compiled, {}", counted(cost["builds"], "build"), transplants,
                                  counted(cost["compiled"], "file"), format_duration(cost["seconds"])));
  return printable(text);
}

}  // namespace bisect
