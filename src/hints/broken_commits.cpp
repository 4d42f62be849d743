#include "src/hints/broken_commits.h"

#include <re2/re2.h>

#include "bisect/history/tree_diff.h"
#include "bisect/model/file_kinds.h"

namespace bisect {
namespace {

// A broken build is mended within a few commits, mostly by whoever broke it.
constexpr size_t commits_until_mended = 8;

}  // namespace

std::set<size_t> likely_broken(const Route& route) {
  static const RE2 mends(
      R"((?i)\b(fix|fixes|fixed|repair)\b.*\b(build|builds|compil(e|ation) (error|failure)s?)\b|)"
      R"(\bun-?break|\badd (a )?(missing|forgotten) (file|include|header))",
      RE2::Latin1);
  std::set<size_t> positions;
  for (size_t step = route.base + 2; step <= route.last(); ++step) {
    const Revision& fix = route.commit_of(step);
    if (!RE2::PartialMatch(fix.subject, mends)) continue;
    size_t broken = step - 1;
    while (broken > route.base + 1 && step - broken < commits_until_mended &&
           route.commit_of(broken).email != fix.email)
      --broken;
    if (route.commit_of(broken).email != fix.email) broken = step - 1;
    for (; broken < step; ++broken) positions.insert(broken);
  }
  return positions;
}

Words paths_edited_near(const Revision& revision, const RevisionLine& line) {
  const auto earlier = line.before(revision, 2);
  const auto later = line.after(revision, commits_until_mended);
  // On a release branch, the later commits are those of the main line, which may be far away.
  const bool is_followed = !later.empty() && has(later[0].parents, revision.id);
  Words paths = changed_paths(line.repository()->handle(),
                              (earlier.empty() ? line.revision(revision.id) : earlier.back()).tree,
                              (is_followed ? later.back() : line.revision(revision.id)).tree,
                              [](const std::string& folder) { return !is_test_path(folder + "/"); });
  std::erase_if(paths,
                [](const std::string& path) { return !is_source_file(path) && !is_header_file(path); });
  return paths;
}

}  // namespace bisect
