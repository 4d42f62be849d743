#include "builders/cmake/rival_headers.h"

#include <re2/re2.h>

#include <set>
#include <unordered_set>

#include "bisect/base/interrupt.h"

namespace bisect {
namespace {

class RivalSearch {
 public:
  RivalSearch(const NinjaManifest& manifest, const fs::path& source, const fs::path& build_folder)
      : source_(source.string() + "/"), build_(build_folder.string() + "/") {
    std::set<std::string> bindings;
    for (const auto& edge : manifest.edges()) {
      if (edge.rule == "CUSTOM_COMMAND") {
        for (const auto& output : edge.outputs) generated_.insert((build_folder / output).lexically_normal());
      }
      if (!edge.compiles() || edge.inputs.empty()) continue;
      bindings.insert({edge.binding("INCLUDES"), edge.binding("FLAGS")});
      visit((build_folder / edge.inputs[0]).lexically_normal());
    }
    std::set<fs::path> folders{"/usr/include/", "/usr/local/include/"};
    for (const auto& flags : bindings) {
      for (const auto& folder : folders_in(flags))
        folders.insert((build_folder / folder / "").lexically_normal());
    }
    for (const auto& folder : folders) add_folder(folder);
  }

  std::string run() {
    while (!unread_.empty()) {
      throw_if_interrupted();
      const fs::path file = std::move(unread_.back());
      unread_.pop_back();
      // What Ninja generates is not there before the first build, and the answer must not depend on that.
      if (!generated_.contains(file) && is_file(file)) read(file);
    }
    std::string text;
    for (const auto& line : lines_) text += line;
    return text;
  }

 private:
  static Words folders_in(const std::string& flags) {
    static const RE2 option("(?:-I|-isystem|-iquote|-idirafter)(.*)", RE2::Latin1);
    const Words words = shell_split(ninja_unescape(flags));
    Words folders;
    for (size_t i = 0; i < words.size(); ++i) {
      if (std::string folder; RE2::FullMatch(words[i], option, &folder))
        folders.push_back(folder.empty() && i + 1 < words.size() ? words[++i] : folder);
    }
    return folders;
  }

  void add_folder(const fs::path& folder) {
    std::set<std::string> entries{".", ".."};
    for (const auto& path : list_folder(folder)) entries.insert(path.filename());
    const std::string prefix = folder;
    for (auto path = generated_.lower_bound(prefix); path != generated_.end() && path->starts_with(prefix);
         ++path)
      entries.insert(path->substr(prefix.size(), path->find('/', prefix.size()) - prefix.size()));
    for (const auto& entry : entries) folders_with_[entry].push_back(folder);
  }

  [[nodiscard]] bool exists(const std::string& path) const {
    return generated_.contains(path) || is_file(path);
  }
  [[nodiscard]] bool is_ours(const std::string& path) const {
    return path.starts_with(source_) || path.starts_with(build_);
  }

  [[nodiscard]] std::string portable(const std::string& path) const {
    return replace_all(replace_all(path, build_, "build/"), source_, "source/");
  }

  void visit(const std::string& path) {
    if (is_ours(path) && seen_.insert(path).second) unread_.push_back(path);
  }

  const std::set<std::string>& on_search_path(const std::string& name) {
    const auto [known, is_new] = found_.try_emplace(name);
    if (!is_new) return known->second;
    for (const auto& folder : folders_with_[name.substr(0, name.find('/'))]) {
      if (const std::string path = (folder / name).lexically_normal(); exists(path))
        known->second.insert(path);
    }
    return known->second;
  }

  void read(const fs::path& file) {
    static const RE2 directive(R"((#\s*(?:include|import)|__has_include)(?:_next)?[\s(]*([<"])([^>"\n]+))",
                               RE2::Latin1);
    if (const fs::path real = fs::canonical(file); real != file)
      lines_.insert(portable(file) + " -> " + portable(real) + "\n");
    const std::string text = read_file(file);
    re2::StringPiece rest(text);
    for (std::string word, quote, name; RE2::FindAndConsume(&rest, directive, &word, &quote, &name);) {
      const bool is_question = word.starts_with('_');
      if (!asked_.insert(word.substr(0, 1) + name + '\n' + (quote == "<" ? "" : file.parent_path().string()))
               .second)
        continue;
      std::set<std::string> answers = on_search_path(name);
      const std::string beside = quote == "<" ? "" : (file.parent_path() / name).lexically_normal();
      if (!beside.empty() && exists(beside)) answers.insert(beside);
      for (const auto& path : answers) visit(path);
      if (answers.size() > (is_question ? 0 : 1)) note_rivals(name, answers);
    }
  }

  void note_rivals(const std::string& name, const std::set<std::string>& answers) {
    for (const auto& path : answers) {
      if (is_ours(path)) lines_.insert(name + ": " + portable(path) + "\n");
    }
  }

  std::string source_;
  std::string build_;
  std::set<std::string> generated_;
  std::unordered_map<std::string, std::vector<fs::path>> folders_with_;  // by what they hold
  std::unordered_map<std::string, std::set<std::string>> found_;
  std::unordered_set<std::string> seen_;
  std::unordered_set<std::string> asked_;
  std::vector<std::string> unread_;
  std::set<std::string> lines_;
};

}  // namespace

std::string rival_headers(const NinjaManifest& manifest, const fs::path& source,
                          const fs::path& build_folder) {
  return RivalSearch(manifest, source, build_folder).run();
}

}  // namespace bisect
