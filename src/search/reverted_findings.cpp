#include "src/search/reverted_findings.h"

#include <fmt/format.h>

#include "bisect/history/reverts.h"
#include "bisect/history/tree_diff.h"
#include "bisect/model/file_kinds.h"
#include "src/search/findings.h"

namespace bisect {
namespace {

// The route runs from the finding to the commit that takes it back. Nothing if the new behaviour is then
// first seen in that commit, which has thus only put the same change in another way.
std::optional<FindingRecord> search_without(const TakenBack& lines, const Route& route, FindingKind kind,
                                            git_repository* scratch, Prober prober, const Verifier& verifier,
                                            RunRecorder& recorder) {
  const std::string first = short_id(route.revisions[0].id);
  const auto altered = [&](size_t position) -> std::optional<Revision> {
    Revision revision = route.revisions[position];
    const auto tree = position == route.last() ? revision.tree : lines.applied_to(scratch, revision.tree);
    revision.tree = tree.value_or("");
    return tree ? std::optional(revision) : std::nullopt;
  };
  // Whatever the finding's kind, the loop's "bad" stands for the new behaviour here.
  DirectOracle oracle(DirectOracle::Answers::are_final, between(0, route.last()), [&](size_t position) {
    const auto revision = altered(position);
    const Verdict verdict = revision ? prober.probe_firmly(*revision) : Verdict::untestable;
    recorder.say(
        fmt::format("  {} without {}: {}", short_id(route.revisions[position].id), first, name_of(verdict)));
    if (!is_decisive(verdict)) return Sighting{verdict};
    return Sighting{verdict == new_behaviour(kind) ? Verdict::bad : Verdict::good};
  });
  // A commit that only moves code is the common case, and one probe just before it shows that.
  if (route.last() > 1) oracle.test({route.last() - 1});
  const Bracket bracket = narrow({.prior = std::vector<double>(route.revisions.size(), 1)}, oracle);
  if (bracket.first_step() == route.last()) return std::nullopt;

  const std::vector<Revision> pair{altered(bracket.bad).value(), altered(bracket.good.value()).value()};
  verifier.with(prober).check(pair);
  if (prober.probe_firmly(pair[1]) != old_behaviour(kind)) return std::nullopt;
  FindingRecord record{.finding = finding_in(route, bracket), .was_hidden = true};
  record.finding.kind = kind;
  record.finding.confidence *= bracket.confidence;
  record.finding.explanation = fmt::format(
      "It shows only with {} taken out, as {} later does, so no build of the unaltered commits can verify "
      "it.",
      first, short_id(route.revisions.back().id));
  return record;
}

}  // namespace

std::vector<Undoing> undoings_along(const std::vector<Revision>& line, const Repository& repository) {
  const Revision& commit = line[0];
  Words paths = changed_paths(repository.handle(), repository.commit(commit.parents.at(0)).tree, commit.tree);
  std::erase_if(paths, [](const std::string& path) { return is_test_path(path) || is_prose(path); });
  std::sort(paths.begin(), paths.end());
  const std::set<std::string> files(paths.begin(), paths.end());
  std::vector<const Revision*> commits;
  for (const Revision& one : line) commits.push_back(&one);
  const std::vector<Revert> reverts = reverts_among(commits);
  std::vector<Undoing> undoings;
  for (size_t at = 1; at < line.size(); ++at) {
    const bool says_so = std::any_of(reverts.begin(), reverts.end(),
                                     [&](const Revert& one) { return one.of == 0 && one.by == at; });
    // A blobless clone would have to fetch every version of the files, so there only the message is gone by.
    if (!says_so && (repository.partial() != nullptr ||
                     !changes_any(repository.handle(), line[at - 1].tree, line[at].tree, files)))
      continue;
    TakenBack lines(repository, commit, line[at - 1], line[at], paths);
    if (says_so || !lines.empty()) undoings.push_back({at, says_so, std::move(lines)});
  }
  return undoings;
}

std::optional<Reversal> look_for_reversal(const Finding& finding, const Revision& end,
                                          const Repository& repository, Prober& prober,
                                          Transplanter transplanter, const Verifier& verifier,
                                          RunRecorder& recorder) {
  if (finding.revision == end.id || !repository.is_ancestor(finding.revision, end.id)) return std::nullopt;
  const std::vector<Revision> line = repository.line_between(finding.revision, end.id);
  const Revision& commit = line[0];
  const std::string parent_tree = repository.commit(commit.parents.at(0)).tree;
  std::set<std::string> tried;
  for (const auto& [at, says_so, lines] : undoings_along(line, repository)) {
    recorder.set_heading(fmt::format("whether {} takes it back", short_id(line[at].id)));
    git_repository* scratch = lines.empty() ? nullptr : transplanter.repository();
    if (scratch != nullptr) {
      const std::string tree = lines.applied_to(scratch, commit.tree).value();
      if (!tried.insert(tree).second && !says_so) continue;
      if (!says_so && tree != parent_tree &&
          transplanter.verdict_on(commit, tree) != old_behaviour(finding.kind))
        continue;
    }
    const Verdict verdict = prober.probe_firmly(line[at]);
    if (verdict == old_behaviour(finding.kind) || (!is_decisive(verdict) && scratch == nullptr))
      return Reversal{line[at]};
    if (scratch == nullptr) {
      if (says_so)
        recorder.note(fmt::format(
            "{} reverts {} without changing the verdict, so a second commit is likely to be involved.",
            short_id(line[at].id), short_id(commit.id)));
      continue;
    }
    const Route route{.revisions = {line.begin(), line.begin() + static_cast<std::ptrdiff_t>(at) + 1}};
    auto hidden =
        search_without(lines, route, finding.kind, scratch, prober.unreported(), verifier, recorder);
    if (hidden || !is_decisive(verdict)) return Reversal{line[at], std::move(hidden)};
  }
  return std::nullopt;
}

}  // namespace bisect
