#include "src/share/secrets.h"

#include <re2/re2.h>

#include <cstring>

#include "bisect/base/host.h"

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

void clean(Report& value, const Words& secrets, const RE2& home) {
  static const RE2 assigned(std::string(R"(((?:-D|\b))") + secret_name + R"((?::\w+)?=)[^\s'"]+)",
                            RE2::Latin1);
  static const RE2 credentials(R"((://)[^/\s@]+@)", RE2::Latin1);
  static const RE2 token(R"(\b(gh[pousr]_|github_pat_)\w{20,})", RE2::Latin1);
  if (value.is_structured()) {
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (value.is_object() && item->is_string() && names_a_secret(item.key())) *item = "***";
      clean(*item, secrets, home);
    }
  }
  if (!value.is_string()) return;
  auto& text = value.get_ref<std::string&>();
  for (const auto& secret : secrets) text = replace_all(text, secret, "***");
  RE2::GlobalReplace(&text, assigned, "\\1***");
  RE2::GlobalReplace(&text, credentials, "\\1***@");
  RE2::GlobalReplace(&text, token, "***");
  RE2::GlobalReplace(&text, home, "\\1~\\2");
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
  const std::string own = environment_variable("HOME");
  const std::string homes =
      (own.size() > 1 ? RE2::QuoteMeta(own.ends_with('/') ? own.substr(0, own.size() - 1) : own) + "|" : "") +
      R"(/(?:home|Users)/[\w.-]+)";
  clean(report, known_secrets(),
        RE2(R"((^|[^\w./~-]|-[A-Za-z])(?:)" + homes + R"()(/|$|[^\w.-]))", RE2::Latin1));
  return report;
}

}  // namespace bisect
