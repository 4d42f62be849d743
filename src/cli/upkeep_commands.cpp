// cache
#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "builders/toolchain_store.h"
#include "src/cli/commands.h"
#include "src/driver/home.h"

namespace bisect {
namespace {

void show_cache(const std::string& trim_to) {
  const Home home = Home::from_environment();
  const std::uintmax_t size = trim_to.empty()  ? std::numeric_limits<std::uintmax_t>::max()
                              : trim_to == "0" ? 0
                                               : parse_size(trim_to);
  const auto usage = ToolchainStore(home.toolchains(), home.store_capacity).trim(size);
  std::cout << fmt::format("Toolchains  {}  ({}, {} of {})\nWorkspaces  {}\nResults     {}\n",
                           home.toolchains().string(), usage.toolchains, format_size(usage.bytes),
                           format_size(home.store_capacity), home.workspaces().string(),
                           home.database().string());
}

}  // namespace

void add_upkeep_commands(CLI::App& app) {
  const auto argument = std::make_shared<std::string>();

  app.add_subcommand("cache", "Show what is kept, and where")
      ->callback([argument] { show_cache(*argument); })
      ->add_option("--trim", *argument, "Evict the least recently used toolchains down to this size")
      ->type_name("SIZE");
}

}  // namespace bisect
