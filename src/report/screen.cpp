#include "src/report/screen.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bisect/base/text.h"

namespace bisect {
namespace {

// As templates/document.txt indents them.
constexpr size_t paragraph_margin = 2;
constexpr size_t item_margin = 4;
constexpr size_t fact_margin = 13;

constexpr size_t rows_of_a_value = 3;
constexpr size_t slack = 10;  // for the mark of a cut, and for what wrapping leaves empty
constexpr size_t rows_of_a_listing = 8;

// In the order in which they give way. How sure a finding is never does.
constexpr std::array minor_facts{"Profile",  "Built with", "Step",     "Commit",   "Releases",
                                 "As of",    "Author",     "Earlier",  "Up to it", "Alone",
                                 "Backport", "Revert",     "Fails for"};

size_t width_of(std::string_view text) {
  size_t width = 0;
  for (const unsigned char byte : text) {
    if ((byte & 0xC0) != 0x80) ++width;
    if (byte >= 0xE3) ++width;  // the first byte of most wide letters
    if (byte == '\t') width += 7;
  }
  return width;
}

// Each with the blanks that follow it.
Words unbroken_parts(const Line& line) {
  Words parts{""};
  bool may_break = false;
  for (const auto& phrase : line) {
    for (const char letter : replace_all(printable(phrase.text), "\n", " ")) {
      if (may_break && letter != ' ') parts.emplace_back();
      parts.back() += letter;
      may_break = letter == ' ' && phrase.kind != Phrase::Kind::code;
    }
  }
  return parts;
}

std::vector<Line> wrapped(const Line& line, size_t width) {
  Words rows{""};
  for (const auto& part : unbroken_parts(line)) {
    if (!trim(rows.back()).empty() && width_of(rows.back()) + width_of(trim(part)) > width) {
      rows.back().erase(rows.back().find_last_not_of(' ') + 1);
      rows.emplace_back();
    }
    rows.back() += part;
  }
  std::vector<Line> lines;
  for (auto& row : rows) lines.push_back({std::move(row)});
  return lines;
}

void add_wrapped(std::vector<Block>& blocks, const Block& block, size_t columns) {
  if (const auto* paragraph = std::get_if<Paragraph>(&block)) {
    for (const auto& line : wrapped(paragraph->line, columns - paragraph_margin))
      blocks.emplace_back(Paragraph{line});
  } else if (const auto* facts = std::get_if<Facts>(&block)) {
    Facts rows;
    for (auto [label, value] : facts->rows) {
      for (const auto& line : wrapped(value, columns - fact_margin)) rows.add(std::exchange(label, ""), line);
    }
    blocks.emplace_back(rows);
  } else if (const auto* list = std::get_if<List>(&block)) {
    List items = *list;
    for (Item& item : items.items) {
      for (const auto& line : std::exchange(item.lines, {})) {
        for (const auto& row : wrapped(line, columns - item_margin)) item.lines.push_back(row);
      }
    }
    blocks.emplace_back(items);
  } else {
    blocks.push_back(block);
  }
}

std::string with_ends_only(const std::string& text, size_t columns) {
  Words lines;
  for (const auto line : lines_of(text)) lines.push_back(shorten(line, 2 * (columns - fact_margin)));
  if (lines.size() > rows_of_a_listing) {
    lines.erase(lines.begin() + rows_of_a_listing / 2 + 1, lines.end() - rows_of_a_listing / 2 + 1);
    lines[rows_of_a_listing / 2] = "[...]";
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

// Half a command is of no use, so code stays whole.
void shorten_texts(Line& line, size_t limit) {
  for (Phrase& phrase : line) {
    if (phrase.kind == Phrase::Kind::quoted) phrase.text = shorten(phrase.text, limit);
  }
}

void shorten_block(Block& block, size_t rows, size_t columns) {
  const size_t row = std::max(columns - fact_margin, 2 * slack) - slack;
  const size_t limit = rows * row;
  if (auto* paragraph = std::get_if<Paragraph>(&block)) {
    shorten_texts(paragraph->line, 2 * limit);
  } else if (auto* facts = std::get_if<Facts>(&block)) {
    // A reader knows a commit by its subject, so that keeps its room.
    for (auto& [label, value] : facts->rows)
      shorten_texts(value, label == "Subject" ? rows_of_a_value * row : limit);
  } else if (auto* list = std::get_if<List>(&block)) {
    for (Item& item : list->items) {
      for (Line& line : item.lines) shorten_texts(line, row);
    }
  } else {
    std::string& text = std::get<CodeBlock>(block).text;
    text = with_ends_only(text, columns);
  }
}

void shorten_values(Document& document, size_t rows, size_t columns) {
  for (Section& section : document) {
    for (Block& block : section.blocks) shorten_block(block, rows, columns);
  }
}

void drop_fact(Document& document, const std::string& label) {
  for (Section& section : document) {
    for (Block& block : section.blocks) {
      if (auto* facts = std::get_if<Facts>(&block))
        std::erase_if(facts->rows, [&](const auto& row) { return row.first == label; });
    }
  }
}

std::string headline(const Section& section, size_t columns) {
  Line line = section.heading;
  if (section.tone == Tone::doubtful && !section.anchor.empty()) line.emplace_back(" (not verified)");
  for (const Block& block : section.blocks) {
    const auto* facts = std::get_if<Facts>(&block);
    if (facts != nullptr && !facts->rows.empty() && facts->rows[0].first == "Subject")
      line = line + Line{"  "} + facts->rows[0].second;
  }
  const std::string text = fmt::format("{}", fmt::join(unbroken_parts(line), ""));
  return text.size() <= columns ? text : printable(text.substr(0, columns - 4)) + "...";
}

std::string headlines(const Document& document, const Screen& screen) {
  const size_t shown = document.size() <= screen.rows ? document.size() : screen.rows - 1;
  std::string text;
  for (size_t i = 0; i < shown; ++i) text += headline(document[i], screen.columns) + "\n";
  if (shown < document.size()) text += fmt::format("and {} more\n", document.size() - shown);
  return text;
}

}  // namespace

std::string wrapped_text(const Document& document, const Screen& screen) {
  Document result = document;
  for (Section& section : result) {
    for (const Block& block : std::exchange(section.blocks, {}))
      add_wrapped(section.blocks, block, screen.columns);
  }
  return document_text(result);
}

size_t rows_of(const std::string& text, const Screen& screen) {
  size_t rows = 0;
  for (const auto line : lines_of(text))
    rows += 1 + (std::max<size_t>(width_of(line), 1) - 1) / screen.columns;
  return rows;
}

std::string fitted_text(const std::function<Document(const Room&)>& document_in, const Screen& screen) {
  Document document;
  std::string text;
  const auto fits = [&] {
    text = wrapped_text(document, screen);
    return rows_of(text, screen) <= screen.rows;
  };
  for (const size_t items : {20, 10, 5, 3}) {
    document = document_in({.bytes = 4000, .items = items});
    if (fits()) return text;
    shorten_values(document, rows_of_a_value, screen.columns);
    if (fits()) return text;
  }
  for (const char* label : minor_facts) {
    drop_fact(document, label);
    if (fits()) return text;
  }
  shorten_values(document, 1, screen.columns);
  if (fits()) return text;
  drop_fact(document, "Failure");
  if (fits()) return text;
  // Only a finding's heading says enough by itself.
  return document.size() == 1 && document[0].anchor.empty() ? text : headlines(document, screen);
}

}  // namespace bisect
