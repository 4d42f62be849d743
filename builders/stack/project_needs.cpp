#include "builders/stack/project_needs.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/host.h"
#include "builders/stack/build_texts.h"

namespace bisect {

// A project asks for back ends by name, or for the native one, or for all that there are.
void add_projects_needs(const BuilderContext& project, const BuilderContext& llvm, LlvmNeeds& needs) {
  const std::string text = fmt::format("{}", fmt::join(build_texts(project), "\n"));
  for (const std::string name : {"mlir", "lld", "clang"}) {
    const RE2 use(fmt::format(R"((?i)find_package\s*\(\s*{0}\b|cmake/{0}\b|\s-l{0})", name), RE2::Latin1);
    if (RE2::PartialMatch(text, use) && llvm.repository.has_path(llvm.bad_end.tree, name))
      needs.library_projects.insert(name);
  }
  const std::string targets = llvm_folder(llvm.repository, llvm.bad_end).value_or("") + "lib/Target";
  for (const auto& name : llvm.repository.list(llvm.bad_end.tree, targets)) {
    const RE2 component("(?i)\\b(LLVM)?" + RE2::QuoteMeta(name) + "(CodeGen|AsmParser|Desc|Info)\\b",
                        RE2::Latin1);
    if (RE2::PartialMatch(text, component)) needs.back_ends.insert(name);
  }
  for (const auto& command : project.needs.commands) {
    for (const auto& word : command) {
      const std::string value = word.substr(word.find('=') + 1);
      if (RE2::FullMatch(value, R"(\w+(-\w+){2,3})") && !back_end_of(value).empty())
        needs.back_ends.insert(back_end_of(value));
    }
  }
  if (needs.back_ends.empty() || RE2::PartialMatch(text, RE2(R"((?i)\bnative(codegen)?\b)", RE2::Latin1)))
    needs.back_ends.insert(back_end_of(host_architecture()));
}

}  // namespace bisect
