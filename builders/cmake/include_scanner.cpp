#include "builders/cmake/include_scanner.h"

#include <re2/re2.h>

#include <functional>

#include "bisect/model/file_kinds.h"

namespace bisect {
namespace {

// A standard header is not read. This is roughly what one costs beside LLVM's own.
constexpr double standard_header_weight = 30000;

struct Directives {
  Words includes;  // with their opening quote or bracket
  double weight = 0;
  bool guarded = false;
  bool is_once = false;               // by #pragma
  Words macros;                       // those that it defines, but not for Windows alone
  std::vector<size_t> macros_before;  // by include: how many of them
  bool uses_debug_type = false;
  int debug_type_defined = 0;  // #define minus #undef
  bool defines_debug_type = false;
};

Directives read_directives(const std::string& text, bool is_header) {
  static const RE2 directive(R"(^#\s*(\w+)\s*([<"]?[^>"\s(]*))");
  static const RE2 for_windows(R"(#\s*if(def\s+|\s+defined\W+)(_WIN32|_MSC_VER)\)?)");
  Directives found;
  int depth = 0;
  int windows_only = 0;  // the depth inside such a stretch's #if, or zero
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
      found.guarded |=
          is_header && name == "ifndef" && depth == 0 && found.includes.empty() && !found.is_once;
      ++depth;
      if (windows_only == 0 && RE2::FullMatch(line, for_windows)) windows_only = depth;
    } else if (name == "endif" || name.starts_with("el")) {
      if (windows_only == depth) windows_only = 0;
      depth -= name == "endif" ? 1 : 0;
    } else if (name == "pragma" && argument == "once") {
      found.is_once = true;
    } else if (argument == "DEBUG_TYPE") {
      found.defines_debug_type = true;
      found.debug_type_defined += name == "define" ? 1 : -1;
    } else if (name == "define") {
      if (windows_only == 0) found.macros.push_back(argument);
    } else if (name == "include" && depth == (found.guarded ? 1 : 0) &&
               (is_header_file(argument) || (argument.starts_with('<') && !contains(argument, ".")))) {
      found.includes.push_back(argument);
      found.macros_before.push_back(found.macros.size());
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

  const bool is_header = is_header_file(path);
  const Directives directives = read_directives(read_file(path), is_header);
  bool sensitive =
      is_header && ((!directives.guarded && !directives.is_once) || directives.debug_type_defined > 0 ||
                    (directives.uses_debug_type && !directives.defines_debug_type));
  std::vector<size_t> includes;
  for (size_t i = 0; i < directives.includes.size(); ++i) {
    const Words macros(
        directives.macros.begin(),
        directives.macros.begin() + std::ptrdiff_t(is_header ? 0 : directives.macros_before[i]));
    const std::string header = locate(directives.includes[i], path, include_folders);
    // What a header from outside the project makes of a macro is not known.
    sensitive = sensitive || (header.empty() && !macros.empty() && directives.includes[i].starts_with('<'));
    if (header.empty()) continue;
    includes.push_back(scan(header, include_folders));
    sensitive = sensitive ||
                (is_header ? files_[includes.back()].macro_sensitive : may_heed(includes.back(), macros));
  }
  files_[number] = {path, directives.weight, std::move(includes), sensitive};
  return number;
}

bool IncludeScanner::may_heed(size_t header, const Words& macros) const {
  if (macros.empty()) return false;
  // These are the standard library's, whose headers are not read.
  if (std::any_of(macros.begin(), macros.end(),
                  [](auto& name) { return name.starts_with('_') || name == "NDEBUG"; }))
    return true;
  std::vector<size_t> headers = closure(header);
  headers.push_back(header);
  return std::any_of(headers.begin(), headers.end(), [&](size_t number) {
    const std::string text = is_file(files_[number].path) ? read_file(files_[number].path) : "";
    return std::any_of(macros.begin(), macros.end(), [&](auto& name) { return contains(text, name); });
  });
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
