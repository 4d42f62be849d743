// Reading and writing shell text. One scanner knows the rules for quotes and backslashes. Nothing is
// expanded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bisect {

// Splits at blanks only, so operators and # are ordinary letters. Throws UsageError for an open quote.
std::vector<std::string> shell_split(std::string_view line);

std::string shell_quote(std::string_view word);
std::string shell_join(const std::vector<std::string>& words);

struct ShellToken {
  std::string text;          // without its quotes
  bool is_operator = false;  // a line end is one, and so is a quote that is never closed
  bool expands = false;      // a shell would do something with it
  size_t start = 0;
};

// Comments are left out.
std::vector<ShellToken> shell_tokens(std::string_view text);

// Puts `word`, which is shell text itself, in place of each mark, and keeps it clear of any quotes there.
std::string put_into_shell_text(std::string_view text, std::string_view mark, const std::string& word);

}  // namespace bisect
