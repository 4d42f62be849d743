// What a report says about the revisions that were tested.
#include <fmt/format.h>

#include "bisect/base/text.h"
#include "src/report/content.h"

namespace bisect {
namespace {

bool is_probe_of(const Report& probe, const Report& recipe) {
  return field(probe, "recipe") == field(recipe, "name");
}

// What the recipe's findings make of a revision.
struct Role {
  const char* words = "";
  Tone tone = Tone::plain;
};

Role role_of(const Report& report, const Report& recipe, const Report& revision) {
  Role role;
  for (const auto& finding : field(report, "findings")) {
    if (!is_finding_of(finding, recipe) || field(finding, "revision").is_null()) continue;
    const bool is_fix = field(finding, "kind") == "fix";
    if (finding["revision"] == revision && finding.contains("is_lead")) return {"the lead, ", Tone::doubtful};
    if (finding["revision"] == revision)
      return {is_fix ? "the fix, " : "the cause, ", is_fix ? Tone::good : Tone::bad};
    if (field(finding, "previous") == revision)
      role.words = is_fix ? "just before the fix, " : "just before the cause, ";
  }
  return role;
}

// A metric's verdict says only which end a value is nearer to, and the cause of a small step is nearer the
// good one.
Item probe_item(const Report& report, const Report& recipe, const Report& probe) {
  const std::string verdict = text_of(probe, "verdict");
  const std::string detail = text_of(probe, "detail");
  const bool is_measured = probe.contains("value");
  const Role role = role_of(report, recipe, field(probe, "revision"));
  // A hidden cause is told only by an altered tree.
  const bool is_masked = role.tone == Tone::bad && verdict == "good" && !is_measured;
  Line head{commit_in(report, text_of(probe, "revision")), " is ", role.words};
  if (is_measured) head.emplace_back(ours("measured at " + format_number(probe["value"])));
  if (is_masked) head.emplace_back("though its fault does not show there by itself");
  if (!is_measured && !is_masked) head.emplace_back(verdict);
  if (const size_t runs = probe.value("runs", 0); runs > 1)
    head.emplace_back(ours(fmt::format(" ({} runs)", runs)));
  if (has(Words{"marked", "imported"}, text_of(probe, "origin"))) head.emplace_back(", by the user's word");
  Item item{.lines = {head, {text_of(probe, "subject")}},
            .tone = role.tone != Tone::plain || is_measured ? role.tone
                    : verdict == "good"                     ? Tone::good
                    : verdict == "bad"                      ? Tone::bad
                                                            : Tone::doubtful};
  const bool is_said_above = verdict == "bad" && detail == text_of(field(recipe, "failure"), "summary");
  if (!detail.empty() && !is_measured && (!is_said_above || is_only_verdicts(report)))
    item.lines.push_back({detail});
  return item;
}

}  // namespace

bool is_only_verdicts(const Report& report) {
  const Report& recipes = field(report, "recipes");
  return field(report, "outcome") == "checked" && std::ranges::none_of(recipes, [](const Report& recipe) {
           return recipe.contains("plan") || recipe.contains("pass") || recipe.contains("isolated") ||
                  recipe.contains("reduced");
         });
}

Section probe_section(const Report& report, const Report& recipe, const Room& room) {
  const double commits = recipe.value("commits", 0.0);
  double good = 0;
  double bad = commits;
  List list;
  size_t count = 0;
  for (const auto& probe : field(report, "probes")) {
    if (!is_probe_of(probe, recipe) || ++count > room.items) continue;
    Item& item = list.items.emplace_back(probe_item(report, recipe, probe));
    if (commits <= 0 || !probe.contains("position")) continue;
    const double position = probe["position"];
    // A metric may have several steps, so no one stretch is left.
    if (probe.contains("value")) {
      item.bar = {position / commits, position / commits, position / commits};
      continue;
    }
    if (field(probe, "verdict") == "good" && position < bad) good = std::max(good, position);
    if (field(probe, "verdict") == "bad" && position > good) bad = std::min(bad, position);
    item.bar = {position / commits, good / commits, bad / commits};
    item.lines[0].push_back(ours(fmt::format("; {} left", format_number(bad - good))));
  }
  if (count > room.items) list.items.push_back({{{ours(fmt::format("and {} more", count - room.items))}}});
  Section section{Line{"Verdicts"} + which_recipe(report, recipe), {list}};
  if (!is_only_verdicts(report))
    section.blocks.insert(section.blocks.begin(), Paragraph{Line{"In the order of testing"} +
                                                            which_recipe(report, recipe) + Line{"."}});
  return section;
}

std::string verdict_table(const Report& report) {
  std::string text;
  for (const auto& recipe : field(report, "recipes")) {
    if (report["recipes"].size() > 1) text += fmt::format("Recipe {}:\n", text_of(recipe, "name"));
    for (const auto& probe : field(report, "probes")) {
      if (!is_probe_of(probe, recipe)) continue;
      text += trim(fmt::format("{:<12}  {:<13}  {}", short_id(text_of(probe, "revision")),
                               text_of(probe, "verdict"), text_of(probe, "detail")));
      text += '\n';
      for (const auto& cell : field(probe, "cells")) {
        const bool stops_short = field(cell, "verdict") == "good" && !field(cell, "detail").is_null();
        text += fmt::format("    {:<13}  {}{}\n", text_of(cell, "verdict"), text_of(cell, "name"),
                            stops_short ? " (not run to its end)" : "");
      }
    }
  }
  return text;
}

}  // namespace bisect
