#include "src/report/grid.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bisect/model/names.h"
#include "src/report/suite.h"

namespace bisect {
namespace {

// With more than this, those that always passed share a row.
constexpr size_t most_quiet_rows = 12;

std::string health_name(char letter) {
  for (size_t i = 0; i < names_of(Health{}).size(); ++i) {
    if (health_letter(Health(i)) == letter) return name_of(Health(i));
  }
  return "";
}

Report stretch_view(char letter, size_t length, const std::vector<Line>& lines) {
  Report view{{"letter", std::string(1, letter)}, {"length", length}, {"lines", Report::array()}};
  for (const auto& line : lines) view["lines"].emplace_back(line_view(line))["leads"] = &line == lines.data();
  return view;
}

}  // namespace

Grid::Grid(const Report& suite, const std::vector<CheckState>& checks, const std::vector<TipRow>& tips)
    : suite_(suite), checks_(checks), tips_(tips) {
  for (size_t i = 0; i < tips.size(); ++i) places_[tips[i].revision] = i;
}

char Grid::letter_at(size_t check, size_t tip) const {
  const std::string& healths = tips_[tip].healths;
  return check < healths.size() ? healths[check] : not_a_check;
}

std::optional<size_t> Grid::place_of(const Report& episode, const char* name) const {
  const auto found = places_.find(text_of(episode, name));
  return found == places_.end() ? std::nullopt : std::optional(found->second);
}

// A tip is only where a change was noticed. So it gets no subject and no link, and the search's commit does.
std::vector<Line> Grid::stretch_lines(size_t check, size_t from, size_t to) const {
  const char letter = letter_at(check, from);
  if (letter == not_a_check) return {};
  while (from > 0 && letter_at(check, from - 1) == letter) --from;
  while (to < tips_.size() && letter_at(check, to) == letter) ++to;
  std::vector<Line> lines{
      {ours(fmt::format("{} for {}, first seen at ", health_name(letter), counted(to - from, "revision"))),
       as_code(short_id(tips_[from].revision))}};
  const bool is_bad = letter == health_letter(Health::failing) || letter == health_letter(Health::regressed);
  for (const Report* episode : episodes_.of_check(checks_[check].name)) {
    if (text_of(*episode, "first_seen").empty()) continue;
    const bool is_open = field(*episode, "fix_details").is_null();
    // One that came with `track add` was first seen before any tip. One that another hid closed between two.
    const size_t opened = place_of(*episode, "first_seen").value_or(0);
    const bool is_fixed = !is_open && field(*episode, "state") != "closed";
    size_t closed = is_open ? tips_.size() : place_of(*episode, "closed_at").value_or(opened + 1);
    if (!is_open && !is_fixed) ++closed;  // it may still have failed at that tip
    if (is_bad && opened < to && closed > from) lines.push_back(boundary_line(suite_, *episode, "cause"));
    if (is_fixed && from <= closed && closed < to) lines.push_back(boundary_line(suite_, *episode, "fix"));
  }
  return lines;
}

// Equal neighbours are one element, so a quiet check costs little however many revisions there are.
Report Grid::row_view(size_t check, size_t from, size_t to) const {
  Report row{{"name", checks_[check].name}};
  for (size_t start = from, end = from; start < to; start = end) {
    const char letter = letter_at(check, start);
    while (end < to && letter_at(check, end) == letter) ++end;
    row["stretches"].push_back(stretch_view(letter, end - start, stretch_lines(check, start, end)));
  }
  return row;
}

Report Grid::view(size_t from, size_t to) const {
  // What needs attention comes first.
  std::multimap<int, size_t> ranked;
  std::vector<size_t> quiet;
  for (size_t check = 0; check < checks_.size(); ++check) {
    std::string letters;
    for (size_t tip = from; tip < to; ++tip) letters += letter_at(check, tip);
    if (letters.find_first_not_of('p') == std::string::npos) {
      quiet.push_back(check);
    } else if (letters.find_first_not_of(not_a_check) != std::string::npos) {
      ranked.emplace(letters.back() == 'p' || letters.back() == not_a_check ? 1 : 0, check);
    }
  }
  Report rows = Report::array();
  for (const auto& [rank, check] : ranked) rows.push_back(row_view(check, from, to));
  if (quiet.size() > most_quiet_rows) {
    Words names;
    for (const size_t check : quiet) names.push_back(checks_[check].name);
    const Line line{fmt::format("{}", fmt::join(names, ", "))};
    rows.push_back({{"name", counted(quiet.size(), "check") + " that always passed"},
                    {"stretches", Report::array({stretch_view('p', 1, {line})})}});
  } else {
    for (const size_t check : quiet) rows.push_back(row_view(check, from, to));
  }
  Report view{{"revisions", counted(to - from, "revision")},
              {"first", short_id(tips_[from].revision)},
              {"last", short_id(tips_[to - 1].revision)}};
  view["rows"] = std::move(rows);
  return view;
}

}  // namespace bisect
