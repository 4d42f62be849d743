#include "builders/ninja/ninja_programs.h"

namespace bisect {
namespace {

std::vector<Words> simple_commands_of(const NinjaEdge& edge) {
  std::vector<Words> commands(1);
  for (const auto& token :
       shell_tokens(ninja_unescape(edge.binding("POST_BUILD") + edge.binding("COMMAND")))) {
    if (token.is_operator) {
      commands.emplace_back();
    } else {
      commands.back().push_back(token.text);
    }
  }
  return commands;
}

// Whatever links or copies a file takes the old name and then the new one as its last arguments.
void add_second_names(const NinjaEdge& edge, const fs::path& build_folder,
                      std::map<std::string, NinjaProgram>& programs) {
  fs::path folder = build_folder;
  for (const Words& command : simple_commands_of(edge)) {
    if (command.size() == 2 && command[0] == "cd") folder /= command[1];
    if (command.size() < 3 || command.back().starts_with('-')) continue;
    const auto original = programs.find(fs::path(command[command.size() - 2]).filename());
    const fs::path path = (folder / command.back()).lexically_normal();
    if (original == programs.end() || !is_within(path, build_folder) || !path.has_filename() ||
        is_folder(path))
      continue;
    NinjaProgram program{path.lexically_relative(build_folder), original->second.targets};
    if (!has(program.targets, edge.outputs.at(0))) program.targets.push_back(edge.outputs[0]);
    programs.emplace(path.filename(), std::move(program));
  }
}

}  // namespace

std::map<std::string, NinjaProgram> programs_of(const NinjaManifest& manifest) {
  std::map<std::string, NinjaProgram> programs;
  for (const auto& edge : manifest.edges()) {
    const bool makes_program = edge.links_executable() || edge.rule.starts_with("CMAKE_SYMLINK_EXECUTABLE");
    if (makes_program && !edge.outputs.empty())
      programs.emplace(fs::path(edge.outputs[0]).filename(),
                       NinjaProgram{edge.outputs[0], {edge.outputs[0]}});
  }
  for (const auto& edge : manifest.edges()) {
    if (!edge.compiles() && !edge.outputs.empty()) add_second_names(edge, manifest.folder(), programs);
  }
  return programs;
}

}  // namespace bisect
