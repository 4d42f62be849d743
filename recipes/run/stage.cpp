#include "recipes/run/stage.h"

#include "bisect/base/error.h"

namespace bisect {

fs::path place_of_input(const fs::path& folder, const std::string& name) {
  const auto place = resolve_inside(folder, name);
  if (!place) throw UsageError("the recipe names a file outside its folder: {}", name);
  return *place;
}

Stage::Stage(const RecipeSpec& spec, const Toolchain& toolchain, const fs::path& scratch,
             const fs::path& prepared)
    : scratch_(scratch),
      folder_(toolchain.runs_in_checkout || !spec.script.empty() ? toolchain.checkout : scratch) {
  fs::create_directories(scratch);
  if (is_folder(prepared))
    fs::copy(prepared, scratch, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  for (const auto& [name, content] : spec.inputs) {
    const fs::path copy = place_of_input(scratch, name);
    write_file(copy, content);
    if (spec.executable_inputs.contains(name)) make_executable(copy);
    if (folder_ == scratch || is_file(folder_ / name)) continue;
    const fs::path link = place_of_input(folder_, name);
    fs::create_directories(link.parent_path());
    fs::remove(link);
    fs::create_symlink(copy, link);
    leftovers_.push_back(name);
  }
  for (const auto& name : spec.outputs) {
    // An output elsewhere is the command's own business.
    const auto place =
        contains(name, "$") || name.starts_with('{') ? std::nullopt : resolve_inside(folder_, name);
    if (!place) continue;
    std::error_code ignored;
    fs::create_directories(place->parent_path(), ignored);
    leftovers_.push_back(name);
  }
}

Stage::~Stage() {
  std::error_code ignored;
  // The names are resolved again, because the steps may have put a link in the way.
  for (const auto& name : leftovers_) {
    if (const auto place = resolve_inside(folder_, name)) fs::remove(*place, ignored);
  }
  make_writable(scratch_);
  fs::remove_all(scratch_, ignored);
}

}  // namespace bisect
