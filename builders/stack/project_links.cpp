#include "builders/stack/project_links.h"

#include <fmt/format.h>

namespace bisect {
namespace {

std::string as_binding(const Words& words) { return replace_all(shell_join(words), "$", "$$"); }

NinjaEdge moved_link(const NinjaEdge& link, const CMakeTree& project, const fs::path& llvm,
                     const std::string& linker) {
  const auto from_llvm = [&](const fs::path& path) -> std::string {
    if (path.is_absolute() && is_within(path, llvm)) return path.lexically_relative(llvm);
    return project.manifest().producer(path) == nullptr ? path : project.folder() / path;
  };
  const auto words_of = [&](const char* binding) {
    Words words = shell_split(ninja_unescape(link.binding(binding)));
    std::erase_if(words, [](const std::string& word) { return contains(word, "--dependency-file="); });
    for (auto& word : words) word = from_llvm(word);
    return words;
  };
  const std::string output = fs::path("bisect-holes/project") / fs::path(link.outputs.at(0)).filename();
  const std::string place = project.folder() / link.outputs[0];
  NinjaEdge edge{.outputs = {output},
                 .rule = link.rule + "_of_project",
                 .bindings = link.bindings,
                 .explicit_outputs = 1};
  for (const auto& input : link.inputs) edge.inputs.push_back(from_llvm(input));
  for (const auto& input : link.implicit) edge.implicit.push_back(from_llvm(input));
  Words flags = words_of("LINK_FLAGS");
  if (!linker.empty()) flags.push_back("-fuse-ld=" + linker);
  edge.bindings["LINK_FLAGS"] = as_binding(flags);
  edge.bindings["LINK_LIBRARIES"] = as_binding(words_of("LINK_LIBRARIES"));
  edge.bindings["TARGET_FILE"] = as_binding({output});
  edge.bindings["POST_BUILD"] =
      fmt::format("{} && {} && {}", as_binding({"mkdir", "-p", fs::path(place).parent_path()}),
                  as_binding({"rm", "-f", place}), as_binding({"cp", output, place}));
  edge.bindings.erase("RSP_FILE");
  return edge;
}

}  // namespace

std::optional<ProjectLinks> project_links(const CMakeTree& project, const Words& targets,
                                          const fs::path& llvm_folder, const std::string& linker) {
  const auto is_llvms = [&](const fs::path& path) {
    return path.is_absolute() && is_within(path, llvm_folder);
  };
  ProjectLinks links;
  for (const NinjaEdge* edge : project.manifest().closure(targets)) {
    if (contains(edge->binding("COMMAND"), llvm_folder.string())) return std::nullopt;
    if (std::ranges::none_of(edge->implicit, is_llvms)) continue;
    const bool is_plain = edge->binding("PRE_LINK") == ":" && edge->binding("POST_BUILD") == ":" &&
                          !project.manifest().rule(edge->rule).contains("rspfile");
    if (!edge->links_executable() || !is_plain || !has(targets, edge->outputs.at(0))) return std::nullopt;
    const NinjaEdge& link =
        links.statements.edges.emplace_back(moved_link(*edge, project, llvm_folder, linker));
    NinjaBindings& rule = links.statements.rules[link.rule] = project.manifest().rule(edge->rule);
    rule.erase("deps");
    rule.erase("depfile");
    links.outputs.push_back(link.outputs[0]);
    for (const Words* inputs : {&edge->inputs, &edge->implicit}) {
      std::ranges::copy_if(*inputs, std::back_inserter(links.parts), [&](const std::string& path) {
        return project.manifest().producer(path) != nullptr;
      });
    }
  }
  return links.outputs.size() == targets.size() ? std::optional(links) : std::nullopt;
}

}  // namespace bisect
