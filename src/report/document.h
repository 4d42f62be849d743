// What a report or a dashboard says, apart from how it looks. Text, Markdown and HTML are templates over
// this, so they cannot disagree.
#pragma once

#include <variant>

#include "src/report/report.h"

namespace bisect {

// Only a literal counts as our own words. Any other string may come from a commit or a compiler, and each
// format sees to it that that stays text.
struct Phrase {
  enum class Kind { ours, quoted, code };

  Phrase(const char* words) : text(words), kind(Kind::ours) {}
  Phrase(std::string words, Kind how = Kind::quoted) : text(std::move(words)), kind(how) {}

  std::string text;
  Kind kind;
  std::string link;
};

using Line = std::vector<Phrase>;

inline Phrase ours(std::string words) { return {std::move(words), Phrase::Kind::ours}; }
inline Phrase as_code(std::string text) { return {std::move(text), Phrase::Kind::code}; }

// It stays plain unless the address is a web address, or a place on a page beside this one.
Phrase linked(Phrase phrase, const std::string& address);

// Shortened, and a link if the project has a web address.
Phrase commit_phrase(const std::string& project_url, const std::string& revision);

// "" unless both are sound.
std::string commit_url(const std::string& project_url, const std::string& revision);

Line operator+(Line line, const Line& more);

// Without any format, to tell whether lines say the same.
std::string words_of(const std::vector<Line>& lines);

enum class Tone { plain, good, bad, doubtful };

struct Paragraph {
  Line line;
};

struct Facts {
  // `label` is our own. A fact without a value is dropped.
  void add(std::string label, Line value);

  std::vector<std::pair<std::string, Line>> rows;
};

// Where a probe lies between the ends, and what was still in question after it; all from 0 to 1.
struct RangeBar {
  double at = 0;
  double from = 0;
  double to = 1;
};

struct Item {
  std::vector<Line> lines;
  Tone tone = Tone::plain;
  std::optional<RangeBar> bar;
};

struct List {
  std::vector<Item> items;
};

struct CodeBlock {
  std::string language;  // our own; "sh" is for pasting
  std::string text;
};

using Block = std::variant<Paragraph, Facts, List, CodeBlock>;

struct Section {
  Line heading;
  std::vector<Block> blocks;
  Tone tone = Tone::plain;
  bool is_detail = false;  // an issue folds it away, and a terminal leaves it out; its heading is our own
  std::string anchor;      // by which a link reaches it on a page; "" for none
};

// What matters most comes first, and the first heading is the title.
using Document = std::vector<Section>;

// How much a format can hold. What does not fit is named, with where to find it.
struct Room {
  size_t bytes = SIZE_MAX;  // for each log or input
  size_t items = SIZE_MAX;  // for each list
};

std::string document_text(const Document& document);
std::string document_markdown(const Document& document);

// `parts` holds whatever else templates/page.html is to show. Its lines and shares are made by these two.
std::string document_html(const Document& document, Report parts = Report::object());
Report line_view(const Line& line);
std::string percentage(double share);

// As Markdown in which GitHub neither formats text nor notifies anyone.
std::string code_span(const std::string& text);

}  // namespace bisect
