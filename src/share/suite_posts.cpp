#include "src/share/suite_posts.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "src/report/formats.h"
#include "src/report/masking.h"
#include "src/share/github.h"
#include "src/share/portable.h"

namespace bisect {
namespace {

// The run may have searched for other checks too.
std::string markdown_of(const Store& store, const Regression& regression, const Boundary& boundary,
                        BuildCommand build_command) {
  const auto run = store.run(boundary.run);
  if (!run) return code_span(without_secrets(boundary.message)) + "\n";
  Report report = for_publishing(shared_report(store, *run), build_command);
  const Report check = without_secrets(regression.check);
  const auto keep = [&](const char* list, const std::function<bool(const Report&)>& is_ours) {
    Report kept = Report::array();
    std::copy_if(report[list].begin(), report[list].end(), std::back_inserter(kept), is_ours);
    if (!kept.empty() || std::string(list) == "findings") report[list] = kept;
  };
  keep("recipes", [&](const Report& recipe) { return recipe["name"] == check; });
  keep("probes", [&](const Report& probe) { return probe["recipe"] == check; });
  keep("findings", [&](const Report& finding) { return finding["candidates"] == boundary.candidates; });
  report["message"] = without_secrets(boundary.message);
  return report_markdown(report);
}

std::string issue_of_same_commit(const Tracking& tracking, const Regression& regression) {
  auto annotations = tracking.tracked.annotations(tracking.state.name);
  for (const auto& other : tracking.state.regressions) {
    const bool is_same =
        !regression.cause.candidates.empty() && other.cause.candidates == regression.cause.candidates;
    if (is_same && !annotations[other.id].issue.empty()) return annotations[other.id].issue;
  }
  return "";
}

void post_regression(Tracking& tracking, const Regression& regression, GitHub& github,
                     BuildCommand build_command) {
  const GithubConfig& config = tracking.config.github;
  const SuiteState& state = tracking.state;
  const Annotation annotation = tracking.tracked.annotation(state.name, regression.id);
  const CheckState& check = state_of(tracking.state, regression.check);
  if (annotation.expected.value_or(check.expected) || regression.cause_is_due || regression.fix_is_due ||
      regression.is_closed_by_hand)
    return;
  const std::string news = Hasher()
                               .add(regression.is_open ? "open" : "fixed")
                               .add_all(regression.cause.candidates)
                               .add_all(regression.fix.candidates)
                               .hex();
  if (annotation.posted == news) return;
  const std::string key =
      Hasher().add(state.name).add(regression.check).add(std::to_string(regression.id)).hex().substr(0, 16);
  const std::string name = without_secrets(regression.check);
  const std::string markdown =
      fmt::format("The check {} {} on {}.\n\n", code_span(name),
                  regression.is_open ? "has regressed" : "has recovered", code_span(state.branch)) +
      markdown_of(tracking.store, regression, regression.is_open ? regression.cause : regression.fix,
                  build_command);
  std::string issue = annotation.issue.empty() ? check.issue : annotation.issue;
  if (issue.empty() && !config.repository.empty()) issue = issue_of_same_commit(tracking, regression);
  const auto address = parse_issue(issue);
  if (issue.empty() && !config.repository.empty() && regression.is_open &&
      !regression.cause.candidates.empty()) {
    const std::string title = fmt::format("{} regressed at {}", code_span(shorten(name, 120)),
                                          short_id(regression.cause.candidates.back()));
    tracking.log.say("Opened " +
                     (issue = github.open_issue(config.repository, key, title, markdown, config.labels)));
  } else if (address && github.serves(*address)) {
    // The fix gets a comment of its own, which keeps the cause's and notifies the readers.
    tracking.log.say("Posted " +
                     github.comment(*address, key + (regression.is_open ? "" : "-fix"), markdown));
  } else {
    return;
  }
  tracking.tracked.annotate(state.name, regression.id, [&](Annotation& stored) {
    if (stored.issue.empty() && issue != check.issue) stored.issue = issue;
    stored.posted = news;
  });
}

}  // namespace

void post_regressions(Tracking& tracking, BuildCommand build_command) {
  const GithubConfig& config = tracking.config.github;
  if (config.repository.empty() && !config.comments) return;
  GitHub github(config.api_url, tracking.log);
  std::string first_error;
  for (const auto& regression : tracking.state.regressions) {
    try {
      post_regression(tracking, regression, github, build_command);
    } catch (const MachineError& error) {
      if (first_error.empty()) first_error = error.what();  // one locked issue must not silence the rest
      if (contains(error.what(), "rate limit")) break;
    }
  }
  if (!first_error.empty()) throw MachineError("{} The next pass tries again.", first_error);
}

}  // namespace bisect
