#include "builders/stack/cmake_over_llvm.h"

#include <re2/re2.h>

#include "bisect/base/host.h"
#include "builders/cmake/cmake_builder.h"
#include "builders/stack/stack_builder.h"

namespace bisect {
namespace {

// A project asks for back ends by name, or for the native one, or for all that there are.
void add_projects_needs(const BuilderContext& project, const BuilderContext& llvm, LlvmNeeds& needs) {
  std::string text;
  for (const auto& folder : project.repository.list(project.bad_end.tree, ""))
    text += project.repository
                .read(project.bad_end.tree, folder == "CMakeLists.txt" ? folder : folder + "/CMakeLists.txt")
                .value_or("");
  const std::string targets = llvm_folder(llvm.repository, llvm.bad_end).value_or("") + "lib/Target";
  for (const auto& name : llvm.repository.list(llvm.bad_end.tree, targets)) {
    const RE2 component("(?i)\\b(LLVM)?" + RE2::QuoteMeta(name) + "(CodeGen|AsmParser|Desc|Info)\\b");
    if (RE2::PartialMatch(text, component)) needs.back_ends.insert(name);
  }
  for (const auto& command : project.needs.commands) {
    for (const auto& word : command) {
      const std::string value = word.substr(word.find('=') + 1);
      if (RE2::FullMatch(value, R"(\w+(-\w+){2,3})") && !back_end_of(value).empty())
        needs.back_ends.insert(back_end_of(value));
    }
  }
  if (needs.back_ends.empty() || RE2::PartialMatch(text, R"((?i)\bnative(codegen)?\b)"))
    needs.back_ends.insert(back_end_of(host_architecture()));
}

}  // namespace

std::unique_ptr<Builder> make_cmake_over_llvm_builder(const BuilderContext& context) {
  return make_stack_builder(context, {make_cmake_builder, add_projects_needs});
}

}  // namespace bisect
