#include "builders/stack/built_llvm.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "builders/stack/build_texts.h"
#include "builders/stack/project_links.h"

namespace bisect {

std::string BuiltLlvm::key() const { return Hasher().add(project_.key()).add_all(project_.features()).hex(); }

std::string BuiltLlvm::description() const {
  const auto& back_ends = project_.needs().back_ends;
  return fmt::format("LLVM's libraries{}{}", back_ends.empty() ? "" : " for ", fmt::join(back_ends, ", "));
}

std::optional<Unbuildable> BuiltLlvm::configure(const BuildSite& site, Log& log,
                                                std::set<std::string>& missing) {
  site_ = site;
  log_ = &log;
  return project_.configure(tree_.emplace(project_.settings(), site, log), site, missing);
}

std::optional<Unbuildable> BuiltLlvm::provide(const CMakeTree& project, const Words& targets) {
  CMakeTree& tree = tree_.value();
  const RE2 tool(RE2::QuoteMeta(root().string()) + R"(/(bin/[\w.+-]+))", RE2::Latin1);
  std::set<std::string> wanted;
  for (const NinjaEdge* edge : project.manifest().closure(targets)) {
    for (const fs::path input : edge->implicit) {
      if (is_within(input, root())) wanted.insert(input.lexically_relative(root()));
    }
    const std::string command = ninja_unescape(edge->binding("COMMAND"));
    re2::StringPiece rest(command);
    for (std::string name; RE2::FindAndConsume(&rest, tool, &name);) wanted.insert(name);
  }
  if (wanted.empty() && project_.needs().tools.empty() && upper_.llvm_source.value().pin_file.empty()) {
    throw UsageError(
        "the project uses nothing of the LLVM that was built for it. It must find LLVM with "
        "find_package(LLVM CONFIG), and link its targets.");
  }
  tree.count_towards(project, targets);
  return make_with_tools(std::move(wanted));
}

// All the libraries, and of the many programs only those that builds run or that the project's files name.
std::optional<Unbuildable> BuiltLlvm::provide_all() {
  static const RE2 for_builds("llvm-config|FileCheck|.*-tblgen");
  const std::string text = fmt::format("{}", fmt::join(build_texts(upper_), "\n"));
  std::set<std::string> wanted;
  for (const NinjaEdge& edge : tree_.value().manifest().edges()) {
    const fs::path output = edge.outputs.at(0);
    const std::string name = output.filename();
    const bool is_tool = edge.links_executable() && *output.begin() == "bin" &&
                         (RE2::FullMatch(name, for_builds) || contains(text, "bin/" + name));
    if (is_tool || (contains(edge.rule, "_LIBRARY_LINKER_") && *output.begin() == "lib" &&
                    !contains(edge.rule, "_MODULE_")))
      wanted.insert(output);
  }
  return make_with_tools(std::move(wanted));
}

std::optional<Unbuildable> BuiltLlvm::make_with_tools(std::set<std::string> wanted) {
  for (const auto& [name, needed] : project_.needs().tools) wanted.insert(needed.target);
  // A project may include a generated header of a library that it does not link.
  wanted.insert({"intrinsics_gen", "mlir-headers"});
  std::erase_if(wanted, [&](const std::string& target) {
    return tree_.value().manifest().producer(target) == nullptr;
  });
  targets_.assign(wanted.begin(), wanted.end());
  return make_own(targets_);
}

std::optional<Unbuildable> BuiltLlvm::make_own(const Words& targets, const Words& for_now) {
  if (targets.empty()) return std::nullopt;
  const TunedResult made = project_.make(tree_.value(), site_, targets, "", *log_, for_now);
  if (!made.result.ok()) return tree_->diagnose(made.result);
  shared_code_ = made.shared_code;
  return std::nullopt;
}

std::optional<Unbuildable> BuiltLlvm::make_project(const CMakeTree& project, const Words& targets,
                                                   const MakeTargets& make) {
  CMakeTree& tree = tree_.value();
  const auto links = site_.partial
                         ? project_links(project, targets, root(), project_.settings().compiler.fast_linker())
                         : std::nullopt;
  if (links) {
    tree.add_steps(links->statements);
    tree.build_in_part(links->outputs, project_.partial_rules(site_));
  }
  if (!links || !tree.holes()) return LlvmLayer::make_project(project, targets, make);
  Words headers;
  for (const NinjaEdge* edge : tree.manifest().closure(links->outputs)) {
    if (edge->rule == "CUSTOM_COMMAND") headers.push_back(edge->outputs.at(0));
  }
  if (auto failure = headers.empty() ? std::nullopt : make_own(links->outputs, headers)) return failure;
  if (auto failure = make(links->parts)) return failure;
  // The project's folder may hold a whole program, which only a new link replaces.
  for (const auto& output : links->outputs) tree.remove_output(output);
  return make_own(links->outputs);
}

Words BuiltLlvm::link_flags() const {
  Words flags;
  for (const auto& archive : shared_code_) append(flags, shared_code_flags(root() / archive));
  return flags;
}

}  // namespace bisect
