#include "src/report/document.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <kainjow/mustache.hpp>

#include "bisect/base/error.h"
#include "bisect/base/text.h"

namespace bisect {

// The files in templates/, which are compiled into the program: name -> text.
const std::map<std::string, std::string>& template_files();

namespace {

namespace mustache = kainjow::mustache;

constexpr size_t longest_span = 1000;
constexpr size_t label_width = 11;
constexpr size_t most_fields = 5;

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
  for (const auto& section : document) {
    Report& view = sections.emplace_back(with_field("heading", line_view(section.heading)));
    view["is_first"] = &section == document.data();
    view["tone"] = tone_name(section.tone);
    view["is_detail"] = section.is_detail;
    Report& blocks = view["blocks"] = Report::array();
    for (const auto& block : section.blocks)
      blocks.push_back(std::visit([](const auto& one) { return block_view(one); }, block));
  }
  return sections;
}

// The library would parse a partial again each time that it is used.
std::string with_partials(const std::string& name) {
  static const RE2 partial(R"(\{\{>([\w.]+)\}\})");
  std::string text = template_files().at(name);
  for (std::string inner; RE2::PartialMatch(text, partial, &inner);) {
    std::string part = template_files().at(inner);
    part.pop_back();
    text = replace_all(text, "{{>" + inner + "}}", part);
  }
  return text;
}

// By mustache's rules a line with only a section's tag leaves no trace. The library keeps some of those, and
// drops some empty lines, so it is given no line ends at all.
std::string on_one_line(std::string text) {
  static const RE2 lone_tag(R"((?m)^(\{\{[#^/]\w+\}\})\n)");
  RE2::GlobalReplace(&text, lone_tag, "\\1");
  return replace_all(text, "\n", "{{{new_line}}}");
}

mustache::mustache parsed(const std::string& name) {
  mustache::mustache result(on_one_line(with_partials(name)));
  if (!result.is_valid()) throw MachineError("the template {} is wrong: {}", name, result.error_message());
  if (name.ends_with(".md")) result.set_custom_escape(code_span);
  if (name.ends_with(".txt")) result.set_custom_escape([](const std::string& text) { return text; });
  return result;
}

mustache::data data_of(const Report& view) {
  if (view.is_object()) {
    mustache::data object;
    for (const auto& [key, value] : view.get_ref<const Report::object_t&>()) object[key] = data_of(value);
    return object;
  }
  if (view.is_array()) {
    mustache::data list(mustache::data::type::list);
    // Its own push_back copies the whole tree below.
    auto& items = const_cast<mustache::list&>(list.list_value());
    items.reserve(view.size());
    for (const auto& item : view) items.push_back(data_of(item));
    return list;
  }
  if (view.is_number()) return view.dump();
  if (view.is_string() && !view.get_ref<const std::string&>().empty())
    return printable(view.get_ref<const std::string&>());
  return view == true;
}

// A template's suffix decides how {{value}} is escaped: in .html as HTML, and in .md as a code span. Every
// value is made printable first, and "" counts as false.
std::string render_template(const std::string& name, const Report& view) {
  // Rendering changes a template, and the thread that speaks a run's last words renders too.
  thread_local std::map<std::string, mustache::mustache> templates;
  if (!templates.contains(name)) templates.emplace(name, parsed(name));
  std::string text;
  const mustache::mustache::render_handler add = [&](const std::string& part) { text += part; };
  mustache::data data = data_of(view);
  data.set("new_line", "\n");
  templates.at(name).render(data, add);
  return text;
}

}  // namespace

Phrase linked(Phrase phrase, const std::string& address) {
  static const RE2 sound(R"(https?://[^\s<>]+|[\w-]+\.html)");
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
