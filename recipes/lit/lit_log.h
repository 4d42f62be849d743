// What lit has printed, with whatever a terminal or a bot has put round its lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bisect {

// lit calls it "SUITE :: PATH".
struct FailedTest {
  std::string suite;
  std::string path;
  bool passed_unexpectedly = false;

  [[nodiscard]] std::string name() const { return suite + " :: " + path; }
  bool operator==(const FailedTest&) const = default;
};

// True also where the build stopped before lit began. A test that only checks such lines is no log.
bool is_lit_log(std::string_view text);

// Those that failed, timed out, were unresolved or passed unexpectedly. Each comes once, sorted by name.
std::vector<FailedTest> failed_lit_tests(std::string_view log);

}  // namespace bisect
