#include "src/report/github_token.h"

#include <cstdlib>
#include <cstring>

#include "bisect/base/secrets.h"

namespace bisect {
namespace {

std::string& taken_token() {
  static std::string token;
  return token;
}

}  // namespace

void take_github_token() {
  for (const char* name : {"GITHUB_TOKEN", "GH_TOKEN"}) {
    char* value = std::getenv(name);
    if (value == nullptr) continue;
    learn_secret(std::string(trim(value)));
    if (taken_token().empty()) taken_token() = trim(value);
    std::memset(value, '*', std::strlen(value));  // or a child could still read it under /proc
    unsetenv(name);
  }
}

const std::string& github_token() { return taken_token(); }

}  // namespace bisect
