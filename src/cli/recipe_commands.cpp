// recipe list, show and new
#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "bisect/base/standard_input.h"
#include "recipes/draft/draft.h"
#include "recipes/load/load.h"
#include "src/cli/commands.h"

namespace bisect {
namespace {

struct RecipeArguments {
  std::string name;
  std::string from;
  std::string validate;
};

void show_recipe(const std::string& name) {
  if (!has(library_names(), name) && is_file(fs::path(name) / "recipe.toml")) {
    std::cout << printable(read_as_typed(fs::path(name) / "recipe.toml"));
    return;
  }
  if (!has(library_names(), name))
    throw UsageError("there is no shipped recipe '{}'.{}", name, suggestion(name, library_names()));
  for (const auto& [path, content] : library_files()) {
    if (path.starts_with(name + "/")) std::cout << fmt::format("==> {} <==\n{}\n", path, content);
  }
}

void new_recipe(const RecipeArguments& arguments, const Words& command) {
  const std::string& from = arguments.from;
  if (from.empty() == command.empty()) throw UsageError("give one of: --from FILE, or -- COMMAND.");
  if (!from.empty() && !is_file(from)) throw UsageError("--from {}: there is no such file.", from);
  Draft draft;
  if (from.empty()) {
    draft = draft_from_command(command, unread_file_on_standard_input());
  } else if (from.ends_with(".sh") || from.ends_with(".sh.txt")) {
    draft = draft_from_crash_script(from);
  } else {
    draft = draft_from_issue(from);
  }
  write_draft(draft, arguments.validate, arguments.name);
  const fs::path file = fs::path(arguments.name) / "recipe.toml";
  std::cout << printable(read_file(file));
  std::cerr << fmt::format("\nWrote {}; nothing was run. Read it, then try: bisect check --releases {}{}\n",
                           file.string(), draft.compares_output ? "--bad VERSION " : "",
                           shell_quote(arguments.name));
}

}  // namespace

void add_recipe_commands(CLI::App& app, Program& program) {
  const auto arguments = std::make_shared<RecipeArguments>();
  CLI::App& recipe =
      *app.add_subcommand("recipe", "Show the shipped recipes, or write a new one")->require_subcommand(1);
  recipe.add_subcommand("list", "List the shipped recipes")->callback([] {
    for (const auto& name : library_names())
      std::cout << fmt::format("{:<20}  {}\n", name, load_recipe({.recipe = name}).description);
  });
  CLI::App& show = *recipe.add_subcommand("show", "Print a recipe's files");
  add_value(show, "name RECIPE", arguments->name, "A shipped recipe, or a recipe folder")->required();
  show.callback([arguments] { show_recipe(arguments->name); });

  CLI::App& create = *recipe.add_subcommand("new", "Write a recipe folder from a command or a bug report");
  add_value(create, "folder DIR", arguments->name, "Where to write it")->required();
  add_value(create, "--from FILE", arguments->from,
            "A bug report as Markdown or plain text, or the .sh file of a Clang crash");
  add_value(create, "--validate COMMAND", arguments->validate, "A last step that judges the output");
  create.footer("Or give the command after --, as in: -- llc -mtriple=amdgcn crash.ll");
  create.callback([arguments, &program] { new_recipe(*arguments, program.command); });
}

}  // namespace bisect
