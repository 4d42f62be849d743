#include "src/search/merges.h"

#include <fmt/format.h>

#include "bisect/history/containment.h"
#include "src/search/findings.h"

namespace bisect {

// Nothing if the branch has had the new behaviour from its start. The route ends at the merge if that is
// known to have the new behaviour, and else at the branch's tip.
std::optional<Searched> MergeDescent::search_branch(const Revision& merge, const std::string& parent,
                                                    bool merge_is_new, Finding& finding,
                                                    std::vector<Witness>& witnesses) {
  recorder_.note(
      fmt::format("The change came in with the merge {}, so the search goes on in the merged branch.",
                  short_id(merge.id)));
  const auto fork = repository_.merge_base(finding.previous, parent);
  const auto older = fork ? std::vector<Revision>{} : repository_.ancestors(parent, RevisionLine::all);
  Route branch{.revisions =
                   repository_.line_between(fork.value_or(older.empty() ? parent : older.back().id), parent)};
  if (merge_is_new) branch.revisions.push_back(merge);
  const Verdict at_fork = prober_.probe_firmly(branch.revisions[0]);
  if (at_fork == new_behaviour(finding.kind)) {
    witnesses.push_back({branch.revisions[0], at_fork});
    if (!finding.revision.empty())
      finding.explanation =
          "The merged branch has behaved this way since its start, and the merge brought that in.";
    return std::nullopt;
  }
  if (branch.last() == 0 || (finding.kind == FindingKind::fix && !is_decisive(at_fork))) return Searched{};
  if (finding.kind == FindingKind::fix) {
    std::reverse(branch.revisions.begin(), branch.revisions.end());
    branch.base = branch.last();
  }
  return search_(branch);
}

void MergeDescent::widen(const Searched& outer, const Words& ruled_out, Finding& finding) const {
  const bool is_single = outer.bracket.first_step() == outer.bracket.bad;
  std::set<std::string> possible(finding.candidates.begin(), finding.candidates.end());
  for (auto& id : commits_only_in(repository_, finding.candidates.back(), ruled_out))
    possible.insert(std::move(id));
  Words candidates = commits_only_in(repository_, finding.candidates.back(), {finding.previous});
  std::erase_if(candidates, [&](const std::string& id) { return !possible.contains(id); });
  if (candidates.size() > finding.candidates.size()) {
    finding = {
        .kind = finding.kind,
        .previous = finding.previous,
        .candidates = candidates,
        .confidence = 1.0 / static_cast<double>(candidates.size()),
        .explanation =
            is_single
                ? fmt::format(
                      "The merge {} changes the behaviour, but the branch that it merges cannot be tested.",
                      short_id(finding.revision))
                : finding.explanation};
  } else if (is_single && outer.route.commit_of(outer.bracket.bad).parents.size() > 1 &&
             finding.explanation.empty()) {
    finding.explanation = "Every parent of this merge has the old behaviour; only the merge has the new.";
  }
}

std::optional<Searched> MergeDescent::descend(const Searched& outer, Finding& finding,
                                              std::vector<Witness>& witnesses) {
  const bool is_single = outer.bracket.first_step() == outer.bracket.bad;
  Words ruled_out{finding.previous};
  for (size_t step = outer.bracket.first_step(); step <= outer.bracket.bad; ++step) {
    const Revision& merge = outer.route.commit_of(step);
    const std::string& on_route = outer.route.revisions[step > outer.route.base ? step - 1 : step].id;
    if (merge.parents.size() < 2) continue;
    searched_.insert(on_route);
    for (const auto& parent : merge.parents) {
      if (parent == on_route) continue;
      const Verdict verdict = prober_.probe_firmly(repository_.commit(parent));
      if (verdict == old_behaviour(finding.kind)) {
        ruled_out.push_back(parent);
        witnesses.push_back({repository_.commit(parent), verdict});
      } else if ((is_single || is_decisive(verdict)) && searched_.insert(parent).second) {
        auto inner = search_branch(merge, parent, is_single, finding, witnesses);
        if (inner && inner->bracket.good) return inner;
        if (!inner) ruled_out.push_back(parent);
      }
    }
  }
  if (!searched_.empty() && outer.route.kind_of(outer.bracket.first_step()) == finding.kind)
    widen(outer, ruled_out, finding);
  return std::nullopt;
}

}  // namespace bisect
