// What commits say of one another.
#include <gmock/gmock.h>

#include "bisect/history/reverts.h"
#include "src/hints/broken_commits.h"

namespace bisect {
namespace {

// A commit's hash is its position's digit, forty times.
std::vector<Revision> commits_that_say(const Words& messages) {
  std::vector<Revision> commits;
  for (const auto& message : messages) {
    commits.push_back({.id = std::string(40, char('0' + commits.size())),
                       .subject = message.substr(0, message.find('\n')),
                       .message = message});
  }
  return commits;
}

// Each as the places of the commit, its revert and its relanding.
Words reverts_in(const Words& messages) {
  const std::vector<Revision> commits = commits_that_say(messages);
  std::vector<const Revision*> line;
  line.reserve(commits.size());
  for (const Revision& commit : commits) line.push_back(&commit);
  Words found;
  for (const auto& [of, by, again] : reverts_among(line))
    found.push_back(std::to_string(of) + std::to_string(by) + (again ? std::to_string(*again) : ""));
  return found;
}

TEST(Reverts, AreKnownByHashNumberOrSubject) {
  using testing::ElementsAre;
  EXPECT_THAT(reverts_in({"Fold", "Other", "Take it back\n\nThis reverts commit 0000000."}),
              ElementsAre("02"));
  EXPECT_THAT(reverts_in({"Fold\n\ngit-svn-id: trunk@302469 x", "Revert r302469, it broke a bot", "Fold"}),
              ElementsAre("012"));
  EXPECT_THAT(reverts_in({"Fold (#101)", "Revert \"Fold\" (#102)", "Other", "Reland \"Fold\" (#103)"}),
              ElementsAre("013"));
  EXPECT_THAT(reverts_in({"Fold", "Revert \"Fold\"", "Revert \"Revert \"Fold\"\""}), ElementsAre("012"));
  EXPECT_THAT(reverts_in({"Fold", "Revert \"Fold\"", "Reapply \"Fold\"\n\nThis reverts commit abcdef0."}),
              ElementsAre("012"));
  EXPECT_THAT(reverts_in({"Fix a typo", "Fix a typo", "Revert \"Something older\""}), testing::IsEmpty());
}

TEST(Reverts, AreKnownAsGitHubWritesThem) {
  using testing::ElementsAre;
  const std::string revert = "Revert \"Fold\" (#102)\n\nReverts example/compiler#101";
  for (const std::string again :
       {"Reapply \"Fold\" (#102) (#103)", "Reapply \"Fold, mended\" (#102) (#103)",
        "[X] Reland \"Fold (#101)\"", "Reland: Fold (#103)", "Fold (#103)",
        "Revert \"Revert \"Fold\"\" (#103)\n\nReverts example/compiler#102",
        "Fold again (#103)\n\nRelands https://github.com/example/compiler/pull/101."}) {
    EXPECT_THAT(reverts_in({"Fold (#101)", revert, again}), ElementsAre("012")) << again;
    EXPECT_THAT(
        reverts_in({"Fold (#101)", revert, again, "Revert it (#104)\n\nReverts #101", "Reland \"Fold\""}),
        ElementsAre("012", "234"))
        << again;
  }
  EXPECT_THAT(reverts_in({"Fold all lanes (#101)", "Revert \"Fold all la… (#102)"}), ElementsAre("01"));
  EXPECT_THAT(reverts_in({"Titled anew when it was merged (#101)", revert}), ElementsAre("01"));
  EXPECT_THAT(reverts_in({"Merge pull request #101 from a/b\n\nFold", revert}), ElementsAre("01"));
  EXPECT_THAT(reverts_in({"Fold (#101)", "Fold (#1010)", revert}), ElementsAre("02"));
  EXPECT_THAT(reverts_in({"A (#1)", "B (#2)", "C", "Unbreak the bot\n\nReverts #1, #2 and 2222222."}),
              ElementsAre("03", "13", "23"));
}

TEST(Reverts, AreNotMentionsOrNamesakes) {
  for (const std::string later :
       {"Revert \"Fold\" (#102)\n\nReverts example/compiler#99", "Revert \"Fold (#99)\"", "Mend #101 (#102)",
        "Tidy\n\nThis reverts part of #101.", "Revert \"Fold less\"", "Revertible folds (#101)"}) {
    const std::vector<Revision> commits = commits_that_say({"Fold (#101)", later});
    EXPECT_FALSE(reverts_or_relands(commits[0], commits[1])) << later;
  }
}

TEST(BrokenCommits, LieBetweenAFixOfTheBuildAndItsAuthorsLastCommit) {
  Route route{.revisions = commits_that_say(
                  {"Start", "A", "B", "C", "Fix the build", "Fix a crash", "D", "Unbreak it"})};
  for (size_t at = 0; at <= route.last(); ++at) route.revisions[at].email = std::to_string(at == 4 ? 2 : at);
  EXPECT_THAT(likely_broken(route), testing::ElementsAre(2, 3, 6));
}

}  // namespace
}  // namespace bisect
