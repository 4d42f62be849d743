#include "src/share/suite_posts.h"

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "src/report/formats.h"
#include "src/report/masking.h"
#include "src/report/templates.h"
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

class SuitePoster {
 public:
  SuitePoster(const TrackConfig& config, const Store& store, const SuiteState& state,
              BuildCommand build_command, Log& log)
      : config_(config.github),
        store_(store),
        tracked_(store.database()),
        state_(state),
        build_command_(build_command),
        log_(log),
        github_(config_.api_url, log) {}

  void post(const Regression& regression) {
    const Annotation annotation = tracked_.annotation(state_.name, regression.id);
    const CheckState& check = *std::find_if(state_.checks.begin(), state_.checks.end(),
                                            [&](auto& one) { return one.name == regression.check; });
    if (annotation.expected.value_or(check.expected) || regression.cause_is_due || regression.fix_is_due)
      return;
    const std::string news = Hasher()
                                 .add(regression.is_open ? "open" : "fixed")
                                 .add_all(regression.cause.candidates)
                                 .add_all(regression.fix.candidates)
                                 .hex();
    if (annotation.posted == news) return;
    const std::string key = Hasher()
                                .add(state_.name)
                                .add(regression.check)
                                .add(std::to_string(regression.id))
                                .hex()
                                .substr(0, 16);
    const std::string name = without_secrets(regression.check);
    const std::string markdown =
        fmt::format("The check {} {} on {}.\n\n", code_span(name),
                    regression.is_open ? "has regressed" : "has recovered", code_span(state_.branch)) +
        markdown_of(store_, regression, regression.is_open ? regression.cause : regression.fix,
                    build_command_);
    std::string issue = annotation.issue.empty() ? check.issue : annotation.issue;
    if (issue.empty()) issue = issue_of_same_commit(regression);
    const auto address = parse_issue(issue);
    if (issue.empty() && !config_.repository.empty() && regression.is_open &&
        !regression.cause.candidates.empty()) {
      const std::string title = fmt::format("{} regressed at {}", code_span(shorten(name, 120)),
                                            short_id(regression.cause.candidates.back()));
      log_.say("Opened " +
               (issue = github_.open_issue(config_.repository, key, title, markdown, config_.labels)));
    } else if (address && github_.serves(*address)) {
      // The fix gets a comment of its own, which keeps the cause's and notifies the readers.
      log_.say("Posted " + github_.comment(*address, key + (regression.is_open ? "" : "-fix"), markdown));
    } else {
      return;
    }
    tracked_.annotate(state_.name, regression.id, [&](Annotation& stored) {
      if (stored.issue.empty() && issue != check.issue) stored.issue = issue;
      stored.posted = news;
    });
  }

 private:
  [[nodiscard]] std::string issue_of_same_commit(const Regression& regression) const {
    auto annotations = tracked_.annotations(state_.name);
    for (const auto& other : state_.regressions) {
      const bool is_same =
          !regression.cause.candidates.empty() && other.cause.candidates == regression.cause.candidates;
      if (is_same && !config_.repository.empty() && !annotations[other.id].issue.empty())
        return annotations[other.id].issue;
    }
    return "";
  }

  const GithubConfig& config_;
  const Store& store_;
  TrackingStore tracked_;
  const SuiteState& state_;
  BuildCommand build_command_;
  Log& log_;
  GitHub github_;
};

}  // namespace

void post_regressions(const TrackConfig& config, const Store& store, const SuiteState& state,
                      BuildCommand build_command, Log& log) {
  if (config.github.repository.empty() && !config.github.comments) return;
  SuitePoster poster(config, store, state, build_command, log);
  std::string first_error;
  for (const auto& regression : state.regressions) {
    try {
      poster.post(regression);
    } catch (const MachineError& error) {
      if (first_error.empty()) first_error = error.what();  // one locked issue must not silence the rest
      if (contains(error.what(), "rate limit")) break;
    }
  }
  if (!first_error.empty()) throw MachineError("{} The next pass tries again.", first_error);
}

}  // namespace bisect
