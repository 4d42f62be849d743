#include "src/driver/merges.h"

#include <fmt/format.h>

#include "bisect/history/containment.h"

namespace bisect {
namespace {

Verdict old_behaviour(const Finding& finding) {
  return finding.kind == FindingKind::cause ? Verdict::good : Verdict::bad;
}

}  // namespace

// The route ends at the merge if that is known to have the new behaviour, and else at the branch's tip.
std::optional<Searched> MergeDescent::search_branch(const Revision& merge, const std::string& parent,
                                                    bool merge_is_new, Finding& finding) {
  const Repository& repository = bench_.workshop->repository();
  bench_.journal.note(
      fmt::format("The change came in with the merge {}, so the search goes on in the merged branch.",
                  short_id(merge.id)));
  const auto fork = repository.merge_base(finding.previous, parent);
  const auto older = fork ? std::vector<Revision>{} : repository.ancestors(parent, Timeline::all);
  Route branch{.revisions =
                   repository.line_between(fork.value_or(older.empty() ? parent : older.back().id), parent)};
  if (merge_is_new) branch.revisions.push_back(merge);
  const Verdict at_fork = bench_.prober.probe_firmly(branch.revisions[0]);
  if (is_decisive(at_fork) && at_fork != old_behaviour(finding)) {
    if (finding.verified)
      finding.explanation =
          "The merged branch has behaved this way since its start, and the merge brought that in.";
    return std::nullopt;
  }
  if (finding.kind == FindingKind::fix) {
    if (!is_decisive(at_fork)) return Searched{};
    std::reverse(branch.revisions.begin(), branch.revisions.end());
    branch.base = branch.last();
  }
  return branch.last() == 0 ? Searched{} : search_(branch);
}

std::optional<Searched> MergeDescent::descend(const Searched& outer, Finding& finding) {
  const bool is_single = outer.bracket.first_step() == outer.bracket.bad;
  Words hidden{finding.previous};
  for (size_t step = outer.bracket.first_step(); step <= outer.bracket.bad; ++step) {
    const Revision& merge = outer.route.commit_of(step);
    const std::string& on_route = outer.route.revisions[step > outer.route.base ? step - 1 : step].id;
    if (merge.parents.size() < 2) continue;
    searched_.insert(on_route);
    for (const auto& parent : merge.parents) {
      if (parent == on_route) continue;
      const Verdict verdict = bench_.prober.probe_firmly(bench_.workshop->repository().commit(parent));
      if (verdict == old_behaviour(finding)) hidden.push_back(parent);
      if (verdict == old_behaviour(finding) || !(is_single || is_decisive(verdict)) ||
          !searched_.insert(parent).second)
        continue;
      auto inner = search_branch(merge, parent, is_single, finding);
      if (inner && inner->bracket.good) return inner;
      if (!inner) hidden.push_back(parent);
    }
  }
  if (searched_.empty() || outer.route.kind_of(outer.bracket.first_step()) != finding.kind)
    return std::nullopt;

  const Repository& repository = bench_.workshop->repository();
  std::set<std::string> possible(finding.candidates.begin(), finding.candidates.end());
  for (auto& id : commits_only_in(repository, finding.candidates.back(), hidden))
    possible.insert(std::move(id));
  Words candidates = commits_only_in(repository, finding.candidates.back(), {finding.previous});
  std::erase_if(candidates, [&](const std::string& id) { return !possible.contains(id); });
  if (candidates.size() > finding.candidates.size()) {
    finding = {.kind = finding.kind,
               .previous = finding.previous,
               .candidates = candidates,
               .confidence = 1.0 / static_cast<double>(candidates.size()),
               .explanation = is_single
                                  ? fmt::format("The merge {} changes the behaviour, but the branch that it "
                                                "merges cannot be tested.",
                                                short_id(finding.revision))
                                  : finding.explanation};
  } else if (is_single && outer.route.commit_of(outer.bracket.bad).parents.size() > 1 &&
             finding.explanation.empty()) {
    finding.explanation = "Every parent of this merge has the old behaviour; only the merge has the new.";
  }
  return std::nullopt;
}

}  // namespace bisect
