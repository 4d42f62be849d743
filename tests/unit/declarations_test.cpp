#include "bisect/history/declarations.h"

#include <gmock/gmock.h>

#include "bisect/base/text.h"

namespace bisect {
namespace {

std::optional<DeclarationChange> after_edit(const std::string& from, const std::string& to) {
  const std::string header = R"(#ifndef SHAPE_H
#define SHAPE_H
#include <vector>
#define LIMIT 4
namespace geometry {
enum Kind { round, square };
class Shape {
 public:
  virtual int corners() const;
  int area(int scale = 1) const;  // in "units"
  int twice() const { if (sides) { return 2 * sides; } return 0; }
 private:
  int sides;
};
}
#endif
)";
  EXPECT_TRUE(contains(header, from));
  EXPECT_EQ(include_guard(header), "SHAPE_H");
  return declarations_changed(header, replace_all(header, from, to));
}

TEST(Declarations, NameTheFunctionsThatAnEditAddsOrAlters) {
  EXPECT_THAT(after_edit("scale = 1", "scale = 2").value().altered, testing::ElementsAre("area"));
  EXPECT_THAT(after_edit("int sides;", "int sides;\n  bool isFlat();").value().added,
              testing::ElementsAre("isFlat"));
  EXPECT_THAT(after_edit("twice() const", "twice(int) const").value().altered, testing::ElementsAre("twice"));
}

TEST(Declarations, AnInlineFunctionWithANewBodyIsInlinedAlways) {
  EXPECT_THAT(after_edit("2 * sides", "3 * sides").value().rewritten, testing::ElementsAre("twice"));
  const std::string calls =
      "  int four() { return twice(twice(1)); }\n  int twice(long);\n  if (twice(1)) {\n";
  EXPECT_EQ(with_forced_inlining("  const Side &twice(int a,\n int b) const {\n" + calls, {"twice"}),
            "  __attribute__((always_inline)) const Side &twice(int a,\n int b) const {\n" + calls);
}

TEST(Declarations, SomeEditsCanBeLeftOut) {
  for (const auto& [from, to] :
       std::vector<std::pair<std::string, std::string>>{{"in \"units\"", "in {metres"},
                                                        {"int scale = 1", "int  scale=1"},
                                                        {"<vector>", "<map>"},
                                                        {"int sides;", ""}}) {
    const auto change = after_edit(from, to).value();
    EXPECT_TRUE(change.added.empty() && change.altered.empty()) << from;
  }
}

TEST(Declarations, OthersNeedEveryUserCompiled) {
  for (const auto& [from, to] :
       std::vector<std::pair<std::string, std::string>>{{"int sides;", "int sides; int colour;"},
                                                        {"int sides;", "int size();"},
                                                        {"round,", "round, oval,"},

                                                        {"LIMIT 4", "LIMIT 5"},
                                                        {"virtual int corners() const;", ""}}) {
    EXPECT_FALSE(after_edit(from, to)) << to;
  }
}

}  // namespace
}  // namespace bisect
