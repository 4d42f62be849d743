#include "src/driver/marks.h"

#include "bisect/base/error.h"
#include "builders/releases.h"
#include "recipes/run/make_recipe.h"
#include "src/driver/git_log.h"
#include "src/driver/home.h"

namespace bisect {

void mark_revisions(Store& store, const RunRecord& run, const Request& request, Words words) {
  static const std::map<std::string, std::optional<Verdict>> verdicts{
      {"good", Verdict::good}, {"bad", Verdict::bad}, {"skip", Verdict::untestable}, {"clear", std::nullopt}};
  if (!verdicts.contains(words.back())) std::rotate(words.begin(), words.begin() + 1, words.end());
  if (!verdicts.contains(words.back()) || words.size() < 2)
    throw UsageError("give revisions, then good, bad, skip or clear, as in: bisect mark 1a2b3c4 good");
  const std::optional<Verdict> verdict = verdicts.at(words.back());
  words.pop_back();
  if (request.task != Task::search) throw UsageError("run {} is not a search. Name one with --run.", run.id);
  if (!request.recipes.at(0).metric.empty() && verdict && is_decisive(*verdict))
    throw UsageError("run {} measures a metric, so its revisions can only be skipped.", run.id);

  if (request.repository.empty()) {
    const auto releases =
        find_releases(request.releases, request.toolchains, make_recipe(request.recipes[0])->needs(),
                      Home::from_environment().cache);
    for (auto& word : words) word = releases[pick_release(releases, word)].toolchain.revision;
  } else {
    words = resolve_revisions(
        Repository(run.summary.repository.empty() ? request.repository : run.summary.repository), words);
  }
  if (verdict && verdict != Verdict::bad && has(words, run.summary.bad))
    throw UsageError("{} is the bad end, which defines the failure. Start a run with another --bad.",
                     short_id(run.summary.bad));
  for (const auto& revision : words) store.save_mark(run.id, revision, verdict);
}

}  // namespace bisect
