#include "recipes/run/stage.h"

namespace bisect {

Stage::Stage(const RecipeSpec& spec, const Toolchain& toolchain, const fs::path& scratch,
             const fs::path& prepared)
    : scratch_(scratch),
      folder_(toolchain.runs_in_checkout || !spec.script.empty() ? toolchain.checkout : scratch) {
  fs::create_directories(scratch);
  if (is_folder(prepared))
    fs::copy(prepared, scratch, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  for (const auto& [name, content] : spec.inputs) {
    write_file(scratch / name, content);
    if (spec.executable_inputs.contains(name)) make_executable(scratch / name);
    if (folder_ == scratch || is_file(folder_ / name)) continue;
    fs::create_directories((folder_ / name).parent_path());
    fs::remove(folder_ / name);
    fs::create_symlink(scratch / name, folder_ / name);
    leftovers_.push_back(folder_ / name);
  }
  for (const fs::path name : spec.outputs) {
    if (name.is_absolute() || *name.begin() == ".." || contains(name.string(), "$") ||
        name.string().starts_with('{'))
      continue;
    std::error_code ignored;
    fs::create_directories((folder_ / name).parent_path(), ignored);
    leftovers_.push_back(folder_ / name);
  }
}

Stage::~Stage() {
  std::error_code ignored;
  for (const auto& path : leftovers_) fs::remove(path, ignored);
  make_writable(scratch_);
  fs::remove_all(scratch_, ignored);
}

}  // namespace bisect
