#include "src/share/github.h"

#include <re2/re2.h>

#include <cstdlib>
#include <cstring>
#include <ctime>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/base/interrupt.h"
#include "bisect/base/secrets.h"
#include "src/report/masking.h"

namespace bisect {
namespace {

constexpr int most_attempts = 5;
constexpr int most_pages = 1000;
constexpr double longest_wait = 900;

std::string header_of(const HttpResponse& response, const std::string& name) {
  return response.headers.contains(name) ? response.headers.at(name) : "";
}

// As GitHub documents it. Nothing if trying again is no use.
std::optional<double> seconds_to_wait(const HttpResponse& response, int attempt, bool is_safe_to_repeat) {
  const auto number = [&](const std::string& name) {
    return std::strtod(header_of(response, name).c_str(), nullptr);
  };
  const bool is_limited = response.status == 403 || response.status == 429;
  if (!is_limited && (response.status < 500 || !is_safe_to_repeat)) return std::nullopt;
  if (!header_of(response, "retry-after").empty()) return number("retry-after");
  if (!is_limited) return 1 << attempt;
  if (header_of(response, "x-ratelimit-remaining") == "0")
    return std::max(1.0, number("x-ratelimit-reset") + 1 - double(std::time(nullptr)));
  if (response.status == 429 || contains(response.body, "rate limit")) return 60 << attempt;
  return std::nullopt;
}

std::string mark_of(const std::string& key) { return fmt::format("<!-- bisect:{} -->\n", key); }

[[noreturn]] void give_up(const HttpResponse& response) {
  const std::string message =
      without_secrets(text_of(Report::parse(response.body, nullptr, false), "message"));
  throw MachineError("GitHub answered {}: {}{}", response.status, shorten(message, 300),
                     response.status == 401 || response.status == 404
                         ? ". Check the issue, and that the token may write to it."
                         : "");
}

// "" if there was none.
std::string& github_token() {
  static std::string token;
  return token;
}

}  // namespace

std::optional<IssueAddress> parse_issue(const std::string& text) {
  static const RE2 short_form(R"((\w[\w-]*/\.?\w[\w.-]*)#(\d+))");
  static const RE2 url(R"(https?://([\w.:-]+)/(\w[\w-]*/\.?\w[\w.-]*)/(?:issues|pull)/(\d+)/?(?:[#?].*)?)");
  IssueAddress issue;
  if (RE2::FullMatch(text, short_form, &issue.repository, &issue.number) ||
      RE2::FullMatch(text, url, &issue.host, &issue.repository, &issue.number))
    return issue;
  return std::nullopt;
}

GitHub::GitHub(const std::string& api_url, Log& log)
    : api_(api_url.empty() ? environment_variable("GITHUB_API_URL") : api_url), log_(log) {
  if (api_.empty()) api_ = "https://api.github.com";
  while (api_.ends_with('/')) api_.pop_back();
  if (!RE2::FullMatch(api_,
                      R"((https://[\w.-]+|http://(127\.0\.0\.1|localhost|\[::1\]))(:\d+)?(/[\w./-]*)?)"))
    throw UsageError("GitHub's API must have an https address, as in https://HOST/api/v3.");
  if (!RE2::FullMatch(github_token(), "[!-~]+"))
    throw UsageError("posting needs a token in GITHUB_TOKEN or GH_TOKEN.");
}

bool GitHub::serves(const IssueAddress& issue) const {
  const std::string host = split(api_, '/').at(1);
  return issue.host.empty() || issue.host == host || "api." + issue.host == host;
}

HttpResponse GitHub::call(const std::string& method, std::string url, const Report& body) {
  const Words headers{"Authorization: Bearer " + github_token(),
                      "Accept: application/vnd.github+json",
                      "Content-Type: application/json",
                      "X-GitHub-Api-Version: 2022-11-28",
                      std::string("User-Agent: bisect/") + BISECT_VERSION,
                      "Expect:"};
  for (int attempt = 0;; ++attempt) {
    if (!url.starts_with(api_ + "/"))
      throw MachineError("GitHub's answer leads to another server, which does not get the token.");
    HttpResponse response = http_request(method, url, headers, body.is_null() ? "" : report_json(body));
    const bool has_moved = response.status / 100 == 3;  // a repository that was renamed
    const auto wait = has_moved ? 0 : seconds_to_wait(response, attempt, method != "POST");
    if (!wait || attempt + 1 == most_attempts) return response;
    if (*wait > longest_wait)
      throw MachineError("GitHub's rate limit lasts another {}.", format_duration(*wait));
    if (has_moved) url = header_of(response, "location");
    if (*wait > 0) log_.say(fmt::format("GitHub asks for a wait of {}.", format_duration(*wait)));
    sleep_unless_interrupted(*wait);
  }
}

Report GitHub::expect(const std::string& method, const std::string& url, const Report& body) {
  const HttpResponse response = call(method, url, body);
  if (response.status / 100 != 2) give_up(response);
  return Report::parse(response.body, nullptr, false);
}

// "" for an app's token, which has no user.
const std::string& GitHub::login() {
  if (!login_) login_ = text_of(Report::parse(call("GET", api_ + "/user").body, nullptr, false), "login");
  return *login_;
}

// Anyone can copy a mark, so only our own posts count.
std::optional<Report> GitHub::find_marked(std::string url, const std::string& mark) {
  static const RE2 next(R"(<([^>]+)>;\s*rel="next")");
  for (int page = 0; page < most_pages; ++page) {
    const HttpResponse response = call("GET", url);
    const Report items = Report::parse(response.body, nullptr, false);
    if (response.status != 200 || !items.is_array()) give_up(response);
    for (const auto& item : items) {
      if (!text_of(item, "body").starts_with(trim(mark))) continue;
      const Report& user = field(item, "user");
      if (login().empty() ? text_of(user, "type") != "User" : text_of(user, "login") == login())
        return std::make_optional<Report>(item);
    }
    if (!RE2::PartialMatch(header_of(response, "link"), next, &url)) break;
  }
  return std::nullopt;
}

std::string GitHub::comment(const IssueAddress& issue, const std::string& key, const std::string& markdown) {
  const std::string issues = fmt::format("{}/repos/{}/issues/", api_, issue.repository);
  const Report body{{"body", mark_of(key) + markdown}};
  const auto earlier = find_marked(issues + issue.number + "/comments?per_page=100", mark_of(key));
  return text_of(earlier ? expect("PATCH", issues + "comments/" + field(*earlier, "id").dump(), body)
                         : expect("POST", issues + issue.number + "/comments", body),
                 "html_url");
}

std::string GitHub::open_issue(const std::string& repository, const std::string& key,
                               const std::string& title, const std::string& markdown, const Words& labels) {
  const std::string issues = fmt::format("{}/repos/{}/issues", api_, repository);
  // An earlier attempt may have got through without its answer coming back.
  constexpr std::int64_t week = std::int64_t{7} * 24 * 3600;
  const std::string recent =
      fmt::format("?state=all&per_page=100&since={}{}", format_time(std::time(nullptr) - week),
                  RE2::FullMatch(login(), R"([\w-]+)") ? "&creator=" + login() : "");
  if (const auto earlier = find_marked(issues + recent, mark_of(key))) return text_of(*earlier, "html_url");
  return text_of(
      expect("POST", issues, {{"title", title}, {"body", mark_of(key) + markdown}, {"labels", labels}}),
      "html_url");
}

void take_github_token() {
  for (const char* name : {"GITHUB_TOKEN", "GH_TOKEN"}) {
    char* value = std::getenv(name);
    if (value == nullptr) continue;
    learn_secret(std::string(trim(value)));
    if (github_token().empty()) github_token() = trim(value);
    std::memset(value, '*', std::strlen(value));  // or a child could still read it under /proc
    unsetenv(name);
  }
}

}  // namespace bisect
