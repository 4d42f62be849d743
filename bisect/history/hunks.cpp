#include "bisect/history/hunks.h"

#include <re2/re2.h>

#include "bisect/base/function_trace.h"
#include "bisect/base/text.h"
#include "bisect/history/libgit2.h"

namespace bisect {
namespace {

std::vector<std::string_view> lines_with_ends(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty())
    text.remove_prefix(
        lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1)).size());
  return lines;
}

bool is_code(std::string_view line) {
  line = trim(line);
  return !line.empty() && !line.starts_with("//") && !line.starts_with("/*") && !line.starts_with("#include");
}

// The line itself, after the lines that open the blocks round it. Only the indentation is read.
std::vector<std::string_view> lines_around(const std::vector<std::string_view>& lines, size_t index) {
  std::vector<std::string_view> around;
  size_t depth = std::string_view::npos;
  for (size_t i = index + 1; i-- > 0 && depth > 0;) {
    const std::string_view line = trim(lines[i]);
    const size_t indent = lines[i].find_first_not_of(" \t");
    const bool is_label = line.ends_with(':') && !contains(line, "(");
    if (!is_code(line) || line.starts_with('#') || line.starts_with('*') || is_label || indent >= depth)
      continue;
    // A brace on a line of its own belongs to the next line above that stands as far left.
    const bool is_brace = line == "{" || line.starts_with('}');
    depth = indent + (is_brace ? 1 : 0);
    if (!is_brace) around.insert(around.begin(), line);
  }
  return around;
}

// "" if the line is not in a function.
std::string function_around(const std::vector<std::string_view>& lines, size_t index) {
  static const RE2 scope(R"(^(namespace|extern "C")\b)", RE2::Latin1);
  static const RE2 type(R"(^(?:class|struct)\s+(?:[A-Z_]+\s+)?(?:\w+::)*(\w+)[^(;]*$)", RE2::Latin1);
  static const RE2 definition(R"(^[^(=]*?((?:\w+::)?~?\w+)\s*\((.*))", RE2::Latin1);
  std::string owner;
  for (const auto line : lines_around(lines, index)) {
    if (RE2::PartialMatch(line, type, &owner) || (RE2::PartialMatch(line, scope) && !contains(line, "(")))
      continue;
    std::string name;
    std::string parameters;
    if (line.ends_with(';') || !RE2::PartialMatch(line, definition, &name, &parameters)) return "";
    return (owner.empty() ? "" : owner + "::") + name + "(" + first_parameter_type(parameters);
  }
  return "";
}

}  // namespace

std::vector<Hunk> hunks_between(const std::string& before, const std::string& after) {
  git::start();
  git_diff_options options{.version = GIT_DIFF_OPTIONS_VERSION, .flags = GIT_DIFF_FORCE_TEXT};
  std::vector<Hunk> hunks;
  const auto note = [](const git_diff_delta* /*delta*/, const git_diff_hunk* hunk, void* list) {
    static_cast<std::vector<Hunk>*>(list)->push_back(
        {size_t(hunk->old_start) + (hunk->old_lines == 0 ? 1 : 0), size_t(hunk->old_lines),
         size_t(hunk->new_start) + (hunk->new_lines == 0 ? 1 : 0), size_t(hunk->new_lines)});
    return 0;
  };
  git::check(git_diff_buffers(before.data(), before.size(), nullptr, after.data(), after.size(), nullptr,
                              &options, nullptr, nullptr, note, nullptr, &hunks),
             "compare two files");
  return hunks;
}

std::string undo_hunks(const std::string& before, const std::string& after, const std::vector<Hunk>& hunks) {
  const auto old_lines = lines_with_ends(before);
  const auto new_lines = lines_with_ends(after);
  std::string text;
  size_t next = 1;
  for (const Hunk& hunk : hunks) {
    for (; next < hunk.new_start; ++next) text += new_lines.at(next - 1);
    for (size_t i = 0; i < hunk.old_count; ++i) text += old_lines.at(hunk.old_start + i - 1);
    next += hunk.new_count;
  }
  for (; next <= new_lines.size(); ++next) text += new_lines[next - 1];
  return text;
}

std::string unified_diff(const std::string& before, const std::string& after, const std::string& name) {
  git::start();
  git::Handle<git_patch, git_patch_free> patch;
  git::check(git_patch_from_buffers(patch.out(), before.data(), before.size(), name.c_str(), after.data(),
                                    after.size(), name.c_str(), nullptr),
             "compare two files");
  git_buf buffer{};
  git::check(git_patch_to_buf(&buffer, patch.get()), "compare two files");
  std::string text(buffer.ptr, buffer.size);
  git_buf_dispose(&buffer);
  return text;
}

EditedFunctions functions_edited(const std::string& before, const std::string& after) {
  EditedFunctions edited;
  const auto note = [&](const std::vector<std::string_view>& lines, size_t start, size_t count) {
    for (size_t i = start - 1; i < start - 1 + count && i < lines.size(); ++i) {
      if (!is_code(lines[i])) continue;
      const std::string name = function_around(lines, i);
      if (!name.empty()) edited.names.insert(name);
      edited.and_more = edited.and_more || name.empty();
    }
  };
  const auto old_lines = lines_of(before);
  const auto new_lines = lines_of(after);
  for (const Hunk& hunk : hunks_between(before, after)) {
    note(old_lines, hunk.old_start, hunk.old_count);
    note(new_lines, hunk.new_start, hunk.new_count);
  }
  return edited;
}

}  // namespace bisect
