#include "recipes/run/files_read.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <deque>
#include <fstream>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/base/secret_spellings.h"
#include "bisect/base/secrets.h"
#include "bisect/model/file_kinds.h"

namespace bisect {
namespace {

constexpr std::uintmax_t largest_hashed_file = 16 << 20;
constexpr std::uintmax_t largest_settings_file = 16 << 10;
constexpr std::uintmax_t largest_file_searched = 256 << 10;

// The state of a file that was absent when a step looked for it, and that a step then made.
constexpr std::string_view made_by_the_test = "made";

bool is_near(const std::string& file, const RecipeSpec& spec) {
  return is_within(file, spec.folder) || spec.outside_files.contains(file);
}

bool is_the_systems(const std::string& path) {
  static const RE2 system(R"(^/(proc|sys|dev|run|etc|usr|s?bin|lib\w*)(/|$))", RE2::Latin1);
  return RE2::PartialMatch(path, system);
}

// Stands for whatever a program that could not be traced may have read there.
constexpr std::string_view whole_folder_mark = "/**/";
constexpr size_t most_names_in_whole_folder = 2000;

std::string state_of_whole_folder(const fs::path& folder) {
  std::set<std::string> states;
  std::error_code unreadable;
  for (std::deque<fs::path> folders{folder}; !folders.empty(); folders.pop_front()) {
    for (const auto& entry : fs::directory_iterator(folders.front(), unreadable)) {
      if (states.size() == most_names_in_whole_folder) return Hasher().add_all(states).hex();
      if (entry.path().filename() == ".git") continue;
      const bool is_inner = entry.is_directory(unreadable) && !entry.is_symlink(unreadable);
      if (is_inner) folders.push_back(entry);
      states.insert(fmt::format("{} {}", entry.path().string(), is_inner ? 0 : change_time(entry)));
    }
  }
  return Hasher().add_all(states).hex();
}

std::string plain_path(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

// A step may print what it has read from a file such as .env, without the name that tells what it is.
void learn_secrets_in_settings(const Reads& reads) {
  for (const auto& path : reads.opened) {
    if (reads.opened_by_toolchain.contains(path) && !is_hidden(path)) continue;
    if (!is_file(path) || fs::file_size(path) > largest_settings_file || !std::ifstream(path).is_open())
      continue;
    const std::string text = read_file(path);
    for (const auto secret : spelt_secrets(text)) learn_secret(std::string(secret));
  }
}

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

// Which of the files that a run opened belong in a report. Those that the toolchain read do. Programs such as
// tar, git and find open everything that they come across, so any other must be a build file, or be mentioned
// by the steps or by another such file, and must not be hidden.
void note_files_to_carry(const Reads& reads, const RecipeSpec& spec, const std::vector<fs::path>& ours,
                         Outcome& outcome) {
  std::set<std::string> mentioned;
  for (const Words& command : all_commands(spec)) add_names_in(shell_join(command), mentioned);
  const auto take = [&](const fs::path& file) {
    const std::string name = file.lexically_relative(spec.folder);
    if (!reads.opened_by_toolchain.contains(file)) {
      // A link may lead to a hidden file, or out of the folder.
      const std::string real = fs::canonical(file).lexically_relative(spec.folder);
      if (is_hidden(real) || real.starts_with("../")) return false;
      if (is_hidden(name) || !(is_build_file(name) || mentioned.contains(file.filename()))) return false;
      if (fs::file_size(file) <= largest_file_searched) add_names_in(read_file(file), mentioned);
    }
    // A report has an input anyway, unless it may be private.
    const bool has_it = spec.inputs.contains(name) && !is_hidden(name) && !spec.unnamed_inputs.contains(name);
    if (!has_it && !has(fs::path(name), ".git")) outcome.files_opened.insert(name);
    return true;
  };
  std::set<std::string> left = reads.opened;
  std::erase_if(left, [&](const fs::path& file) {
    return !is_within(file, spec.folder) || lies_in(file, ours) || !is_file(file);
  });
  while (std::erase_if(left, take) > 0) continue;
}

}  // namespace

Reads reads_of(const std::vector<Access>& accesses, const RecipeSpec& spec, const Inside& inside) {
  Reads reads{.is_complete = !accesses.empty()};
  for (const auto& [kind, spelt, is_by_tool] : accesses) {
    if (kind == Access::Kind::escaped) reads.is_complete = false;
    if (is_the_systems(spelt) && !spelt.starts_with(spec.folder + "/")) continue;
    std::string path = plain_path(inside.original_of(spelt));
    // In a checkout, the user's files are read from their copies.
    if (is_within(path, inside.shared)) path = spec.folder / fs::path(path).lexically_relative(inside.shared);
    if (kind == Access::Kind::written) reads.written.insert(path);
    if (reads.written.contains(path)) continue;
    const bool opens = kind == Access::Kind::read || kind == Access::Kind::started;
    if (kind == Access::Kind::listed || (opens && is_folder(spelt))) {
      reads.looked_at.insert(path + "/");
      continue;
    }
    reads.looked_at.insert(path);
    if (opens) reads.opened.insert(path);
    if (opens && is_by_tool) reads.opened_by_toolchain.insert(path);
  }
  return reads;
}

void note_reads(const Reads& reads, const RecipeSpec& spec, const std::vector<fs::path>& ours,
                const std::vector<fs::path>& kept, Outcome& outcome) {
  learn_secrets_in_settings(reads);
  note_files_to_carry(reads, spec, ours, outcome);
  if (const std::string whole = spec.folder + std::string(whole_folder_mark); !reads.is_complete)
    outcome.files_read[whole] = state_of_file(whole, spec);
  for (const auto& path : reads.looked_at) {
    // In a folder that is kept, the test itself changes files, and an input is read as it is now.
    const bool is_kept = lies_in(path, kept);
    const std::string name = fs::path(path).lexically_relative(spec.folder);
    const bool is_input =
        spec.inputs.contains(name) && !(spec.unnamed_inputs.contains(name) && is_file(path));
    if (lies_in(path, ours) || (is_kept ? reads.written.contains(path) : is_input)) continue;
    if (!outcome.files_read.contains(path)) outcome.files_read[path] = state_of_file(path, spec);
    std::string& state = outcome.files_read[path];
    if (state == "absent" && reads.written.contains(path)) state = made_by_the_test;
    if (is_kept) continue;
    if (state == "absent" || state == made_by_the_test) {
      if (is_within(path, spec.folder)) outcome.files_needed[path] = "absent";
    } else if (reads.opened.contains(path)) {  // a log that was only looked for may grow without harm
      outcome.files_needed[path] = state;
    }
  }
}

// Files elsewhere can be many, such as an interpreter's library, so their sizes and times must do.
std::string state_of_file(const std::string& file, const RecipeSpec& spec) {
  if (file.ends_with(whole_folder_mark))
    return state_of_whole_folder(file.substr(0, file.size() - whole_folder_mark.size()));
  if (file.ends_with('/') && is_folder(file)) {
    Words names;
    for (const auto& entry : list_folder(file)) names.push_back(entry.filename());
    return Hasher().add_all(names).hex();
  }
  if (!is_file(file)) return is_folder(file) ? "folder" : "absent";
  if (is_near(file, spec) && fs::file_size(file) <= largest_hashed_file && std::ifstream(file).is_open())
    return Hasher().add_file(file).hex();
  return program_identity(file);
}

bool files_unchanged(const RecipeSpec& spec, const Outcome& outcome) {
  return std::all_of(outcome.files_read.begin(), outcome.files_read.end(), [&](const auto& file) {
    const std::string state = state_of_file(file.first, spec);
    if (file.second == made_by_the_test) return state == "absent";
    // A run that is resumed has kept what it had opened, and may have lost its whole folder.
    const bool may_be_gone = spec.outside_files.contains(file.first) || !is_folder(spec.folder) ||
                             spec.files_opened.contains(fs::path(file.first).lexically_relative(spec.folder));
    return state == file.second || (state == "absent" && may_be_gone);
  });
}

void keep_comparable_files(const RecipeSpec& spec, Outcome& outcome) {
  std::erase_if(outcome.files_read, [&](const auto& file) { return !is_near(file.first, spec); });
}

// Another machine's folder has other names in it, and that alone changes no result.
bool files_agree_with_ours(const Outcome& outcome) {
  return std::all_of(outcome.files_read.begin(), outcome.files_read.end(), [&](const auto& file) {
    const std::string state = state_of_file(file.first, {.outside_files = {file.first}});
    return file.second == made_by_the_test || file.first.ends_with('/') || state == file.second ||
           state == "absent";
  });
}

}  // namespace bisect
