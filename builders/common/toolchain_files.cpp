#include "builders/common/toolchain_files.h"

#include <fstream>

#include "bisect/base/text.h"

namespace bisect {
namespace {

bool file_contains(const fs::path& path, const std::string& text) {
  std::ifstream file(path, std::ios::binary);
  std::string window;
  std::vector<char> block(1 << 20);
  while (file.read(block.data(), std::ssize(block)) || file.gcount() > 0) {
    window.append(block.data(), file.gcount());
    if (contains(window, text)) return true;
    window.erase(0, window.size() - std::min(window.size(), text.size()));
  }
  return false;
}

}  // namespace

std::vector<fs::path> files_under(const fs::path& root, const fs::path& folder,
                                  const std::function<bool(const fs::path&)>& wanted) {
  std::vector<fs::path> files;
  for (const auto& entry : list_folder(root / folder)) {
    const fs::path relative = folder / entry.filename();
    if (wanted && !wanted(relative)) continue;
    if (fs::is_symlink(entry) || is_file(entry)) {
      files.push_back(relative);
    } else {
      const auto inner = files_under(root, relative, wanted);
      files.insert(files.end(), inner.begin(), inner.end());
    }
  }
  return files;
}

Built prefix_as_toolchain(const fs::path& prefix) {
  const fs::path programs = is_folder(prefix / "bin") ? "bin" : ".";
  Built built{.root = prefix, .search_path = {programs}, .files = files_under(prefix, "")};
  for (const auto& path : list_folder(prefix / programs)) {
    if (is_executable(path)) built.tools[path.filename()] = programs / path.filename();
  }
  return built;
}

bool mentions_path(const Built& built, const fs::path& path) {
  return std::any_of(built.files.begin(), built.files.end(), [&](const fs::path& name) {
    const fs::path file = built.root / name;
    if (!fs::is_symlink(file)) return file_contains(file, path);
    const fs::path target = fs::read_symlink(file);
    return target.is_absolute() ? is_within(target, path)
                                : !is_within((file.parent_path() / target).lexically_normal(), built.root);
  });
}

}  // namespace bisect
