#include "recipes/run/files_read.h"

#include <re2/re2.h>

#include <fstream>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/model/file_kinds.h"

namespace bisect {
namespace {

constexpr std::uintmax_t largest_hashed_file = 16 << 20;

// The state of a file that was absent when a step looked for it, and that a step then made.
constexpr std::string_view made_by_the_test = "made";

bool is_near(const std::string& file, const RecipeSpec& spec) {
  return is_within(file, spec.folder) || spec.outside_files.contains(file);
}

bool is_the_systems(const std::string& path) {
  static const RE2 system(R"(^/(proc|sys|dev|run|etc|usr|s?bin|lib\w*)(/|$))", RE2::Latin1);
  return RE2::PartialMatch(path, system);
}

bool is_source_or_build_file(const std::string& path) {
  static const RE2 build_file(R"((/(GNUm|M|m)akefile|/CMakeLists\.txt|\.(mk|cmake|ninja|py))$)", RE2::Latin1);
  return is_source_file(path) || is_header_file(path) || RE2::PartialMatch(path, build_file);
}

std::string plain_path(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

}  // namespace

Reads reads_of(const std::vector<Access>& accesses, const RecipeSpec& spec, const Inside& inside,
               const ToolWatch& tools) {
  Reads reads;
  std::set<std::pair<std::string, std::string>> listings;
  const std::string folder = spec.folder + "/";
  for (const auto& [kind, spelt, program] : accesses) {
    if (is_the_systems(spelt) && !spelt.starts_with(folder)) continue;
    std::string path = plain_path(inside.original_of(spelt));
    // In a checkout, the user's files are read from their copies.
    if (is_within(path, inside.shared)) path = spec.folder / fs::path(path).lexically_relative(inside.shared);
    if (kind == Access::Kind::written) reads.written.insert(path);
    if (reads.written.contains(path)) continue;
    const bool opens = kind == Access::Kind::read || kind == Access::Kind::started;
    if (kind == Access::Kind::listed || (opens && is_folder(spelt))) {
      reads.looked_at.insert(path + "/");
      listings.emplace(program, path);
      continue;
    }
    reads.looked_at.insert(path);
    if (!opens) continue;
    reads.opened.insert(path);
    if (!path.starts_with(folder) || has(fs::path(path), ".git")) continue;
    // What cp, tar or grep opens as it goes through a folder is not known to be needed.
    const bool is_picked =
        !listings.contains({program, fs::path(path).parent_path()}) || is_source_or_build_file(path);
    if ((is_picked && !is_hidden(path.substr(folder.size()))) || tools.is_own(program))
      reads.needed_by_reader.insert(path);
  }
  return reads;
}

void note_reads(const Reads& reads, const RecipeSpec& spec, const std::vector<fs::path>& not_the_users,
                Outcome& outcome) {
  for (const auto& path : reads.looked_at) {
    const std::string name = fs::path(path).lexically_relative(spec.folder);
    // An input is part of the recipe already, and a report has it unless it may be private.
    const bool is_input = spec.inputs.contains(name);
    if (reads.needed_by_reader.contains(path) && is_file(path) &&
        (!is_input || is_hidden(name) || spec.unnamed_inputs.contains(name)))
      outcome.files_opened.insert(name);
    if (is_input || lies_in(path, not_the_users)) continue;
    if (!outcome.files_read.contains(path)) outcome.files_read[path] = state_of_file(path, spec);
    std::string& state = outcome.files_read[path];
    if (state == "absent" && reads.written.contains(path)) state = made_by_the_test;
    if (state == "absent" || state == made_by_the_test) {
      if (is_within(path, spec.folder)) outcome.files_needed[path] = "absent";
    } else if (reads.opened.contains(path)) {  // a log that was only looked for may grow without harm
      outcome.files_needed[path] = state;
    }
  }
}

// Files elsewhere can be many, such as an interpreter's library, so their sizes and times must do.
std::string state_of_file(const std::string& file, const RecipeSpec& spec) {
  if (file.ends_with('/') && is_folder(file)) {
    Words names;
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(file, unreadable))
      names.push_back(entry.path().filename());
    std::sort(names.begin(), names.end());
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
