#include "recipes/judge/test_runners.h"

#include <fmt/ranges.h>

#include "recipes/judge/form_parts.h"
#include "recipes/lit/lit_log.h"

namespace bisect {
namespace {

// One way in which a runner names the tests that fail.
struct Listing {
  std::string_view runner;
  Pattern part;  // captures a stretch of the output
  Pattern name;  // captures each name in that stretch
};

// Of one runner's listings, the first that names a test counts.
std::set<std::string> failed_tests_in(const std::string& text) {
  static const Listing listings[]{
      {"ctest", Pattern(R"(^The following tests FAILED:\n((?:[ \t]+\d+ - .*\n?)+))"),
       Pattern(R"(^[ \t]+\d+ - (.+) \()")},
      {"googletest", Pattern(R"(^\[  FAILED  \] (.*))"), Pattern(R"(^([\w/]+\.[\w/]+))")},
      {"pytest", Pattern(R"(^(?:FAILED|ERROR) (\S+(?:::|\.py\b).*))"), Pattern(R"(^(.+?)(?: - .*)?$)")},
      {"pytest", Pattern(R"(^=+ (?:FAILURES|ERRORS) =+$((?s:.*)))"), Pattern(R"(^_+ ([^_ ].*?) _+$)")},
      {"cargo test", Pattern(R"(^test (.+) \.\.\. FAILED$)"), Pattern("(.+)")},
      // Automake's or DejaGnu's counts, then Autotest, then a Makefile that only imitates them.
      {"make check", Pattern(R"(\A((?s:.*))^# (?:FAIL: +\d|of (?:un)?expected ))"),
       Pattern(R"(^(?:FAIL|XPASS|ERROR|UNRESOLVED): ([\w./+-]+))")},
      {"make check", Pattern(R"(^ *\d+: (.*\S) +FAILED \(\S+\.at:\d+\))"), Pattern("(.+)")},
      {"make check", Pattern(R"(^(?:FAIL|XPASS): ([A-Za-z_.][\w./+-]*)$)"), Pattern("(.+)")}};
  std::set<std::string> names;
  for (const FailedTest& test : failed_lit_tests(text)) names.insert(test.name());
  std::string_view answered;
  for (const Listing& listing : listings) {
    if (listing.runner == answered) continue;
    re2::StringPiece rest(text);
    for (re2::StringPiece part; RE2::FindAndConsume(&rest, listing.part, &part);) {
      for (std::string name; RE2::FindAndConsume(&part, listing.name, &name);) {
        names.insert(name);
        answered = listing.runner;
      }
    }
  }
  return names;
}

size_t passed_tests_in(const std::string& text) {
  static const Pattern counts[]{
      Pattern(R"(^\[  PASSED  \] (\d+) )"), Pattern(R"(^ +(?:Passed|Expected Passes) *: +(\d+))"),
      Pattern(R"(^(?:=+ )?\d+ failed, (\d+) passed\b)"), Pattern(R"(^# of expected passes\s+(\d+))"),
      Pattern(R"(^test result: \w+\. (\d+) passed;)")};
  static const Pattern one(R"(Test +#\d+: .* Passed +[\d.]+ sec$|^PASS: \S+$)");
  size_t passed = 0;
  for (const Pattern& count : counts) {
    re2::StringPiece rest(text);
    for (size_t number = 0; RE2::FindAndConsume(&rest, count, &number);) passed += number;
  }
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, one);) ++passed;
  return passed;
}

}  // namespace

std::optional<Failure> recognise_failed_tests(const std::string& text) {
  const std::set<std::string> names = failed_tests_in(text);
  if (names.empty()) return std::nullopt;
  return Failure{.summary = names.size() == 1
                                ? fmt::format("the test {} fails", *names.begin())
                                : fmt::format("{} tests fail: {}", names.size(), fmt::join(names, ", ")),
                 .signature = {.tests = names},
                 .tests_passed = passed_tests_in(text)};
}

}  // namespace bisect
