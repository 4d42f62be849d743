// Comments and issues on GitHub. Each starts with a hidden mark, by which a later post finds and updates it.
#pragma once

#include <optional>

#include "bisect/base/http.h"
#include "bisect/base/log.h"
#include "src/report/report.h"

namespace bisect {

// Call before any program is started. It takes the token out of the environment, so that no build or recipe
// sees it.
void take_github_token();

struct IssueAddress {
  std::string host;  // "" unless it was given as a URL
  std::string repository;
  std::string number;
};

// OWNER/REPO#N, or an issue's or a pull request's URL.
std::optional<IssueAddress> parse_issue(const std::string& text);

class GitHub {
 public:
  // With "" for the address, GITHUB_API_URL or github.com's. Throws UsageError, also if there is no token.
  GitHub(const std::string& api_url, Log& log);

  // Whether the issue is on this server. The token goes to no other.
  [[nodiscard]] bool serves(const IssueAddress& issue) const;

  // Both return a web address, and throw MachineError.
  std::string comment(const IssueAddress& issue, const std::string& key, const std::string& markdown);
  std::string open_issue(const std::string& repository, const std::string& key, const std::string& title,
                         const std::string& markdown, const Words& labels);

 private:
  HttpResponse call(const std::string& method, std::string url, const Report& body = nullptr);
  Report expect(const std::string& method, const std::string& url, const Report& body);
  std::optional<Report> find_marked(std::string url, const std::string& mark);
  const std::string& login();

  std::string api_;
  Log& log_;
  std::optional<std::string> login_;
};

}  // namespace bisect
