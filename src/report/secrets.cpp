#include "src/report/secrets.h"

#include <re2/re2.h>

#include <cstring>

#include "bisect/base/host.h"
#include "bisect/base/text.h"

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere

namespace bisect {
namespace {

constexpr size_t shortest_secret = 8;
constexpr const char* secret_name =
    R"((?:\w*_)?(?:TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|(?:API|ACCESS|PRIVATE|SECRET)_?KEY)(?:_\w*)?)";

Words& taken_tokens() {
  static Words tokens;
  return tokens;
}

bool names_a_secret(const std::string& name) {
  static const RE2 pattern(std::string("(?i)") + secret_name);
  return RE2::FullMatch(name, pattern);
}

Words known_secrets() {
  Words secrets = taken_tokens();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string setting = *entry;
    const size_t equals = setting.find('=');
    if (names_a_secret(setting.substr(0, equals)) && setting.size() > equals + shortest_secret)
      secrets.push_back(setting.substr(equals + 1));
  }
  return secrets;
}

// Its groups are what stands before the folder, the folder, and what follows.
const RE2& home_folder() {
  static const RE2 pattern = [] {
    const std::string own = environment_variable("HOME");
    const std::string homes =
        own.size() > 1 ? RE2::QuoteMeta(own.ends_with('/') ? own.substr(0, own.size() - 1) : own) + "|" : "";
    return RE2(R"((^|[^\w./~-]|-[A-Za-z])()" + homes + R"(/(?:home|Users)/[\w.-]+)(/|$|[^\w.-]))",
               RE2::Latin1);
  }();
  return pattern;
}

void clean(Report& value, const Words& secrets) {
  static const RE2 assigned(std::string(R"((?i)((?:-D|\b))") + secret_name + R"((?::\w+)?=)[^\s'"]+)",
                            RE2::Latin1);
  static const RE2 credentials(R"((://)[^/\s@]+@)", RE2::Latin1);
  static const RE2 token(R"(\b(gh[pousr]_|github_pat_)\w{20,})", RE2::Latin1);
  if (value.is_structured()) {
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (value.is_object() && item->is_string() && names_a_secret(item.key())) *item = "***";
      clean(*item, secrets);
    }
  }
  if (!value.is_string()) return;
  auto& text = value.get_ref<std::string&>();
  for (const auto& secret : secrets) text = replace_all(text, secret, "***");
  if (text.find_first_of("=/_") == std::string::npos) return;
  RE2::GlobalReplace(&text, assigned, "\\1***");
  RE2::GlobalReplace(&text, credentials, "\\1***@");
  RE2::GlobalReplace(&text, token, "***");
  RE2::GlobalReplace(&text, home_folder(), "\\1~\\3");
}

}  // namespace

void take_github_token() {
  for (const char* name : {"GITHUB_TOKEN", "GH_TOKEN"}) {
    char* value = std::getenv(name);
    if (value == nullptr) continue;
    if (!trim(value).empty()) taken_tokens().emplace_back(trim(value));
    std::memset(value, '*', std::strlen(value));  // or a child could still read it under /proc
    unsetenv(name);
  }
}

const std::string& github_token() {
  static const std::string none;
  return taken_tokens().empty() ? none : taken_tokens()[0];
}

Report without_secrets(Report report) {
  static const Words secrets = known_secrets();
  clean(report, secrets);
  return report;
}

std::string with_homes_masked(const std::string& text) {
  std::string masked = text;
  re2::StringPiece rest(text);
  for (re2::StringPiece folder; RE2::FindAndConsume(&rest, home_folder(), nullptr, &folder);)
    masked.replace(size_t(folder.data() - text.data()) + 1, folder.size() - 1, folder.size() - 1, '_');
  return masked;
}

}  // namespace bisect
