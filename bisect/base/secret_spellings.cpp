#include "bisect/base/secret_spellings.h"

#include <re2/re2.h>

#include <array>

#include "bisect/base/secret_names.h"
#include "bisect/base/text.h"

namespace bisect {
namespace {

using Piece = re2::StringPiece;

std::string_view view_of(Piece piece) { return {piece.data(), piece.size()}; }

// In each, the one group is the secret.
constexpr std::array shapes{
    // Tokens that name their issuer. GitHub's for installations are ghs_ID_JWT, with dots.
    R"(\b((?:gh[pousr]_|github_pat_|gl(?:pat|dt|rt|cbt|ptt|oas)-|xox[a-z]-|pypi-)[\w-]{20,}(?:\.[\w-]+)*))",
    R"(\b((?:npm_|hf_|[sr]k_(?:live|test)_)[[:alnum:]]{24,}|sk-[\w-]{32,}|AIza[\w-]{35}|A[KS]IA[A-Z\d]{16}\b))",
    R"(\b(gh[pousr]_\d+_[\w-]+(?:\.[\w-]+)+|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",
    R"((-----BEGIN [A-Z\d ]*PRIVATE KEY[A-Z ]*-----(?:-?[^-])*))",
    // Addresses
    R"(://((?:[^/\s@:%${'"]*:[^/\s@${%'"][^/\s'"]*|[\w.-]{16,}))@)",
    R"([?&](?i:sig|signature|x-\w+-signature|key)=([\w%.+/=-]{8,}))",
    R"(hooks\.slack\.com/services/([\w/]+))",
    R"((?:^|[\s'"=])[\w.-]{2,}:([^\s/:@'"$%]{6,})@[\w-]+\.[\w.-]*[a-z])",
    // Headers
    R"((?i:authorization)['"]?[ \t]*[:=][ \t]*['"]?(?i:basic|bearer|token|digest|negotiate) +([^\s'"]+))",
    R"((?:Authorization:|\bBearer) +([\w.=+/-]{12,}))",
    R"(\bCookie: *([\w-]+=[^\r\n'"]+))",
    // Programs whose options for a password do not say so, and .netrc
    R"((?:^|\s)(?:-u ?|-U ?|--(?:proxy-)?user[ =])['"]?[\w.@-]+:([^\s'":][^\s'"]*))",
    R"(\b(?:sshpass|(?:docker|podman) login[^\n;|&]*?|mysql[^\n;|&]*?) -p ?['"]?([^\s'"-][^\s'"]*))",
    R"((?m:(?:^[ \t]*|\b(?:login|machine) \S+ +)password[ \t]+([^\s=:(;]*[^\s=:(;,])(?:\r?$| login )))",
};

void find_by_shape(Piece text, std::vector<std::string_view>& found) {
  static const RE2 any_shape(
      [] {
        std::string all;
        for (const char* shape : shapes) all.append(shape) += '|';
        all.pop_back();
        return all;
      }(),
      RE2::Latin1);
  std::array<Piece, shapes.size() + 1> groups;
  for (size_t at = 0;
       any_shape.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), groups.size());) {
    const Piece value =
        *std::find_if(groups.begin() + 1, groups.end(), [](Piece one) { return !one.empty(); });
    if (fits(Secrecy::secret, view_of(value))) found.push_back(view_of(value));
    at = size_t(value.data() - text.data()) + value.size();
  }
}

// A name that may be a secret's, and what stands around it.
struct Mention {
  std::string_view before;
  std::string_view name;
  Piece rest;
  Secrecy secrecy = Secrecy::none;

  // For where a shell would give the name its value.
  [[nodiscard]] Secrecy as_setting() const {
    if (secrecy == Secrecy::token && is_setting_name(name)) return Secrecy::secret;
    return secrecy;
  }
};

// Empty unless the quote is closed on the same line.
std::string_view up_to_quote(std::string_view text, std::string_view quote) {
  constexpr std::string_view quote_in_quotes = R"('\'')";
  for (size_t at = 0; at < text.size() && text[at] != '\n'; ++at) {
    if (quote == "'" && text.substr(at).starts_with(quote_in_quotes)) {
      at += quote_in_quotes.size() - 1;
    } else if (text.substr(at).starts_with(quote)) {
      return text.substr(0, at);
    } else if (text[at] == '\\' && quote == "\"") {
      ++at;
    }
  }
  return {};
}

// NAME="a b", "name": "a", name[] = L"a", #define NAME "a", setenv("NAME", "a") and --name 'a'.
std::string_view quoted_value(Mention mention) {
  static const RE2 opening(
      R"((?:\[\d*\]|\\?['"]\]?|:[A-Z]+)?([ \t]*(?::=|=>|[=:({, \t])[ \t]*)(?:L|u8|[rb])?('\\''|\\?['"]))",
      RE2::Latin1);
  Piece joint;
  Piece quote;
  if (!RE2::Consume(&mention.rest, opening, &joint, &quote)) return {};
  const std::string_view value = up_to_quote(view_of(mention.rest), view_of(quote));
  const std::string_view sign = trim(view_of(joint));
  // The quote may instead have closed a prompt, or belong to the other arm of a condition.
  if (value.empty() || contains(" ),;", value.substr(0, 1)) || mention.before.ends_with("? \"")) return {};
  if ((sign.empty() || sign == ",") && !is_setting_name(mention.name)) return {};
  Secrecy secrecy = mention.secrecy;
  if (view_of(joint) == "=" || mention.name.starts_with("--")) secrecy = mention.as_setting();
  if (sign == "," || sign == "(") secrecy = Secrecy::if_opaque;
  if (!fits(secrecy, value)) return {};
  return value;
}

// NAME=a, --name=a and -DNAME:STRING=a.
std::string_view attached_value(Mention mention) {
  static const RE2 attached(R"((?::[A-Z]+)?=([^\s'"=&;|][^\s'"&;|]*))", RE2::Latin1);
  static const RE2 expression(R"([*!]?[\w.:>-]*[(\[].*|[A-Z]+(_[A-Z]+)+\W*)", RE2::Latin1);
  Piece piece;
  if (!RE2::Consume(&mention.rest, attached, &piece) || RE2::FullMatch(piece, expression)) return {};
  const std::string_view value = view_of(piece);
  const bool ends_as_code =
      view_of(mention.rest).starts_with(';') || contains(",)}", value.substr(value.size() - 1));
  if (ends_as_code && !is_setting_name(mention.name) && !is_opaque(value)) return {};
  if (!fits(mention.as_setting(), value)) return {};
  return value;
}

// --name a, and NAME a as in a Dockerfile.
std::string_view next_word(Mention mention) {
  static const RE2 word(R"([ \t]+([^\s'"<>|&;=-][^\s'"]*))", RE2::Latin1);
  static const RE2 file(R"([\w./-]+\.[a-z+]{1,4})", RE2::Latin1);
  Piece value;
  if (!is_setting_name(mention.name) || !RE2::Consume(&mention.rest, word, &value) ||
      RE2::FullMatch(value, file))
    return {};
  Secrecy secrecy = Secrecy::if_opaque;
  if (mention.name.starts_with('-')) secrecy = mention.secrecy;
  if (mention.name.starts_with("--")) secrecy = mention.as_setting();
  if (!fits(secrecy, view_of(value))) return {};
  return view_of(value);
}

// `name: a` and `name = a` up to the end of a line or a header, and <name>a</name>.
std::string_view rest_of_line(Mention mention) {
  static const RE2 line(R"((?:['"]?[ \t]*([=:])[ \t]*|>)([^\s'":=<#][^\r\n'"<]*?)[ \t]*(?:$|[\r\n'"]| #|</))",
                        RE2::Latin1);
  static const RE2 code(R"([;(){}\[\]]|->| = |[,:]$|^[a-zA-Z]+([_.]+[a-zA-Z]+)+$|^(?i:string)$)",
                        RE2::Latin1);
  static const RE2 plain_word("[a-zA-Z]{0,11}|.{0,5}", RE2::Latin1);
  static const RE2 attached(R"(^(:[A-Z]+)?=\S)", RE2::Latin1);
  if (RE2::PartialMatch(mention.rest, attached)) return {};
  // Without a limit, a very long line would be read to its end for each name in it.
  constexpr size_t longest_value = 8192;
  mention.rest = mention.rest.substr(0, longest_value);
  Piece sign;
  Piece piece;
  if (!RE2::Consume(&mention.rest, line, &sign, &piece) || RE2::PartialMatch(piece, code)) return {};
  const std::string_view value = view_of(piece);
  const bool is_password = mention.secrecy == Secrecy::password;
  const size_t last = mention.before.find_last_not_of(" \t");
  const bool starts_line = last == std::string_view::npos || mention.before[last] == '\n';
  if (contains(value, " ") && !(is_password && starts_line && view_of(sign) == ":")) return {};
  if (RE2::FullMatch(piece, plain_word) && !(is_password && starts_line)) return {};
  if (!fits(mention.secrecy, value)) return {};
  return value;
}

void find_by_name(std::string_view text, std::vector<std::string_view>& found) {
  static const RE2 name(R"((?i)[\w.-]*(?:pass|pw|secret|cred|token|key|auth|cookie|_pat)[\w-]*)",
                        RE2::Latin1);
  Piece match;
  for (size_t at = 0; name.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, &match, 1);) {
    const auto start = size_t(match.data() - text.data());
    at = start + match.size();
    const Mention mention{text.substr(0, start),
                          view_of(match),
                          {text.data() + at, text.size() - at},
                          secrecy_of(view_of(match))};
    // IR marks its own values so.
    if (mention.secrecy == Secrecy::none || mention.before.ends_with('%') || mention.before.ends_with('@'))
      continue;
    for (const auto value_of : {quoted_value, attached_value, next_word, rest_of_line}) {
      const std::string_view value = value_of(mention);
      if (value.empty()) continue;
      found.push_back(value);
      at = size_t(value.data() - text.data()) + value.size();
      break;
    }
  }
}

}  // namespace

std::vector<std::string_view> spelt_secrets(std::string_view text) {
  std::vector<std::string_view> found;
  find_by_shape({text.data(), text.size()}, found);
  find_by_name(text, found);
  return found;
}

}  // namespace bisect
