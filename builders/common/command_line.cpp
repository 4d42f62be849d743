#include "builders/common/command_line.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

namespace bisect {

CommandLine::CommandLine(const Words& arguments, const Words& inputs)
    : line_(fmt::format(" {} ", fmt::join(arguments, " "))), inputs_(inputs) {}

bool CommandLine::has_flag(const std::string& pattern) const { return mentions(" (?:" + pattern + ") "); }

bool CommandLine::mentions(const std::string& pattern) const {
  return RE2::PartialMatch(line_, RE2(pattern, RE2::Latin1));
}

Words CommandLine::values_of(const std::string& flag) const {
  const RE2 with_value(" (?:" + flag + R"()[= ](\S+))", RE2::Latin1);
  Words values;
  re2::StringPiece rest(line_);
  for (std::string found; RE2::FindAndConsume(&rest, with_value, &found);) append(values, split(found, ','));
  return values;
}

bool CommandLine::an_input_has(const std::string& pattern) const {
  const RE2 sought(pattern, RE2::Latin1);
  return std::any_of(inputs_.begin(), inputs_.end(),
                     [&](const std::string& input) { return RE2::PartialMatch(input, sought); });
}

}  // namespace bisect
