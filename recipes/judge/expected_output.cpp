#include "recipes/judge/expected_output.h"

#include <fmt/format.h>

#include <istream>
#include <sstream>

#include "bisect/base/text.h"

namespace bisect {
namespace {

constexpr size_t shown_of_line = 100;
constexpr size_t shown_of_output = 8000;

// Nothing at the end of the stream. A line that is longer than `most` comes back cut, but longer still.
std::optional<std::string> next_line(std::streambuf& stream, size_t most) {
  if (stream.sgetc() == EOF) return std::nullopt;
  std::string line;
  for (int c = stream.sbumpc(); c != EOF && c != '\n'; c = stream.sbumpc()) {
    if (line.size() < most || (c != ' ' && c != '\t' && c != '\r')) line += static_cast<char>(c);
    if (line.size() > most) break;
  }
  line.erase(line.find_last_not_of(" \t\r") + 1);
  return line;
}

std::string shown_line(const std::optional<std::string>& line) {
  return line ? "'" + shorten(printable(*line), shown_of_line) + "'" : "the end";
}

}  // namespace

std::optional<Failure> compare_output(const std::string& expected, std::istream& actual) {
  std::stringbuf wanted(expected);
  std::string start;
  for (size_t number = 1;; ++number) {
    const auto want = next_line(wanted, expected.size());
    const auto have = next_line(*actual.rdbuf(), want.value_or("").size() + 10 * shown_of_line);
    if (!want && !have) return std::nullopt;
    if (have && start.size() < shown_of_output) start += *have + "\n";
    if (want.value_or("") == have.value_or("")) continue;
    std::string rest(shown_of_output - std::min(start.size(), shown_of_output), '\0');
    rest.resize(actual.rdbuf()->sgetn(rest.data(), static_cast<std::streamsize>(rest.size())));
    return Failure{.kind = FailureKind::wrong_output,
                   .summary = fmt::format("line {} of the output is {}, not {}", number, shown_line(have),
                                          shown_line(want)),
                   .signature = {.detail = fmt::format("line {}", number)},
                   .output = shorten(printable(start + rest), shown_of_output)};
  }
}

void Transcript::add(const ProcessResult& result, const fs::path& printed) {
  digest_.add(std::to_string(result.code));
  if (result.code != 0) status_ = result.code;
  if (printed.empty()) return;
  digest_.add_file(printed);
  text_ += printable(result.output);
}

Failure Transcript::as_failure() const {
  const std::string digest = digest_.hex();
  const std::string line = replace_all(std::string(trim(text_)), "\n", "\\n");
  std::string shown = line.empty() ? "nothing" : shown_line(line);
  // Two long outputs may differ only in the part that is left out.
  if (line.size() > shown_of_line) shown += fmt::format(" (digest {})", digest.substr(0, 8));
  return {.kind = FailureKind::wrong_output,
          .summary = fmt::format("it prints {} and returns {}", shown, status_),
          .signature = {.detail = digest},
          .output = shorten(text_, shown_of_output),
          .is_compared = true};
}

}  // namespace bisect
