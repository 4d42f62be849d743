#include "builders/stack/build_texts.h"

#include <re2/re2.h>

#include "bisect/history/pin_names.h"
#include "bisect/model/file_kinds.h"

namespace bisect {

Words build_texts(const BuilderContext& project) {
  static const RE2 script(R"((^|/)(DEPS|GNUmakefile|Makefile|meson\.build|build\.rs|setup\.py)$|\.(sh|mk)$)",
                          RE2::Latin1);
  Words texts{project.options.command};
  Words files = setup_files(project.repository, project.bad_end.tree);
  std::erase_if(files, [](const std::string& path) {
    return is_hidden(path) || !(is_build_script(path) || RE2::PartialMatch(path, script));
  });
  for (const auto& word : shell_split(project.options.command)) {
    const std::string path = fs::path(word).lexically_normal();
    if (is_file(path) && !has(read_file(path), '\0')) texts.push_back(read_file(path));
    if (!path.empty() && !path.starts_with('/') && !path.starts_with('.')) files.push_back(path);
  }
  for (const auto& path : files)
    texts.push_back(project.repository.read(project.bad_end.tree, path).value_or(""));
  return texts;
}

bool takes_built_llvm(const BuilderContext& project, const PinPlace& pin, bool is_named) {
  static const RE2 package(R"(find_package\s*\(\s*(\w*LLVM|MLIR|LLD|Clang)\b)", RE2::Latin1);
  for (const auto& text : build_texts(project)) {
    if (contains(text, "BISECT_LLVM")) return true;
  }
  // One that can do both compiles its submodule, unless it is told otherwise.
  const RE2 own_copy(RE2::QuoteMeta(pin.file) + R"(/llvm["\s)])", RE2::Latin1);
  bool finds_package = false;
  for (const auto& path : setup_files(project.repository, project.bad_end.tree)) {
    const std::string code =
        is_build_script(path) ? project.repository.read(project.bad_end.tree, path).value_or("") : "";
    if (pin.is_submodule() && RE2::PartialMatch(code, own_copy)) return false;
    finds_package |= RE2::PartialMatch(code, package);
  }
  return project.options.command.empty() ? finds_package : is_named;
}

}  // namespace bisect
