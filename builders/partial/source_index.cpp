#include "builders/partial/source_index.h"

#include "bisect/model/file_kinds.h"
#include "builders/partial/symbols.h"

namespace bisect {
namespace {

// A file that defines a class's members is likelier to hold the rest of it than one that only uses it.
constexpr double weight_of_member = 10;

// Above any sum of shares of a symbol's words.
constexpr double score_of_declaration = 1000;

// A demangled symbol reads like a declaration.
Heading heading_of(const std::string& symbol) {
  const Outline outline = outline_of(demangled(symbol) + ";");
  return outline.headings.empty() ? Heading{} : outline.headings[0];
}

}  // namespace

void SourceIndex::add(size_t file, const fs::path& source, const Words& include_folders) {
  if (sources_.contains(file)) return;
  add_text(file, source, include_folders);
  sources_[file] = &texts_.at(source);
}

void SourceIndex::add_text(size_t file, const fs::path& path, const Words& include_folders) {
  const auto [entry, is_new] = texts_.try_emplace(path);
  Text& text = entry->second;
  if (!text.files.insert(file).second) return;
  if (is_new && is_file(path)) {
    text.outline = outline_of(read_file(path));
    text.outline.headings.push_back({.words = " " + path.stem().string() + " "});
    for (const Heading& heading : text.outline.headings) {
      for (const auto& [scope, name] : heading.names) declarations_[name].push_back({&text, &heading, scope});
    }
  }
  Words folders{path.parent_path()};
  append(folders, include_folders);
  for (const auto& name : text.outline.includes) {
    if (is_header_file(name)) continue;
    const auto folder = std::find_if(folders.begin(), folders.end(),
                                     [&](const fs::path& place) { return is_file(place / name); });
    if (folder != folders.end())
      add_text(file, (fs::path(*folder) / name).lexically_normal(), include_folders);
  }
}

// A symbol with C linkage has no scope, wherever it stands.
std::vector<const SourceIndex::Declaration*> SourceIndex::declarations_of(const DeclaredName& name) const {
  std::vector<const Declaration*> matching;
  const auto found = declarations_.find(name.name);
  if (found == declarations_.end()) return matching;
  for (const Declaration& declaration : found->second) {
    if (name.scope.empty() || declaration.scope == name.scope) matching.push_back(&declaration);
  }
  return matching;
}

SourceIndex::Files SourceIndex::defining(const DeclaredName& name) const {
  Files files;

  for (const Declaration* one : declarations_of(name)) {
    if (one->heading->has_body && one->scope == name.scope)
      files.insert(one->text->files.begin(), one->text->files.end());
  }
  return files;
}

SourceIndex::Files SourceIndex::defining(const std::string& symbol) const {
  const Heading wanted = heading_of(symbol);
  // Without a scope, the name may as well be that of a library's function.
  return wanted.names.empty() || wanted.names[0].scope.empty() ? Files{} : defining(wanted.names[0]);
}

// Failing a declaration, as for a vtable or what a macro makes, a file scores its share of all the mentions
// of each of the symbol's words. So rare words decide.
std::vector<size_t> SourceIndex::ranked_for(const std::string& symbol) const {
  const Heading wanted = heading_of(symbol);
  const Words words = split(wanted.words, ' ');
  std::map<size_t, double> scores;
  for (const auto& word : std::set(words.begin(), words.end())) {
    const std::string padded = " " + word + " ";
    std::map<const Text*, double> mentions;
    double total = 0;
    for (const auto& [path, text] : texts_) {
      for (const Heading& heading : text.outline.headings) {
        if (!contains(heading.words, padded)) continue;
        const double weight =
            !heading.names.empty() && heading.names.back().scope == word ? weight_of_member : 1;
        mentions[&text] += weight;
        total += weight;
      }
    }
    for (const auto& [text, weight] : mentions) {
      for (const size_t file : text->files) scores[file] += weight / total;
    }
  }
  for (const Declaration* one : declarations_of(wanted.names.empty() ? DeclaredName{} : wanted.names[0])) {
    const auto shared = std::count_if(words.begin(), words.end(),
                                      [&](const auto& word) { return one->heading->mentions(word); });
    const double score = score_of_declaration * (one->heading->has_body ? 2 : 1) + double(shared);
    for (const size_t file : one->text->files) scores[file] = std::max(scores[file], score);
  }
  std::vector<size_t> files;
  for (const auto& [file, score] : scores) files.push_back(file);
  std::stable_sort(files.begin(), files.end(), [&](size_t a, size_t b) { return scores[a] > scores[b]; });
  return files;
}

bool SourceIndex::spells(size_t file, const std::string& word) const {
  return sources_.at(file)->outline.strings.contains(word);
}

bool SourceIndex::may_act_at_start(size_t file, bool is_c) const {
  const Outline& outline = sources_.at(file)->outline;
  return outline.may_register_itself || (outline.has_objects_to_construct && !is_c);
}

}  // namespace bisect
