#include "src/cli/run_options.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/base/standard_input.h"
#include "bisect/model/names.h"
#include "bisect/sandbox/sandbox.h"
#include "builders/registry.h"
#include "src/cli/commands.h"

namespace bisect {
namespace {

bool can_only_be_program(const std::string& word) {
  return word != "-" && word.find_first_of("./") == std::string::npos && !is_file(word) && !is_folder(word) &&
         nearest(word, library_names()).empty();
}

// `choices` is the names of the enumeration that the option takes: "plan|halve".
template <Named Enum, typename Value>
void add_choice(CLI::App& command, const std::string& name, const std::string& choices, Value& value,
                const std::string& help) {
  const auto set = [&value](const std::string& word) {
    const Enum chosen = parse_name<Enum>(word).value();
    value = chosen;
  };
  command.add_option_function<std::string>(name, set, help)
      ->check(CLI::IsMember(split(choices, '|')).description(""))
      ->type_name(choices);
}

// In `-- llc < a.ll` the shell opens the file for bisect, though it was meant for the command.
void pass_on_standard_input(RecipeSource& source, const RequestSources& sources, Words& notes) {
  const fs::path file = unread_file_on_standard_input();
  const auto is_that_file = [&](const std::string& name) {
    std::error_code absent;
    return name == "-" || fs::equivalent(name, file, absent);
  };
  if (file.empty() || source.command.empty() || is_that_file(sources.git_log) ||
      std::ranges::any_of(sources.carries, is_that_file))
    return;
  if (awaits_input(source.command)) {
    source.standard_input = file;
  } else {
    notes.push_back(
        fmt::format("The command has an input of its own, so it does not get {} from bisect's standard "
                    "input. If it should, quote the command with its '<'.",
                    file.filename().string()));
  }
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
  for (const auto& definition : arguments.definitions) {
    if (!contains(definition, "=")) throw UsageError("-D{0} has no value. Write -D{0}=ON.", definition);
    request.build.cmake_options.push_back("-D" + definition);
  }
  return request;
}

Request request_from(const RunArguments& arguments, const Words& command) {
  Request request = with_build_options(arguments);
  request.least_effect = arguments.least_percent / 100;
  // Wrappers tend to swallow the `--`, and a command without options does not need it.
  Words recipes = arguments.recipes;
  RecipeSource common = arguments.common;
  common.command = command;
  if (command.empty() && arguments.common.script.empty() && !recipes.empty() &&
      can_only_be_program(recipes[0]))
    std::swap(common.command, recipes);
  for (const auto& setting : arguments.settings) {
    if (!contains(setting, "=")) throw UsageError("--set {0} has no value. Write --set {0}=VALUE.", setting);
    common.settings[setting.substr(0, setting.find('='))] = setting.substr(setting.find('=') + 1);
  }
  RequestSources sources = arguments.sources;
  pass_on_standard_input(common, sources, request.notes);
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
  add_value(command, "--json FILE|-", arguments.json,
            "Write the report; with -, standard output holds nothing else");
}

void add_shared_options(CLI::App& command, RunArguments& arguments) {
  Request& request = arguments.request;
  const CLI::Validator not_empty(
      [](const std::string& text) { return trim(text).empty() ? "it is empty" : ""; }, "");
  add_value(command, "recipe RECIPE", arguments.recipes,
            "A shipped recipe, a recipe folder or .toml file, a test with RUN: lines, or a lit log");
  add_value(command, "--script FILE", arguments.common.script,
            "A `git bisect run` script, run in the checkout");
  add_value(command, "--validate COMMAND", arguments.common.validate,
            "Runs when the command succeeds; non-zero is a failure");
  command.add_flag("--compare-output", arguments.common.compares_output,
                   "Good is what the good end prints and returns, and bad what the bad end does");
  add_value(command, "--repo DIR", request.repository,
            "The repository, which is only read (default: the current one)");
  add_value(command, "--good REV", request.good, "A revision without the failure")->check(not_empty);
  add_value(command, "--bad REV", request.bad, "A revision with the failure; what it shows defines \"bad\"")
      ->check(not_empty);
  command.add_flag("--releases", request.releases, "Use the installed releases of LLVM, or of Halide");
  add_value(command, "--timeout SECONDS", request.timeout,
            "Past it, a run is a hang (default: derived from measured runs)")
      ->check(CLI::Validator(
          [](const std::string& text) {
            return std::strtod(text.c_str(), nullptr) > 0 ? "" : "give seconds above zero";
          },
          ""));
  auto* match = add_value(command, "--match REGEX", request.match, "A failure is bad if its output matches");
  command.add_flag("--any-failure", request.any_failure, "Every failure is bad, not only the bad end's")
      ->excludes(match);
  add_value(command, "--metric NAME", arguments.common.metric,
            "Judge a number: wall, cpu, max-rss, size:FILE, or one printed as NAME=VALUE");
  add_value(command, "--set NAME=VALUE", arguments.settings, "Set a parameter of the recipe");
  add_value(command, "--run-via COMMAND", arguments.common.run_via,
            "Send steps that need a device through this, as in: 'ssh mac'");
  add_value(command, "--writable DIR", arguments.common.writable, "Keep what a test writes there");
  command.add_flag("--fresh", arguments.invocation.fresh, "Build and test again what earlier runs have");
  add_json_option(command, arguments);
  add_build_options(command, arguments);
  command.footer("The command to test goes after --, as in: -- llc -mtriple=amdgcn crash.ll");
}

void add_build_options(CLI::App& command, RunArguments& arguments) {
  BuildOptions& build = arguments.request.build;
  add_value(command, "--toolchain PREFIX", arguments.request.toolchains, "Use the toolchain installed there");
  add_value(command, "--builder NAME", build.builder,
            fmt::format("{} (default: recognised from the repository)", fmt::join(builder_names(), ", ")));
  add_value(command, "--build-command COMMAND", build.command, "For the script and prebuilt builders");
  add_value(command, "--dependency DIR", build.dependencies,
            "A clone of something that the repository pins; the search goes on inside a bump of it");
  add_value(command, "--layer PREFIX|DIR@REV|DIR@GOOD..BAD", arguments.sources.layer,
            "The stack's other layer: an installed LLVM, or a repository with its revision");
  command
      .add_flag("--pair-by-date", build.layer.by_date,
                "Where the other layer does not build, take its commit of the same date")
      ->needs("--layer");
  add_value(command, "--carry REV|PATCH", arguments.sources.carries,
            "Apply this to revisions that cannot be tested without it");
  add_value(command, "-D NAME=VALUE", arguments.definitions, "Set a CMake variable");
  add_value(command, "--cmake-option OPTION", build.cmake_options, "Pass any option to CMake");
  add_value(command, "--configure-option OPTION", build.configure_options,
            "Pass an option to GCC's configure");
  add_value(command, "--target NAME", build.targets, "Also build this target");
  add_choice<Profile>(command, "--profile", "fast|optimised|release", arguments.request.build.profile,
                      "Default: fast, and the others if the bad end passes; release for a timing");
  add_value(command, "--launcher COMMAND", build.launcher, "Run compiles through this, as in: distcc");
  add_value(command, "-j,--jobs N", build.jobs, "Compiles at once (default: by cores and memory)");
}

void add_post_options(CLI::App& command, PostOptions& post) {
  add_value(command, "--post OWNER/REPO#N", post.issue,
            "Put the report on a GitHub issue, with GITHUB_TOKEN or GH_TOKEN");
  add_value(command, "--github-url URL", post.api_url, "GitHub Enterprise's API (default: GITHUB_API_URL)");
  add_publish_option(command, post.build_command);
}

void add_publish_option(CLI::App& command, BuildCommand& build_command) {
  command.add_flag_callback(
      "--publish-build-command", [&build_command] { build_command = BuildCommand::published; },
      "Put the build command into what is written for others to read");
}

void add_until_option(CLI::App& command, RunArguments& arguments) {
  add_choice<Until>(command, "--until", "lead|narrowed|verified", arguments.request.until,
                    "Stop early: at the first likely commit, or where git would");
}

void add_goal_options(CLI::App& command, RunArguments& arguments) {
  add_choice<Find>(command, "--find", "cause|fix|both|all", arguments.request.find,
                   "Default: what the order of the two ends implies");
  add_until_option(command, arguments);
}

void add_search_options(CLI::App& command, RunArguments& arguments) {
  add_goal_options(command, arguments);
  add_post_options(command, arguments.post);
  add_value(command, "--build-dir DIR", arguments.request.build_dir,
            "Start from your own Ninja build, which is only read");
  add_value(command, "--archive DIR|URL", arguments.request.archive,
            "Take toolchains from `bisect archive add`, and compile the rest");
  add_choice<Strategy>(command, "--strategy", "plan|halve", arguments.request.strategy,
                       "halve: by commit count, as git does");
  add_choice<Profile>(command, "--confirm-with", "fast|optimised|release", arguments.request.confirm_with,
                      "Also test each finding and its parent in this profile");
  command.add_flag("--dry-run", arguments.invocation.dry_run,
                   "Show the plan and the top suspects; build nothing");
  command.add_flag("--explain", arguments.request.explain,
                   "Also find the pass, reduce the input and compare the outputs");
  add_value(command, "--log FILE", arguments.sources.git_log, "Start from what `git bisect log` printed");
  add_value(command, "--min-effect PERCENT", arguments.least_percent,
            "The smallest change of the metric that counts (default: 1)")
      ->check(CLI::PositiveNumber.description(""))
      ->needs("--metric");
}

}  // namespace bisect
