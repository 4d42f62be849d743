#include "src/report/content.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bisect/base/text.h"

namespace bisect {
namespace {

Section plan_section(const Report& report, const Report& plan, const Room& room) {
  const auto time = [&](const char* name) { return format_duration(field(plan, name)); };
  std::string expected = field(plan, "seconds").is_null() ? "not known until one build has been timed"
                                                          : "about " + time("seconds");
  if (!field(plan, "most_seconds").is_null())
    expected += fmt::format("; from {} with luck to {} if all the clues mislead", time("least_seconds"),
                            time("most_seconds"));
  Facts facts;
  facts.add("First", {text_of(plan, "next")});
  facts.add("Expected",
            {ours(fmt::format("about {:.0f} probes and {:.0f} transplants", plan.at("probes").get<double>(),
                              plan.at("transplants").get<double>()))});
  facts.add("Time", {ours(expected)});
  List suspects;
  for (const auto& suspect : field(plan, "suspects")) {
    if (suspects.items.size() == room.items) break;
    suspects.items.push_back(
        {{{ours(fmt::format("{:5.1f}%  ", 100 * suspect.at("chance").get<double>())),
           commit_in(report, text_of(suspect, "revision")), "  ", text_of(suspect, "subject")},
          {fmt::format("{}", fmt::join(suspect.at("reasons").get<Words>(), "; "))}}});
  }
  return {{ours("Plan for " + counted(plan.at("commits"), "commit"))},
          {facts, Paragraph{{"Top suspects:"}}, suspects}};
}

bool has_findings(const Report& report, const Report& recipe) {
  return std::ranges::any_of(field(report, "findings"),
                             [&](const Report& finding) { return is_finding_of(finding, recipe); });
}

const char* none_found(const Report& report) {
  return searches_releases(report) ? "No release was found" : "No commit was found";
}

std::string work_done(const Report& report) {
  const Report& cost = report.at("cost");
  if (searches_releases(report)) return counted(cost.value("tests", size_t{0}), "test run");
  const size_t transplants = cost.value("transplants", 0);
  const size_t partial = cost.value("partial_builds", size_t{0});
  return fmt::format("{}{}{}, {} compiled", counted(cost.at("builds"), "build"),
                     partial == 0 ? "" : fmt::format(" ({} partial)", partial),
                     transplants == 0 ? "" : ", " + counted(transplants, "transplant"),
                     counted(cost.at("compiled"), "file"));
}

// For what the recipe's findings do not say.
void add_recipe_section(Document& document, const Report& report, const Report& recipe, const Room& room) {
  if (recipe.contains("plan")) {
    document.push_back(plan_section(report, recipe["plan"], room));
    document.back().heading = document.back().heading + which_recipe(report, recipe);
    return;
  }
  const bool has_finding = has_findings(report, recipe);
  const bool is_under_way = field(field(report, "progress"), "recipe") == field(recipe, "name");
  const bool found_nothing = field(recipe, "outcome") == "not-reproduced" && !has_finding && !is_under_way;
  Section section{
      .heading = Line{found_nothing ? none_found(report) : "The test"} + which_recipe(report, recipe),
      .tone = found_nothing ? Tone::doubtful : Tone::plain};
  if (const std::string message = text_of(recipe, "message"); !message.empty())
    section.blocks.push_back(message_block(message, room));
  Facts facts;
  if (!has_finding) add_failure_facts(facts, recipe);
  add_explained_facts(facts, recipe);
  if (!facts.rows.empty()) section.blocks.emplace_back(facts);
  if (!section.blocks.empty()) document.push_back(section);
}

void add_log(Document& document, Line heading, const char* language, const std::string& log, const Room& room,
             bool is_detail) {
  if (!log.empty() && room.bytes > 0)
    document.push_back(
        {std::move(heading), {CodeBlock{language, shorten(log, room.bytes)}}, Tone::plain, is_detail});
}

Document all_reproduce_sections(const Report& report, const Room& room) {
  const FindingContext context{report, room};
  Document sections;
  for (const auto& outermost : field(report, "findings")) {
    for (const auto& [finding, its] : shown_findings(outermost, report, room)) {
      for (auto& section : reproduce_sections(*finding, its)) sections.push_back(std::move(section));
    }
  }
  for (const auto& recipe : field(report, "recipes")) {
    if (has_findings(report, recipe)) continue;
    if (auto section = reproduce_failure(recipe, context)) sections.push_back(std::move(*section));
  }
  if (room.bytes > 0 || sections.empty()) return sections;
  const Line excuse{"There is no room for that here. ", as_code("bisect report --format html"), " has it."};
  return {Section{{"Reproduce"}, {Paragraph{excuse}}}};
}

}  // namespace

Block message_block(const std::string& message, const Room& room) {
  if (!contains(message, "\n")) return Paragraph{{message}};
  return CodeBlock{"text", shorten(message, std::max<size_t>(room.bytes, 3000))};
}

Section run_section(const Report& report) {
  const Report& range = field(report, "range");
  Facts facts;
  for (const auto& note : field(report, "notes")) facts.add("Note", {note.get<std::string>()});
  if (!text_of(range, "good").empty() && !text_of(range, "bad").empty())
    facts.add("Range",
              {"good ", commit_in(report, range["good"]), ", bad ", commit_in(report, range["bad"])});
  for (const auto& recipe : field(report, "recipes")) {
    if (recipe.contains("effect"))
      facts.add("End to end", Line{"From the good end to the bad, "} + effect_line(recipe["effect"]) +
                                  which_recipe(report, recipe));
  }
  facts.add("Repository", {as_code(text_of(report, "project_url"))});
  const std::string compiler = text_of(field(report, "build"), "compiler");
  facts.add("Host", {text_of(report, "host"), compiler.empty() ? "" : ", with ", compiler});
  facts.add("Cost", {ours(work_done(report) + ", " + format_duration(report.at("cost").at("seconds")))});
  const Report& id = field(field(report, "run"), "id");
  return {{ours(id.is_number() && id != 0 ? "Run " + id.dump() : "The run")}, {facts}};
}

Document answer_sections(const Report& report, const Room& room) {
  const std::string outcome = text_of(report, "outcome");
  const Report& recipes = field(report, "recipes");
  Document document;
  if (outcome == "error") document.push_back(unfinished_section(report, room));
  for (const auto& outermost : field(report, "findings")) {
    for (const auto& [finding, context] : shown_findings(outermost, report, room))
      document.push_back(finding_section(*finding, context));
  }
  if (outcome == "interrupted") document.push_back(unfinished_section(report, room));
  // `verify` and tracking give a reason of their own for having no finding.
  if (const std::string message = text_of(report, "message");
      document.empty() && !message.empty() && (recipes.empty() || message != text_of(recipes[0], "message")))
    document.push_back({{none_found(report)}, {message_block(message, room)}, Tone::doubtful});
  for (const auto& recipe : recipes) {
    if (is_only_verdicts(report)) document.push_back(probe_section(report, recipe, room));
    add_recipe_section(document, report, recipe, room);
  }
  return document;
}

Document report_document(const Report& report, const Room& room) {
  const Report& recipes = field(report, "recipes");
  Document document = answer_sections(report, room);
  for (auto& section : all_reproduce_sections(report, room)) document.push_back(std::move(section));
  const auto add_reproducer = [&](const Report& holder) {
    if (auto section = reproducer_section(holder, room)) document.push_back(std::move(*section));
  };
  for (const auto& outermost : field(report, "findings")) {
    for (const Report* finding : with_those_inside(outermost)) {
      add_reproducer(*finding);
      const std::string reduced = text_of(field(*finding, "reduced"), "content");
      if (reduced != text_of(field(*finding, "reproducer"), "content"))
        add_log(document, {"The reduced input"}, "text", reduced, room, false);
      add_log(document, {"The output, from good to bad"}, "diff", text_of(*finding, "output_diff"), room,
              false);
    }
  }
  for (const auto& recipe : recipes) {
    add_reproducer(recipe);
    add_log(document, {"The front end's IR"}, "llvm", text_of(field(recipe, "front_end"), "content"), room,
            true);
    const std::string which = recipes.size() > 1 ? fmt::format(", test {}", &recipe - &recipes[0] + 1) : "";
    add_log(document, {ours("What it printed" + which)}, "text", text_of(field(recipe, "failure"), "output"),
            room, true);
    if (is_only_verdicts(report) || room.bytes == 0 || field(report, "probes").empty()) continue;
    Section& probes = document.emplace_back(probe_section(report, recipe, room));
    probes.heading = {ours("How the range narrowed" + which)};
    probes.is_detail = true;
  }
  document.push_back(run_section(report));
  return document;
}

}  // namespace bisect
