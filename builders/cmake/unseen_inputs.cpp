#include "builders/cmake/unseen_inputs.h"

#include <re2/re2.h>
#include <unordered_map>

#include "bisect/base/hash.h"
#include "bisect/base/interrupt.h"
#include "builders/cmake/read_graph.h"
#include "builders/common/toolchain_files.h"

namespace bisect {
namespace {

// Of one compile, or of one file that it includes. The paths are those of files that differ.
struct Compile {
  std::set<std::string> named;
  std::set<std::string> included;
  bool makes_up_names = false;

  [[nodiscard]] bool is_in_doubt() const {
    return makes_up_names || !std::includes(included.begin(), included.end(), named.begin(), named.end());
  }
};

// A file is known by the last word of its name, which survives any quoting.
std::string last_word_of(const std::string& path) {
  static const RE2 last(R"(([\w.+-]*)[^\w.+-]*$)", RE2::Latin1);
  std::string word;
  RE2::PartialMatch(path, last, &word);
  return word;
}

class Differences {
 public:
  Differences(fs::path folder, const FileHashes& files) : folder_(std::move(folder)), files_(files) {}

  void add(const std::string& path, bool comes_or_goes) {
    by_word_.emplace(last_word_of(path), path);
    if (comes_or_goes) coming_or_going_.emplace(last_word_of(path), path);
  }

  void note_input(const std::string& spelling, Compile& compile) {
    const auto [entry, is_new] = inputs_.try_emplace(spelling);
    if (is_new) entry->second = read_input_file((folder_ / spelling).lexically_normal());
    compile.named.insert(entry->second.named.begin(), entry->second.named.end());
    compile.included.insert(entry->second.included.begin(), entry->second.included.end());
    compile.makes_up_names |= entry->second.makes_up_names;
  }

  void note_flags(const std::string& flags, Compile& compile) const {
    for (const auto& flag : shell_split(flags)) {
      for (const auto& part : split(flag, ',')) name(by_word_, last_word_of(part), compile);
    }
  }

 private:
  using ByWord = std::multimap<std::string, std::string, std::less<>>;

  static void name(const ByWord& files, std::string_view word, Compile& compile) {
    for (auto [file, end] = files.equal_range(word); file != end; ++file) compile.named.insert(file->second);
  }

  [[nodiscard]] Compile read_input_file(const fs::path& path) const {
    Compile input;
    std::error_code gone;
    const std::string real = fs::weakly_canonical(path, gone);
    for (const std::string& spelling : {path.string(), real}) {
      if (by_word_.contains(last_word_of(spelling))) input.included.insert(spelling);
    }
    // A new file of this name may be found first, however the #include came by the name.
    name(coming_or_going_, last_word_of(path), input);
    if (!files_.contains(real) && !is_within(path, folder_)) return input;
    if (has(Words{".pch", ".gch"}, path.extension().string()) || !is_file(path)) return input;
    const std::string text = read_file(path);
    for (const auto line : lines_of(text)) {
      if (!trim(line).starts_with("//")) read_line(line, input);
    }
    return input;
  }

  void read_line(std::string_view line, Compile& input) const {
    static const RE2 assembler(R"((?i)incbin|\.include\s*\\?")", RE2::Latin1);
    static const RE2 asks_by_macro(R"(__has_include\w*\s*\(\s*[^"<\s])", RE2::Latin1);
    static const RE2 defines_it(R"(define\s+__has_include)", RE2::Latin1);
    input.makes_up_names |= RE2::PartialMatch(line, assembler) ||
                            (!coming_or_going_.empty() && RE2::PartialMatch(line, asks_by_macro) &&
                             !RE2::PartialMatch(line, defines_it));
    const auto in_word = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '+' || letter == '-';
    };
    for (size_t start = 0, end = 0; start < line.size(); start = end + 1) {
      for (end = start; end < line.size() && in_word(line[end]);) ++end;
      const std::string_view word = line.substr(start, end - start);
      // A word without a dot is nearly always an identifier, unless a string or a header's name ends with it.
      const char next = end < line.size() ? line[end] : ' ';
      if (contains(word, ".") || next == '"' || next == '\\' || (next == '>' && contains(line, "include")))
        name(by_word_, word, input);
    }
  }

  fs::path folder_;
  const FileHashes& files_;
  ByWord by_word_;
  ByWord coming_or_going_;
  std::unordered_map<std::string, Compile> inputs_;
};

}  // namespace

FileHashes hash_files(const std::vector<fs::path>& folders) {
  static const RE2 records(R"(\.git|\.ninja_\w+|CMakeFiles|.*\.(ninja|o|a|d|pch|gch))", RE2::Latin1);
  const auto is_wanted = [](const fs::path& path) {
    return !RE2::FullMatch(path.filename().string(), records);
  };
  FileHashes hashes;
  for (const auto& folder : folders) {
    for (const auto& name : files_under(folder, "", is_wanted)) {
      throw_if_interrupted();
      const fs::path path = folder / name;
      Hasher hasher;
      if (fs::is_symlink(path)) hasher.add(fs::read_symlink(path).string());
      hashes[path] = is_file(path) ? hasher.add_file(path).hex() : hasher.hex();
    }
  }
  return hashes;
}

Words objects_in_doubt(const SecondBuild& build, const FileHashes& first, const FileHashes& now) {
  const NinjaManifest manifest(build.folder, build.manifest_name);
  Differences differences(build.folder, now);
  for (const auto& [path, hash] : now) {
    if (!first.contains(path) || first.at(path) != hash) differences.add(path, !first.contains(path));
  }
  for (const auto& [path, hash] : first) {
    const bool is_yet_to_be_made =
        manifest.producer(fs::path(path).lexically_relative(build.folder)) != nullptr;
    if (!now.contains(path) && !is_yet_to_be_made) differences.add(path, true);
  }

  std::unordered_map<std::string, Compile> compiles;
  for (const NinjaEdge* edge : manifest.closure(build.targets)) {
    if (edge->binding("DEP_FILE").empty() || edge->inputs.empty() ||
        !build.served.contains(fs::path(edge->inputs[0]).filename()))
      continue;
    Compile& compile = compiles[edge->outputs.at(0)];
    for (const auto& input : inputs_of(*edge, build.folder)) differences.note_input(input, compile);
    for (const char* name : {"FLAGS", "DEFINES"})
      differences.note_flags(ninja_unescape(edge->binding(name)), compile);
  }
  visit_headers(build.folder, build.manifest_name, [&](const std::string& output, const std::string& header) {
    if (const auto found = compiles.find(output); found != compiles.end())
      differences.note_input(header, found->second);
  });

  Words outputs;
  for (const auto& [output, compile] : compiles) {
    if (compile.is_in_doubt()) outputs.push_back(output);
  }
  return outputs;
}

}  // namespace bisect
