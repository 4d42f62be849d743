#include "src/search/broken_stretch.h"

#include <fmt/format.h>

#include "bisect/history/transplant.h"
#include "bisect/history/tree_diff.h"
#include "bisect/model/names.h"
#include "recipes/judge/wording.h"
#include "src/search/narrow.h"

namespace bisect {
namespace {

class StretchSearch {
 public:
  StretchSearch(const Route& route, const Bracket& bracket, Prober& prober, Transplanter& transplanter,
                Log& log)
      : route_(route),
        first_(bracket.good.value()),
        last_(bracket.bad),
        prober_(prober),
        transplanter_(transplanter),
        log_(log) {}

  std::optional<LeadRecord> run() {
    int failures = 0;
    DirectOracle repaired(DirectOracle::Answers::are_final, between(0, last_ - first_), [&](size_t position) {
      const Verdict verdict =
          failures < most_failures ? test_repaired(first_ + position) : Verdict::untestable;
      failures += is_decisive(verdict) ? 0 : 1;
      return Sighting{verdict};
    });
    const Bracket bracket =
        narrow({.prior = std::vector<double>(last_ - first_ + 1, 1), .patience = 1}, repaired);
    if (bracket.first_step() != bracket.bad) return std::nullopt;
    const Revision& commit = route_.commit_of(first_ + bracket.bad);
    return LeadRecord{commit.id, commit.subject, {used_.begin(), used_.end()}};
  }

 private:
  static constexpr int most_failures = 3;

  struct Repair {
    Revision before;
    Revision after;
    std::set<std::string> files;  // those that the build's errors named
  };

  // The commits, later than the position, at which one obstacle ends.
  std::vector<Repair> repairs_for(size_t position) {
    const bool forward = last_ > route_.base;
    const auto obstacle = [&](const Observation& seen) {
      const Judgement judgement = prober_.judgement_of(seen);
      return is_decisive(judgement.verdict) ? "" : stable_text(judgement.detail);
    };
    std::vector<Repair> repairs;
    for (size_t at = position; at != (forward ? last_ : first_); forward ? ++at : --at) {
      const Revision& next = route_.revisions[forward ? at + 1 : at - 1];
      const Observation* before = prober_.recall(route_.revisions[at]);
      const Observation* after = prober_.recall(next);
      if (before == nullptr || after == nullptr || obstacle(*before) == obstacle(*after)) continue;
      Repair& repair = repairs.emplace_back(Repair{route_.revisions[at], next});
      for (const auto& [path, lines] : before->unbuildable.value_or(Unbuildable{}).error_lines)
        repair.files.insert(path);
    }
    return repairs;
  }

  // The less of a repair is moved, the less likely it brings the bug along. So the files in error come first.
  Verdict test_repaired(size_t position) {
    const Revision& base = route_.revisions[position];
    git_repository* repo = transplanter_.repository();
    std::set<std::string> tried{base.tree};
    for (const bool whole : {false, true}) {
      std::string tree = base.tree;
      for (const Repair& repair : repairs_for(position)) {
        TreeEditor editor(repo, tree);
        for (const auto& path : repair.files) editor.move(path, repair.before.tree, repair.after.tree);
        const auto moved = whole ? move_whole_change(repo, tree, repair.before.tree, repair.after.tree,
                                                     [](const std::string& /*path*/) { return true; })
                                 : std::nullopt;
        if (whole && !moved) {
          for (const auto& path : changed_paths(repo, repair.before.tree, repair.after.tree))
            editor.move(path, repair.before.tree, repair.after.tree);
        }
        const std::string next = moved ? *moved : editor.write_tree();
        if (std::exchange(tree, next) != next) used_.insert(repair.after.id);
        const Verdict verdict = tried.insert(tree).second ? test(base, tree) : Verdict::untestable;
        if (is_decisive(verdict)) return verdict;
      }
    }
    return Verdict::untestable;
  }

  Verdict test(const Revision& base, const std::string& tree) {
    const Verdict verdict = transplanter_.verdict_on(base, tree);
    log_.say(fmt::format("  {} with the repair: {}", short_id(base.id), name_of(verdict)));
    return verdict;
  }

  const Route& route_;
  size_t first_;
  size_t last_;
  Prober& prober_;
  Transplanter& transplanter_;
  Log& log_;
  std::set<std::string> used_;
};

}  // namespace

std::optional<LeadRecord> look_inside_stretch(const Route& route, const Bracket& bracket, Prober& prober,
                                              Transplanter transplanter, RunRecorder& recorder) {
  const bool turns_round = bracket.good < route.base && route.base < bracket.bad;
  if (transplanter.repository() == nullptr || turns_round) return std::nullopt;
  recorder.set_heading("looking inside the stretch");
  return StretchSearch(route, bracket, prober, transplanter, recorder).run();
}

}  // namespace bisect
