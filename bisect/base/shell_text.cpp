#include "bisect/base/shell_text.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/text.h"

namespace bisect {
namespace {

struct ShellWord {
  std::string value;
  std::string active;  // the letters that quoting has left their special meaning
};

struct ShellScanner {
  re2::StringPiece rest;
  char quote = 0;  // the one that is open

  // Reads up to the end, or to the first of `ends` that is not quoted.
  ShellWord word(std::string_view ends) {
    ShellWord word;
    while (!rest.empty() && (quote != 0 || !has(ends, rest[0]))) {
      const char letter = take();
      if (letter == '\\' && escapes_next()) {
        if (const char next = take(); next != '\n') word.value += next;
      } else if (quote == 0 && (letter == '\'' || letter == '"')) {
        quote = letter;
      } else if (quote != 0 && letter == quote) {
        quote = 0;
      } else {
        word.value += letter;
        if (quote == 0 || (quote == '"' && (letter == '$' || letter == '`'))) word.active += letter;
      }
    }
    return word;
  }

  char take() {
    const char letter = rest[0];
    rest.remove_prefix(1);
    return letter;
  }

  [[nodiscard]] bool escapes_next() const {
    return !rest.empty() && (quote == 0 || (quote == '"' && has(std::string_view("\"\\$`\n"), rest[0])));
  }
};

}  // namespace

Words shell_split(std::string_view line) {
  Words words;
  for (ShellScanner scanner{line}; !scanner.rest.empty();) {
    if (scanner.rest.substr(0, 2) == "\\\n") scanner.take();
    if (has(std::string_view(" \t\n"), scanner.rest[0])) {
      scanner.take();
      continue;
    }
    words.push_back(scanner.word(" \t\n").value);
    if (scanner.quote != 0) throw UsageError("a quote ({}) is not closed in: {}", scanner.quote, line);
  }
  return words;
}

std::string shell_quote(std::string_view word) {
  static const RE2 plain(R"([\w@%+=:,./-]+)");
  if (RE2::FullMatch(word, plain)) return std::string(word);
  return "'" + replace_all(std::string(word), "'", R"('\'')") + "'";
}

std::string shell_join(const Words& words) {
  std::string line;
  for (const auto& word : words) line += (line.empty() ? "" : " ") + shell_quote(word);
  return line;
}

std::vector<ShellToken> shell_tokens(std::string_view text) {
  static const RE2 blank(R"((?:[ \t\r]|\\\n|#[^\n]*)+)", RE2::Latin1);
  static const RE2 operation(R"((2>&1|1?>&2|&>>?|[12]?>>?|<<?|\|[|&]?|&&?|;|\n|[()]))", RE2::Latin1);
  static const RE2 expansion(R"([$`*?]|^~|\{[^{}]*,[^{}]*\})", RE2::Latin1);
  std::vector<ShellToken> tokens;
  for (ShellScanner scanner{text}; !scanner.rest.empty();) {
    if (RE2::Consume(&scanner.rest, blank)) continue;
    const size_t start = text.size() - scanner.rest.size();
    ShellToken& token = tokens.emplace_back();
    token.is_operator = RE2::Consume(&scanner.rest, operation, &token.text);
    if (!token.is_operator) {
      const ShellWord word = scanner.word(" \t\r\n|&;<>()");
      token = {word.value, false, RE2::PartialMatch(word.active, expansion)};
    }
    if (scanner.quote != 0) {
      // A script may have a lone apostrophe in a here-document, and commands after that.
      token = {std::string(1, scanner.quote), true};
      scanner = {text.substr(text.find(scanner.quote, start) + 1)};
    }
    token.start = start;
  }
  return tokens;
}

std::string put_into_shell_text(std::string_view text, std::string_view mark, const std::string& word) {
  std::string result;
  ShellScanner scanner;
  for (size_t at = text.find(mark); at != std::string_view::npos; at = text.find(mark)) {
    scanner.rest = text.substr(0, at);
    scanner.word("");
    result += text.substr(0, at);
    if (scanner.quote == 0 || shell_quote(word) == word) {
      result += word;
    } else {
      result += scanner.quote + word + scanner.quote;
    }
    text.remove_prefix(at + mark.size());
  }
  return result.append(text);
}

}  // namespace bisect
