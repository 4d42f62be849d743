#include "src/altered/mending.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/interrupt.h"
#include "bisect/history/transplant.h"
#include "bisect/history/tree_diff.h"

namespace bisect {
namespace {

// Each costs a build, though one that fails does so early.
constexpr int most_tries = 4;

// The mend may be in a file that the error does not name, but it mostly comes within a few commits.
constexpr size_t commits_tried_blindly = 4;

std::set<std::string> files_in_error(const Observation& broken, const Repository& repository) {
  static const RE2 located(R"(([\w./+-]+):\d+)", RE2::Latin1);
  std::set<std::string> files;
  re2::StringPiece rest(broken.unbuildable.value().whole_error);
  for (std::string path; RE2::FindAndConsume(&rest, located, &path);) {
    if (!path.starts_with('/') && repository.has_path(broken.revision.tree, path)) files.insert(path);
  }
  return files;
}

}  // namespace

std::string carry_advice(const Observation& broken, const std::optional<Revision>& later,
                         const RevisionLine& line, Transplanter transplanter, RunRecorder& recorder) {
  git_repository* scratch = transplanter.repository();
  if (scratch == nullptr || !broken.unbuildable) return "";
  const Repository& repository = *line.repository();
  const Revision& base = broken.revision;
  const std::vector<Revision> commits =
      later && later->id != base.id && repository.is_ancestor(base.id, later->id)
          ? repository.line_between(base.id, later->id)
          : line.after(base, RevisionLine::all);
  const std::set<std::string> files = files_in_error(broken, repository);
  recorder.set_heading("looking for a commit that mends the build");
  for (const bool is_blind : {false, true}) {
    if (!is_blind && files.empty()) continue;
    const size_t reach = is_blind ? std::min(commits.size(), commits_tried_blindly + 1) : commits.size();
    int tries = 0;
    for (size_t i = 0; i < reach && tries < most_tries; ++i) {
      throw_if_interrupted();
      const Revision& commit = commits[i];
      if (commit.id == base.id || commit.parents.empty()) continue;
      const Revision parent = repository.commit(commit.parents[0]);
      if (changes_any(repository.handle(), parent.tree, commit.tree, files) == is_blind) continue;
      const auto tree = move_whole_change(scratch, base.tree, parent.tree, commit.tree,
                                          [](const std::string& /*path*/) { return true; });
      if (!tree || *tree == base.tree) continue;
      ++tries;
      if (!transplanter.test_tree(base, *tree).unbuildable)
        return fmt::format("{0} builds with the later commit {1} ({2}), so you can add --carry {1}.",
                           short_id(base.id), short_id(commit.id), commit.subject);
    }
  }
  return "";
}

std::string advice_on_broken_end(std::string_view end, const Observation& broken,
                                 const std::optional<Revision>& other_end, const RevisionLine& line,
                                 Transplanter transplanter, RunRecorder& recorder) {
  const std::string carry = carry_advice(broken, other_end, line, transplanter, recorder);
  return fmt::format(
      "The {} end, {}, is unbuildable:\n{}\n{}", end, short_id(broken.revision.id),
      failed_build_text(broken.unbuildable.value()),
      carry.empty() ? fmt::format("Change the build's options or compiler, or give a --{} that builds.", end)
                    : carry);
}

}  // namespace bisect
