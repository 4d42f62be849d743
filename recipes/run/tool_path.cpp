#include "recipes/run/tool_path.h"

#include <fmt/format.h>

#include "bisect/base/host.h"

namespace bisect {
namespace {

// The programs on the user's PATH, and whatever the recipe's words may name.
std::set<std::string> names_in_reach(const RecipeSpec& spec, bool with_path) {
  std::set<std::string> names;
  for (const auto& command : all_commands(spec)) {
    for (const auto& word : command) {
      const std::string name = word.substr(word.rfind('=') + 1);
      if (!contains(name, "/")) names.insert(name);
    }
  }
  for (const auto& folder : with_path ? split(environment_variable("PATH"), ':') : Words{}) {
    for (const auto& program : list_folder(folder)) names.insert(program.filename());
  }
  return names;
}

}  // namespace

ToolPath::ToolPath(const RecipeSpec& spec, const Toolchain& toolchain, fs::path folder)
    : spec_(spec), toolchain_(toolchain), folder_(std::move(folder)) {}

void ToolPath::lay_out(bool is_watched) const {
  fs::create_directories(folder_ / "versions");
  const bool needs_relays = guards() && !is_watched;
  std::set<std::string> names = names_in_reach(spec_, needs_relays);
  for (const auto& [name, path] : toolchain_.tools) names.insert(name);
  names.insert(toolchain_.left_out.begin(), toolchain_.left_out.end());
  for (const auto& name : names) add(name, needs_relays);
}

void ToolPath::add(const std::string& name, bool needs_relay) const {
  const auto target = tool(name);
  if (!target && !lacks(name)) return;
  const bool has_version = bare_tool_name(name) != name && (!target || target->filename() != name);
  // A tool may be a wrapper that calls the system's by its version.
  if (has_version && target && is_script(*target) && find_program(name)) return;
  const fs::path link = has_version ? folder_ / "versions" / name : folder_ / name;
  // Clang would not know its language from a name that is the user's own.
  const bool is_decorated = target && !toolchain_.tools.contains(name) &&
                            !has(Words{"", bare_tool_name(name)}, undecorated_tool_name(name));
  if (!target || is_decorated || (needs_relay && is_under_test(name))) {
    fs::create_symlink(relay_for(name), link);
  } else if (target->filename() != name || !has(toolchain_.search_path, target->parent_path())) {
    fs::create_symlink(*target, link);
  }
}

fs::path ToolPath::relay_for(const std::string& name, const std::string& alias) const {
  auto target = tool(name);
  // Clang takes its target and its language from the name that it is started by.
  const bool keeps_alias = target && !alias.empty() && alias != name && !is_script(*target);
  fs::path relay = folder_ / "relays" / (keeps_alias ? alias : name);
  if (is_file(relay)) return relay;
  if (keeps_alias) {
    fs::create_directories(folder_ / "aliases");
    fs::create_symlink(*target, folder_ / "aliases" / alias);
    target = folder_ / "aliases" / alias;
  }
  const auto mark = [&](const char* file) { return shell_quote((folder_ / file).string()); };
  if (target) {
    write_file(relay, fmt::format("#!/bin/sh\n: >{}\nexec {} \"$@\"\n", mark(".relayed"),
                                  shell_quote(target->string())));
  } else {
    write_file(relay, fmt::format("#!/bin/sh\necho {} >{}\nexit 125\n", shell_quote(name), mark(".lacking")));
  }
  make_executable(relay);
  return relay;
}

std::string ToolPath::value(bool is_for_validator) const {
  std::string path = folder_.string() + ":";
  if (!is_for_validator) path += (folder_ / "versions").string() + ":";
  for (const auto& folder : toolchain_.search_path) path += folder.string() + ":";
  return path + environment_variable("PATH");
}

// Only a folder that would be shadowed goes in front, because the system's programs get this path too.
Environment ToolPath::library_paths() const {
  Environment paths;
  for (const char* variable : {"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"}) {
    const Words theirs = split(environment_variable(variable), ':');
    const auto is_shadowed = [&](const fs::path& library) {
      const std::string name = library.filename();
      return (contains(name, ".so") || name.ends_with(".dylib")) &&
             std::ranges::any_of(theirs, [&](const std::string& folder) {
               return !folder.empty() && is_file(fs::path(folder) / name);
             });
    };
    std::string own;
    for (const auto& bin : theirs.empty() ? std::vector<fs::path>{} : toolchain_.search_path) {
      for (const fs::path& folder : {bin, bin / "../lib", bin / "../lib64", bin / ".."}) {
        const auto files = list_folder(folder);
        if (std::ranges::any_of(files, is_shadowed)) own += folder.string() + ":";
      }
    }
    if (!own.empty()) paths[variable] = own + environment_variable(variable);
  }
  return paths;
}

std::optional<fs::path> ToolPath::tool(const std::string& word) const {
  // A prefix such as /usr has other releases too, under their versions.
  Words names{fs::path(word).filename(), bare_tool_name(word)};
  if (has_everyday_programs(toolchain_) && family_of(word) != ToolFamily::none) std::swap(names[0], names[1]);
  for (const auto& name : names) {
    if (toolchain_.tools.contains(name)) return toolchain_.tools.at(name);
  }
  // A build lists only the tools that were asked for, but `clang++` comes with `clang`.
  for (const auto& folder :
       family_of(word) == ToolFamily::none ? std::vector<fs::path>{} : toolchain_.search_path) {
    if (is_executable(folder / bare_tool_name(word))) return folder / bare_tool_name(word);
  }
  const std::string plain = undecorated_tool_name(word);
  if (plain.empty() || plain == bare_tool_name(word) || toolchain_.left_out.contains(word))
    return std::nullopt;
  return tool(plain);
}

bool ToolPath::is_under_test(const std::string& name) const {
  if (!tool(name)) return false;
  if (!has_everyday_programs(toolchain_) || family_of(name) != ToolFamily::none) return true;
  const std::vector<Words> commands = all_commands(spec_);
  const bool is_of_a_family =
      is_of_family(toolchain_, ToolFamily::llvm) || is_of_family(toolchain_, ToolFamily::gcc);
  return !is_of_a_family && std::ranges::any_of(commands, [&](auto& command) { return has(command, name); });
}

std::vector<fs::path> ToolPath::places_of_tools() const {
  std::vector<fs::path> places{toolchain_.root, folder_};
  const bool has_own_folders = !has_everyday_programs(toolchain_);
  if (has_own_folders)
    places.insert(places.end(), toolchain_.search_path.begin(), toolchain_.search_path.end());
  for (const auto& [name, path] : toolchain_.tools) {
    if (has_own_folders ? !has(toolchain_.search_path, path.parent_path()) : is_under_test(name))
      places.push_back(path);
  }
  return places;
}

bool ToolPath::lacks(const std::string& word) const {
  if (!guards() || (contains(word, "/") && !contains(word, "bin/")) || tool(word)) return false;
  return toolchain_.left_out.contains(word) || is_of_family(toolchain_, family_of(word));
}

std::optional<fs::file_time_type> ToolPath::last_relayed() const {
  return is_file(folder_ / ".relayed") ? std::optional(fs::last_write_time(folder_ / ".relayed"))
                                       : std::nullopt;
}

std::string ToolPath::lacking_tool_started() const {
  return is_file(folder_ / ".lacking") ? std::string(trim(read_file(folder_ / ".lacking"))) : "";
}

}  // namespace bisect
