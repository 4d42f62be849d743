#include "bisect/base/text.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "bisect/base/error.h"

namespace bisect {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  if (from.empty() || !contains(text, from)) return text;
  std::string result;
  size_t start = 0;
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, start)) {
    result.append(text, start, at - start).append(to);
    start = at + from.size();
  }
  return result.append(text, start);
}

Words split(std::string_view text, char separator) {
  Words pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(text.substr(0, end > 0 && text[end - 1] == '\r' ? end - 1 : end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string as_typed(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return replace_all(replace_all(replace_all(std::move(text), "\r\n", "\n"), "\r", "\n"), "\xC2\xA0", " ");
}

std::string printable(std::string_view text) {
  static const RE2 control(R"(\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f])", RE2::Latin1);
  // The second set of control characters, and the marks that turn the direction of text round.
  static const RE2 wide_control(R"([\x{80}-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}])");
  std::string result(text);
  if (std::ranges::all_of(text, [](char c) { return (c >= ' ' && c <= '~') || c == '\n'; })) return result;
  RE2::GlobalReplace(&result, control, "");
  using Json = nlohmann::json;
  result = Json::parse(Json(result).dump(-1, ' ', false, Json::error_handler_t::replace));
  RE2::GlobalReplace(&result, wide_control, "");
  return result;
}

std::string shorten(std::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  const auto is_inside_letter = [&](size_t at) { return at < text.size() && (text[at] & 0xC0) == 0x80; };
  size_t head = limit - limit / 3;
  size_t tail = text.size() - limit / 3;
  while (head > 0 && is_inside_letter(head)) --head;
  while (is_inside_letter(tail)) ++tail;
  return fmt::format("{} [...] {}", text.substr(0, head), text.substr(tail));
}

std::string nearest(std::string_view word, const Words& candidates) {
  std::string best;
  size_t best_distance = word.size() / 3 + 2;
  for (const auto& candidate : candidates) {
    const size_t distance = edit_distance(lower_case(word), lower_case(candidate));
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, const Words& candidates) {
  const std::string best = nearest(word, candidates);
  return best.empty() ? "" : fmt::format(" Did you mean '{}'?", best);
}

std::string to_hex(std::string_view bytes) {
  const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(first, first + bytes.size(), ""));
}

std::string from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0 || hex.find_first_not_of("0123456789abcdef") != std::string_view::npos)
    throw UsageError("some data that should be hexadecimal is damaged.");
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2)
    bytes += char(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  return bytes;
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_number(double value) {
  const double size = std::abs(value);
  if (!std::isnormal(value) || size < 1e-9) return fmt::format("{:.4g}", value);
  std::string text = fmt::format("{:.{}f}", value, std::max(0, 3 - int(std::floor(std::log10(size)))));
  if (contains(text, ".")) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  for (size_t at = std::min(text.find('.'), text.size()); at > (value < 0 ? 4U : 3U);)
    text.insert(at -= 3, ",");
  return text;
}

std::string format_duration(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  const auto whole = std::lround(seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  const auto minutes = (whole + 30) / 60;
  if (minutes < 120) return fmt::format("{} min", minutes);
  return fmt::format("{} h {:02} min", minutes / 60, minutes % 60);
}

std::string format_size(std::uintmax_t bytes) {
  const auto megabytes = static_cast<double>(bytes) / (1 << 20);
  return megabytes < 1024 ? fmt::format("{:.1f} MB", megabytes) : fmt::format("{:.1f} GB", megabytes / 1024);
}

std::string format_time(std::int64_t unix_seconds) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(static_cast<std::time_t>(unix_seconds)));
}

std::uintmax_t parse_size(std::string_view text) {
  static const RE2 size(R"(\s*(\d{1,15}(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?\s*)");
  double number = 0;
  std::string unit;
  if (RE2::FullMatch(lower_case(text), size, &number, &unit)) {
    const double bytes =
        std::ldexp(number, unit.empty() ? 0 : 10 * int(std::string_view(" kmgt").find(unit)));
    if (bytes >= 1 && bytes < 1e18) return static_cast<std::uintmax_t>(bytes);
  }
  throw UsageError("'{}' is not a size. Write one such as 512M or 20G.", text);
}

}  // namespace bisect
