#include "src/run/logged_tests.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/history/checkout.h"
#include "builders/llvm/llvm_needs.h"
#include "recipes/load/failed_tests.h"

namespace bisect {
namespace {

fs::path test_checkouts(const Home& home) { return home.workspaces() / "tests"; }

// Whoever makes, moves or removes one of them holds this.
FileLock lock_test_checkouts(const Home& home) { return FileLock::wait_for(test_checkouts(home) / "lock"); }

std::vector<fs::path> idle_test_checkouts(const Home& home) {
  std::vector<fs::path> folders = list_folder(test_checkouts(home));
  std::erase_if(folders, [](const fs::path& folder) {
    return !RE2::FullMatch(folder.filename().string(), "[0-9a-f]{40}") ||
           !FileLock::try_take(folder / "lock");
  });
  return folders;
}

// Returns the top of the tree, which stays until this process ends. An idle checkout is moved to the commit,
// so that only the first is slow, and a bot's do not pile up.
fs::path check_out_tests(const Repository& repository, const std::string& commit, const Home& home) {
  static std::optional<FileLock> in_use;
  const Revision revision = repository.commit(commit);
  const fs::path folder = test_checkouts(home) / revision.id;
  const FileLock turn = lock_test_checkouts(home);
  for (const auto& idle : idle_test_checkouts(home)) {
    if (!is_folder(folder)) {
      fs::rename(idle, folder);
    } else if (idle != folder) {
      remove_tree(idle);
    }
  }
  in_use = FileLock::wait_for(folder / "lock", FileLock::Mode::shared);
  Checkout checkout(repository, folder);
  Submodules submodules(repository, folder / Checkout::shared_name / "submodules", checkout.objects());
  checkout.move_to(revision, submodules);
  return checkout.source();
}

// LLVM's builder leaves unit tests out, and cannot tell which back ends one needs. The user's own options
// come after these, and so win.
void build_unit_tests(const std::map<std::string, fs::path>& programs, BuildOptions& build) {
  if (programs.empty() || build.builder != "llvm") return;
  LlvmNeeds needs;
  for (const auto& [program, suite] : programs) {
    const std::string top = *suite.begin();
    needs.tools[program] = {top == "test" ? "llvm" : top, program};
    build.targets.push_back(program);
  }
  Words options{"-DLLVM_INCLUDE_TESTS=ON", "-DLLVM_TARGETS_TO_BUILD=all"};
  if (const auto projects = needs.projects(); !projects.empty())
    options.push_back(fmt::format("-DLLVM_ENABLE_PROJECTS={}", fmt::join(projects, ";")));
  build.cmake_options.insert(build.cmake_options.begin(), options.begin(), options.end());
}

}  // namespace

void add_logged_tests(Request& request, const std::vector<FailedTest>& tests, const RecipeSource& source,
                      const InCheckout& in_checkout) {
  fs::path tree = fs::current_path();
  if (!request.repository.empty()) {
    tree = check_out_tests(Repository(request.repository), request.bad.empty() ? request.tip : request.bad,
                           Home::from_environment());
  }
  LoadedTests loaded = load_failed_tests(tests, tree, source, in_checkout);
  for (auto& recipe : loaded.recipes) {
    // Two logs may name the same test.
    const auto is_same = [&](const RecipeSpec& other) { return other.name == recipe.name; };
    if (std::ranges::none_of(request.recipes, is_same)) request.recipes.push_back(std::move(recipe));
  }
  append(request.notes, loaded.notes);
  build_unit_tests(loaded.unit_tests, request.build);
}

void restore_logged_tests(const Request& request) {
  const Home home = Home::from_environment();
  const auto logged = std::ranges::find_if(request.recipes, [&](const RecipeSpec& recipe) {
    return is_within(recipe.folder, test_checkouts(home));
  });
  // The run itself says what to do about a repository or a commit that has gone.
  if (logged == request.recipes.end() || !is_folder(request.repository)) return;
  const Repository repository(request.repository);
  const std::string commit = *fs::path(logged->folder).lexically_relative(test_checkouts(home)).begin();
  if (repository.rev_parse(commit)) check_out_tests(repository, commit, home);
}

void drop_idle_test_checkouts(const Home& home) {
  if (!is_folder(test_checkouts(home))) return;
  const FileLock turn = lock_test_checkouts(home);
  for (const auto& folder : idle_test_checkouts(home)) remove_tree(folder);
}

}  // namespace bisect
