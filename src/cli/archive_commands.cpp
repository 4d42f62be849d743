// archive add and archive list
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/run_options.h"
#include "src/run/archiving.h"

namespace bisect {
namespace {

struct ArchiveArguments {
  RunArguments run;
  std::string range;
  std::string place;
  size_t every = 1;
  BuildCommand build_command = BuildCommand::left_out;
};

void add_range(ArchiveArguments arguments, const Words& command) {
  if (is_web_address(arguments.place))
    throw UsageError("--to {}: give the folder that is served there.", arguments.place);
  Request& typed = arguments.run.request;
  const size_t dots = arguments.range.find("..");
  typed.task = Task::check;
  typed.good = dots == std::string::npos ? "" : arguments.range.substr(0, dots);
  typed.bad = dots == std::string::npos ? arguments.range : arguments.range.substr(dots + 2);
  if (typed.bad.empty() || dots == 0 || typed.bad.starts_with('.'))
    throw UsageError("'{}' is no range. Give OLD..NEW, or one revision.", arguments.range);
  const ArchiveTarget target{fs::absolute(arguments.place),
                             arguments.build_command == BuildCommand::published};
  Console console;
  const size_t gaps = add_range_to_archive(request_from(arguments.run, command), arguments.every, target,
                                           Home::from_environment(), console);
  if (gaps > 0) console.say(fmt::format("{} could not be added.", counted(gaps, "revision")));
}

void list_entries(const std::string& place) try {
  auto listings = Archive(place).index();
  std::ranges::stable_sort(listings, [](const auto& a, const auto& b) { return a.time < b.time; });
  for (auto& listing : listings) {
    std::erase_if(listing.features,
                  [](const std::string& feature) { return feature.starts_with(left_out_mark); });
    std::cout << printable(fmt::format("{}  {}  {}; {}; {}; {}\n", short_id(listing.commit),
                                       format_time(listing.time), fmt::join(listing.settings["profile"], " "),
                                       fmt::join(listing.features, " "),
                                       fmt::join(listing.settings["host"], " "), listing.compiler));
  }
} catch (const ArchiveGap& gap) {
  throw UsageError("{} is no archive that can be read: {}.", place, gap.what());
}

}  // namespace

void add_archive_commands(CLI::App& app, Program& program) {
  const auto arguments = std::make_shared<ArchiveArguments>();
  CLI::App& archive =
      *app.add_subcommand("archive", "Keep built revisions for a team")->require_subcommand(1);
  CLI::App& add = *archive.add_subcommand("add", "Build revisions for a command, and add them")
                       ->callback([arguments, &program] { add_range(*arguments, program.command); });
  add_value(add, "range RANGE", arguments->range, "OLD..NEW, with both ends, or one revision")->required();
  add_value(add, "--to DIR", arguments->place, "The archive's folder")->required();
  add_value(add, "--every N", arguments->every, "Take every Nth commit of the main line (default: 1)")
      ->check(CLI::Range(1, 1000000).description(""));
  add_publish_option(add, arguments->build_command);
  add_shared_options(add, arguments->run);
  for (const char* of_a_search : {"--good", "--bad", "--releases", "--toolchain", "--timeout", "--match",
                                  "--any-failure", "--carry", "--fresh", "--json"})
    add.remove_option(add.get_option(of_a_search));

  CLI::App& list = *archive.add_subcommand("list", "Show its entries");
  add_value(list, "archive DIR|URL", arguments->place, "Its folder or address")->required();
  list.callback([arguments] { list_entries(arguments->place); });
}

}  // namespace bisect
