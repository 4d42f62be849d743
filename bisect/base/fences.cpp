#include "bisect/base/fences.h"

#include <re2/re2.h>

#include "bisect/base/text.h"

namespace bisect {

std::vector<Passage> passages_of(std::string_view markdown) {
  // A compiler underlines source with ~ and ^, which is no fence.
  static const RE2 opening(R"(((?: {0,3}> ?)* *)(?:(`{3,})\s*([^`]*)|(~{3,})\s*(\w[^^~]*)?))", RE2::Latin1);
  static const RE2 code("[#;(<$]", RE2::Latin1);
  std::vector<Passage> passages(1);
  std::string prefix;
  std::string fence;
  for (auto line : lines_of(markdown)) {
    if (!passages.back().is_fenced) {
      std::string label;
      std::string tildes;
      std::string tildes_label;
      if (!RE2::FullMatch(line, opening, &prefix, &fence, &label, &tildes, &tildes_label)) {
        passages.back().text.append(line) += '\n';
        continue;
      }
      fence += tildes;
      label += tildes_label;
      passages.push_back({"", true, lower_case(label.substr(0, label.find_first_of(" \t")))});
      // Some begin their text on the line of the fence.
      if (RE2::PartialMatch(label, code)) passages.back() = {label + "\n", true};
      continue;
    }
    line.remove_prefix(std::mismatch(prefix.begin(), prefix.end(), line.begin(), line.end()).first -
                       prefix.begin());
    const std::string_view bare = trim(line);
    if (bare.starts_with(fence) && bare.find_first_not_of(fence[0]) == std::string_view::npos) {
      passages.emplace_back();
    } else if (line.ends_with(fence) && line.find('`') == line.size() - fence.size()) {
      // And some end it there.
      passages.back().text.append(line.substr(0, line.find('`'))) += '\n';
      passages.emplace_back();
    } else {
      passages.back().text.append(line) += '\n';
    }
  }
  return passages;
}

std::string without_fence(const std::string& text) {
  if (!trim(text).starts_with("```")) return text;
  const std::vector<Passage> passages = passages_of(text);
  if (passages.size() != 3 || !trim(passages[2].text).empty()) return text;
  return passages[0].text + "\n" + passages[1].text;
}

}  // namespace bisect
