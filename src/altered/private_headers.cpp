#include "src/altered/private_headers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/history/declarations.h"
#include "bisect/model/file_kinds.h"

namespace bisect {

std::optional<Words> PrivateHeaders::readers_of(const std::string& header, const TreeEditor& editor) {
  const std::string text = editor.text(header).value_or("");
  const auto change = is_header_file(header)
                          ? declarations_changed(editor.base_text(header).value_or(""), text)
                          : std::nullopt;
  if (!change) return std::nullopt;
  const bool has_old_callers = !change->altered.empty() || !change->rewritten.empty();
  if (change->added.empty() && !has_old_callers) return Words{};
  if (include_guard(text).empty()) return std::nullopt;

  // A changed declaration matters wherever it is named, and a new body only where it is called.
  Words uses;
  for (const auto& name : change->altered) uses.push_back(name + R"(\b)");
  for (const auto& name : change->rewritten) uses.push_back(name + R"(\s*[(<])");
  const RE2 altered(fmt::format(R"(\b({}))", fmt::join(uses, "|")), RE2::Latin1);
  // Only a file that was edited too can call a function that is new.
  for (const auto& name : change->added) uses.push_back(name + R"(\b)");
  const RE2 any(fmt::format(R"(\b({}))", fmt::join(uses, "|")), RE2::Latin1);
  const Words edited = editor.edited_paths();
  const auto& users = graph_.users.at(header);
  Words readers;
  for (const auto& [path, units] : graph_.users) {
    if (units.empty() || !std::binary_search(users.begin(), users.end(), units[0]) || !is_source_file(path))
      continue;
    if (has(edited, path)) {
      if (RE2::PartialMatch(editor.text(path).value_or(""), any)) readers.push_back(path);
    } else if (has_old_callers) {
      const auto [source, is_new] = sources_.try_emplace(path);
      if (is_new) source->second = editor.base_text(path).value_or("");
      if (RE2::PartialMatch(source->second, altered)) readers.push_back(path);
    }
  }
  // A function that only other headers call is beyond reach.
  return readers.empty() && !change->rewritten.empty() ? std::nullopt : std::optional(readers);
}

void PrivateHeaders::confine(Words headers, TreeEditor& editor) {
  // A header with more users may be included by one with fewer, so its copy must be read first.
  std::stable_sort(headers.begin(), headers.end(), [&](const std::string& a, const std::string& b) {
    return graph_.users.at(a).size() > graph_.users.at(b).size();
  });
  std::map<std::string, std::string> preambles;
  for (const auto& header : headers) {
    const Words readers = readers_of(header, editor).value_or(Words{});
    const std::string text = editor.text(header).value_or("");
    const fs::path copy = fs::path(header).replace_extension(".moved.h");
    const auto change = declarations_changed(editor.base_text(header).value_or(""), text);
    editor.restore(header);
    if (!readers.empty()) editor.put(copy, with_forced_inlining(text, change.value().rewritten));
    // A precompiled header may hold the original. The error makes the build compile this file without it.
    for (const auto& reader : readers)
      preambles[reader] +=
          fmt::format("#ifdef {}\n#error\n#endif\n#include \"{}\"\n", include_guard(text),
                      ("/" / copy).lexically_relative(("/" / fs::path(reader)).parent_path()).string());
  }
  for (const auto& [reader, preamble] : preambles)
    editor.put(reader, preamble + "#line 1\n" + editor.text(reader).value_or(""));
}

}  // namespace bisect
