#include <gmock/gmock.h>

#include <random>

#include "bisect/base/error.h"
#include "recipes/shell/run_lines.h"
#include "recipes/shell/shell_line.h"

namespace bisect {
namespace {

TEST(Shell, QuotingRoundTrips) {
  std::mt19937 rng(1);
  const std::string alphabet = "ab $'\"\\|;&<>#*`\n";
  for (int round = 0; round < 500; ++round) {
    Words words{"tool", "", ""};
    for (size_t i = rng() % 12; i > 0; --i) words[1 + rng() % 2] += alphabet[rng() % alphabet.size()];
    ASSERT_EQ(shell_split(shell_join(words)), words);
    ASSERT_EQ(parse_shell_line(shell_join(words)).at(0).argv, words);
  }
}

TEST(Shell, SplitsAPipelineIntoSteps) {
  const auto steps = parse_shell_line("A=1 not --crash llc < a.ll 2>&1 | FileCheck a.ll && opt a.ll >> b.ll");
  ASSERT_EQ(steps.size(), 3U);
  EXPECT_EQ(steps[0].argv, Words{"llc"});
  EXPECT_EQ(steps[0].environment.at("A"), "1");
  EXPECT_TRUE(steps[0].expect == Expect::crash && steps[0].merge_errors && steps[0].input == "a.ll");
  EXPECT_TRUE(steps[1].piped && steps[1].validator);
  EXPECT_TRUE(!steps[2].piped && steps[2].append && steps[2].output == "b.ll");
}

TEST(Shell, LeavesTheRestToARealShell) {
  for (const std::string line : {"llc a.ll || true", "llc $X", "llc; grep x y", "llc *.ll",
                                 "cd x && llc a.ll", "(llc a.ll)", "llc 2>&1 >x"}) {
    auto steps = parse_shell_line(line);
    ASSERT_NE(shell_text_of(steps.at(0)), nullptr) << line;
    EXPECT_EQ(*shell_text_of(steps[0]), line);
  }
  for (const std::string line : {"llc 'a.ll", "llc |", " "})
    EXPECT_THROW(parse_shell_line(line), UsageError) << line;
}

TEST(Shell, AWordIsPutClearOfAnyQuotes) {
  const std::string text = put_into_shell_text(R"(a @ 'b\@' "c\"@" \'@)", "@", shell_quote("x 'y"));
  EXPECT_EQ(shell_split(text), (Words{"a", "x 'y", R"(b\x 'y)", R"(c"x 'y)", "'x 'y"}));
}

TEST(Shell, CommandsAreFoundPastALoneApostrophe) {
  EXPECT_EQ(commands_in("# it's\nopt a.ll\ncat <<E\nit's\nE\nllc a.ll\n").back(), (Words{"llc", "a.ll"}));
}

TEST(RunLines, FollowLit) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"; RUN: llc < %s | FileCheck %s\n", "llc < ./a.ll | FileCheck ./a.ll"},
      {"; RUN: llc %s \\  \n; RUN:   -o %t.s\n; RUN: grep %%eax %t.s\n",
       "llc ./a.ll -o ./a.ll.tmp.s && grep %eax ./a.ll.tmp.s"},
      {"; RUN: llc %s\n; END.\n; RUN: false\n", "llc ./a.ll"},
      {"// RUN: %clang_cc1 %s\n",
       R"x(clang -cc1 -internal-isystem "$(clang -print-file-name=include)" -nostdsysteminc ./a.ll)x"},
      {"; RUN: mkdir %t && cd %t\n; RUN: export A=1\n; RUN: llc %s\n",
       R"(here=$PWD && mkdir "$here"'/a.ll.tmp' && cd "$here"'/a.ll.tmp' && A=1 llc "$here"'/a.ll')"},
      {"/* RUN: %clang -c %s */\n", "clang -c ./a.ll"},
      {"; DEFINE: %{go} = llc %{cpu}\n; DEFINE: %{cpu} = -mcpu=a\n; RUN: %{go} %s\n", "llc -mcpu=a ./a.ll"},
      {"; RUN: llc %s\n; RUN: %if no-such-program %{ llc %s | x %}\n; XRUN: opt\n; NO-RUN: opt\n",
       "llc ./a.ll"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(steps_text(parse_run_lines(text, "a.ll")), expected);
}

TEST(RunLines, TheFilesNameStaysText) {
  EXPECT_EQ(parse_run_lines("; RUN: llc %s\n", "a b;$(x).ll").at(0).argv,
            (Words{"llc", "{scratch}/a b;$(x).ll"}));
  EXPECT_EQ(parse_run_lines("; RUN: llc %s || true\n", "a b;$(x).ll").at(0).argv.back(),
            "llc {scratch}/'a b;$(x).ll' || true");
}

TEST(RunLines, MistakesNameTheirLine) {
  EXPECT_THAT([] { parse_run_lines("\n; RUN: %mystery %s\n", "a.ll"); },
              testing::ThrowsMessage<UsageError>(testing::StartsWith("a.ll:2:")));
  for (const std::string name : {"%my_flags", "%target_triple", "%std_cxx11", "%clang_cl", "%{x:y}"})
    EXPECT_THAT([&] { parse_run_lines("; RUN: llc " + name + " %s\n", "a.ll"); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(name)));
  EXPECT_THROW(parse_run_lines("; RUN: llc \\\n", "a.ll"), UsageError);
  EXPECT_THROW(parse_run_lines("define void @f()\n", "a.ll"), UsageError);
}

}  // namespace
}  // namespace bisect
