#include "bisect/base/secret_names.h"

#include <re2/re2.h>

#include "bisect/base/text.h"

namespace bisect {
namespace {

// "--accessToken" and "-DACCESS_TOKEN" both give "_access_token_".
std::string words_of_name(std::string_view name) {
  static const RE2 definition("^-D", RE2::Latin1);
  static const RE2 hump("([a-z])([A-Z])", RE2::Latin1);
  static const RE2 joint(R"([^a-z]+)", RE2::Latin1);
  std::string words(name);
  RE2::Replace(&words, definition, "");
  RE2::GlobalReplace(&words, hump, "\\1_\\2");
  words = "_" + lower_case(words) + "_";
  RE2::GlobalReplace(&words, joint, "_");
  return words;
}

}  // namespace

bool is_setting_name(std::string_view name) {
  return name.starts_with('-') || std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
}

Secrecy secrecy_of(std::string_view name) {
  static const std::string owner =
      "(?:api|access|auth|private|secret|licen[sc]e|client|app|account|bearer|refresh|session|signing|"
      "encryption|deploy|bot|ci|job|gh|github|gitlab|npm|ssh|db|mysql|redis|ftp|smtp|proxy|registry|admin)_?";
  static const RE2 any_sign("(?i)pass|pw|secret|cred|token|key|auth|cookie|pat", RE2::Latin1);
  static const RE2 about_a_secret(
      "^_(no|dump|print|show|emit|max|min|num|use|has|is|ask|enable|disable)_|_(type|kind|name|mode|file|"
      "path|"
      "dir|url|id|count|len|length|size|max|min|limit|sock|stdin|prompt|format|helper|env|var)s?_$");
  static const RE2 password("(passw(or)?d|passphrase)_|_" + owner + "(pass|pwd?)_$");
  static const RE2 secret("(secret|credentials?)_|_(" + owner + ")+(key|token|pat)_");
  static const RE2 doubtful("token_|_(auth|cookie|pwd)_$");
  static const RE2 doubtful_setting("key_$|._pass_$");
  if (!RE2::PartialMatch(name, any_sign)) return Secrecy::none;
  const std::string words = words_of_name(name);
  if (RE2::PartialMatch(words, about_a_secret)) return Secrecy::none;
  if (RE2::PartialMatch(words, password)) return Secrecy::password;
  if (RE2::PartialMatch(words, secret)) return Secrecy::secret;
  if (words.ends_with("token_")) return Secrecy::token;
  // Options that name a compiler's pass are everywhere.
  const bool is_pass_option = name.starts_with('-') && words.ends_with("_pass_");
  if (RE2::PartialMatch(words, doubtful) ||
      (is_setting_name(name) && !is_pass_option && RE2::PartialMatch(words, doubtful_setting)))
    return Secrecy::if_opaque;
  return Secrecy::none;
}

bool is_opaque(std::string_view value) {
  static const RE2 one_word(R"([\w.+/=~:!@#$%^&*-]{8,})", RE2::Latin1);
  static const RE2 mixed(R"(\d[A-Za-z]|[A-Za-z]\d+$)", RE2::Latin1);
  return RE2::FullMatch(value, one_word) && RE2::PartialMatch(value, mixed);
}

bool fits(Secrecy secrecy, std::string_view value) {
  static const RE2 stand_in(R"((?s).{0,3}|\*+|\\?\$(\w+|[{(].*)|%([-.*\d]*[sd]\b.*|\w+%)|[{<].*|)"
                            R"([~.]*/([\w.-]+/)+[\w.-]*|(?i:true|false|null|none|nullptr))",
                            RE2::Latin1);
  static const RE2 number(R"(-?(0x[[:xdigit:]]{1,16}|[\d.]{1,10})[uUlLf]*,?)", RE2::Latin1);
  if (secrecy == Secrecy::none || RE2::FullMatch(value, stand_in)) return false;
  if (secrecy == Secrecy::password) return true;
  if (RE2::FullMatch(value, number)) return false;
  return secrecy == Secrecy::secret || (is_opaque(value) && !value.starts_with('/'));
}

}  // namespace bisect
