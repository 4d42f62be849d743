#include "builders/common/homebrew.h"

namespace bisect {
namespace {

std::string name_before(char mark, const fs::path& path) {
  const std::string name = path.filename();
  return name.substr(0, name.find(mark));
}

}  // namespace

// An older formula is named as in `lld@19`, and a version that was packed again as in `19.1.7_1`.
std::optional<fs::path> formula_beside(const fs::path& llvm_prefix, const std::string& part) {
  const fs::path keg = fs::weakly_canonical(llvm_prefix);
  const fs::path cellar = keg.parent_path().parent_path();
  if (cellar.filename() != "Cellar" || name_before('@', keg.parent_path()) != "llvm") return std::nullopt;
  for (const auto& formula : list_folder(cellar)) {
    if (name_before('@', formula) != part) continue;
    for (const auto& version : list_folder(formula)) {
      if (name_before('_', version) == name_before('_', keg)) return version;
    }
  }
  return std::nullopt;
}

}  // namespace bisect
