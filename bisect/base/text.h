#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bisect/base/shell_text.h"

namespace bisect {

using Words = std::vector<std::string>;

template <typename Range, typename Value>
bool has(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline void append(Words& to, const Words& more) { to.insert(to.end(), more.begin(), more.end()); }

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

// Empty pieces are dropped.
Words split(std::string_view text, char separator);

// Without their line ends, LF or CRLF.
std::vector<std::string_view> lines_of(std::string_view text);

// Undoes what editors and browsers do to source text: a BOM, CR or CRLF line ends and non-breaking spaces.
std::string as_typed(std::string text);

// Valid UTF-8 without colour codes and control characters, so that other people's text can neither drive a
// terminal nor spoil a page. A byte that is not UTF-8 becomes U+FFFD.
std::string printable(std::string_view text);

// Keeps both ends of a long text.
std::string shorten(std::string_view text, size_t limit);

// The candidate that `word` is most likely a misspelling of, or "".
std::string nearest(std::string_view word, const Words& candidates);

// " Did you mean 'x'?", or "".
std::string suggestion(std::string_view word, const Words& candidates);

std::string to_hex(std::string_view bytes);

// Throws UsageError.
std::string from_hex(std::string_view hex);

// "1 build", "3 builds".
std::string counted(size_t count, std::string_view noun);

// "1,048,576" or "0.01234": whole numbers in full, and at least four digits of others.
std::string format_number(double value);
std::string format_duration(double seconds);
std::string format_size(std::uintmax_t bytes);
std::string format_time(std::int64_t unix_seconds);

// "512M", "20 GB", "1.5GiB"; all powers of 1024. Throws UsageError.
std::uintmax_t parse_size(std::string_view text);

}  // namespace bisect
