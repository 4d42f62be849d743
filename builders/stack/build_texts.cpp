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

}  // namespace bisect
