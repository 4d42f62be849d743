#include "src/report/masking.h"

#include <re2/re2.h>

#include <set>

#include "bisect/base/host.h"
#include "bisect/base/secrets.h"
#include "bisect/base/text.h"
#include "src/report/github_token.h"

namespace bisect {
namespace {

// Its groups are what stands before the folder, and what follows it.
std::string folder_pattern(const std::string& folders) {
  return R"((^|[^\w./~-]|-[A-Za-z])(?:)" + folders + R"()(/|$|[^\w.-]))";
}

// It matches nothing if there is none.
std::string own_home_pattern() {
  const std::string own = environment_variable("HOME");
  return own.size() > 1 ? RE2::QuoteMeta(own.ends_with('/') ? own.substr(0, own.size() - 1) : own)
                        : R"([^\x00-\xff])";
}

// Its groups are the start of the option, and the secret's name. Only a few words may come first, because
// --no-password and --dump-token take no value.
std::string secret_option_pattern() {
  return std::string("(?i)(--(?:(?:api|access|auth|client|http|proxy)-)?)(") + secret_name + ")";
}

// In a command or a log, whatever is given to a secret's name is one. Source is full of `token=next();`, so
// there it takes a literal.
enum class TextKind { command, source };

struct Assignment {
  bool is_option = false;
  std::string name;
  std::string sign;  // all between the name and the value, with an opening quote
  std::string value;
  char next = 0;
};

bool is_literal_secret(const Assignment& found) {
  static const RE2 number(R"((0x[[:xdigit:]]{1,8}|[\d.]{1,10})[uUlLf]*)", RE2::Latin1);
  static const RE2 digit_among_letters(R"(\d[A-Za-z]|[A-Za-z]\d+$)", RE2::Latin1);
  const auto& [is_option, name, sign, value, next] = found;
  // Lexers and their tests give plain words to names such as eof_token.
  const bool is_about_lexing =
      !is_option && contains(name, "token") && value.find_first_of("0123456789") == std::string::npos;
  if (is_about_lexing || (RE2::FullMatch(value, number) && !contains(lower_case(name), "passw")))
    return false;
  const bool is_opaque = value.size() >= 8 && RE2::PartialMatch(value, digit_among_letters);
  if (sign.ends_with('"') || sign.ends_with('\''))
    return next == sign.back() && (contains(lower_case(name), "token") ? is_opaque : value.size() >= 8);
  if (sign != "=") return is_opaque && contains("\r\n", {&next, 1});
  const bool is_in_capitals =
      std::none_of(name.begin(), name.end(), [](char c) { return c >= 'a' && c <= 'z'; });
  const bool ends_word = contains(" \t\r\n'\"", {&next, 1});
  return is_in_capitals ? ends_word || next == ';' : ends_word && value.size() >= 6;
}

bool is_given_secret(const Assignment& found) {
  return !found.value.starts_with('$') && is_secret(found.name, found.value);
}

void mask_assignments(std::string& text, const RE2& pattern, bool (*is_masked)(const Assignment&)) {
  std::string masked;
  const char* done = text.data();
  re2::StringPiece rest(text);
  Assignment found;
  std::string dashes;
  for (re2::StringPiece value;
       RE2::FindAndConsume(&rest, pattern, &dashes, &found.name, &found.sign, &value);) {
    found.is_option = !dashes.empty();
    found.value = std::string(value);
    found.next = rest.empty() ? '\n' : rest[0];
    if (is_masked(found)) masked.append(std::exchange(done, rest.data()), value.data()) += secret_mask;
  }
  text = masked + text.substr(size_t(done - text.data()));
}

void mask_secrets(std::string& text, TextKind kind) {
  static const RE2 any_sign("(?i)token|secret|passw|credential|key|://|gh._|github_pat|bearer", RE2::Latin1);
  static const std::string name = std::string(R"((?i)(-D|--?|\b)()") + secret_name + R"()(?::[A-Z]+)?)";
  static const RE2 given(name + R"((=)([^\s'"]+))", RE2::Latin1);
  static const RE2 given_apart(secret_option_pattern() + R"(( +['"]?)([^\s'"-][^\s'"]*))", RE2::Latin1);
  static const RE2 literal(
      name + R"(((?:\[\d*\]|['"])?[ \t]*[=:({ \t][ \t]*(?:(?:L|u8)?['"])?)([^\s'"$(){};,=][^\s'"$(){};,]*))",
      RE2::Latin1);
  static const RE2 credentials(R"((://)[^/\s@%${][^/\s@${]*@)", RE2::Latin1);
  static const RE2 token(
      R"(\b(gh[pousr]_|github_pat_)\w{20,}|\bBearer [\w.=+/-]{12,}|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*)",
      RE2::Latin1);
  mask_secret_values(text);
  for (const auto& secret : github_tokens()) text = replace_all(std::move(text), secret, secret_mask);
  if (!RE2::PartialMatch(text, any_sign)) return;
  if (kind == TextKind::command) {
    for (const RE2* pattern : {&given, &given_apart}) mask_assignments(text, *pattern, is_given_secret);
  }
  mask_assignments(text, literal, is_literal_secret);
  RE2::GlobalReplace(&text, credentials, "\\1***@");
  RE2::GlobalReplace(&text, token, secret_mask);
}

// A command can also be a list of words.
void mask_option_values(Report& words) {
  static const RE2 option(secret_option_pattern(), RE2::Latin1);
  for (size_t i = 1; i < words.size(); ++i) {
    if (!words[i - 1].is_string() || !words[i].is_string()) continue;
    Assignment found;
    if (!RE2::FullMatch(words[i - 1].get_ref<const std::string&>(), option, nullptr, &found.name)) continue;
    found.value = words[i];
    if (!found.value.starts_with('-') && is_given_secret(found)) words[i] = secret_mask;
  }
}

void clean(Report& value) {
  static const RE2 any_home(folder_pattern(own_home_pattern() + R"(|/(?:home|Users)/[\w.-]+)"), RE2::Latin1);
  // These hold whole files.
  static const std::set<std::string> inputs{"text", "hex", "content", "patch", "expected_output"};
  if (value.is_array()) {
    mask_option_values(value);
    for (auto& item : value) clean(item);
  } else if (value.is_object()) {
    for (auto& [key, item] : value.get_ref<Report::object_t&>()) {
      if (item.is_string() && inputs.contains(key) && why_private(item).empty()) continue;
      if (item.is_string() && is_secret(key, item)) item = secret_mask;
      clean(item);
    }
  } else if (value.is_string()) {
    auto& text = value.get_ref<std::string&>();
    mask_secrets(text, TextKind::command);
    if (contains(text, "/")) RE2::GlobalReplace(&text, any_home, "\\1~\\2");
  }
}

}  // namespace

Report without_secrets(Report report) {
  clean(report);
  return report;
}

std::string with_homes(std::string text, const std::string& home) {
  static const RE2 masked(R"((^|[^\w./~-]|-[A-Za-z])~/)", RE2::Latin1);
  RE2::GlobalReplace(&text, masked, "\\1" + replace_all(home, "\\", "\\\\") + "/");
  return text;
}

std::string why_private(const std::string& content) {
  static const RE2 own_home(folder_pattern(own_home_pattern()), RE2::Latin1);
  std::string masked = content;
  mask_secrets(masked, TextKind::source);
  if (masked != content) return "it seems to hold a secret";
  return RE2::PartialMatch(content, own_home) ? "it names a home folder" : "";
}

}  // namespace bisect
