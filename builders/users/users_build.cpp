#include "builders/users/users_build.h"

#include <fmt/format.h>

#include "bisect/base/hash.h"
#include "bisect/history/tree_diff.h"
#include "bisect/history/working_tree.h"
#include "bisect/model/toolchain.h"
#include "builders/common/build_tools.h"
#include "builders/ninja/ninja_programs.h"

namespace bisect {
namespace {

// A file that has gone counts as changed just now.
fs::file_time_type written_at(const fs::path& path) {
  std::error_code is_missing;
  const auto time = fs::last_write_time(path, is_missing);
  return is_missing ? fs::file_time_type::clock::now() : time;
}

}  // namespace

UsersBuild::UsersBuild(const fs::path& folder, const BuilderContext& context,
                       const std::set<std::string>& words, const std::set<std::string>& required,
                       const fs::path& scratch)
    : folders_(folder),
      manifest_(folder),
      targets_(find_targets(context.options, words, required)),
      steps_(folders_, manifest_, targets_, scratch),
      graph_(steps_.graph(compile_jobs(context.options))),
      configured_(written_at(folder / "build.ninja")) {
  std::set<std::string> paths = graph_.configuration;
  for (const auto& [path, users] : graph_.users) paths.insert(path);
  find_revision(context.repository, paths);
  read_sources(paths);
  find_unfinished_steps();
}

Words UsersBuild::find_targets(const BuildOptions& options, const std::set<std::string>& words,
                               const std::set<std::string>& required) {
  std::map<std::string, fs::path> programs;
  for (const auto& [name, program] : programs_of(manifest_)) {
    // A copy that is made on the side would stay the user's, whatever is built on top.
    if (manifest_.producer(program.path) != nullptr || fs::is_symlink(folders_.build() / program.path))
      programs.emplace(name, program.path);
  }
  // CMake itself, or a script, may have made more links.
  for (const auto& path : list_folder(folders_.build() / "bin")) {
    if (fs::is_symlink(path)) programs.emplace(path.filename(), "bin" / path.filename());
  }
  std::set<std::string> names;
  for (const auto& [name, path] : programs) names.insert(name);
  for (const auto& word : required) {
    if (!match_tool(word, names))
      throw UnusableBuild(fmt::format("it does not make {}", bare_tool_name(word)));
  }
  for (const auto& word : words) {
    if (const auto name = match_tool(word, names)) tools_[*name] = programs.at(*name);
  }
  // The test may call any of them, from a script.
  if (tools_.empty()) {
    std::copy_if(programs.begin(), programs.end(), std::inserter(tools_, tools_.end()),
                 [&](const auto& program) { return is_file(folders_.build() / program.second); });
  }
  if (tools_.empty()) throw UnusableBuild("it has none of the programs that the test runs");
  Words targets = options.targets;
  for (const auto& [name, path] : tools_) {
    const std::string real = folders_.normal(fs::weakly_canonical(folders_.build() / path));
    targets.push_back(manifest_.producer(real) == nullptr ? path.string() : real);
  }
  return targets;
}

void UsersBuild::find_revision(const Repository& repository, const std::set<std::string>& paths) {
  for (const auto& target : targets_) {
    if (!is_file(folders_.build() / target)) continue;
    const auto time = written_at(folders_.build() / target);
    linked_ = linked_ == fs::file_time_type::max() ? time : std::max(linked_, time);
  }
  const Repository& checkout = folders_.checkout();
  head_ = checkout.rev_parse("HEAD").value_or("");
  if (head_.empty()) throw UnusableBuild("its checkout has no commit");
  std::string id = checked_out_at(checkout, linked_);
  // A commit of what was already built, or of other files, leaves the build as good as new.
  const bool is_as_new = std::all_of(paths.begin(), paths.end(), [&](const std::string& path) {
    return written_at(folders_.source() / path) <= linked_;
  });
  if (is_as_new && repository.rev_parse(head_)) id = head_;
  if (!repository.rev_parse(id) || !checkout.rev_parse(id))
    throw UnusableBuild(
        fmt::format("it was made from {}, which is not in {}", short_id(id), repository.root().string()));
  revision_ = repository.commit(id);
}

void UsersBuild::read_sources(const std::set<std::string>& paths) {
  const Repository& checkout = folders_.checkout();
  const std::string head_tree = checkout.commit(head_).tree;
  for (const auto& path : paths) {
    const std::string id_at_head = id_of_file(checkout.handle(), head_tree, path);
    Source source{.id_at_revision = id_of_file(checkout.handle(), revision_.tree, path),
                  .time = written_at(folders_.source() / path)};
    // A submodule's files, and those that git ignores, are in no tree. Only their times can be checked.
    const bool is_tracked = !id_at_head.empty() || !source.id_at_revision.empty();
    if (is_tracked) source.id = id_of_working_file(checkout, path);
    source.has_only_moved_on =
        source.time > linked_ && source.id == id_at_head && id_at_head != source.id_at_revision;
    edited_ += source.id == id_at_head ? 0 : 1;
    if (source.id != source.id_at_revision) unlike_revision_.push_back(path);
    sources_.emplace(path, std::move(source));
  }
}

std::optional<std::string> UsersBuild::id_read_at(const Source& source, fs::file_time_type time) {
  if (source.time <= time) return source.id;
  return source.has_only_moved_on ? std::optional(source.id_at_revision) : std::nullopt;
}

const StepSet& UsersBuild::readers_of(const std::string& source) const {
  static const StepSet none;
  const auto file = steps_.files().find(folders_.source() / source);
  return file == steps_.files().end() ? none : file->second.readers;
}

void UsersBuild::find_unfinished_steps() {
  const auto& steps = steps_.steps();
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].time) unfinished_.insert(i);
  }
  const auto check = [&](const StepSet& readers, const auto& holds_at) {
    for (const size_t reader : readers) {
      if (steps[reader].time && !holds_at(*steps[reader].time)) unfinished_.insert(reader);
    }
  };
  for (const auto& entry : sources_)
    check(readers_of(entry.first), [&](auto time) { return id_read_at(entry.second, time).has_value(); });
  for (const auto& [path, file] : steps_.files()) {
    if (fs::path(path).is_absolute() || !is_file(folders_.build() / path)) continue;
    const auto written = written_at(folders_.build() / path);
    check(file.readers, [&](auto time) { return written <= time; });
  }
}

Words UsersBuild::remarks() const {
  Words remarks;
  if (head_ != revision_.id)
    remarks.push_back(fmt::format("Its checkout has moved on to {}.", short_id(head_)));
  if (edited_ > 0)
    remarks.push_back(fmt::format("The edits to {} of its checkout are left out.", counted(edited_, "file")));
  if (!unfinished_.empty())
    remarks.push_back(fmt::format("It is not up to date, by {}.", counted(unfinished_.size(), "step")));
  return remarks;
}

std::string UsersBuild::stamp() const {
  Hasher hasher;
  const auto add = [&](const std::string& path) {
    std::error_code is_missing;
    hasher.add(path).add(fmt::format(
        "{}",
        std::int64_t(fs::last_write_time(folders_.build() / path, is_missing).time_since_epoch().count())));
  };
  hasher.add(folders_.build().string());
  add("build.ninja");
  for (const auto& step : steps_.steps()) {
    if (step.edge.rule != "phony") add(step.edge.outputs[0]);
  }
  return hasher.hex();
}

std::optional<StepSet> UsersBuild::outdated_for(git_repository* repo, const std::string& tree) const {
  Words paths = changed_paths(repo, revision_.tree, tree);
  append(paths, unlike_revision_);
  StepSet outdated = unfinished_;
  for (const auto& path : paths) {
    // A submodule changes as a whole, and which of its files did is not known here.
    const auto inside = sources_.lower_bound(path + "/");
    if (inside != sources_.end() && inside->first.starts_with(path + "/")) return std::nullopt;
    const auto source = sources_.find(path);
    if (source == sources_.end()) continue;
    const std::string wanted = id_of_file(repo, tree, path);
    if (graph_.configuration.contains(path) &&
        id_read_at(source->second, configured_).value_or(source->second.id_at_revision) != wanted)
      return std::nullopt;
    for (const size_t reader : readers_of(path)) {
      const auto& time = steps_.steps()[reader].time;
      if (!time || id_read_at(source->second, *time) != wanted) outdated.insert(reader);
    }
  }
  return outdated;
}

}  // namespace bisect
