#include "builders/cmake/rival_headers.h"

#include <re2/re2.h>

#include <set>
#include <unordered_set>

#include "bisect/base/interrupt.h"

namespace bisect {
namespace {

using Folders = std::set<std::string>;  // each ends with a slash

Words values_of(const RE2& option, const Words& flags) {
  Words values;
  for (size_t i = 0; i < flags.size(); ++i) {
    if (std::string value; RE2::FullMatch(flags[i], option, &value))
      values.push_back(value.empty() && i + 1 < flags.size() ? flags[++i] : value);
  }
  return values;
}

// From each '#' to the end of its line, with continuations. Searching only these halves the time.
std::string directives_in(const std::string& code) {
  std::string found;
  for (size_t start = code.find('#'), end = 0; start != std::string::npos; start = code.find('#', end)) {
    end = code.find('\n', start);
    while (end != std::string::npos && code[code.find_last_not_of('\r', end - 1)] == '\\')
      end = code.find('\n', end + 1);
    found.append(code, start, end - start) += '\n';
  }
  return found;
}

class RivalSearch {
 public:
  RivalSearch(const NinjaManifest& manifest, const fs::path& source, const fs::path& build_folder)
      : source_(source.string() + "/"), build_(build_folder.string() + "/") {
    std::map<std::string, Words> sources_by_flags;
    for (const auto& edge : manifest.edges()) {
      for (const auto& output : edge.rule == "CUSTOM_COMMAND" ? edge.outputs : Words{})
        generated_.insert((build_folder / output).lexically_normal());
      if (edge.compiles() && !edge.inputs.empty()) {
        sources_by_flags[edge.binding("INCLUDES") + " " + edge.binding("FLAGS")].push_back(
            (build_folder / edge.inputs[0]).lexically_normal());
      }
    }
    static const RE2 adds_folder("(?:-I|-isystem|-iquote|-idirafter)(.*)", RE2::Latin1);
    static const RE2 adds_file("(?:-include|-imacros)(.*)", RE2::Latin1);
    for (const auto& [text, sources] : sources_by_flags) {
      Words flags = shell_split(ninja_unescape(text));
      std::erase(flags, "-Xclang");
      Folders folders{"/usr/include/", "/usr/local/include/"};
      for (const auto& folder : values_of(adds_folder, flags))
        folders.insert((build_folder / folder / "").lexically_normal());
      Words& roots = sources_by_path_[folders];
      for (const auto& path : sources) roots.push_back(through_links(path));
      for (const auto& path : values_of(adds_file, flags))
        roots.push_back(through_links((build_folder / path).lexically_normal()));
      all_folders_.insert(folders.begin(), folders.end());
    }
    for (const auto& folder : all_folders_) index(folder);
  }

  std::string run() {
    for (const auto& [folders, sources] : sources_by_path_) follow(sources, folders);
    std::string text;
    for (const auto& line : lines_) text += line;
    return text;
  }

 private:
  // One spelling of a header, and the files that could answer to it under some target's search path.
  struct Lookup {
    std::string name;
    bool is_question = false;
    std::vector<std::pair<std::string, std::string>> answers;  // the folder, or "" if beside; and the file
  };

  // Trying every folder for every name would take a million calls for LLVM.
  void index(const std::string& folder) {
    std::set<std::string> entries{".", ".."};
    for (const auto& path : list_folder(folder)) entries.insert(path.filename());
    for (auto path = generated_.lower_bound(folder); path != generated_.end() && path->starts_with(folder);
         ++path)
      entries.insert(path->substr(folder.size(), path->find('/', folder.size()) - folder.size()));
    for (const auto& entry : entries) folders_with_[entry].push_back(folder);
  }

  [[nodiscard]] bool is_ours(const std::string& path) const {
    return path.starts_with(source_) || path.starts_with(build_);
  }

  [[nodiscard]] std::string portable(const std::string& path) const {
    return replace_all(replace_all(path, build_, "build/"), source_, "source/");
  }

  // The path with real folders, so that a file has one name however links loop. Each link on the way is
  // listed.
  std::string through_links(const fs::path& path) {
    if (!is_ours(path)) return path;
    const auto [folder, is_new] = real_folders_.try_emplace(path.parent_path());
    std::string& real_folder = folder->second;
    if (is_new) real_folder = through_links(path.parent_path());
    const fs::path named = real_folder / path.filename();
    if (!fs::is_symlink(named)) return named;
    const fs::path real = fs::weakly_canonical(named);
    lines_.insert(portable(named) + " -> " + portable(real) + "\n");
    return is_folder(real) ? real : named;
  }

  // `beside` is the includer's folder, or "" for angle brackets.
  const Lookup* look_up(const std::string& name, bool is_question, const fs::path& beside) {
    const auto file_in = [&](const fs::path& folder) {
      const std::string path = (folder / name).lexically_normal();
      return generated_.contains(path) ? path : is_file(path) ? through_links(path) : "";
    };
    const std::string kind = is_question ? "?" : "#";
    const auto [spelt, is_new_here] = by_includer_.try_emplace(kind + name + '\n' + beside.string());
    if (!is_new_here) return spelt->second;
    const std::string neighbour = beside.empty() && !name.starts_with('/') ? "" : file_in(beside);
    const auto [entry, is_new] =
        lookups_.try_emplace(kind + name + '\n' + neighbour, Lookup{name, is_question});
    Lookup& lookup = entry->second;
    if (is_new && !neighbour.empty()) lookup.answers.emplace_back("", neighbour);
    for (const auto& folder : is_new ? folders_with_[name.substr(0, name.find('/'))] : Words{}) {
      if (const std::string path = file_in(folder); !path.empty()) lookup.answers.emplace_back(folder, path);
    }
    return spelt->second = &lookup;
  }

  const std::vector<const Lookup*>& lookups_in(const std::string& file) {
    static const RE2 directive(
        R"((?:#\s*(?:include|import)|(__has_include))(?:_next)?[\s(]*([<"])([^>"\n]+))", RE2::Latin1);
    const auto [entry, is_new] = files_.try_emplace(file);
    // What Ninja generates is not there before the first build, and the answer must not depend on that.
    if (!is_new || !is_ours(file) || generated_.contains(file) || !is_file(file)) return entry->second;
    throw_if_interrupted();
    const std::string text = directives_in(read_file(file));
    re2::StringPiece rest(text);
    for (std::string question, quote, name; RE2::FindAndConsume(&rest, directive, &question, &quote, &name);)
      entry->second.push_back(
          look_up(name, !question.empty(), quote == "<" ? "" : fs::path(file).parent_path()));
    return entry->second;
  }

  void follow(Words unread, const Folders& folders) {
    std::unordered_set<const Lookup*> done;
    while (!unread.empty()) {
      const auto& lookups = lookups_in(unread.back());
      unread.pop_back();
      for (const Lookup* lookup : lookups) {
        if (!done.insert(lookup).second) continue;
        std::set<std::string_view> answers;
        for (const auto& [folder, path] : lookup->answers) {
          if ((folder.empty() || folders.contains(folder)) && answers.insert(path).second)
            unread.push_back(path);
        }
        if (answers.size() < (lookup->is_question ? 1 : 2)) continue;
        for (const auto answer : answers) {
          if (const std::string path(answer); is_ours(path))
            lines_.insert(lookup->name + ": " + portable(path) + "\n");
        }
      }
    }
  }

  std::string source_;
  std::string build_;
  std::set<std::string> generated_;
  std::map<Folders, Words> sources_by_path_;
  Folders all_folders_;
  std::unordered_map<std::string, Words> folders_with_;  // by what they hold
  std::unordered_map<std::string, Lookup> lookups_;
  std::unordered_map<std::string, const Lookup*> by_includer_;
  std::unordered_map<std::string, std::vector<const Lookup*>> files_;
  std::unordered_map<std::string, std::string> real_folders_;
  std::set<std::string> lines_;
};

}  // namespace

std::string rival_headers(const NinjaManifest& manifest, const fs::path& source,
                          const fs::path& build_folder) {
  return RivalSearch(manifest, source, build_folder).run();
}

}  // namespace bisect
