// The fenced blocks of Markdown, as people type and paste them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bisect {

struct Passage {
  std::string text;
  bool is_fenced = false;
  std::string language;  // in lower case
};

// Prose comes first and after each block that is closed, even if it is empty. A block loses the indentation
// and the quoting that its fence has.
std::vector<Passage> passages_of(std::string_view markdown);

// What is inside, if the whole text is one fenced block. Lines keep their numbers.
std::string without_fence(const std::string& text);

}  // namespace bisect
