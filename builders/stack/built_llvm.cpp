#include "builders/stack/built_llvm.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"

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
  auto failure = project_.configure(tree_.emplace(project_.settings(), site, log), site, missing);
  has_failed_ = failure.has_value();
  return failure;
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
  for (const auto& [name, needed] : project_.needs().tools) wanted.insert(needed.target);
  std::erase_if(wanted,
                [&](const std::string& target) { return tree.manifest().producer(target) == nullptr; });
  if (wanted.empty()) {
    throw UsageError(
        "the project uses nothing of the LLVM that was built for it. It must find LLVM with "
        "find_package(LLVM CONFIG), and link its targets.");
  }
  targets_.assign(wanted.begin(), wanted.end());
  tree.count_towards(project, targets);
  const TunedResult made = project_.make(tree, site_, targets_, "", *log_);
  has_failed_ = !made.result.ok();
  if (has_failed_) return tree.diagnose(made.result);
  shared_code_ = made.shared_code;
  return std::nullopt;
}

Words BuiltLlvm::link_flags() const {
  Words flags;
  for (const auto& archive : shared_code_) append(flags, shared_code_flags(root() / archive));
  return flags;
}

}  // namespace bisect
