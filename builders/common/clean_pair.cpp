#include "builders/common/clean_pair.h"

#include "bisect/base/hash.h"
#include "builders/common/build_folders.h"
#include "builders/common/surroundings.h"

namespace bisect {
namespace {

// A search may make a few clean builds before it comes back to the neighbour of one.
constexpr size_t firsts_kept = 4;

}  // namespace

fs::path CleanPairs::folder_of(const std::string& name) const {
  return folder_ / Hasher().add(name).add(describe_variables()).hex();
}

std::optional<std::set<std::string>> CleanPairs::reads(const fs::path& pair) const {
  return ReadTrace(pair / "reads", libraries_).paths();
}

// Nothing if it is not known, or has changed while the builds were running.
std::optional<std::set<std::string>> CleanPairs::read_outside(const fs::path& pair) const {
  const auto paths = reads(pair);
  if (!paths) return std::nullopt;
  auto outside = paths_outside(*paths, own_);
  return changed_since(outside, pair / "begun") ? std::nullopt : std::optional(std::move(outside));
}

CleanBuild CleanPairs::begin(CleanBuild::Role role, const fs::path& pair) {
  return {role, pair, ReadTrace(pair / "reads", libraries_).environment()};
}

CleanBuild CleanPairs::begin_first(const std::string& name) {
  const fs::path pair = folder_of(name);
  if (is_file(pair / "begun") && !is_file(pair / "finished") && read_outside(pair))
    return begin(CleanBuild::Role::first, pair);
  fs::remove(pair / "begun");
  remove_tree(pair);
  keep_newest(folder_, firsts_kept - 1);
  write_file(pair / "begun", "");
  return begin(CleanBuild::Role::first, pair);
}

std::optional<CleanBuild> CleanPairs::begin_second(const std::string& name_of_first) {
  const fs::path pair = folder_of(name_of_first);
  if (!is_file(pair / "begun") || !is_file(pair / "finished")) return std::nullopt;
  if (!untraced_.contains(pair) && !surroundings_hold(read_file(pair / "finished"))) return std::nullopt;
  return begin(CleanBuild::Role::second, pair);
}

std::string CleanPairs::finish(const CleanBuild& build) {
  const auto outside = read_outside(build.folder);
  std::string surroundings = outside ? describe_surroundings(*outside) : "";
  if (build.role == CleanBuild::Role::second) return surroundings;
  write_file(build.folder / "finished", surroundings);
  if (!reads(build.folder)) untraced_.insert(build.folder);
  return surroundings;
}

}  // namespace bisect
