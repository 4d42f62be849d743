#include "bisect/history/reverts.h"

#include <re2/re2.h>

#include <map>

#include "bisect/base/text.h"

namespace bisect {
namespace {

// The hash after "This reverts commit", perhaps abbreviated; or "".
std::string reverted_by(const Revision& commit) {
  static const RE2 revert(R"(This reverts commit\s+([0-9a-f]{7,40}))", RE2::Latin1);
  std::string hash;
  RE2::PartialMatch(commit.message, revert, &hash);
  return hash;
}

bool refers_to(const Revision& later, const Revision& earlier) {
  static const RE2 verb(R"(^(?i:revert|re-?land|re-?apply|re-?commit))", RE2::Latin1);
  const std::string hash = reverted_by(later);
  return (!hash.empty() && earlier.id.starts_with(hash)) ||
         (!earlier.subject.empty() && RE2::PartialMatch(later.subject, verb) &&
          contains(later.subject, earlier.subject));
}

// Without the number that GitHub adds, which differs from one landing to the next.
std::string title_of(std::string subject) {
  static const RE2 ending(R"(\.?( \(#\d+\))*$)", RE2::Latin1);
  RE2::Replace(&subject, ending, "");
  return subject;
}

// What the subject of a revert or a relanding may call an earlier commit.
Words names_in(const std::string& subject) {
  static const RE2 quoted(R"re("(.+)")re", RE2::Latin1);
  static const RE2 number(R"(\b(r\d{5,})\b)", RE2::Latin1);
  static const RE2 rest(R"(^\S+ (.+))", RE2::Latin1);
  Words names;
  for (const RE2* pattern : {&number, &quoted, &rest}) {
    if (std::string name; RE2::PartialMatch(subject, *pattern, &name)) names.push_back(title_of(name));
  }
  return names;
}

}  // namespace

std::vector<Revert> reverts_among(const std::vector<const Revision*>& commits) {
  static const RE2 undoes(R"(^(\[[^]]*\] *)*(?i:(temporarily )?revert))", RE2::Latin1);
  static const RE2 redoes(R"(^(\[[^]]*\] *)*(?i:re-?(land|apply|commit|submit)))", RE2::Latin1);
  static const RE2 subversion(R"(git-svn-id: \S+@(\d+))", RE2::Latin1);
  std::map<std::string, size_t> by_hash;
  std::map<std::string, size_t> by_name;  // the latest that has it
  std::vector<Revert> reverts;
  for (size_t at = 0; at < commits.size(); ++at) {
    const Revision& commit = *commits[at];
    const std::string hash = reverted_by(commit);
    const bool says_revert = RE2::PartialMatch(commit.subject, undoes);
    Words names;
    const bool says_again = RE2::PartialMatch(commit.subject, redoes);
    if (says_revert || says_again) names = names_in(commit.subject);
    if (!says_revert) names.push_back(title_of(commit.subject));
    std::optional<size_t> meant;
    for (const auto& name : names) {
      if (!meant && by_name.contains(name)) meant = by_name.at(name);
    }
    if (const auto found = by_hash.lower_bound(hash);
        !hash.empty() && found != by_hash.end() && found->first.starts_with(hash))
      meant = found->second;

    const bool is_revert = says_revert || (!hash.empty() && !says_again);
    const auto relanded = std::find_if(reverts.begin(), reverts.end(), [&](const Revert& earlier) {
      return !earlier.relanded_by && (meant == earlier.by || (!is_revert && meant == earlier.of));
    });
    if (relanded != reverts.end()) {
      relanded->relanded_by = at;
    } else if (is_revert && meant) {
      reverts.push_back({*meant, at});
    }
    by_hash[commit.id] = by_name[title_of(commit.subject)] = at;
    if (std::string number; RE2::PartialMatch(commit.message, subversion, &number))
      by_name["r" + number] = at;
  }
  return reverts;
}

bool reverts_or_relands(const Revision& a, const Revision& b) {
  return a.id != b.id && (refers_to(a, b) || refers_to(b, a));
}

}  // namespace bisect
