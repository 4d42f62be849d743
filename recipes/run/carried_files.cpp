#include "recipes/run/carried_files.h"

#include <re2/re2.h>

#include "bisect/model/file_kinds.h"

namespace bisect {
namespace {

constexpr std::uintmax_t largest_file_searched = 256 << 10;

bool is_build_file(const std::string& name) {
  static const RE2 build_file(R"((^|/)((GNUm|M|m)akefile|CMakeLists\.txt)$)", RE2::Latin1);
  return RE2::PartialMatch(name, build_file);
}

// Python names a module without its suffix.
void add_names_in(const std::string& text, std::set<std::string>& names) {
  static const RE2 word(R"((?:\b(import|from) +)?([\w.+-]+))", RE2::Latin1);
  re2::StringPiece rest(text);
  std::string keyword;
  for (std::string name; RE2::FindAndConsume(&rest, word, &keyword, &name);)
    names.insert(keyword.empty() ? name : name + ".py");
}

}  // namespace

std::set<std::string> files_to_carry(const RecipeSpec& spec, const std::set<std::string>& read_by_toolchain,
                                     std::set<std::string> read_by_others) {
  std::set<std::string> carried = read_by_toolchain;
  std::set<std::string> mentioned;
  for (const Words& command : all_commands(spec)) add_names_in(shell_join(command), mentioned);
  const auto take = [&](const std::string& name) {
    const fs::path file = fs::path(spec.folder) / name;
    // A link may lead to a hidden file, or out of the folder.
    const std::string real = fs::canonical(file).lexically_relative(spec.folder);
    if (is_hidden(real) || real.starts_with("../")) return false;
    if (is_hidden(name) || !(is_build_file(name) || mentioned.contains(file.filename()))) return false;
    carried.insert(name);
    if (fs::file_size(file) <= largest_file_searched) add_names_in(read_file(file), mentioned);
    return true;
  };
  while (std::erase_if(read_by_others, take) > 0) continue;
  std::erase_if(carried, [](const fs::path& name) { return has(name, ".git"); });
  return carried;
}

}  // namespace bisect
