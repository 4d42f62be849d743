#include "builders/common/clean_pair.h"

#include "builders/common/surroundings.h"

namespace bisect {

bool CleanPair::was_begun_for(const std::string& name) const {
  return is_file(folder_ / "begun") && read_file(folder_ / "begun") == name + describe_variables();
}

// Nothing if it is not known, or has changed while the builds were running.
std::optional<std::set<std::string>> CleanPair::read_outside() const {
  const auto paths = ReadTrace(folder_ / "reads", libraries_).paths();
  if (!paths) return std::nullopt;
  auto outside = paths_outside(*paths, own_);
  return changed_since(outside, folder_ / "begun") ? std::nullopt : std::optional(std::move(outside));
}

CleanBuild CleanPair::begin(CleanBuild::Role role) {
  return {role, folder_, ReadTrace(folder_ / "reads", libraries_).environment()};
}

CleanBuild CleanPair::begin_first(const std::string& name) {
  has_just_built_ = false;
  if (!was_begun_for(name) || is_file(folder_ / "finished") || !read_outside()) {
    fs::remove(folder_ / "begun");
    remove_tree(folder_);
    write_file(folder_ / "begun", name + describe_variables());
  }
  return begin(CleanBuild::Role::first);
}

bool CleanPair::can_lend(const std::string& name) const {
  if (!was_begun_for(name) || !is_file(folder_ / "finished")) return false;
  const std::string surroundings = read_file(folder_ / "finished");
  return surroundings.empty() ? has_just_built_ : surroundings_hold(surroundings);
}

std::string CleanPair::finish(const CleanBuild& build) {
  const auto outside = read_outside();
  std::string surroundings = outside ? describe_surroundings(*outside) : "";
  if (build.role != CleanBuild::Role::first) return surroundings;
  write_file(folder_ / "finished", surroundings);
  has_just_built_ = build.environment.empty();
  return surroundings;
}

}  // namespace bisect
