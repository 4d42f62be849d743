#include "src/report/document.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "bisect/base/text.h"
#include "src/report/template.h"

namespace bisect {

namespace {

constexpr size_t longest_span = 1000;
constexpr size_t label_width = 11;
constexpr size_t most_fields = 6;

const char* tone_name(Tone tone) { return std::array{"plain", "good", "bad", "doubtful"}.at(size_t(tone)); }

// With room for the others, because an ordered object copies all that it holds whenever it grows.
Report with_field(const char* name, Report value) {
  Report object = Report::object();
  object.get_ref<Report::object_t&>().reserve(most_fields);
  object[name] = std::move(value);
  return object;
}

Report block_view(const Paragraph& paragraph) { return with_field("paragraph", line_view(paragraph.line)); }

Report block_view(const Facts& facts) {
  Report rows = Report::array();
  for (const auto& [label, value] : facts.rows) {
    Report& row = rows.emplace_back(line_view(value));
    row["label"] = label;
    row["padding"] = std::string(label_width - std::min(label.size(), label_width - 1), ' ');
  }
  return rows.empty() ? Report::object() : with_field("facts", with_field("rows", std::move(rows)));
}

Report block_view(const List& list) {
  Report items = Report::array();
  for (const auto& item : list.items) {
    Report& view = items.emplace_back(with_field("mood", tone_name(item.tone)));
    for (const auto& line : item.lines)
      view["lines"].emplace_back(line_view(line))["leads"] = &line == item.lines.data();
    if (const auto& bar = item.bar)
      view["bar"] = {{"at", percentage(bar->at)},
                     {"from", percentage(bar->from)},
                     {"width", percentage(bar->to - bar->from)}};
  }
  return items.empty() ? Report::object() : with_field("list", with_field("items", std::move(items)));
}

// Enough backticks to hold the text.
std::string ticks_beyond(const std::string& text, size_t fewest) {
  size_t most = 0;
  size_t run = 0;
  for (const char letter : text) most = std::max(most, run = letter == '`' ? run + 1 : 0);
  std::string ticks(std::max(fewest, most + 1), '`');
  return ticks;
}

Report block_view(const CodeBlock& block) {
  std::string text = printable(block.text);
  if (text.ends_with('\n')) text.pop_back();
  return with_field("listing", {{"language", block.language},
                                {"is_script", block.language == "sh"},
                                {"fence", ticks_beyond(text, 3)},
                                {"content", text}});
}

Report sections_view(const Document& document) {
  Report sections = Report::array();
  std::map<std::string, size_t> anchors;
  for (const auto& section : document) {
    Report& view = sections.emplace_back(with_field("heading", line_view(section.heading)));
    view["is_first"] = &section == document.data();
    view["tone"] = tone_name(section.tone);
    view["is_detail"] = section.is_detail;
    const size_t uses = section.anchor.empty() ? 0 : ++anchors[section.anchor];
    view["anchor"] = uses > 1 ? fmt::format("{}-{}", section.anchor, uses) : section.anchor;
    Report& blocks = view["blocks"] = Report::array();
    for (const auto& block : section.blocks)
      blocks.push_back(std::visit([](const auto& one) { return block_view(one); }, block));
  }
  return sections;
}

}  // namespace

Phrase linked(Phrase phrase, const std::string& address) {
  static const RE2 sound(R"(https?://[^\s<>]+|[\w-]+\.html(#[\w.-]+)?)");
  if (RE2::FullMatch(address, sound)) phrase.link = address;
  return phrase;
}

std::string commit_url(const std::string& project_url, const std::string& revision) {
  static const RE2 project(R"(https?://[\w.:-]+(/[\w.~-]+)+)");
  return short_id(revision) != revision && RE2::FullMatch(project_url, project)
             ? project_url + "/commit/" + revision
             : "";
}

Phrase commit_phrase(const std::string& project_url, const std::string& revision) {
  return linked(as_code(short_id(revision)), commit_url(project_url, revision));
}

Line operator+(Line line, const Line& more) {
  line.insert(line.end(), more.begin(), more.end());
  return line;
}

std::string words_of(const std::vector<Line>& lines) {
  std::string words;
  for (const auto& line : lines) {
    for (const auto& phrase : line) words += phrase.text;
  }
  return words;
}

void Facts::add(std::string label, Line value) {
  if (std::ranges::any_of(value, [](const Phrase& phrase) { return !phrase.text.empty(); }))
    rows.emplace_back(std::move(label), std::move(value));
}

Report line_view(const Line& line) {
  Report phrases = Report::array();
  for (const auto& phrase : line) {
    if (phrase.text.empty()) continue;
    Report& view = phrases.emplace_back(with_field(
        std::array{"ours", "quoted", "code"}.at(size_t(phrase.kind)), replace_all(phrase.text, "\n", " ")));
    if (!phrase.link.empty()) view["link"] = phrase.link;
  }
  return with_field("phrases", std::move(phrases));
}

std::string code_span(const std::string& text) {
  const std::string line = replace_all(shorten(printable(text), longest_span), "\n", " ");
  const char* pad = contains(line, "`") ? " " : "";
  return trim(line).empty() ? "" : fmt::format("{0}{1}{2}{1}{0}", ticks_beyond(line, 1), pad, line);
}

std::string percentage(double share) { return fmt::format("{:.1f}", 100 * share); }

std::string document_text(const Document& document) {
  return render_template("document.txt", {{"sections", sections_view(document)}});
}

std::string document_html(const Document& document, Report parts) {
  parts.get_ref<Report::object_t&>().reserve(parts.size() + 3);
  parts["title"] = line_view(document.at(0).heading);
  parts["style"] = template_files().at("style.css");
  parts["sections"] = sections_view(document);
  return render_template("page.html", parts);
}

std::string document_markdown(const Document& document) {
  return render_template("document.md", {{"sections", sections_view(document)}});
}

}  // namespace bisect
