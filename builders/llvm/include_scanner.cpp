#include "builders/llvm/include_scanner.h"

#include <re2/re2.h>

#include <functional>

namespace bisect {
namespace {

// A standard header is not read. This is roughly what one costs beside LLVM's own.
constexpr double standard_header_weight = 30000;

struct Directives {
  Words includes;  // with their opening quote or bracket
  double weight = 0;
  bool guarded = false;
  bool defines_before_include = false;
  bool uses_debug_type = false;
  int debug_type_defined = 0;  // #define minus #undef
  bool defines_debug_type = false;
};

Directives read_directives(const std::string& text, bool is_header) {
  static const RE2 directive(R"(^#\s*(\w+)\s*([<"]?[^>"\s(]*))");
  Directives found;
  int depth = 0;
  bool defines = false;
  for (auto line : lines_of(text)) {
    line = trim(line);
    if (line.starts_with("//")) continue;
    found.weight += static_cast<double>(line.size());
    std::string name;
    std::string argument;
    if (!line.starts_with('#') || !RE2::PartialMatch(line, directive, &name, &argument)) {
      found.uses_debug_type |=
          !line.ends_with('\\') && (contains(line, "DEBUG(") || contains(line, "STATISTIC("));
    } else if (name.starts_with("if")) {
      found.guarded |= is_header && name == "ifndef" && depth == 0 && found.includes.empty();
      ++depth;
    } else if (name == "endif") {
      --depth;
    } else if (argument == "DEBUG_TYPE") {
      found.defines_debug_type = true;
      found.debug_type_defined += name == "define" ? 1 : -1;
    } else if (name == "define") {
      defines = true;
    } else if (name == "include" && depth == (found.guarded ? 1 : 0) &&
               (argument.ends_with(".h") || (argument.starts_with('<') && !contains(argument, ".")))) {
      found.includes.push_back(argument);
      found.defines_before_include |= defines;
    }
  }
  return found;
}

std::string locate(const std::string& include, const fs::path& includer, const Words& folders) {
  const std::string name = include.substr(1);
  if (include.starts_with('<')) return contains(name, ".") ? "" : include + ">";
  if (const fs::path beside = includer.parent_path() / name; is_file(beside))
    return beside.lexically_normal();
  for (const fs::path folder : folders) {
    if (is_file(folder / name)) return (folder / name).lexically_normal();
  }
  return "";  // not generated yet
}

}  // namespace

size_t IncludeScanner::scan(const std::string& path, const Words& include_folders) {
  const auto [known, is_new] = numbers_.emplace(path, files_.size());
  const size_t number = known->second;
  if (!is_new) return number;
  files_.push_back({.path = path, .weight = standard_header_weight});
  if (!is_file(path)) return number;

  const bool is_header = path.ends_with(".h");
  const Directives directives = read_directives(read_file(path), is_header);
  bool sensitive = is_header ? !directives.guarded || directives.debug_type_defined > 0 ||
                                   (directives.uses_debug_type && !directives.defines_debug_type)
                             : directives.defines_before_include;
  std::vector<size_t> includes;
  for (const auto& include : directives.includes) {
    const std::string header = locate(include, path, include_folders);
    if (header.empty()) continue;
    includes.push_back(scan(header, include_folders));
    sensitive = sensitive || (is_header && files_[includes.back()].macro_sensitive);
  }
  files_[number] = {path, directives.weight, std::move(includes), sensitive};
  return number;
}

std::vector<size_t> IncludeScanner::closure(size_t number) const {
  std::vector<size_t> order;
  std::vector<bool> seen(files_.size());
  const std::function<void(size_t)> visit = [&](size_t includer) {
    for (const size_t header : files_[includer].includes) {
      if (seen[header]) continue;
      seen[header] = true;
      order.push_back(header);
      visit(header);
    }
  };
  visit(number);
  return order;
}

}  // namespace bisect
