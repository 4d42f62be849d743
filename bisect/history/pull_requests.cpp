#include "bisect/history/pull_requests.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/interrupt.h"
#include "bisect/history/libgit2.h"
#include "bisect/history/resolve.h"
#include "bisect/history/reverts.h"

namespace bisect {
namespace {

// A commit that is landed again by hand keeps its number, so the walk goes on for this long to find the
// first.
constexpr std::int64_t longest_until_reland = std::int64_t{365} * 24 * 3600;

std::optional<std::string> first_with_number(const Repository& repository, const std::string& number,
                                             bool on_any_branch) {
  git::Walk walk;
  git::check(git_revwalk_new(walk.out(), repository.handle()), "walk the history");
  git_oid id = git::oid_of(main_line(repository));
  if (on_any_branch) {
    git::check(git_revwalk_push_glob(walk.get(), "refs/*"), "walk the history");
    git_revwalk_push_head(walk.get());  // it may name no commit
    git::check(git_revwalk_hide(walk.get(), &id), "walk the history");
  } else {
    git::check(git_revwalk_push(walk.get(), &id), "walk the history");
  }
  std::optional<Revision> first;
  while (git_revwalk_next(&id, walk.get()) == 0) {
    throw_if_interrupted();
    Revision commit = repository.commit(git::hex_of(&id));
    if (first && commit.time < first->time - longest_until_reland) break;
    if (pull_request_of(commit) == number) first = std::move(commit);
  }
  return first ? std::optional(first->id) : std::nullopt;
}

// Every project has a #101. Only the names are compared, because the clone may be of a fork.
void refuse_other_project(const Repository& repository, const std::string& project,
                          const std::string& number) {
  const std::string address = repository.web_address();
  if (project.empty() || address.empty() || lower_case(address).ends_with("/" + lower_case(project))) return;
  throw UsageError(
      "that is a pull request of {}, and this is a clone of {}. If they are the same, give '#{}'.", project,
      address, number);
}

}  // namespace

std::optional<std::string> find_pull_request(const Repository& repository, const std::string& text) {
  static const RE2 short_form(R"((?i)(?:[\w.-]+/([\w.-]+)|PR ?)?#(\d+)([~^][~^\d]*)?)");
  static const RE2 url(R"(\S+/([\w.-]+)/pull/(\d+)(?:[/#?.][^\s~^]*)?([~^][~^\d]*)?)");
  std::string project;
  std::string number;
  std::string steps;
  if (!RE2::FullMatch(text, short_form, &project, &number, &steps) &&
      !RE2::FullMatch(text, url, &project, &number, &steps))
    return std::nullopt;
  refuse_other_project(repository, project, number);
  auto id = first_with_number(repository, number, false);
  if (!id) id = first_with_number(repository, number, true);
  if (!id) id = repository.rev_parse(fmt::format("refs/pull/{}/head", number));
  if (!id) {
    throw UsageError(
        "no commit in {0} says that it merges #{1}. If it was merged after this clone, run: {2}\nIf it is "
        "open, "
        "run: {2} origin pull/{1}/head:refs/pull/{1}/head\nIf it was merged by rebasing, give a hash.",
        repository.root().string(), number,
        repository.git_command(repository.is_shallow() ? "fetch --unshallow" : "fetch"));
  }
  if (auto reached = repository.rev_parse(*id + steps)) return reached;
  throw UsageError("there is no revision '{}': the history does not go that far back.", text);
}

}  // namespace bisect
