// Fresh builds beside a quick workspace, with real git, CMake, Ninja and ccache.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <csignal>

#include "builders/registry.h"
#include "builders/revision_builder.h"

namespace bisect {
namespace {

using FreshFiles = std::map<std::string, std::string>;

class FreshBuilds : public testing::Test {
 protected:
  FreshBuilds() { output_of({"git", "init", "-q", repository_}); }

  Revision commit(const FreshFiles& files) {
    for (const auto& [name, content] : files) write_file(repository_ / name, content);
    output_of({"git", "add", "-A"}, repository_);
    output_of({"git", "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "-qm", "Change"},
              repository_);
    const Repository repository(repository_);
    return repository.commit(repository.rev_parse("HEAD").value());
  }

  RevisionBuilder maker(const Revision& bad_end, BuildOptions options, const std::string& tool) {
    const Repository repository(repository_);
    const BuilderContext context{std::move(options),
                                 {.commands = {{tool}}, .programs = {tool}},
                                 repository,
                                 bad_end,
                                 top_.path() / "ccache"};
    return {Pairings(context),
            make_builder(context),
            {top_.path() / "workspaces", top_.path() / "preload"},
            log_};
  }

  [[nodiscard]] PairCache cache(bool may_read) const { return {top_.path() / "a pair", may_read}; }

  static int status_of(FreshBuild& side, const std::string& tool) {
    const Built& built = std::get<Built>(side.made.result.product);
    int status = -1;
    side.in_place([&] { status = run_process({.argv = {built.root / built.tools.at(tool)}}).code; });
    return status;
  }

  ScratchFolder top_{fs::temp_directory_path()};
  fs::path repository_ = top_.path() / "repository";
  Log log_;
};

BuildOptions appending_command() { return {.builder = "script", .command = "cat state >>../built"}; }

TEST_F(FreshBuilds, TakeTurnsAtThePathsOfTheQuickBuild) {
  const Revision first = commit({{"state", "1"}});
  const Revision second = commit({{"state", "2"}});
  RevisionBuilder builds = maker(second, appending_command(), "true");
  EXPECT_TRUE(builds.build(first, false, {}).is_from_nothing);
  const Made quick = builds.build(second, false, {});
  EXPECT_FALSE(quick.is_from_nothing);
  const auto seen = [&] {
    return read_file(quick.site.source / "../built") + " " + read_file(quick.site.source / ".git/HEAD");
  };

  const auto one = builds.build_afresh(first, {}, cache(false));
  const auto two = builds.build_afresh(second, {}, cache(true));
  one->in_place([&] { EXPECT_EQ(seen(), "1 " + first.id + "\n"); });
  two->in_place([&] { EXPECT_EQ(seen(), "2 " + second.id + "\n"); });
  EXPECT_THROW(one->in_place([] { throw std::runtime_error("stopped"); }), std::runtime_error);
  EXPECT_EQ(seen(), "12 " + second.id + "\n");
  one->in_place([&] { EXPECT_EQ(seen(), "1 " + first.id + "\n"); });
}

TEST_F(FreshBuilds, ThatAreKilledLeaveTheQuickBuildToTheNextRun) {
  const Revision first = commit({{"state", "1"}});
  const Revision second = commit({{"state", "2"}});
  const auto die_in_place = [&] {
    RevisionBuilder builds = maker(second, appending_command(), "true");
    builds.build(first, false, {});
    builds.build_afresh(second, {}, cache(false))->in_place([] { std::raise(SIGKILL); });
  };
  EXPECT_EXIT(die_in_place(), testing::KilledBySignal(SIGKILL), "");
  RevisionBuilder builds = maker(second, appending_command(), "true");
  EXPECT_EQ(read_file(builds.build(first, false, {}).site.source / "../built"), "11");
  EXPECT_TRUE(list_folder(builds.workspace().checkout().scratch()).empty());
}

TEST_F(FreshBuilds, LookNewToAScriptThatBuildsElsewhere) {
  const Revision first = commit({{"state", "1"}});
  const Revision second = commit({{"state", "2"}});
  RevisionBuilder builds = maker(second, {.builder = "none"}, "true");
  const auto sides = {builds.build_afresh(first, {}, cache(false)),
                      builds.build_afresh(second, {}, cache(true))};
  std::string seen;
  for (int turn = 0; turn < 2; ++turn) {
    for (const auto& side : sides) {
      const Words copy_if_newer{"cp", "-u", side->made.site.source / "state", top_.path()};
      side->in_place(
          [&] { builds.run_in_checkout([&](const Environment& /*unused*/) { output_of(copy_if_newer); }); });
      seen += read_file(top_.path() / "state");
    }
  }
  EXPECT_EQ(seen, "1212");
}

TEST_F(FreshBuilds, ShareOnlyWhatHasTheSamePreprocessedInput) {
  const Revision first = commit(
      {{"CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nfile(GLOB sources *.c)\nadd_executable(tool "
        "${sources})\nadd_compile_options(-MMD)\ninclude_directories(SYSTEM vendor)\n"
        "target_compile_options(tool PRIVATE -Wa,-I${CMAKE_SOURCE_DIR})\n"},
       {"main.c",
        "extern int hidden, nested, assembled;\nint main(void) { return hidden + nested + assembled; }\n"},
       {"hidden.c", "#include \"v.h\"\nint hidden = V;\n"},
       {"nested.c", "#include <outer.h>\nint nested = W;\n"},
       {"assembled.c", R"(__asm__(".include \"x.s\"");)"},
       {"vendor/v.h", "#define V 0\n"},
       {"vendor/outer.h", "#include \"w.h\"\n"},
       {"vendor/w.h", "#define W 0\n"},
       {"x.s", ".data\n.globl assembled\nassembled: .long 0\n"}});
  const Revision second = commit({{"v.h", "#define V 1\n"},
                                  {"vendor/w.h", "#define W 2\n"},
                                  {"x.s", ".data\n.globl assembled\nassembled: .long 4\n"}});
  RevisionBuilder builds = maker(second, {.builder = "cmake"}, "tool");
  const auto one = builds.build_afresh(first, {}, cache(false));
  const auto two = builds.build_afresh(second, {}, cache(true));
  EXPECT_EQ(status_of(*one, "tool"), 0);
  EXPECT_EQ(status_of(*two, "tool"), 7);
  EXPECT_EQ(two->made.result.work.cached, 1U);
  EXPECT_EQ(builds.build(first, false, {}).result.work.cached, 4U)
      << "the search has the first side's objects";
  EXPECT_EQ(builds.build_afresh(first, {}, cache(false))->made.result.work.cached, 0U);
}

// The compiler, and how the precompiled header begins.
class FreshBuildsOfLlvm : public FreshBuilds,
                          public testing::WithParamInterface<std::pair<std::string, std::string>> {
 protected:
  FreshBuildsOfLlvm() { setenv("CXX", GetParam().first.c_str(), 1); }
  ~FreshBuildsOfLlvm() override { unsetenv("CXX"); }

  static std::string header(int faults) {
    return fmt::format("{}#ifndef CORE\n#define CORE\ninline int faults() {{ return {}; }}\n#endif\n",
                       GetParam().second, faults);
  }
};

TEST_P(FreshBuildsOfLlvm, ShareWhatHasTheSamePrecompiledHeader) {
  FreshFiles files{{"llvm/CMakeLists.txt",
                    "cmake_minimum_required(VERSION 3.20)\nproject(LLVM CXX)\nfile(GLOB sources lib/*.cpp)\n"
                    "add_executable(opt ${sources})\n"},
                   {"llvm/lib/Core.h", header(0)}};
  for (int n = 0; n < 7; ++n)
    files[fmt::format("llvm/lib/{}.cpp", n)] =
        fmt::format("#include \"Core.h\"\nint unit{}() {{ return faults(); }}\n", n);
  const std::string main = "#include \"Core.h\"\nint unit0();\nint main() { return unit0()";
  files["llvm/lib/main.cpp"] = main + "; }\n";
  const Revision first = commit(files);
  const Revision source_edited = commit({{"llvm/lib/main.cpp", main + " + 1; }\n"}});
  const Revision header_edited = commit({{"llvm/lib/Core.h", header(2)}});

  RevisionBuilder builds = maker(first, {.builder = "llvm"}, "opt");
  const auto one = builds.build_afresh(first, {}, cache(false));
  const auto two = builds.build_afresh(source_edited, {}, cache(true));
  const auto three = builds.build_afresh(header_edited, {}, cache(true));
  EXPECT_EQ(status_of(*one, "opt"), 0);
  EXPECT_EQ(status_of(*two, "opt"), 1);
  EXPECT_EQ(status_of(*three, "opt"), 3);
  EXPECT_EQ(two->made.result.work.cached, 7U);
  EXPECT_EQ(three->made.result.work.cached, 0U);
  two->in_place([&] {
    EXPECT_TRUE(is_file(two->made.site.area / "build/bisect-pch/0.h"));
    EXPECT_FALSE(is_file(two->made.site.area / "build/bisect-pch/fallbacks"));
  });
  EXPECT_EQ(builds.build(first, false, {}).result.work.cached, 8U)
      << "the search has the first side's objects";
}

INSTANTIATE_TEST_SUITE_P(Compilers, FreshBuildsOfLlvm,
                         testing::Values(std::pair{"clang++", ""}, std::pair{"clang++", "#pragma once\n"},
                                         std::pair{"g++", ""}));

}  // namespace
}  // namespace bisect
