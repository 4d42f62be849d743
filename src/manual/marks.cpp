#include "src/manual/marks.h"

#include "bisect/base/error.h"

namespace bisect {

void mark_revisions(Store& store, const RunRecord& run, Words words, bool measures_metric,
                    const std::function<Words(const Words&)>& resolve) {
  static const std::map<std::string, std::optional<Verdict>> verdicts{
      {"good", Verdict::good}, {"bad", Verdict::bad}, {"skip", Verdict::untestable}, {"clear", std::nullopt}};
  if (!verdicts.contains(words.back())) std::rotate(words.begin(), words.begin() + 1, words.end());
  if (!verdicts.contains(words.back()) || words.size() < 2)
    throw UsageError("give revisions, then good, bad, skip or clear, as in: bisect mark 1a2b3c4 good");
  const std::optional<Verdict> verdict = verdicts.at(words.back());
  words.pop_back();
  if (measures_metric && verdict && is_decisive(*verdict))
    throw UsageError("run {} measures a metric, so its revisions can only be skipped.", run.id);
  words = resolve(words);
  if (verdict && verdict != Verdict::bad && has(words, run.summary.bad))
    throw UsageError("{} is the bad end, which defines the failure. Start a run with another --bad.",
                     short_id(run.summary.bad));
  for (const auto& revision : words) store.save_mark(run.id, revision, verdict);
}

}  // namespace bisect
