#include "builders/common/release.h"

#include <fmt/ranges.h>

#include "bisect/base/error.h"
#include "bisect/history/resolve.h"

namespace bisect {
namespace {

bool has_version(const Release& release, const std::vector<int>& start) {
  return start.size() <= release.version.size() &&
         std::equal(start.begin(), start.end(), release.version.begin());
}

}  // namespace

size_t pick_release(const std::vector<Release>& releases, const std::string& typed) {
  const std::string text(trim(as_typed(typed)));
  const auto version = parse_version(text);
  Words names;
  std::optional<size_t> found;
  for (size_t i = 0; i < releases.size(); ++i) {
    const Release& release = releases[i];
    if (release.toolchain.revision == text) return i;
    if (!version && is_folder(text) && fs::canonical(text) == release.prefix) return i;
    if (version && has_version(release, *version)) found = i;
    names.push_back(release.toolchain.revision);
  }
  if (found) return *found;
  throw UsageError(
      "'{}' is not an installed release. These are: {}. Add one with --toolchain PREFIX, or bisect source "
      "with --repo.",
      text, fmt::join(names, ", "));
}

bool is_absent(const std::vector<Release>& releases, const std::string& typed) {
  const std::string text(trim(as_typed(typed)));
  const auto version = parse_version(text);
  return version && std::ranges::none_of(releases, [&](const Release& release) {
           return release.toolchain.revision == text || has_version(release, *version);
         });
}

std::string release_beyond(const std::vector<Release>& releases, const std::string& typed,
                           const Release& other) {
  const auto version = parse_version(std::string(trim(as_typed(typed))));
  if (!version || other.version.empty()) return "";
  std::string older;
  std::string newer;
  for (const Release& release : releases) {
    if (release.version.empty()) continue;
    if (release.version < *version) older = release.toolchain.revision;
    if (release.version > *version && newer.empty()) newer = release.toolchain.revision;
  }
  return *version < other.version ? older : newer;
}

}  // namespace bisect
