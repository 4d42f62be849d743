#include "src/manual/git_log.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/history/containment.h"
#include "bisect/history/resolve.h"
#include "builders/registry.h"
#include "recipes/load/inputs.h"

namespace bisect {
namespace {

class GitLogReader {
 public:
  explicit GitLogReader(const Repository& repository) : repository_(repository) {}

  void read_line(std::string_view line) {
    // git writes the hashes of `start`'s revisions only into comments, and its names may have moved since.
    static const RE2 resolved(R"(# (\S+): \[([0-9a-f]{40})\].*)", RE2::Latin1);
    std::string term;
    std::string id;
    if (RE2::FullMatch(line, resolved, &term, &id)) commented_.push_back(id);
    if (line.empty() || line.starts_with('#')) return;
    Words words = shell_split(replace_all(std::string(line), "git-bisect", "git bisect"));
    if (words.size() < 3 || words[0] != "git" || words[1] != "bisect")
      throw UsageError("this is not a line of `git bisect log`.");
    const Words rest(words.begin() + 3, words.end());
    if (words[2] == "start") {
      start(rest);
    } else if (words[2] != "terms") {
      for (const auto& revision : resolve_revisions(repository_, rest))
        entries.emplace_back(revision, verdict_of(words[2]));
    }
    commented_.clear();
  }

  std::vector<std::pair<std::string, Verdict>> entries;

 private:
  void start(const Words& words) {
    static const RE2 option(R"(--term-(old|good|new|bad)(?:=(.*))?)");
    Words revisions;
    for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
      std::string side;
      std::string term;
      if (RE2::FullMatch(words[i], option, &side, &term)) {
        (side == "old" || side == "good" ? old_term_ : new_term_) =
            term.empty() && i + 1 < words.size() ? words[++i] : term;
      } else if (!words[i].starts_with('-')) {
        revisions.push_back(words[i]);
      }
    }
    entries.clear();
    for (size_t i = 0; i < std::max(revisions.size(), commented_.size()); ++i) {
      if (!commented_.empty() && i >= commented_.size()) break;  // the rest are paths
      entries.emplace_back(find_revision(repository_, commented_.empty() ? revisions[i] : commented_[i]),
                           verdict_of(i == 0 ? new_term_ : old_term_));
    }
  }

  [[nodiscard]] Verdict verdict_of(const std::string& term) const {
    static const RE2 passing("(?i)good|fixed|work.*|pass.*|ok|fast");
    static const RE2 failing("(?i)bad|broken|unfixed|fail.*|crash.*|slow");
    if (term == "skip") return Verdict::untestable;
    if (!has(Words{old_term_, new_term_, "old", "new"}, term))
      throw UsageError("'{}' is not a term of this bisection.", term);
    const bool seeks_fix = RE2::FullMatch(new_term_, passing) || RE2::FullMatch(old_term_, failing);
    return (term == new_term_ || term == "new") != seeks_fix ? Verdict::bad : Verdict::good;
  }

  const Repository& repository_;
  std::string old_term_ = "good";
  std::string new_term_ = "bad";
  Words commented_;
};

}  // namespace

Words resolve_revisions(const Repository& repository, const Words& typed) {
  Words ids;
  for (const auto& word : typed) {
    const size_t dots = word.find("..");
    if (dots == std::string::npos) {
      ids.push_back(find_revision(repository, word));
    } else {
      append(ids, commits_only_in(repository, find_revision(repository, word.substr(dots + 2)),
                                  {find_revision(repository, word.substr(0, dots))}));
    }
  }
  return ids;
}

std::vector<std::pair<std::string, Verdict>> read_git_log(const Repository& repository,
                                                          const fs::path& file) {
  if (!is_file(file))
    throw UsageError("--log {}: there is no such file. Write one with `git bisect log`.", file.string());
  GitLogReader reader(repository);
  const std::string text = read_as_typed(file);
  size_t number = 0;
  for (const auto line : lines_of(text)) {
    try {
      ++number;
      reader.read_line(trim(line));
    } catch (const UsageError& error) {
      throw UsageError("{}:{}: {}", file.string(), number, error.what());
    }
  }
  if (reader.entries.empty()) throw UsageError("{} holds no verdicts.", file.string());
  return reader.entries;
}

// git takes the last "new" verdict as its upper end, and refuses an "old" one that is not below it.
std::string write_git_log(const Repository& repository, const RunRecord& run) {
  const RunSummary& summary = run.summary;
  const auto findings = summary.recipes.empty() ? std::vector<FindingRecord>{} : summary.recipes[0].findings;
  const bool seeks_fix = findings.empty() ? !summary.good.empty() && !summary.bad.empty() &&
                                                repository.is_ancestor(summary.bad, summary.good)
                                          : findings[0].finding.kind == FindingKind::fix;
  const Verdict newer = seeks_fix ? Verdict::good : Verdict::bad;
  std::string upper = !findings.empty() ? findings[0].finding.candidates.back()
                      : seeks_fix       ? summary.good
                                        : summary.bad;
  if (upper.empty())
    throw UsageError("run {} has not seen the failure yet, so git has nothing to start from.", run.id);
  std::vector<ProbeRecord> probes = run.probes;
  std::erase_if(probes, [&](const ProbeRecord& probe) {
    return probe.recipe != 0 || !repository.rev_parse(probe.revision);
  });
  for (const auto& probe : findings.empty() ? probes : std::vector<ProbeRecord>{}) {
    if (probe.verdict == newer && repository.is_ancestor(probe.revision, upper)) upper = probe.revision;
  }
  const std::string lower = seeks_fix ? summary.bad : summary.good;
  if (!lower.empty() && std::ranges::none_of(probes, [&](auto& probe) { return probe.revision == lower; }))
    probes.push_back({.revision = lower, .verdict = seeks_fix ? Verdict::bad : Verdict::good});

  std::string text =
      seeks_fix ? "git bisect start '--term-old=broken' '--term-new=fixed'\n" : "git bisect start\n";
  const auto add = [&](const std::string& term, const std::string& id) {
    text += fmt::format("# {0}: [{1}] {2}\ngit bisect {0} {1}\n", term, id,
                        printable(repository.commit(id).subject));
  };
  const std::string end = seeks_fix ? summary.good : summary.bad;
  if (!end.empty() && end != upper && repository.is_ancestor(upper, end))
    add(seeks_fix ? "fixed" : "bad", end);
  add(seeks_fix ? "fixed" : "bad", upper);
  std::stable_partition(probes.begin(), probes.end(), [&](auto& probe) { return probe.revision == lower; });
  for (const auto& probe : probes) {
    if (probe.verdict == newer || !repository.is_ancestor(probe.revision, upper)) continue;
    add(!is_decisive(probe.verdict) ? "skip" : seeks_fix ? "broken" : "good", probe.revision);
  }
  return text;
}

}  // namespace bisect
