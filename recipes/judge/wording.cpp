#include "recipes/judge/wording.h"

#include <re2/re2.h>

#include <set>

#include "bisect/base/text.h"

namespace bisect {
namespace {

using Vocabulary = std::set<std::string>;

std::string stem_of(std::string word) {
  static const std::vector<Words> synonyms{
      split("not no cannot can't couldn't don't doesn't isn't unable failed fails fail never", ' '),
      split("bad invalid illegal unsupported unexpected unhandled unknown unimplemented wrong incorrect "
            "malformed",
            ' '),
      split("must should expected needs requires required", ' '), split("large big wide long", ' '),
      split("small narrow short", ' ')};
  for (const auto& group : synonyms) {
    if (has(group, word)) return group[0];
  }
  static const RE2 ending(R"(^([a-z]{3,}?)(ation|ing|ed|es|e|s)$)");
  RE2::Replace(&word, ending, "\\1");
  return word;
}

Vocabulary stems_of(std::string_view words) {
  Vocabulary stems;
  for (const auto& word : split(words, ' ')) stems.insert(stem_of(word));
  return stems;
}

Vocabulary vocabulary_of(std::string message) {
  static const RE2 negation(R"((?i)\bnot (yet )?(supported|implemented|handled|valid|legal|allowed))");
  static const RE2 token(R"(([a-z_]\w*(?:(?:\.|::)\w+)*(?:'t)?)(?:'s)?)");
  static const Words filler = split(
      "a an the is are was were be been to of for in on at by with this that it its and as has have "
      "can could do does did yet here while when during error fatal",
      ' ');
  RE2::GlobalReplace(&message, negation, "unsupported");
  message = replace_all(lower_case(message), "static_assert", "static assertion");
  Vocabulary words;
  re2::StringPiece rest(message);
  for (std::string word; RE2::FindAndConsume(&rest, token, &word);) {
    if (!has(filler, word)) words.insert(stem_of(word));
  }
  return words;
}

// What a rewording changes.
bool is_everyday(const std::string& word) {
  static const Vocabulary words = stems_of(
      "not bad must know how get got give given make made find found see seen seem appear meet met reach hit "
      "encounter detect occur "
      "happen handle support allow permit process use try attempt want ran run out left remain available "
      "enough more than exceed "
      "beyond over past too very any some every all each only still already again now always currently "
      "possible internal problem "
      "issue sorry please because since so but from into within inside about after such kind sort number "
      "count amount range bounds "
      "limit maximum will would may might just like seems stuck caught there their these those which");
  return words.contains(word);
}

// What sets one of a compiler's messages apart from its sibling, even as the only word added.
bool is_telling(const std::string& word) {
  static const Vocabulary words = stems_of(
      "operand result argument return indirect variadic tail physical virtual signed unsigned integer float "
      "scalar vector scalable "
      "atomic volatile load store read write source destination input output dynamic implicit early def");
  return words.contains(word);
}

Words only_in(const Vocabulary& a, const Vocabulary& b) {
  Words words;
  std::set_difference(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(words));
  return words;
}

}  // namespace

std::string stable_text(std::string_view message) {
  static const RE2 folder(R"((?:^|[\s'"(=])(?:[\w.+-]*/)+)");
  static const RE2 changing(
      R"(\b0x[0-9a-fA-F]+|\b\d[0-9a-f]{7,}\b|\b[a-f]+\d[0-9a-f]{6,}\b|[%$][\w.-]+|\(in function:[^)]*\)|)"
      R"(\b(?i:[rtvxwqd]|rd|bb|v?reg|[vsa]gpr|[xyz]mm|tmp)\d+\b|\b\d+(\.\d+)?(e[-+]?\d+)?\b)");
  static const RE2 temporary(R"((?:-[0-9a-f]{6}|\bcc\w{6}(?:\.ltrans\w*)*)\.(o|s|bc|obj)\b)");
  // A driver signs its messages with the name of its file.
  static const RE2 driver(R"(\b([cf]lang(?:\+\+)?)-(?:new|\d+)\b)");
  static const RE2 blanks(R"(\s+)");
  std::string text(message.substr(0, 1000));
  RE2::GlobalReplace(&text, temporary, ".\\1");
  RE2::GlobalReplace(&text, driver, "\\1");
  RE2::GlobalReplace(&text, folder, " ");
  RE2::GlobalReplace(&text, changing, "");
  RE2::GlobalReplace(&text, blanks, " ");
  return std::string(trim(text));
}

bool same_wording(const std::string& a, const std::string& b) {
  if (a == b) return true;
  const Vocabulary first = vocabulary_of(a);
  const Vocabulary second = vocabulary_of(b);
  const Words dropped = only_in(first, second);
  const Words added = only_in(second, first);
  const size_t common = first.size() - dropped.size();
  const size_t changed = std::max(dropped.size(), added.size());
  const auto all_everyday = [](const Words& words) { return std::ranges::all_of(words, is_everyday); };
  const auto any_telling = [](const Words& words) { return std::ranges::any_of(words, is_telling); };
  if (changed == 0) return true;
  // One side may have added words of its own, if all that the other has lost are everyday ones.
  return common >= 2 && changed <= (common + 1) / 2 && !any_telling(dropped) && !any_telling(added) &&
         (all_everyday(dropped) || all_everyday(added));
}

}  // namespace bisect
