#include "bisect/history/reverts.h"

#include <re2/re2.h>

#include <map>
#include <set>

#include "bisect/base/text.h"

namespace bisect {
namespace {

// After "Reland", words may follow a title that has no quotes. A shorter start could be anybody's title.
constexpr size_t shortest_unquoted_title = 16;

// Without the numbers that GitHub adds, which differ from one landing to the next.
std::string title_of(std::string subject) {
  static const RE2 extras(R"( ?\(#\d+\)|["'`.,:])", RE2::Latin1);
  RE2::GlobalReplace(&subject, extras, "");
  return subject;
}

// The hashes and numbers in a text, as "abcdef0", "#101" and "r302469".
Words ids_in(re2::StringPiece text) {
  static const RE2 id(R"((?:#|/pull/)(\d+)|\b([0-9a-f]{7,40}|r\d{5,})\b)", RE2::Latin1);
  Words ids;
  std::string number;
  for (std::string other; RE2::FindAndConsume(&text, id, &number, &other);)
    ids.push_back(number.empty() ? other : "#" + number);
  return ids;
}

// What one message says.
struct Statement {
  bool undoes = false;  // these two are by its subject
  bool redoes = false;
  std::string rest;  // of the subject, after the verb

  // As in "This reverts commit abcdef0" and "Relands #101 and #102".
  struct Named {
    std::string id;
    bool undoes = false;
  };
  std::vector<Named> named;

  explicit Statement(const Revision& commit) {
    static const std::string verb =
        R"((?i:(revert)(?:s|ed|ing)?|re-?(?:lands?|appl(?:y|ies)|commits?|submits?)))";
    static const std::string id =
        R"((?:[\w./-]*#\d+|https?://\S+/(?:pull/\d+|commit/[0-9a-f]+)|[0-9a-f]{7,40}\b|r\d{5,}))";
    static const RE2 subject(R"((?:\[[^]]*\] *|[\w/-]+: )*?(?i:temporarily )?)" + verb + R"(\b:? *(.*))",
                             RE2::Latin1);
    static const RE2 sentence(R"((?m)(?:^(?:\[[^]\n]*\] *)*|\bThis (?:(?:also|commit|change|patch|PR) )?))" +
                                  verb + R"((?:\s+(?:commits?|PRs?|of))?:?\s+((?:)" + id +
                                  R"((?:,?\s+and|,)?\s*)+))",
                              RE2::Latin1);
    std::string revert;
    if (RE2::FullMatch(commit.subject, subject, &revert, &rest)) {
      undoes = !revert.empty();
      redoes = !undoes;
    }
    re2::StringPiece message(commit.message);
    for (std::string list; RE2::FindAndConsume(&message, sentence, &revert, &list);) {
      for (const auto& one : ids_in(list)) named.push_back({one, !revert.empty() && !redoes});
    }
  }

  // What the subject may call the commit, the most telling first.
  [[nodiscard]] Words titles() const {
    static const RE2 quotes(R"re("(.+)")re", RE2::Latin1);
    Words found;
    if (std::string quoted; RE2::PartialMatch(rest, quotes, &quoted)) found = {quoted, title_of(quoted)};
    const std::string title = title_of(rest);
    found.push_back(title);
    for (size_t end = title.size(); end-- > shortest_unquoted_title;) {
      if (redoes && title[end] == ' ') found.push_back(title.substr(0, end));
    }
    return found;
  }
};

// The commits that have been read, under all that a later one may call them.
class EarlierCommits {
 public:
  void add(const Revision& commit, size_t place) {
    static const RE2 subversion(R"(git-svn-id: \S+@(\d+))", RE2::Latin1);
    by_id_[commit.id] = by_title_[commit.subject] = by_title_[title_of(commit.subject)] = place;
    const std::string& number = numbers_.emplace_back(pull_request_of(commit));
    // A commit that was landed again by hand may have kept the first one's number.
    if (!number.empty()) by_id_.emplace("#" + number, place);
    if (std::string old; RE2::PartialMatch(commit.message, subversion, &old)) by_id_["r" + old] = place;
  }

  [[nodiscard]] std::optional<size_t> with_id(const std::string& id) const {
    const auto found = by_id_.lower_bound(id);
    if (found == by_id_.end()) return std::nullopt;
    const bool is_hash = !id.starts_with('#') && !id.starts_with('r');
    if (found->first == id || (is_hash && found->first.starts_with(id))) return found->second;
    return std::nullopt;
  }

  // The latest. GitHub cuts a long title short, and puts an ellipsis there.
  [[nodiscard]] std::optional<size_t> with_title(const std::string& title) const {
    const std::string start = title.substr(0, title.find("…"));
    const auto fits = [&](const std::string& other) {
      return other == title || (start != title && other.starts_with(start));
    };
    std::optional<size_t> latest;
    if (start.empty()) return latest;
    for (auto next = by_title_.lower_bound(start); next != by_title_.end() && fits(next->first); ++next)
      latest = std::max(latest.value_or(0), next->second);
    return latest;
  }

  // Titles repeat, so a revert that gives numbers means no pull request that has another.
  [[nodiscard]] std::optional<size_t> by_title_in(const Statement& said, const Revision& commit) const {
    Words numbers = ids_in(commit.message);
    std::erase_if(numbers, [&](const std::string& id) {
      return !id.starts_with('#') || id == "#" + pull_request_of(commit);
    });
    for (const auto& title : said.titles()) {
      const auto place = with_title(title);
      if (!place) continue;
      const std::string& number = numbers_[*place];
      if (said.redoes || numbers.empty() || number.empty() || has(numbers, "#" + number)) return place;
    }
    return std::nullopt;
  }

  // As in `Reapply "Fold, now with a test" (#102) (#103)`. The last number is the outermost.
  [[nodiscard]] std::optional<size_t> by_number_in(const Statement& said) const {
    static const RE2 number(R"(\((#\d+)\)|\b(r\d{5,})\b)", RE2::Latin1);
    std::optional<size_t> meant;
    re2::StringPiece rest(said.rest);
    std::string pull_request;
    for (std::string old; RE2::FindAndConsume(&rest, number, &pull_request, &old);) {
      if (const auto place = with_id(pull_request + old)) meant = place;
    }
    return meant;
  }

 private:
  std::map<std::string, size_t> by_id_;
  std::map<std::string, size_t> by_title_;
  Words numbers_;
};

}  // namespace

std::string pull_request_of(const Revision& commit) {
  static const RE2 merged(R"(^(?:Merge pull request|Auto merge of) #(\d+)\b|\(#(\d+)\)$)", RE2::Latin1);
  std::string of_merge;
  std::string of_squash;
  RE2::PartialMatch(commit.subject, merged, &of_merge, &of_squash);
  return of_merge + of_squash;
}

bool may_refer_to_another(const Revision& commit) {
  const Statement said(commit);
  return said.undoes || said.redoes || !said.named.empty();
}

bool have_same_title(const Revision& a, const Revision& b) {
  return title_of(a.subject) == title_of(b.subject);
}

std::vector<CommitReference> references_among(const std::vector<const Revision*>& commits) {
  std::vector<CommitReference> references;
  EarlierCommits earlier;
  std::set<size_t> reverts;
  std::set<size_t> reverted;
  for (size_t at = 0; at < commits.size(); ++at) {
    const Revision& commit = *commits[at];
    const Statement said(commit);
    std::map<size_t, bool> meant;  // whether it is undone
    // A reland that gives the hash or the number of a revert undoes that revert.
    for (const auto& [id, undoes] : said.named) {
      if (const auto place = earlier.with_id(id)) meant.emplace(*place, undoes || reverts.contains(*place));
    }
    if (meant.empty() && (said.undoes || said.redoes)) {
      if (const auto place = earlier.by_title_in(said, commit)) {
        meant[*place] = said.undoes;
      } else if (const auto numbered = earlier.by_number_in(said)) {
        meant[*numbered] = said.undoes || reverts.contains(*numbered);
      }
    }
    const auto namesake = earlier.with_title(title_of(commit.subject));
    if (meant.empty() && namesake && reverted.contains(*namesake)) meant[*namesake] = false;

    if (said.undoes) reverts.insert(at);
    for (const auto& [place, undoes] : meant) {
      references.push_back({at, place, undoes});
      if (undoes) reverted.insert(place);
      if (undoes && !reverts.contains(place)) reverts.insert(at);
    }
    earlier.add(commit, at);
  }
  return references;
}

bool reverts_or_relands(const Revision& a, const Revision& b) {
  const auto refers = [](const Revision& later, const Revision& earlier) {
    return may_refer_to_another(later) && !references_among({&earlier, &later}).empty();
  };
  return a.id != b.id && (refers(a, b) || refers(b, a));
}

std::vector<Revert> reverts_among(const std::vector<const Revision*>& commits) {
  std::vector<Revert> reverts;
  for (const auto& [by, to, undoes] : references_among(commits)) {
    size_t landing = to;  // a message may name any landing of a change, and means the latest
    bool relands = !undoes;
    for (Revert& earlier : reverts) {
      if (undoes ? earlier.by == to : earlier.of == landing) {
        relands = true;
        earlier.relanded_by = earlier.relanded_by.value_or(by);
      }
      if (earlier.of == landing) landing = earlier.relanded_by.value_or(landing);
    }
    if (!relands) reverts.push_back({landing, by});
  }
  return reverts;
}

}  // namespace bisect
