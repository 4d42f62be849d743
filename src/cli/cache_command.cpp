// cache
#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "builders/common/toolchain_store.h"
#include "builders/common/workspace.h"
#include "src/cli/commands.h"
#include "src/run/logged_tests.h"
#include "src/store/home.h"

namespace bisect {
namespace {

struct CacheArguments {
  std::string trim_to;
  std::string trim_shared_to;
  bool drops_workspaces = false;
};

ToolchainStore::Usage trim_store(const fs::path& folder, const std::string& size) {
  const ToolchainStore store(folder);
  if (size.empty()) return store.trim(std::numeric_limits<std::uintmax_t>::max());
  if (size == "0") return store.trim(0);
  return store.trim(parse_size(size));
}

void show_cache(const CacheArguments& arguments) {
  const Home home = Home::from_environment();
  if (!arguments.trim_shared_to.empty() && home.shared_store.empty())
    throw UsageError("--trim-shared: BISECT_SHARED_STORE names no store.");
  home.remove_abandoned_scratch();
  const auto usage = trim_store(home.toolchains(), arguments.trim_to);
  if (arguments.drops_workspaces) {
    Workspace::drop_idle(home.workspaces());
    drop_idle_test_checkouts(home);
  }
  const auto row = [](const char* what, std::uintmax_t bytes, const fs::path& where,
                      const std::string& more = "") {
    std::cout << fmt::format("{:<11} {:>9}  {}{}\n", what, format_size(bytes), where.string(), more);
  };
  row("Toolchains", usage.bytes, home.toolchains(),
      fmt::format("  ({}; the cap is {})", usage.toolchains, format_size(home.store_capacity)));
  if (!arguments.trim_shared_to.empty())
    row("Shared", trim_store(home.shared_store, arguments.trim_shared_to).bytes, home.shared_store);
  row("Workspaces", bytes_under(home.workspaces()), home.workspaces());
  row("ccache", bytes_under(home.ccache()), home.ccache());
  row("Fetched", bytes_under(home.fetched_objects()), home.fetched_objects());
  row("Results", is_file(home.database()) ? fs::file_size(home.database()) : 0, home.database());
}

}  // namespace

void add_cache_command(CLI::App& app) {
  const auto arguments = std::make_shared<CacheArguments>();
  CLI::App& cache = *app.add_subcommand("cache", "Show what is kept, and where")->callback([arguments] {
    show_cache(*arguments);
  });
  add_value(cache, "--trim SIZE", arguments->trim_to,
            "Evict the least recently used toolchains down to this size");
  add_value(cache, "--trim-shared SIZE", arguments->trim_shared_to,
            "The same for the store that a team shares");
  cache.add_flag("--drop-workspaces", arguments->drops_workspaces,
                 "Remove the checkouts and build folders that are not in use");
}

}  // namespace bisect
