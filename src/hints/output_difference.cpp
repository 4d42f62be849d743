#include "src/hints/output_difference.h"

#include <re2/re2.h>

#include <map>

#include "bisect/base/text.h"
#include "bisect/history/hunks.h"

namespace bisect {
namespace {

constexpr size_t most_names = 24;

std::set<std::string> names_matching(const RE2& pattern, std::string_view text) {
  std::set<std::string> names;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string name; RE2::FindAndConsume(&rest, pattern, &name);) names.insert(name);
  return names;
}

// Registers, labels and temporaries have at most three letters before their number.
std::set<std::string> names_in_lines(const std::vector<std::string_view>& lines, size_t start, size_t count) {
  static const RE2 name(R"(\b([A-Za-z][A-Za-z_]{3}[\w.]*))", RE2::Latin1);
  std::set<std::string> names;
  for (size_t i = start - 1; i < start - 1 + count && i < lines.size(); ++i)
    names.merge(names_matching(name, lines[i]));
  return names;
}

// "" for a line that holds no instruction. A machine instruction may stand behind its number and its flags.
std::string opcode_in(std::string_view line) {
  static const RE2 machine(R"(^(?:\d+B)?\s+(?:[^=;]* = )?(?:[a-z-]+ )*([A-Z]\w*)(?: [^:]|$))", RE2::Latin1);
  static const RE2 plain(R"(^  (?:%\S+ = )?([a-z]+) )", RE2::Latin1);
  static const RE2 note(R"(^\s*(;|Live Ins|Predecessors|Successors))", RE2::Latin1);
  std::string opcode;
  return !RE2::PartialMatch(line, note) &&
                 (RE2::PartialMatch(line, machine, &opcode) || RE2::PartialMatch(line, plain, &opcode))
             ? opcode
             : "";
}

struct PassResult {
  std::string pass;
  std::string opcodes;
};

std::vector<PassResult> results_in(const std::string& listing) {
  static const RE2 heading(R"(\*\*\* IR Dump After (.+?)(?: on .*| \([\w-]+\))? \*\*\*)", RE2::Latin1);
  std::vector<PassResult> results;
  for (const auto line : lines_of(listing)) {
    if (std::string pass; RE2::PartialMatch(line, heading, &pass)) {
      results.push_back({pass});
    } else if (const std::string opcode = opcode_in(line); !opcode.empty() && !results.empty()) {
      results.back().opcodes += opcode + " ";
    }
  }
  return results;
}

}  // namespace

std::set<std::string> names_that_differ(const std::string& good, const std::string& bad) {
  if (contains(good + bad, std::string(1, '\0'))) return {};
  const auto good_lines = lines_of(good);
  const auto bad_lines = lines_of(bad);
  std::set<std::string> names;
  for (const Hunk& hunk : hunks_between(good, bad)) {
    const auto before = names_in_lines(good_lines, hunk.old_start, hunk.old_count);
    const auto after = names_in_lines(bad_lines, hunk.new_start, hunk.new_count);
    std::set_symmetric_difference(before.begin(), before.end(), after.begin(), after.end(),
                                  std::inserter(names, names.end()));
  }
  return names.size() > most_names ? std::set<std::string>{} : names;
}

std::set<std::string> names_in_message(const std::string& message) {
  static const RE2 name(R"((?:^|[^\w./])((?:[A-Za-z]\w*[._][A-Za-z]|[a-z]+[A-Z])(?:[\w.]*\w)?))",
                        RE2::Latin1);
  return names_matching(name, message);
}

std::string first_pass_that_differs(const std::string& good, const std::string& bad) {
  std::multimap<std::string, std::string> good_runs;  // the runs of one pass stay in their order
  for (auto& result : results_in(good)) good_runs.emplace(result.pass, std::move(result.opcodes));
  for (const auto& result : results_in(bad)) {
    const auto twin = good_runs.lower_bound(result.pass);
    if (twin == good_runs.end() || twin->first != result.pass) continue;
    if (twin->second != result.opcodes) return result.pass;
    good_runs.erase(twin);
  }
  return "";
}

}  // namespace bisect
