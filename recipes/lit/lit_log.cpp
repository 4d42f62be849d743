#include "recipes/lit/lit_log.h"

#include <re2/re2.h>

#include <map>

#include "bisect/base/text.h"

namespace bisect {
namespace {

// lit reports a test as it ends, and lists it again in the summary. The summary is the better witness,
// because it names the unit tests that failed in a shard. The reports serve for a run that was cut short.
class LitLogReader {
 public:
  void read(const std::string& line) {
    static const RE2 report(
        R"(\b(FAIL|XPASS|TIMEOUT|UNRESOLVED): (.+) :: (.+) \(\d+ of \d+(?:, [^)]*)?\)\s*$)");
    static const RE2 heading(
        R"((Expectedly )?(Fail(?:ed|ing)|Timed Out|Unresolved|Unexpected(?:ly)? Pass\w+) Tests \((\d+)\):\s*$)");
    // An entry is indented, which parts it from a timestamp.
    static const RE2 entry(R"((?:.*\s\s|\s)?(\S.*) :: (.*\S)\s*)");
    FailedTest test;
    std::string result;
    std::string expectedly;
    if (RE2::PartialMatch(line, report, &result, &test.suite, &test.path)) {
      test.passed_unexpectedly = result == "XPASS";
      reported_[test.name()] = test;
      entries_left_ = 0;
    } else if (RE2::PartialMatch(line, heading, &expectedly, &group_, &entries_left_)) {
      if (!expectedly.empty()) entries_left_ = 0;
    } else if (entries_left_ > 0 && RE2::FullMatch(line, entry, &test.suite, &test.path)) {
      test.passed_unexpectedly = group_.starts_with("Unexpected");
      listed_[test.name()] = test;
      --entries_left_;
    } else {
      entries_left_ = 0;
    }
  }

  std::vector<FailedTest> take() {
    static const RE2 shard(R"((.*\./[^/]+/)\d+/\d+)");
    for (const auto& [name, test] : reported_) {
      std::string program;
      const bool is_shard = RE2::FullMatch(name, shard, &program);
      const auto is_of_program = [&](const auto& other) {
        return other.first.starts_with(program) && !RE2::FullMatch(other.first, shard);
      };
      if (!is_shard || std::ranges::none_of(listed_, is_of_program)) listed_.emplace(name, test);
    }
    std::vector<FailedTest> tests;
    for (const auto& [name, test] : listed_) tests.push_back(test);
    return tests;
  }

 private:
  std::map<std::string, FailedTest> reported_;
  std::map<std::string, FailedTest> listed_;
  std::string group_;
  size_t entries_left_ = 0;
};

}  // namespace

bool is_lit_log(std::string_view text) {
  static const RE2 mark(R"(-- Testing: \d|Testing Time: \d|Total Discovered Tests: \d|ninja: build stopped|)"
                        R"([A-Z]: .+ :: .+ \(\d+ of \d+|(Fail|Pass|Unresolv|Timed )\w+ Tests \(\d+\):)",
                        RE2::Latin1);
  static const RE2 in_test(R"(CHECK[\w-]*:|RUN:)", RE2::Latin1);
  return std::ranges::any_of(lines_of(text), [](std::string_view line) {
    return RE2::PartialMatch(line, mark) && !RE2::PartialMatch(line, in_test);
  });
}

std::vector<FailedTest> failed_lit_tests(std::string_view log) {
  LitLogReader reader;
  for (const auto line : lines_of(log)) {
    // lit quotes a test's own output after "# | ", and that may be another lit's.
    const bool may_count = (contains(line, " :: ") || contains(line, " Tests (")) && !contains(line, "# | ");
    if (may_count) reader.read(printable(line));
  }
  return reader.take();
}

}  // namespace bisect
