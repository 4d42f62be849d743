#include "recipes/load/failed_tests.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <iostream>

#include "bisect/base/error.h"
#include "bisect/model/file_kinds.h"
#include "recipes/lit/ask_lit.h"

namespace bisect {
namespace {

// One commit can break hundreds of tests, and each recipe costs a search and widens every build.
constexpr size_t most_tests_searched = 10;
constexpr size_t most_tests_left_out = 30;
constexpr size_t most_names_in_note = 3;

// As far down as clang-tools-extra/include-cleaner/test/Unit.
constexpr int deepest_suite = 4;

// Each suite's folder, with the text of its configuration.
using Suites = std::map<fs::path, std::string>;

void find_suites(const fs::path& folder, int depth, Suites& suites) {
  if (const auto config = lit_config_in(folder)) suites[folder] = read_file(*config);
  if (depth == deepest_suite) return;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    const fs::path name = entry.path().filename();
    if (entry.is_directory(unreadable) && !is_hidden(name) && name != "Inputs")
      find_suites(entry, depth + 1, suites);
  }
}

// "ADT/./ADTTests/APIntTest/Rotate" is one test of a GoogleTest program, and "ADT/./ADTTests/3/16" a shard.
// Which tests a shard has changes with the revision, so it stands for the whole program. Empty for any other.
Words unit_test_command(const FailedTest& test) {
  static const RE2 unit(R"((?:.*/)?\./([^/]+?)(?:\.exe)?/(.+))");
  std::string program;
  std::string name;
  if (!RE2::FullMatch(test.path, unit, &program, &name)) return {};
  if (RE2::FullMatch(name, R"(\d+/\d+)")) return {program};
  // lit writes a slash for the dot, and a parameterised test has slashes of its own.
  if (!contains(name, ".")) name = replace_all(name, "/", std::ranges::count(name, '/') == 1 ? "." : "?");
  return {program, "--gtest_filter=" + name};
}

bool is_unit_test(const FailedTest& test) { return !unit_test_command(test).empty(); }

// A suite that computes its name is known by being the only one that has the test.
fs::path suite_folder_of(const FailedTest& test, const Suites& suites) {
  const RE2 naming(R"(config\.name\s*=\s*["'])" + RE2::QuoteMeta(test.suite) + R"(["'])");
  const bool is_unit = is_unit_test(test);
  std::vector<fs::path> holders;
  for (const auto& [folder, config] : suites) {
    const bool has_it = is_file(folder / test.path) && resolve_inside(folder, test.path);
    if (RE2::PartialMatch(config, naming)) {
      if (has_it || is_unit) return folder;
      throw UsageError("its suite has no such file");
    }
    if (has_it) holders.push_back(folder);
  }
  if (holders.size() != 1) throw UsageError("no lit.cfg.py has that suite's name");
  return holders[0];
}

// Tests that lie far apart are the likeliest to have different causes. So the next one is from the suite that
// has had the fewest turns, then from the folder that has, and so on down.
class TurnsByFolder {
 public:
  FailedTest take_next(std::vector<FailedTest>& tests) {
    const auto next = std::ranges::min_element(tests, {}, [&](const FailedTest& test) {
      std::vector<size_t> counts;
      for (const auto& folder : folders_of(test)) counts.push_back(turns_[folder]);
      return counts;
    });
    FailedTest test = std::move(*next);
    tests.erase(next);
    for (const auto& folder : folders_of(test)) ++turns_[folder];
    return test;
  }

 private:
  static Words folders_of(const FailedTest& test) {
    Words folders{test.suite};
    for (const auto& part : split(test.path, '/')) folders.push_back(folders.back() + "/" + part);
    return folders;
  }

  std::map<std::string, size_t> turns_;
};

std::string left_out_note(Words names, const std::string& reason) {
  const size_t count = names.size();
  names.resize(std::min(count, most_names_in_note));
  return fmt::format("Left out {}{}: {}{}", fmt::join(names, ", "),
                     count > names.size() ? fmt::format(" and {} more", count - names.size()) : "", reason,
                     reason.ends_with('.') ? "" : ".");
}

class FailedTestLoader {
 public:
  FailedTestLoader(fs::path tree, const RecipeSource& source, const InCheckout& in_checkout)
      : tree_(std::move(tree)), source_(source), in_checkout_(in_checkout) {
    find_suites(tree_, 0, suites_);
  }

  void load(std::vector<FailedTest> tests) {
    std::erase_if(tests, [&](const FailedTest& test) {
      return !attempt(test, [&] { static_cast<void>(suite_folder_of(test, suites_)); });
    });
    TurnsByFolder turns;
    size_t refused = 0;
    while (!tests.empty() && loaded_.recipes.size() < most_tests_searched && refused < most_tests_left_out) {
      const FailedTest test = turns.take_next(tests);
      if (!attempt(test, [&] { add(test); })) ++refused;
    }
    leave_out(tests,
              fmt::format("one run takes {} tests, from as many folders as it can", most_tests_searched));
  }

  void leave_out(const std::vector<FailedTest>& tests, const std::string& reason) {
    for (const auto& test : tests) left_out_[reason].push_back(test.name());
  }

  [[nodiscard]] bool has_recipes() const { return !loaded_.recipes.empty(); }

  LoadedTests take() {
    for (const auto& [reason, names] : left_out_) loaded_.notes.push_back(left_out_note(names, reason));
    return std::move(loaded_);
  }

 private:
  bool attempt(const FailedTest& test, const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const UsageError& error) {
      leave_out({test}, error.what());
      return false;
    }
  }

  void add(const FailedTest& test) {
    RecipeSource source = source_;
    source.folder = suite_folder_of(test, suites_);
    source.command = unit_test_command(test);
    source.recipe = source.command.empty() ? test.path : "";
    source.must_fail = test.passed_unexpectedly;
    RecipeSpec& recipe = loaded_.recipes.emplace_back(load_recipe(source, in_checkout_));
    recipe.name = test.name();
    if (!source.command.empty())
      loaded_.unit_tests[source.command[0]] = source.folder.lexically_relative(tree_);
  }

  fs::path tree_;
  const RecipeSource& source_;
  const InCheckout& in_checkout_;
  Suites suites_;
  LoadedTests loaded_;
  std::map<std::string, Words> left_out_;  // by reason
};

std::string shown_name_of_log(const RecipeSource& source) {
  return source.recipe == "-" ? "the log on standard input" : "the log " + source.recipe;
}

}  // namespace

std::vector<FailedTest> failed_tests_named_by(const RecipeSource& source) {
  if (!source.command.empty() || !source.script.empty()) return {};
  const fs::path path = source.folder / source.recipe;
  // A pipe can be read only once, and no other kind of recipe can come from one.
  std::error_code absent;
  const bool is_pipe = source.recipe == "-" || fs::is_fifo(path, absent);
  if (!is_pipe && (!is_file(path) || path.extension() == ".toml")) return {};
  const std::string text =
      source.recipe == "-" ? as_typed(read_input(std::cin, "on standard input")) : read_as_typed(path);
  if (!is_pipe && path.extension() != ".log" && !is_lit_log(text)) return {};
  std::vector<FailedTest> tests = failed_lit_tests(text);
  if (tests.empty()) {
    throw UsageError(
        "{} names no failed lit test. If the build or another test failed, give its command after --.",
        shown_name_of_log(source));
  }
  return tests;
}

LoadedTests load_failed_tests(std::vector<FailedTest> tests, const fs::path& tree, const RecipeSource& source,
                              const InCheckout& in_checkout) {
  std::vector<FailedTest> unit_tests;
  std::ranges::copy_if(tests, std::back_inserter(unit_tests), is_unit_test);
  std::erase_if(tests, is_unit_test);
  FailedTestLoader loader(tree, source, in_checkout);
  loader.load(std::move(tests));
  if (loader.has_recipes()) {
    loader.leave_out(unit_tests,
                     "unit tests take a far larger build, so they are searched only by themselves");
  } else {
    loader.load(std::move(unit_tests));
  }
  const bool has_recipes = loader.has_recipes();
  LoadedTests loaded = loader.take();
  if (!has_recipes) {
    throw UsageError(
        "no failed test of {} can be run. Check that --repo and --bad are what it was made from.\n{}",
        shown_name_of_log(source), fmt::join(loaded.notes, "\n"));
  }
  return loaded;
}

}  // namespace bisect
