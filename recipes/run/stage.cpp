#include "recipes/run/stage.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/sandbox/mirror.h"

namespace bisect {
namespace {

// A name from a report or a probe may be anything. Only its spelling counts, because the sandbox deals with
// links.
bool stays_inside(const fs::path& name) {
  const fs::path normal = name.lexically_normal();
  return name.is_relative() && !has(name, "..") && normal.has_filename() && normal != "." &&
         !contains(name.string(), std::string_view("\0", 1));
}

}  // namespace

void check_input_name(const std::string& name) {
  if (!stays_inside(name)) throw UsageError("the recipe names a file outside its folder: {}", name);
}

std::vector<fs::path> kept_folders(const RecipeSpec& spec) {
  std::vector<fs::path> folders = writable_folders();
  folders.insert(folders.end(), spec.writable.begin(), spec.writable.end());
  return folders;
}

Stage::Stage(const RecipeSpec& spec, const Toolchain& toolchain, const Inside& inside,
             fs::file_time_type began)
    : spec_(spec),
      toolchain_(toolchain),
      inside_(inside),
      began_(began),
      folder_(inside.folder),
      scratch_(inside.shared) {
  if (!spec.script.empty()) return;
  if (!toolchain.runs_in_checkout) scratch_ = folder_;
  if (inside.is_prepared) return;
  if (!toolchain.runs_in_checkout) {
    remove_old_products();
    for (const auto& [name, content] : spec.files_opened) {
      if (!is_file(scratch_ / name)) put(name, content);
    }
  }
  for (const auto& [name, content] : spec.inputs) {
    // A folder's other files were taken only for a machine that lacks them.
    if (!spec.unnamed_inputs.contains(name) || !is_file(scratch_ / name)) put(name, content);
  }
  if (!spec.test.lines.empty()) fs::create_directories(scratch_ / "Output");
  for (const auto& name : output_folders(spec)) {
    std::error_code ignored;
    if (stays_inside(name)) fs::create_directories(folder_ / name, ignored);
  }
}

// Where a compiler writes nothing, what the user's own compiler once wrote must not be judged in its place.
void Stage::remove_old_products() const {
  static const RE2 links(R"((.*-)?(clang|clang\+\+|flang(-new)?|gcc|g\+\+|gfortran|cc|c\+\+|ld\.lld))");
  for (const Words& command : all_commands(spec_)) {
    const std::string program = bare_tool_name(command[0]);
    if (!toolchain_.tools.contains(program)) continue;
    const auto flag = std::find(command.begin(), command.end() - 1, "-o");
    if (flag == command.end() - 1 && !RE2::FullMatch(program, links)) continue;
    const std::string name = flag == command.end() - 1 ? "a.out" : flag[1];
    if (!stays_inside(name) || !is_file(folder_ / name) ||
        std::count(command.begin(), command.end(), name) > 1 || inside_.is_kept(folder_ / name))
      continue;
    make_way_for(folder_, name);
  }
}

void Stage::put(const std::string& name, const std::string& content) const {
  check_input_name(name);
  const fs::path copy = scratch_ / name;
  if (inside_.is_kept(copy) && is_file(copy)) return;  // it is the user's real file
  // One that is the same keeps its time, which Make and precompiled headers go by.
  if (!is_file(copy) || fs::file_size(copy) != content.size() || read_file(copy) != content) {
    make_way_for(scratch_, name);
    write_file(copy, content);
    if (spec_.executable_inputs.contains(name) || (spec_.files_opened.contains(name) && is_script(copy)))
      make_executable(copy);
  }
  if (folder_ == scratch_ || is_file(folder_ / name)) return;
  make_way_for(folder_, name);
  fs::create_symlink(copy, folder_ / name);
}

// A link could lead out of a copy, so it gives way to a folder. But a link in a kept folder is the user's
// real one.
void Stage::make_way_for(const fs::path& top, const std::string& name) const {
  fs::path place = top;
  for (const auto& part : fs::path(name).parent_path()) {
    place /= part;
    if (!inside_.is_kept(place)) unfold_link(place);
  }
  fs::create_directories((top / name).parent_path());
  fs::remove(top / name);
}

std::string Stage::fill(std::string word, bool is_shell_text) const {
  static const RE2 tool(RE2::QuoteMeta(std::string(tools_mark)) + R"(([\w.+-]*))");
  const auto put = [&](std::string_view mark, const std::string& value) {
    word =
        is_shell_text ? put_into_shell_text(word, mark, shell_quote(value)) : replace_all(word, mark, value);
  };
  // The longest name goes first, because `clang` is the start of `clang-tidy`.
  std::set<std::string, std::greater<>> names;
  re2::StringPiece rest(word);
  for (std::string name; RE2::FindAndConsume(&rest, tool, &name);) names.insert(name);
  for (const auto& name : names)
    put(std::string(tools_mark) + name,
        toolchain_.tools.contains(name) ? toolchain_.tools.at(name).string() : name);
  if (contains(word, builtin_headers_mark) && builtin_headers_.empty() &&
      toolchain_.tools.contains("clang")) {
    builtin_headers_ = trim(run_process({.argv = {toolchain_.tools.at("clang"), "-print-file-name=include"},
                                         .limits = {.seconds = 60}})
                                .output);
  }
  put(builtin_headers_mark, builtin_headers_.empty() ? "include" : builtin_headers_);
  put(scratch_mark, scratch_);
  return word;
}

void Stage::set_date(const std::string& name, fs::file_time_type date) const {
  std::error_code ignored;
  const fs::path file = fs::canonical(scratch_ / name, ignored);
  if (file.empty() || inside_.is_kept(file) || (!inside_.mirror.empty() && !is_within(file, inside_.mirror)))
    return;
  fs::last_write_time(file, date, ignored);
}

bool Stage::is_made_by_a_step(const fs::path& path) const {
  std::error_code absent;
  const auto written = fs::last_write_time(path, absent);
  return !absent && written >= began_ && written <= fs::file_time_type::clock::now() &&
         !spec_.inputs.contains(path.lexically_normal().lexically_relative(folder_));
}

}  // namespace bisect
