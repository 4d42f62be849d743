#include "recipes/judge/wording.h"

#include <re2/re2.h>

#include <map>

#include "bisect/base/text.h"

namespace bisect {
namespace {

// Each word, and whether it is a name and not prose.
using Vocabulary = std::map<std::string, bool>;

std::string canonical(std::string word) {
  static const std::vector<Words> synonyms{{"not", "no", "cannot", "can't", "couldn't", "don't", "doesn't",
                                            "isn't", "unable", "failed", "fails", "fail"},
                                           {"bad", "invalid", "illegal", "unsupported", "unexpected",
                                            "unhandled", "unknown", "unimplemented", "wrong", "incorrect"},
                                           {"must", "should", "expected", "needs", "requires", "required"},
                                           {"large", "big", "wide", "long"},
                                           {"small", "narrow", "short"}};
  for (const auto& group : synonyms) {
    if (has(group, word)) return group[0];
  }
  static const RE2 ending(R"(^([a-z]{3,}?)(ation|ing|ed|es|e|s)$)");
  RE2::Replace(&word, ending, "\\1");
  return word;
}

Vocabulary vocabulary_of(std::string message) {
  static const RE2 negation(R"((?i)\bnot (yet )?(supported|implemented|handled|valid|legal|allowed))");
  static const RE2 token(R"((['"`]?)([A-Za-z_]\w*(?:(?:\.|::)\w+)*(?:'t)?))");
  static const RE2 identifier(R"(.*[\d_.:].*|.+[A-Z].*)");
  static const Words filler = split(
      "a an the is are was were be been to of for in on at by with this that it its and as has "
      "have can could do does yet here while when during error fatal",
      ' ');
  static const Words operations = split(
      "add sub mul div rem shl shr xor min max load store read write call return branch select "
      "phi signed unsigned integer float scalar vector source destination left right input "
      "output overflow underflow many few",
      ' ');
  RE2::GlobalReplace(&message, negation, "unsupported");
  // In "unsupported operation: fence" the last word is the subject.
  const size_t colon = message.rfind(": ");
  const size_t subject = colon != std::string::npos && split(message.substr(colon + 2), ' ').size() <= 2
                             ? colon
                             : message.size();
  Vocabulary words;
  re2::StringPiece rest(message);
  for (std::string quote, word; RE2::FindAndConsume(&rest, token, &quote, &word);) {
    const std::string lower = lower_case(word);
    const bool is_name = !quote.empty() || RE2::FullMatch(word, identifier) || has(operations, lower) ||
                         message.size() - rest.size() > subject;
    if (!has(filler, lower) || !quote.empty()) words[canonical(lower)] |= is_name;
  }
  return words;
}

struct Difference {
  size_t words = 0;
  bool has_name = false;
};

Difference only_in(const Vocabulary& a, const Vocabulary& b) {
  Difference difference;
  for (const auto& [word, is_name] : a) {
    if (!b.contains(word)) difference = {difference.words + 1, difference.has_name || is_name};
  }
  return difference;
}

}  // namespace

std::string stable_text(std::string_view message) {
  static const RE2 folder(R"((?:^|[\s'"(=])(?:[\w.+-]*/)+)");
  static const RE2 changing(
      R"(\b0x[0-9a-fA-F]+|\b\d[0-9a-f]{7,}\b|\b[a-f]+\d[0-9a-f]{6,}\b|[%$][\w.-]+|\(in function:[^)]*\)|)"
      R"(\b(?i:[rtvxwqd]|rd|bb|v?reg|[vsa]gpr|[xyz]mm|tmp)\d+\b|\b\d+(\.\d+)?(e[-+]?\d+)?\b)");
  static const RE2 blanks(R"(\s+)");
  std::string text(message.substr(0, 1000));
  RE2::GlobalReplace(&text, folder, " ");
  RE2::GlobalReplace(&text, changing, "");
  RE2::GlobalReplace(&text, blanks, " ");
  return std::string(trim(text));
}

bool same_wording(const std::string& a, const std::string& b) {
  if (a == b) return true;
  const Vocabulary first = vocabulary_of(a);
  const Vocabulary second = vocabulary_of(b);
  const Difference dropped = only_in(first, second);
  const Difference added = only_in(second, first);
  const size_t common = first.size() - dropped.words;
  const size_t changed = std::max(dropped.words, added.words);
  if (changed == 0) return true;
  if (dropped.words == 0 || added.words == 0) return common >= 2 && changed <= (common + 1) / 2;
  return !(dropped.has_name && added.has_name) && common >= 3 * changed;
}

}  // namespace bisect
