#include "builders/gcc/gcc_names.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/interrupt.h"
#include "bisect/history/resolve.h"

namespace bisect {
namespace {

std::optional<std::string> release_branch(const Repository& repository, int major) {
  const std::string name = fmt::format("/releases/gcc-{}", major);
  for (const auto& reference : repository.references()) {
    if (reference.ends_with(name)) return repository.rev_parse(reference);
  }
  return find_release(repository, {major});
}

// The nth commit after the tag that opens a version: along the trunk, and then along that version's branch.
std::string described_commit(const Repository& repository, int major, size_t count) {
  const auto base = repository.rev_parse(fmt::format("basepoints/gcc-{}", major));
  if (!base) {
    throw UsageError("r{0}-{1} counts from the tag basepoints/gcc-{0}, which this clone lacks. Run: {2}",
                     major, count, repository.git_command("fetch --tags"));
  }
  // The commit that opens the next version is already that version's.
  const auto next = repository.rev_parse(fmt::format("basepoints/gcc-{}^", major + 1));
  for (const auto& tip :
       {release_branch(repository, major), std::optional(next.value_or(main_line(repository)))}) {
    if (!tip || !repository.is_ancestor(*base, *tip)) continue;
    if (const auto line = repository.line_between(*base, *tip); count < line.size()) return line[count].id;
  }
  throw UsageError("r{0}-{1} is newer than this clone's trunk and its releases/gcc-{0}. Run: {2}", major,
                   count, repository.git_command("fetch --tags"));
}

std::string subversion_commit(const Repository& repository, const std::string& number) {
  const RE2 trailer("(?m)^From-SVN: r" + number + "$", RE2::Latin1);
  for (Revision commit = repository.commit(main_line(repository));;
       commit = repository.commit(commit.parents[0])) {
    throw_if_interrupted();
    if (RE2::PartialMatch(commit.message, trailer)) return commit.id;
    if (commit.parents.empty())
      throw UsageError("no commit on the trunk was r{} in Subversion. If it is on a branch, give its hash.",
                       number);
  }
}

// Between releases a version line has only the day of gcc/DATESTAMP. This is the first commit that has that
// day.
std::optional<std::string> daily_bump(const Repository& repository, int major, const std::string& day) {
  std::optional<std::string> first;
  for (Revision commit = repository.commit(release_branch(repository, major).value_or(main_line(repository)));
       ; commit = repository.commit(commit.parents[0])) {
    throw_if_interrupted();
    const std::string stamp(trim(repository.read(commit.tree, "gcc/DATESTAMP").value_or("")));
    if (stamp == day) first = commit.id;
    if (stamp < day || commit.parents.empty()) return first;
  }
}

}  // namespace

bool is_gcc(const Repository& repository, const Revision& revision) {
  return repository.has_path(revision.tree, "gcc/BASE-VER") &&
         repository.has_path(revision.tree, "configure");
}

std::optional<std::string> resolve_gcc_name(const Repository& repository, const std::string& typed) {
  static const RE2 described(
      R"((?:g:|https?://gcc\.gnu\.org/)?r(\d\d?)-(\d{1,6})(?:-g([0-9a-f]{7,40}))?([~^][~^\d]*)?)");
  // Also a page of gitweb, and the version line of a build from git or of Compiler Explorer.
  static const RE2 hashed(
      R"((?:(?:https?://gcc\.gnu\.org/)?g:|https?://\S+[?;&]h=|.*[ (]r\d+-\d+-g|.*\(Compiler-Explorer-Build-gcc-)([0-9a-f]{7,40})(?:[-;&#\])].*)?)");
  static const RE2 subversion(R"(r(\d{5,6}))");
  static const RE2 branch(R"(releases/gcc-(\d\d?))");
  static const RE2 release(
      R"((?i)(?:gcc[- ]|(?:\S*(?:cc|\+\+|gdc|gccgo)\S*|GNU Fortran) (?:version|\(.*\)) )(\d\d?(?:\.\d\d?){0,2})(?: (\d{8})\b.*| .*)?)");
  const std::string text(trim(as_typed(typed)));
  const std::array patterns{&described, &hashed, &subversion, &branch, &release};
  if (std::none_of(patterns.begin(), patterns.end(),
                   [&](auto* pattern) { return RE2::FullMatch(text, *pattern); }) ||
      !is_gcc(repository, repository.commit(main_line(repository))))
    return std::nullopt;
  int major = 0;
  size_t count = 0;
  std::string word;
  if (std::string back; RE2::FullMatch(text, described, &major, &count, &word, &back))
    return resolve_revision(repository,
                            (word.empty() ? described_commit(repository, major, count) : word) + back);
  if (RE2::FullMatch(text, hashed, &word)) return resolve_revision(repository, word);
  if (auto id = repository.rev_parse(text)) return id;
  if (RE2::FullMatch(text, subversion, &word)) return subversion_commit(repository, word);
  if (RE2::FullMatch(text, branch, &major)) return release_branch(repository, major);
  std::string day;
  RE2::FullMatch(text, release, &word, &day);
  const std::vector<int> version = parse_version(word).value();
  const auto released = find_release(repository, version);
  return released || day.empty() ? released : daily_bump(repository, version[0], day);
}

}  // namespace bisect
