#include "src/report/formats.h"

#include <re2/re2.h>

#include "bisect/base/text.h"
#include "src/report/content.h"

namespace bisect {
namespace {

constexpr size_t longest_markdown = 64'000;  // in bytes; GitHub takes 65,536 characters

// In ASCII, because a browser changes some other characters when they are copied.
std::string json_part(const Report& report, bool is_whole) {
  const std::string json = report.dump(is_whole ? 2 : -1, ' ', true, Report::error_handler_t::replace);
  return document_markdown(
      {{.heading = {"The JSON report, for bisect verify", is_whole ? "" : " (shortened)"},
        .blocks = {CodeBlock{"json", json}},
        .is_detail = true}});
}

void shorten_logs(Report& value) {
  for (auto item = value.begin(); value.is_structured() && item != value.end(); ++item) {
    if (value.is_object() && item->is_string() && has(Words{"output", "output_diff", "detail"}, item.key()))
      *item = shorten(item->get<std::string>(), 500);
    if (!value.is_object() || item.key() != "definition") shorten_logs(*item);
  }
}

void drop_history(Report& report) {
  report["probes"] = Report::array();
  for (auto& finding : report["findings"]) finding.erase("subjects");
  for (auto& recipe : report["recipes"]) recipe["transplants"] = Report::array();
}

void drop_file(Report& file) {
  if (!file.contains("left_out") && file.value("bytes", 0) >= 1000)
    file = {{"bytes", file["bytes"]}, {"left_out", "it is too large for a comment"}};
}

void drop_inputs(Report& report) {
  const auto drop_explained = [](Report& holder) {
    for (const char* name : {"reduced", "reproducer"}) holder.erase(name);
  };
  for (auto& outermost : report["findings"]) {
    for (Report* finding : with_those_inside(outermost)) drop_explained(*finding);
  }
  for (auto& recipe : report["recipes"]) {
    drop_explained(recipe);
    if (recipe.contains("front_end"))
      recipe["front_end"].update({{"content", nullptr}, {"left_out", "it is too large for a comment"}});
    if (!recipe.contains("definition")) continue;
    for (auto& input : recipe["definition"]["inputs"]) drop_file(input);
    if (recipe["definition"].contains("script")) drop_file(recipe["definition"]["script"]);
  }
}

}  // namespace

std::string report_text(const Report& report) {
  // Scripts read the verdicts of `check` by column.
  return is_only_verdicts(report) ? printable(verdict_table(report))
                                  : document_text(report_document(report, {.bytes = 4000, .items = 20}));
}

std::string whole_report_text(const Report& report) {
  Document document = report_document(report, {});
  for (Section& section : document) section.is_detail = false;
  return document_text(document);
}

std::string answer_text(const Report& report, const std::string& last_words, const Screen& screen) {
  const std::string end = "\n" + printable(last_words) + "\n";
  // One row is the prompt's.
  const Screen rest{screen.rows - std::min(rows_of(end, screen) + 1, screen.rows / 2), screen.columns};
  const auto answer_in = [&](const Room& room) { return answer_sections(report, room); };
  const char* below_progress = screen.rows == SIZE_MAX ? "" : "\n";
  return below_progress + wrapped_text({run_section(report)}, screen) + "\n" + fitted_text(answer_in, rest) +
         end;
}

std::string findings_text(const Report& report, size_t recipe, const Screen& screen) {
  const auto findings_in = [&](const Room& room) {
    Document document;
    for (const auto& finding : field(report, "findings")) {
      if (is_finding_of(finding, report.at("recipes").at(recipe)))
        document.push_back(finding_section(finding, {report, room}));
    }
    return document;
  };
  return fitted_text(findings_in, screen);
}

std::string report_html(const Report& report) { return document_html(report_document(report, {})); }

std::string report_markdown(const Report& report) {
  Words texts;
  for (const Room room : {Room{24'000, 300}, Room{6000, 100}, Room{1500, 20}, Room{0, 20}})
    texts.push_back(document_markdown(report_document(report, room)));

  // The words give way before the JSON gives up anything that `verify` needs.
  Report lighter = report;
  std::vector<Words> tiers{{json_part(lighter, true)}};
  shorten_logs(lighter);
  tiers[0].push_back(json_part(lighter, false));
  drop_history(lighter);
  tiers[0].push_back(json_part(lighter, false));
  drop_inputs(lighter);
  tiers.push_back({json_part(lighter, false)});
  lighter["recipes"] = Report::array();
  tiers.push_back({json_part(lighter, false), "The JSON report is too large to go here.\n"});
  for (const Words& tier : tiers) {
    for (const auto& text : texts) {
      for (const auto& json : tier) {
        if (text.size() + json.size() <= longest_markdown) return text + json;
      }
    }
  }
  return texts.back() + tiers.back().back();
}

// By the words above it, because a thread or an input may hold other JSON. It may have been quoted in a
// reply, or copied from the rendered page.
std::optional<std::string> json_in_markdown(const std::string& text) {
  static const RE2 quoting(R"((?m)^(> ?)+)", RE2::Latin1);
  static const RE2 block(R"((?s).*The JSON report, for [^{"]{1,200}\n[ \t]*(\{[^\n]*\}|\{\s*\n.*?\n\}))",
                         RE2::Latin1);
  std::string plain = text;
  RE2::GlobalReplace(&plain, quoting, "");
  std::string json;
  return RE2::PartialMatch(plain, block, &json) ? std::optional(json) : std::nullopt;
}

}  // namespace bisect
