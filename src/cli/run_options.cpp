#include "src/cli/run_options.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/model/names.h"
#include "bisect/sandbox/sandbox.h"
#include "builders/registry.h"

namespace bisect {
namespace {

bool can_only_be_program(const std::string& word) {
  return word.find_first_of("./") == std::string::npos && !is_file(word) && !is_folder(word) &&
         nearest(word, library_names()).empty();
}

// An option that may be repeated, and takes one word each time.
void add_list(CLI::App& group, const std::string& name, Words& list, const std::string& type,
              const std::string& help) {
  group.add_option(name, list, help)->type_name(type)->allow_extra_args(false);
}

void check_ends_to_compare(const Request& request) {
  if (request.any_failure || !request.match.empty())
    throw UsageError("comparing the output does not go with --match or --any-failure.");
  if (request.task == Task::pass || request.task == Task::reduce)
    throw UsageError(
        "where the output is compared, the pass and a reduced input come from: bisect run --explain");
  if (request.bad.empty() || (request.good.empty() && request.task != Task::check))
    throw UsageError("the output is compared with that of the two ends. Give both --good and --bad.");
}

}  // namespace

Request with_build_options(const RunArguments& arguments) {
  Request request = arguments.request;
  request.build.profile = parse_name<Profile>(arguments.profile);
  for (const auto& definition : arguments.definitions) {
    if (!contains(definition, "=")) throw UsageError("-D{0} has no value. Write -D{0}=ON.", definition);
    request.build.cmake_options.push_back("-D" + definition);
  }
  return request;
}

Request request_from(const RunArguments& arguments, Words command) {
  Request request = with_build_options(arguments);
  request.find = parse_name<Find>(arguments.find).value();
  request.until = parse_name<Until>(arguments.until);
  request.confirm_with = parse_name<Profile>(arguments.confirm_with);
  request.least_effect = arguments.least_percent / 100;
  request.strategy = parse_name<Strategy>(arguments.strategy).value();
  // Wrappers tend to swallow the `--`, and a command without options does not need it.
  Words recipes = arguments.recipes;
  if (command.empty() && arguments.common.script.empty() && !recipes.empty() &&
      can_only_be_program(recipes[0]))
    std::swap(command, recipes);
  RecipeSource common = arguments.common;
  common.command = command;
  for (const auto& setting : arguments.settings) {
    if (!contains(setting, "=")) throw UsageError("--set {0} has no value. Write --set {0}=VALUE.", setting);
    common.settings[setting.substr(0, setting.find('='))] = setting.substr(setting.find('=') + 1);
  }
  RequestSources sources = arguments.sources;
  for (const auto& recipe : recipes.empty() ? Words{""} : recipes)
    sources.recipes.emplace_back(common).recipe = recipe;
  request = complete_request(std::move(request), sources);
  for (RecipeSpec& recipe : request.recipes) {
    if (!compares_output(recipe)) continue;
    check_ends_to_compare(request);
    recipe.cells[0].lacks_good_end = request.good.empty();
  }
  return request;
}

void add_writable_option(CLI::App& command) {
  const auto add = [](const Words& names) {
    for (const auto& name : names) {
      const std::string list = environment_variable("BISECT_WRITABLE") + ":" + writable_folder(name).string();
      setenv("BISECT_WRITABLE", list.c_str(), 1);
    }
  };
  command.add_option_function<Words>("--writable", add, "Keep what a test writes there")
      ->type_name("DIR")
      ->allow_extra_args(false);
}

void add_json_option(CLI::App& command, RunArguments& arguments) {
  command
      .add_option("--json", arguments.json, "Write the report; with -, standard output holds nothing else")
      ->type_name("FILE|-");
}

void add_shared_options(CLI::App& command, RunArguments& arguments) {
  Request& request = arguments.request;
  const CLI::Validator not_empty(
      [](const std::string& text) { return trim(text).empty() ? "it is empty" : ""; }, "");
  command
      .add_option("recipe", arguments.recipes,
                  "A shipped recipe, a recipe folder or .toml file, or a test with RUN: lines")
      ->type_name("RECIPE");
  command.add_option("--script", arguments.common.script, "A `git bisect run` script, run in the checkout")
      ->type_name("FILE");
  command
      .add_option("--validate", arguments.common.validate,
                  "Runs when the command succeeds; non-zero is a failure")
      ->type_name("COMMAND");
  command.add_flag("--compare-output", arguments.common.compares_output,
                   "Good is what the good end prints and returns, and bad what the bad end does");
  command
      .add_option("--repo", request.repository,
                  "The repository, which is only read (default: the current one)")
      ->type_name("DIR");
  command.add_option("--good", request.good, "A revision without the failure")
      ->type_name("REV")
      ->check(not_empty);
  command.add_option("--bad", request.bad, "A revision with the failure; what it shows defines \"bad\"")
      ->type_name("REV")
      ->check(not_empty);
  command.add_flag("--releases", request.releases, "Use the installed releases of LLVM, or of Halide");
  command
      .add_option("--timeout", request.timeout,
                  "Past it, a run is a hang (default: derived from measured runs)")
      ->type_name("SECONDS")
      ->check(CLI::Validator(
          [](const std::string& text) {
            return std::strtod(text.c_str(), nullptr) > 0 ? "" : "give seconds above zero";
          },
          ""));
  auto* match = command.add_option("--match", request.match, "A failure is bad if its output matches")
                    ->type_name("REGEX");
  command.add_flag("--any-failure", request.any_failure, "Every failure is bad, not only the bad end's")
      ->excludes(match);
  command
      .add_option("--metric", arguments.common.metric,
                  "Judge a number: wall, cpu, max-rss, size:FILE, or one printed as NAME=VALUE")
      ->type_name("NAME");
  add_list(command, "--set", arguments.settings, "NAME=VALUE", "Set a parameter of the recipe");
  command
      .add_option("--run-via", arguments.common.run_via,
                  "Send steps that need a device through this, as in: 'ssh mac'")
      ->type_name("COMMAND");
  add_list(command, "--writable", arguments.common.writable, "DIR", "Keep what a test writes there");
  command.add_flag("--fresh", arguments.invocation.fresh, "Build and test again what earlier runs have");
  add_json_option(command, arguments);
  add_build_options(command, arguments);
  command.footer("The command to test goes after --, as in: -- llc -mtriple=amdgcn crash.ll");
}

void add_build_options(CLI::App& command, RunArguments& arguments) {
  BuildOptions& build = arguments.request.build;
  add_list(command, "--toolchain", arguments.request.toolchains, "PREFIX",
           "Use the toolchain installed there");
  command
      .add_option(
          "--builder", build.builder,
          fmt::format("{} (default: recognised from the repository)", fmt::join(builder_names(), ", ")))
      ->type_name("NAME");
  command.add_option("--build-command", build.command, "For the script and prebuilt builders")
      ->type_name("COMMAND");
  command
      .add_option("--layer", arguments.sources.layer,
                  "The stack's other layer: an installed LLVM, or a repository with its revision")
      ->type_name("PREFIX|DIR@REV|DIR@GOOD..BAD");
  command
      .add_flag("--pair-by-date", build.layer.by_date,
                "Where the other layer does not build, take its commit of the same date")
      ->needs("--layer");
  add_list(command, "--carry", arguments.sources.carries, "REV|PATCH",
           "Apply this to revisions that cannot be tested without it");
  add_list(command, "-D", arguments.definitions, "NAME=VALUE", "Set a CMake variable");
  add_list(command, "--cmake-option", build.cmake_options, "OPTION", "Pass any option to CMake");
  add_list(command, "--configure-option", build.configure_options, "OPTION",
           "Pass an option to GCC's configure");
  add_list(command, "--target", build.targets, "NAME", "Also build this target");
  command
      .add_option("--profile", arguments.profile,
                  "Default: fast, and the others if the bad end passes; release for a timing")
      ->check(CLI::IsMember({"fast", "optimised", "release"}).description(""))
      ->type_name("fast|optimised|release");
  command.add_option("--launcher", build.launcher, "Run compiles through this, as in: distcc")
      ->type_name("COMMAND");
  command.add_option("-j,--jobs", build.jobs, "Compiles at once (default: by cores and memory)")
      ->type_name("N");
}

void add_post_options(CLI::App& command, PostOptions& post) {
  command.add_option("--post", post.issue, "Put the report on a GitHub issue, with GITHUB_TOKEN or GH_TOKEN")
      ->type_name("OWNER/REPO#N");
  command.add_option("--github-url", post.api_url, "GitHub Enterprise's API (default: GITHUB_API_URL)")
      ->type_name("URL");
  add_publish_option(command, post.build_command);
}

void add_publish_option(CLI::App& command, BuildCommand& build_command) {
  command.add_flag_callback(
      "--publish-build-command", [&build_command] { build_command = BuildCommand::published; },
      "Put the build command into what is written for others to read");
}

void add_until_option(CLI::App& command, RunArguments& arguments) {
  command
      .add_option("--until", arguments.until, "Stop early: at the first likely commit, or where git would")
      ->check(CLI::IsMember({"lead", "narrowed", "verified"}).description(""))
      ->type_name("lead|narrowed|verified");
}

void add_goal_options(CLI::App& command, RunArguments& arguments) {
  command.add_option("--find", arguments.find, "Default: what the order of the two ends implies")
      ->check(CLI::IsMember({"cause", "fix", "both", "all"}).description(""))
      ->type_name("cause|fix|both|all");
  add_until_option(command, arguments);
}

void add_search_options(CLI::App& command, RunArguments& arguments) {
  add_goal_options(command, arguments);
  add_post_options(command, arguments.post);
  command
      .add_option("--build-dir", arguments.request.build_dir,
                  "Start from your own Ninja build, which is only read")
      ->type_name("DIR");
  command
      .add_option("--archive", arguments.request.archive,
                  "Take toolchains from `bisect archive add`, and compile the rest")
      ->type_name("DIR|URL");
  command.add_option("--strategy", arguments.strategy, "halve: by commit count, as git does")
      ->check(CLI::IsMember({"plan", "halve"}).description(""))
      ->type_name("plan|halve");
  command
      .add_option("--confirm-with", arguments.confirm_with,
                  "Also test each finding and its parent in this profile")
      ->check(CLI::IsMember({"fast", "optimised", "release"}).description(""))
      ->type_name("fast|optimised|release");
  command.add_flag("--dry-run", arguments.invocation.dry_run,
                   "Show the plan and the top suspects; build nothing");
  command.add_flag("--explain", arguments.request.explain,
                   "Also find the pass, reduce the input and compare the outputs");
  command.add_option("--log", arguments.sources.git_log, "Start from what `git bisect log` printed")
      ->type_name("FILE");
  command
      .add_option("--min-effect", arguments.least_percent,
                  "The smallest change of the metric that counts (default: 1)")
      ->type_name("PERCENT")
      ->check(CLI::PositiveNumber.description(""))
      ->needs("--metric");
}

}  // namespace bisect
