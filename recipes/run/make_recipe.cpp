#include "recipes/run/make_recipe.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/base/secrets.h"
#include "bisect/model/names.h"
#include "recipes/judge/classify.h"
#include "recipes/run/devices.h"
#include "recipes/run/files_read.h"
#include "recipes/run/response_files.h"
#include "recipes/run/runner.h"
#include "recipes/shell/reproducer_line.h"

namespace bisect {
namespace {

// A script may build the project itself, so its run time says nothing about hangs.
constexpr double script_time_limit = 12 * 3600;

// The variables that the recipe's text mentions, and those known to steer compilers.
Words relevant_variables(const std::string& text) {
  static const RE2 mention(R"(\$\{?([A-Za-z_]\w*))", RE2::Latin1);
  std::set<std::string> names{"LD_LIBRARY_PATH", "LD_PRELOAD",           "ASAN_OPTIONS",   "UBSAN_OPTIONS",
                              "CPATH",           "CCC_OVERRIDE_OPTIONS", "FILECHECK_OPTS", "MALLOC_PERTURB_"};
  static const RE2 build_tool(R"(\b(g?make|cmake|meson|configure)\b)", RE2::Latin1);
  if (RE2::PartialMatch(text, build_tool))
    names.insert({"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"});
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, mention, &name);) names.insert(name);
  Words settings;
  for (const auto& name : names) {
    if (!has(Words{"PWD", "OLDPWD", "PATH", "_"}, name))
      settings.push_back(name + "=" + environment_variable(name));
  }
  return settings;
}

std::string identity_of(const std::string& word) {
  // A relative path is a file of the user's, which an earlier step may make anew.
  const auto program = contains(word, "/") && !word.starts_with('/') ? std::nullopt : find_program(word);
  return program ? program_identity(*program) : "";
}

// As in `make CC=clang`, `CC=clang make` and `cmake -DCMAKE_C_COMPILER=clang`.
void add_tools_in_settings(Needs& needs) {
  static const RE2 setting(R"((?:-D)?[A-Z][A-Z_]*(?::[A-Z]+)?=(.+))", RE2::Latin1);
  std::set<std::string> values = needs.settings;
  for (const auto& command : needs.commands) {
    for (const auto& word : command) {
      if (std::string value; RE2::FullMatch(word, setting, &value)) values.insert(value);
    }
  }
  for (const auto& value : values) {
    const Words command = split(value, ' ');
    const auto is_tool = [](const std::string& word) {
      return family_of(word) != ToolFamily::none && (!contains(word, "/") || contains(word, "bin/"));
    };
    if (std::any_of(command.begin(), command.end(), is_tool)) needs.commands.push_back(command);
  }
}

// Every builder keeps a copy of the needs. A module names its target near its start, and bitcode near its
// end.
std::string telling_part_of(const std::string& input) {
  constexpr size_t bytes_at_each_end = 4 << 20;
  if (input.size() <= 2 * bytes_at_each_end) return input;
  return input.substr(0, bytes_at_each_end) + "\n" + input.substr(input.size() - bytes_at_each_end);
}

class SpecRecipe : public Recipe {
 public:
  explicit SpecRecipe(RecipeSpec spec) : spec_(std::move(spec)) {
    Hasher hasher;
    std::string text;
    if (!spec_.script.empty()) {
      if (!is_executable(spec_.script))
        throw UsageError("the script {} is gone. Put it back to go on.", spec_.script);
      text = spec_.script + read_file(spec_.script);
    }
    for (const auto& cell : cells_and_setup()) {
      text += steps_text(cell.steps) + "\n";
      hasher.add(cell.name).add(cell.checks_output ? "=" + cell.expected_output : "");
      if (cell.compares_output) hasher.add(cell.lacks_good_end ? "with the bad end" : "with both ends");
      for (const auto& step : cell.steps) {
        hasher.add(step.validator ? "validator" : "step").add(identity_of(step.argv[0]));
        hasher.add(can_run(step, spec_) ? step.device + name_of(step.place) : "");
      }
    }
    for (const auto& command : spec_.inner_commands) {
      text += shell_join(command);
      if (!contains(command[0], "/")) hasher.add(identity_of(command[0]));
    }
    for (const auto& [name, content] : spec_.inputs) hasher.add(name).add(content);
    hasher.add(spec_.metric)
        .add(spec_.folder)
        .add_all(spec_.run_via)
        .add_all(spec_.writable)
        .add(environment_variable("BISECT_WRITABLE"))
        .add(environment_variable("BISECT_SANDBOX"))
        .add(classifier_version)
        .add(text)
        .add_all(relevant_variables(text));
    key_ = hasher.add(fmt::format("{} {}", spec_.memory_limit, spec_.output_limit)).hex();
  }

  [[nodiscard]] std::string name() const override { return spec_.name; }
  [[nodiscard]] std::string key() const override { return key_; }

  [[nodiscard]] bool is_current() const override {
    return SpecRecipe(spec_).key_ == key_ && !has_seen_an_edit_ && files_unchanged(spec_, read_so_far_);
  }

  [[nodiscard]] bool still_explains(const Outcome& outcome) const override {
    return files_unchanged(spec_, outcome);
  }

  [[nodiscard]] Needs needs() const override {
    Needs needs{.commands = spec_.inner_commands, .checkout = !spec_.script.empty()};
    for (const auto& cell : cells_and_setup()) {
      for (const auto& step : cell.steps) {
        if (!can_run(step, spec_)) break;
        if (is_sent_away(step, spec_)) continue;
        needs.commands.push_back(step.argv);
        for (const auto& [name, value] : step.environment) needs.settings.insert(value);
        needs.programs.insert(step.argv[0]);
        if (!step.validator) needs.subjects.insert(step.argv[0]);
      }
    }
    for (const auto& [name, content] : spec_.inputs) needs.inputs.push_back(telling_part_of(content));
    for (const auto& path : spec_.outside_files) {
      if (path.ends_with(".ll") && is_file(path)) needs.inputs.push_back(telling_part_of(read_file(path)));
    }
    add_tools_in_settings(needs);
    add_response_files(spec_, needs);
    return needs;
  }

  [[nodiscard]] std::optional<double> time_limit() const override {
    if (spec_.timeout > 0) return spec_.timeout;
    return spec_.script.empty() ? std::nullopt : std::optional(script_time_limit);
  }

  [[nodiscard]] Outcome run(const Toolchain& toolchain, const RunConditions& conditions) const override {
    Outcome outcome = run_recipe(spec_, toolchain, conditions);
    for (const auto& [path, state] : outcome.files_needed)
      has_seen_an_edit_ |= read_so_far_.files_read.emplace(path, state).first->second != state;
    return outcome;
  }

  [[nodiscard]] std::string reproducer(const std::string& cell, const Failure& failure) const override {
    if (spec_.cells.empty()) return shell_quote(spec_.script);
    // A metric is the sum over all cells.
    CellSpec all;
    for (const auto& one : spec_.cells) all.steps.insert(all.steps.end(), one.steps.begin(), one.steps.end());
    if (!spec_.metric.empty()) return reproducer_line(spec_, all, {});
    const auto named =
        std::find_if(spec_.cells.begin(), spec_.cells.end(), [&](auto& other) { return other.name == cell; });
    return reproducer_line(spec_, named == spec_.cells.end() ? spec_.cells[0] : *named, failure.spellings);
  }

  [[nodiscard]] Environment variables() const override {
    // These describe the machine or are set for each run, so another reader needs their own.
    static const RE2 not_the_recipes("HOME|USER|LOGNAME|HOSTNAME|SHELL|TMPDIR|LD_LIBRARY_PATH|BISECT_.*");
    std::string text = spec_.script.empty() ? "" : read_file(spec_.script);
    for (const auto& cell : cells_and_setup()) text += steps_text(cell.steps) + "\n";
    for (const auto& command : spec_.inner_commands) text += shell_join(command) + "\n";
    Environment variables;
    for (const auto& setting : relevant_variables(text)) {
      const std::string name = setting.substr(0, setting.find('='));
      const std::string value = setting.substr(name.size() + 1);
      if (!value.empty() && !RE2::FullMatch(name, not_the_recipes))
        variables[name] = may_be_secret(name, value) ? secret_mask : value;
    }
    for (const auto& cell : cells_and_setup()) {
      for (const auto& step : cell.steps) {
        for (const auto& [name, value] : step.environment) {
          if (is_secret(name, value)) variables[name] = secret_mask;
        }
      }
    }
    return variables;
  }

 private:
  [[nodiscard]] std::vector<CellSpec> cells_and_setup() const {
    std::vector<CellSpec> all = spec_.cells;
    if (!spec_.setup.empty()) all.push_back({.steps = spec_.setup});
    return all;
  }

  RecipeSpec spec_;
  std::string key_;
  mutable Outcome read_so_far_;  // what the runs have found in the user's folder
  mutable bool has_seen_an_edit_ = false;
};

}  // namespace

std::unique_ptr<Recipe> make_recipe(RecipeSpec spec) { return std::make_unique<SpecRecipe>(std::move(spec)); }

}  // namespace bisect
