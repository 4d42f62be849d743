#include "src/track/config.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <sstream>

#include "bisect/base/host.h"
#include "bisect/history/resolve.h"
#include "builders/archive/archive.h"
#include "builders/registry.h"
#include "recipes/load/toml_file.h"
#include "recipes/run/metrics.h"
#include "src/store/large_inputs.h"

namespace bisect {
namespace {

fs::path existing(const fs::path& file) {
  if (!is_file(file))
    throw UsageError("there is no {}. Name the suite's configuration with --config.", file.string());
  return file;
}

std::string branch_in(const TomlFile& file) {
  return file.root().contains("branch") ? file.text(file.root(), "branch") : "main";
}

std::string name_in(const TomlFile& file) {
  return file.root().contains("name")
             ? file.text(file.root(), "name")
             : fmt::format("{} ({})", fs::canonical(file.path()).string(), branch_in(file));
}

class ConfigReader : TomlFile {
 public:
  ConfigReader(const fs::path& file, const Store& store)
      : TomlFile(existing(file)), store_(store), folder_(fs::absolute(file).parent_path()) {}

  TrackConfig read() {
    only_keys(root(), {"name",          "repo",
                       "branch",        "fetch",
                       "interval",      "machine",
                       "builder",       "build_command",
                       "cmake_options", "targets",
                       "profile",       "jobs",
                       "layer",         "carry",
                       "run_via",       "timeout",
                       "min_effect",    "good",
                       "reproducers",   "check",
                       "github",        "configure_options",
                       "archive",       "dependencies"});
    config_.name = name_in(*this);
    config_.machine = root().contains("machine") ? text(root(), "machine") : host_name();
    if (root().contains("interval")) config_.interval = positive(root(), "interval");
    read_repository();
    for (const auto& folder : words(root(), "reproducers"))
      read_reproducers(*root().get("reproducers"), folder);
    if (const auto* list = root().get("check")) {
      if (!list->is_array_of_tables()) refuse(*list, "write each check under its own [[check]] heading.");
      for (const auto& entry : *list->as_array()) read_check(table(entry));
    }
    if (const auto* github = root().get("github")) read_github(table(*github));
    return config_;
  }

 private:
  [[nodiscard]] const toml::node& line_of(const toml::table& entry, const std::string& key) const {
    return entry.contains(key) ? *entry.get(key) : entry;
  }

  [[nodiscard]] std::string beside(const std::string& path) const { return folder_ / with_home(path); }

  void read_repository() {
    if (!root().contains("repo"))
      refuse(root(), R"(name the repository, as in: repo = "/path/to/llvm-project")");
    const Repository repository =
        at_line(*root().get("repo"), [&] { return Repository(beside(text(root(), "repo"))); });
    config_.branch = branch_in(*this);
    if (const auto* fetch = root().get("fetch"))
      config_.remote = fetch->is_boolean() ? (flag(root(), "fetch") ? "origin" : "") : text(*fetch);
    Request typed{.task = Task::check, .repository = repository.root()};
    typed.bad = at_line(line_of(root(), "branch"), [&] { return tip_of(repository, config_); });
    typed.least_effect = positive(root(), "min_effect") / 100;
    typed.build.builder = text(root(), "builder");
    typed.build.profile = parse_name<Profile>(text(root(), "profile"));
    typed.build.cmake_options = words(root(), "cmake_options");
    typed.build.configure_options = words(root(), "configure_options");
    typed.build.targets = words(root(), "targets");
    typed.build.command = text(root(), "build_command");
    if (const std::string archive = text(root(), "archive"); is_web_address(archive))
      refuse(*root().get("archive"),
             "tips are added to the archive, so give the folder that is served there.");
    if (!text(root(), "archive").empty()) typed.archive = beside(text(root(), "archive"));
    typed.build.jobs = unsigned(positive(root(), "jobs"));
    if (!text(root(), "profile").empty() && !can_be_chosen(typed.build.profile.value_or(Profile::none)))
      refuse(*root().get("profile"), "profile must be one of: fast, optimised, release.");
    RequestSources sources{.recipes = {{.script = has_scripts_only() ? "a script" : ""}}};
    for (const auto& carry : words(root(), "carry")) {
      at_line(*root().get("carry"), [&] {
        return read_carry(repository,
                          sources.carries.emplace_back(is_file(beside(carry)) ? beside(carry) : carry),
                          find_revision);
      });
    }
    for (const auto& folder : words(root(), "dependencies"))
      typed.build.dependencies.push_back(beside(folder));
    const std::string layer = text(root(), "layer");
    sources.layer = layer.empty() || parse_version(layer) ? layer : beside(layer);
    in_checkout_ = at_line(line_of(root(), layer.empty() ? "builder" : "layer"),
                           [&] { return pin_to_repository(typed, sources); });
    if (typed.build.layer.good != typed.build.layer.bad)
      refuse(*root().get("layer"), "give the layer one revision, not a range.");
    note_surroundings(typed);
    typed.folder = folder_;
    config_.base = typed;
  }

  [[nodiscard]] bool has_scripts_only() const {
    const toml::array* list = root()["check"].as_array();
    return list != nullptr && std::all_of(list->begin(), list->end(), [](const toml::node& entry) {
             return entry.is_table() && entry.as_table()->contains("script");
           });
  }

  [[nodiscard]] std::string revision(const toml::table& entry) const {
    const toml::table& holder = entry.contains("good") ? entry : root();
    if (!holder.contains("good")) return "";
    return at_line(*holder.get("good"),
                   [&] { return find_revision(Repository(config_.base.repository), text(holder, "good")); });
  }

  void add(const toml::node& node, CheckConfig check) {
    if (!names_.insert(check.name).second)
      refuse(node, fmt::format("another check is called '{}'.", check.name));
    if (compares_output(check.spec))
      refuse(node,
             "a check has no two ends whose output could be compared. Give its recipe expected_output.");
    check.spec.name = check.name;
    set_large_inputs_aside(check.spec, Home::from_environment());
    if (check.spec.timeout == 0) check.spec.timeout = positive(root(), "timeout");
    // One build serves all the checks.
    choose_profile_for(check.spec.metric, config_.base.build);
    config_.checks.push_back(std::move(check));
  }

  // Tests with RUN: lines and recipes, at any depth.
  void read_reproducers(const toml::node& node, const std::string& name) {
    const fs::path folder = beside(name);
    if (!is_folder(folder)) refuse(node, fmt::format("there is no folder {}.", folder.string()));
    for (const auto& path : list_folder(folder)) {
      const std::string inner = (fs::path(name) / path.filename()).lexically_normal();
      if (path.filename().string().starts_with('.') || inner.ends_with('~')) continue;
      const bool is_test = is_file(path) && path.extension() != ".md" && contains(read_file(path), "RUN:");
      if (is_test || path.extension() == ".toml" || is_file(path / "recipe.toml")) {
        const RecipeSource source{.recipe = path, .run_via = text(root(), "run_via")};
        add(node,
            {inner, at_line(node, [&] { return load_recipe(source, in_checkout_); }), revision(root())});
      } else if (is_folder(path)) {
        read_reproducers(node, inner);
      }
    }
  }

  [[nodiscard]] RecipeSpec spec_of_run(const toml::table& entry, CheckConfig& check) const {
    check.run = std::int64_t(positive(entry, "run"));
    const auto run = store_.run(check.run);
    if (!run || (entry.contains("bad") && run->summary.bad != text(entry, "bad")))
      refuse(*entry.get("run"),
             fmt::format("this store has no such run {}. Give the check its command or recipe.", check.run));
    const auto specs = Request::from_bytes(store_.request_of(check.run)).recipes;
    const auto named =
        std::ranges::find_if(specs, [&](auto& spec) { return spec.name == text(entry, "recipe"); });
    return named == specs.end() ? specs.at(0) : *named;
  }

  [[nodiscard]] RecipeSpec spec_of(const toml::table& entry) const {
    const Words given{"command", "recipe", "script"};
    const auto key = std::ranges::find_if(given, [&](auto& name) { return entry.contains(name); });
    if (key == given.end() ||
        std::any_of(key + 1, given.end(), [&](auto& name) { return entry.contains(name); }))
      refuse(entry, "a check needs exactly one of: command, recipe, script.");
    RecipeSource source{.recipe = text(entry, "recipe"),
                        .command = words(entry, "command"),
                        .script = text(entry, "script"),
                        .validate = text(entry, "validate"),
                        .metric = text(entry, "metric"),
                        .run_via = text(entry.contains("run_via") ? entry : root(), "run_via"),
                        .folder = folder_};
    if (const auto* settings = entry.get("set")) {
      for (const auto& [name, value] : table(*settings))
        source.settings[std::string(name.str())] = fmt::format("{}", fmt::join(words(value), ","));
    }
    if (entry.contains("metric")) at_line(*entry.get("metric"), [&] { check_metric_name(source.metric); });
    return at_line(*entry.get(*key), [&] { return load_recipe(source, in_checkout_); });
  }

  void read_check(const toml::table& entry) {
    only_keys(entry, {"name", "command", "recipe", "script", "run", "bad", "validate", "set", "metric",
                      "better", "timeout", "run_via", "good", "issue", "expected"});
    CheckConfig check{.name = text(entry, "name"),
                      .good = revision(entry),
                      .issue = text(entry, "issue"),
                      .expected = flag(entry, "expected"),
                      .higher_is_better = text(entry, "better") == "higher"};
    if (!has(Words{"", "higher", "lower"}, text(entry, "better")))
      refuse(*entry.get("better"), R"(better must be "lower" or "higher".)");
    if (!check.issue.empty()) at_line(*entry.get("issue"), [&] { check_issue_url(check.issue); });
    check.spec = entry.contains("run") ? spec_of_run(entry, check) : spec_of(entry);
    if (entry.contains("timeout")) check.spec.timeout = positive(entry, "timeout");
    if (check.name.empty()) check.name = check.spec.name;
    add(line_of(entry, "name"), std::move(check));
  }

  void read_github(const toml::table& entry) {
    only_keys(entry, {"open_issues_in", "comment", "api_url", "labels"});
    config_.github = {text(entry, "open_issues_in"), flag(entry, "comment"), text(entry, "api_url"),
                      words(entry, "labels")};
    if (entry.contains("open_issues_in") && !RE2::FullMatch(config_.github.repository, R"([\w.-]+/[\w.-]+)"))
      refuse(*entry.get("open_issues_in"), R"(name the repository as "OWNER/REPO".)");
  }

  const Store& store_;
  fs::path folder_;
  TrackConfig config_;
  InCheckout in_checkout_;
  std::set<std::string> names_;
};

}  // namespace

std::string suite_name(const fs::path& file) { return name_in(TomlFile(existing(file))); }

TrackConfig read_track_config(const fs::path& file, const Store& store) {
  return ConfigReader(file, store).read();
}

void check_issue_url(const std::string& url) {
  if (!RE2::FullMatch(url, R"(https?://[^\s<>"]+)")) throw UsageError("'{}' is not an issue's URL.", url);
}

Words add_run_to_config(const fs::path& file, const Store& store, const RunRecord& run,
                        const std::string& name) {
  const TrackConfig config = read_track_config(file, store);
  const auto& recipes = run.summary.recipes;
  if (std::ranges::none_of(recipes, [](auto& recipe) { return recipe.failure.has_value(); }))
    throw UsageError("run {} has not seen a failure. Finish it first: bisect resume {}", run.id, run.id);
  const std::string before = read_file(file);
  std::ostringstream added;
  Words names;
  for (const auto& recipe : recipes) {
    const std::string& own = names.emplace_back(name.empty()         ? recipe.name
                                                : recipes.size() > 1 ? name + ": " + recipe.name
                                                                     : name);
    for (const auto& check : config.checks) {
      if (check.run == run.id) throw UsageError("run {} is tracked already, as '{}'.", run.id, check.name);
      if (check.name == own) throw UsageError("a check is called '{}' already. Give another --name.", own);
    }
    toml::table entry{{"name", printable(own)}, {"run", run.id}, {"bad", run.summary.bad}};
    if (recipes.size() > 1) entry.insert("recipe", recipe.name);
    added << "\n[[check]]\n" << entry << "\n";
  }
  const std::string text = (before.ends_with('\n') ? "" : "\n") + added.str();
  const fs::perms permissions = fs::status(file).permissions();
  write_file(fs::canonical(file),
             before + (contains(before, "\r\n") ? replace_all(text, "\n", "\r\n") : text));
  fs::permissions(file, permissions);
  return names;
}

}  // namespace bisect
