// What a report says about how far a run has got.
#include <fmt/format.h>

#include "bisect/base/text.h"
#include "src/report/content.h"

namespace bisect {
namespace {

std::string task_words(const Report& progress) {
  const std::string task = text_of(progress, "task");
  const std::string activity = text_of(progress, "activity");
  return task + (task.empty() || activity.empty() ? "" : ": ") + activity;
}

Line narrowed_line(const Report& report) {
  const Report& left = field(field(report, "progress"), "left");
  if (left.is_null()) return {};
  Line line{ours(progress_words(report))};
  if (const std::string good = text_of(left, "good"); !good.empty())
    line = line + Line{", between good ", commit_in(report, good), " and bad "};
  else
    line.emplace_back(", up to bad ");
  return line + Line{commit_in(report, text_of(left, "bad"))};
}

Line tested_line(const Report& report) {
  const Report& recipe = field(field(report, "progress"), "recipe");
  const auto count = std::ranges::count_if(field(report, "probes"), [&](const Report& probe) {
    return recipe.is_null() || field(probe, "recipe") == recipe;
  });
  return {ours(count == 0 ? "no revision yet" : counted(size_t(count), "revision"))};
}

Facts progress_facts(const Report& report) {
  const Report& progress = field(report, "progress");
  const Report& recipes = field(report, "recipes");
  Facts facts;
  if (recipes.size() > 1) {
    facts.add("Test",
              {as_code(text_of(progress, "recipe")),
               ours(fmt::format(" ({} of {})", progress.value("recipes_done", 0) + 1, recipes.size()))});
  }
  facts.add("Progress", narrowed_line(report));
  facts.add("Tested", tested_line(report));
  facts.add(is_live(report) ? "Now" : "Last step", {task_words(progress)});
  if (const Report& seconds = field(field(progress, "left"), "seconds"); seconds.is_number())
    facts.add("To go", {ours("about " + format_duration(seconds))});
  facts.add("As of", {text_of(field(report, "run"), "updated")});
  return facts;
}

}  // namespace

bool searches_releases(const Report& report) { return text_of(field(report, "build"), "builder").empty(); }

bool is_live(const Report& report) { return field(field(report, "run"), "live") == true; }

std::string progress_words(const Report& report) {
  const Report& progress = field(report, "progress");
  const Report& left = field(progress, "left");
  if (left.is_null()) return task_words(progress);
  return fmt::format("{} left of {}",
                     counted(left.at("count"), searches_releases(report) ? "release" : "commit"),
                     left.at("of").get<size_t>());
}

Section unfinished_section(const Report& report, const Room& room) {
  Section section{.heading = {"The run has not finished"}, .tone = Tone::doubtful};
  if (is_live(report)) section.heading = {"The run is still going"};
  if (field(report, "outcome") == "error") section = {{"The run ended in an error"}, {}, Tone::bad};
  if (const std::string message = text_of(report, "message"); !message.empty())
    section.blocks.push_back(message_block(message, room));
  if (field(report, "progress").is_object()) section.blocks.emplace_back(progress_facts(report));
  if (const Report& id = field(field(report, "run"), "id"); id.is_number() && id != 0 && !is_live(report))
    section.blocks.emplace_back(
        Paragraph{{"Its verdicts are kept. To go on: ", as_code("bisect resume " + id.dump())}});
  return section;
}

}  // namespace bisect
