#include "bisect/history/filters.h"

#include <map>

#include "bisect/base/error.h"
#include "bisect/base/process.h"
#include "bisect/history/libgit2.h"

namespace bisect {
namespace {

// The list goes to git's input. Its output goes through a file, because a long one is kept only in part.
ProcessResult git_on_list(Words argv, const fs::path& checkout, const Words& paths) {
  std::string list;
  for (const auto& path : paths) list.append(path) += '\0';
  write_file(checkout / ".git/paths", list);
  write_file(checkout / ".git/answer", "");
  ProcessResult result = run_process({.argv = std::move(argv),
                                      .folder = checkout,
                                      .environment = {{"GIT_TERMINAL_PROMPT", "0"}},
                                      .input = checkout / ".git/paths",
                                      .output_file = checkout / ".git/answer"});
  result.output = read_file(checkout / ".git/answer");
  return result;
}

std::map<std::string, Words> paths_by_filter(const Repository& origin, const fs::path& checkout,
                                             const Words& paths) {
  // Of the user's own attributes, only those for filters say what a file is.
  const fs::path users = origin.common_folder() / "info/attributes";
  const std::string text = is_file(users) ? read_file(users) : "";
  std::string rules;
  for (const auto line : lines_of(text)) {
    if (contains(line, "filter")) rules.append(line) += '\n';
  }
  write_if_changed(checkout / ".git/info/attributes", rules);
  const ProcessResult result = git_on_list({"git", "check-attr", "-z", "--stdin", "filter"}, checkout, paths);
  if (!result.ok()) throw MachineError("git check-attr failed: {}", trim(result.errors));
  const Words fields = split(result.output, '\0');  // the path, the attribute, its value
  std::map<std::string, Words> found;
  for (size_t i = 0; i + 2 < fields.size(); i += 3) {
    if (fields[i + 2] != "unspecified" && fs::is_regular_file(fs::symlink_status(checkout / fields[i])))
      found[fields[i + 2]].push_back(fields[i]);
  }
  return found;
}

// As options for git. It is asked itself, since it takes no commands from a repository that it does not
// trust.
Words settings_for_filters(const Repository& origin) {
  const ProcessResult result = run_process(
      {.argv = {"git", "config", "-z", "--get-regexp", R"(^(filter|lfs)\.|^remote\..*\.(lfs)?url$)"},
       .folder = origin.root()});
  Words options;
  for (std::string setting : split(result.output, '\0')) {
    if (const size_t end = setting.find('\n'); end != std::string::npos) setting[end] = '=';
    append(options, {"-c", setting});
  }
  return options;
}

bool has_driver(const std::string& filter, const Repository& origin, const Words& settings) {
  const Words keys{"filter." + filter + ".smudge", "filter." + filter + ".process"};
  return std::any_of(keys.begin(), keys.end(), [&](const std::string& key) {
    const auto sets_it = [&](const std::string& word) {
      return word.starts_with(key + "=") && word != key + "=";
    };
    return std::any_of(settings.begin(), settings.end(), sets_it) ||
           !git::setting_of(origin.handle(), key).empty();
  });
}

}  // namespace

void run_filters(const Repository& origin, const fs::path& checkout, const Words& paths,
                 const fs::path& storage) {
  if (paths.empty()) return;
  for (const auto& [filter, files] : paths_by_filter(origin, checkout, paths)) {
    Words argv = settings_for_filters(origin);
    if (!has_driver(filter, origin, argv)) continue;
    argv.insert(argv.begin(), "git");
    // Unless a filter is required, git passes over its failure. The last two keep the index readable for
    // libgit2.
    append(argv, {"-c", "filter." + filter + ".required=true", "-c", "lfs.storage=" + storage.string(), "-c",
                  "core.splitIndex=false", "-c", "index.skipHash=false"});
    append(argv, {"checkout-index", "--index", "-z", "--stdin"});
    for (const auto& file : files) fs::remove(checkout / file);
    const ProcessResult result = git_on_list(argv, checkout, files);
    for (const auto& file : files) {
      if (is_file(checkout / file)) continue;
      throw MachineError(
          "cannot check out {}, because git's filter '{}' fails on it: {}{}", file, filter,
          shorten(trim(result.errors), 500),
          filter == "lfs" ? "\nIf the clone lacks it: " + origin.git_command("lfs fetch --all") : "");
    }
  }
}

}  // namespace bisect
