#include "recipes/run/make_recipe.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/base/secrets.h"
#include "bisect/model/names.h"
#include "recipes/front_ends/stand_in.h"
#include "recipes/judge/classify.h"
#include "recipes/run/cell_runner.h"
#include "recipes/run/devices.h"
#include "recipes/run/files_read.h"
#include "recipes/run/runner.h"
#include "recipes/shell/measuring_line.h"
#include "recipes/shell/reproducer_line.h"

namespace bisect {
namespace {

// A script may build the project itself, so its run time says nothing about hangs.
constexpr double script_time_limit = 12 * 3600;

// The script, the steps, and the commands inside them.
std::string text_of_recipe(const RecipeSpec& spec) {
  std::string text = steps_text(spec.setup) + "\n";
  if (!spec.script.empty()) text += read_file(spec.script) + "\n";
  for (const auto& cell : spec.cells) text += steps_text(cell.steps) + "\n";
  for (const auto& command : spec.inner_commands) text += shell_join(command) + "\n";
  return text;
}

// The variables that the recipe's text mentions, and those known to steer compilers.
Environment relevant_variables(const std::string& text) {
  static const RE2 mention(R"(\$\{?([A-Za-z_]\w*))", RE2::Latin1);
  std::set<std::string> names{"LD_LIBRARY_PATH", "LD_PRELOAD",           "ASAN_OPTIONS",   "UBSAN_OPTIONS",
                              "CPATH",           "CCC_OVERRIDE_OPTIONS", "FILECHECK_OPTS", "MALLOC_PERTURB_"};
  static const RE2 build_tool(R"(\b(g?make|cmake|meson|configure)\b)", RE2::Latin1);
  if (RE2::PartialMatch(text, build_tool))
    names.insert({"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"});
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, mention, &name);) names.insert(name);
  for (const char* name : {"PWD", "OLDPWD", "PATH", "_"}) names.erase(name);
  Environment variables;
  for (const auto& name : names) variables[name] = environment_variable(name);
  return variables;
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
    if (std::ranges::any_of(command, is_tool)) needs.commands.push_back(command);
  }
}

// "" for a file that an earlier step is yet to make.
std::string content_of(const RecipeSpec& spec, const fs::path& name) {
  if (const auto input = spec.inputs.find(name.lexically_normal()); input != spec.inputs.end())
    return input->second;
  return is_file(spec.folder / name) ? read_file(spec.folder / name) : "";
}

// Adds the words of each `@FILE` and `--config=FILE` to its command, and the first bitcode among them to the
// inputs. They only say what to build, so a quoted word with a blank in it may fall apart.
void add_response_files(const RecipeSpec& spec, Needs& needs) {
  static const RE2 names_file("(?:@|--config=)(.+)");
  static const RE2 gap(R"([\s"']+)", RE2::Latin1);
  static const RE2 object(R"([^-].*\.(o|a|bc|obj|lib))", RE2::Latin1);
  for (Words& command : needs.commands) {
    Words more;
    for (const auto& word : command) {
      std::string name;
      if (!RE2::FullMatch(word, names_file, &name)) continue;
      std::string text = as_typed(content_of(spec, name));
      RE2::GlobalReplace(&text, gap, " ");
      append(more, split(text, ' '));
    }
    const auto bitcode = std::ranges::find_if(more, [&](const std::string& word) {
      return RE2::FullMatch(word, object) && holds_bitcode(content_of(spec, word));
    });
    if (bitcode != more.end()) needs.inputs.push_back(content_of(spec, *bitcode));
    append(command, more);
  }
}

// Every builder keeps a copy of the needs. A module names its target near its start, and bitcode near its
// end.
std::string telling_part_of(const std::string& input) {
  constexpr size_t bytes_at_each_end = 4 << 20;
  if (input.size() <= 2 * bytes_at_each_end) return input;
  return input.substr(0, bytes_at_each_end) + "\n" + input.substr(input.size() - bytes_at_each_end);
}

// A crash does not depend on the CHECK lines before it, and a shell would stop at one that is unmet.
CellSpec without_checks_before(const Failure& failure, CellSpec cell, size_t steps_before) {
  if (!failure.is_breakdown() || failure.step <= steps_before) return cell;
  std::vector<Step>& steps = cell.steps;
  for (size_t next = std::min(failure.step - steps_before, steps.size()) - 1; next > 1; --next) {
    const size_t check = next - 1;
    if (!is_file_check(steps[check]) || steps[next].piped) continue;
    if (steps[check].piped && steps[check - 1].output.empty()) steps[check - 1].output = "/dev/null";
    steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(check));
  }
  return cell;
}

class SpecRecipe : public Recipe {
 public:
  explicit SpecRecipe(RecipeSpec spec) : spec_(std::move(spec)) {
    if (!spec_.script.empty() && !is_executable(spec_.script))
      throw UsageError("the script {} is gone. Put it back to go on.", spec_.script);
    const std::string text = text_of_recipe(spec_);
    Hasher hasher;
    for (const auto& [name, value] : relevant_variables(text)) hasher.add(name).add(value);
    for (const auto& cell : cells_and_setup()) {
      hasher.add(cell.name).add(cell.checks_output ? "=" + cell.expected_output : "");
      if (cell.compares_output) hasher.add(cell.lacks_good_end ? "with the bad end" : "with both ends");
      for (const auto& step : cell.steps) {
        hasher.add(step.validator ? "validator" : "step").add(identity_of(step.argv[0]));
        hasher.add(can_run(step, spec_) ? step.device + name_of(step.place) : "");
      }
    }
    for (const auto& command : spec_.inner_commands) {
      if (!contains(command[0], "/")) hasher.add(identity_of(command[0]));
    }
    for (const auto& [name, content] : spec_.inputs) hasher.add(name).add(content);
    if (!spec_.front_end.empty()) hasher.add(front_end_release(spec_));
    hasher.add(spec_.metric)
        .add(spec_.folder)
        .add_all(spec_.run_via)
        .add_all(spec_.writable)
        .add(environment_variable("BISECT_WRITABLE"))
        .add(environment_variable("BISECT_SANDBOX"))
        .add(classifier_version)
        .add(spec_.script)
        .add(text);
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
    for (const auto& command :
         spec_.front_end.empty() ? std::vector<Words>{} : commands_for_front_end(spec_)) {
      needs.commands.push_back(command);
      needs.programs.insert(command[0]);
      needs.subjects.insert(command[0]);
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
    if (!spec_.metric.empty()) return measuring_line(spec_);
    if (spec_.cells.empty()) return shell_quote(spec_.script);
    const auto named = std::ranges::find_if(spec_.cells, [&](auto& other) { return other.name == cell; });
    const CellSpec& failed = named == spec_.cells.end() ? spec_.cells[0] : *named;
    return reproducer_line(spec_, without_checks_before(failure, failed, spec_.setup.size()),
                           failure.spellings);
  }

  [[nodiscard]] Environment variables() const override {
    // These describe the machine or are set for each run, so another reader needs their own.
    static const RE2 not_the_recipes("HOME|USER|LOGNAME|HOSTNAME|SHELL|TMPDIR|LD_LIBRARY_PATH|BISECT_.*");
    Environment variables;
    for (const auto& [name, value] : relevant_variables(text_of_recipe(spec_))) {
      if (!value.empty() && !RE2::FullMatch(name, not_the_recipes))
        variables[name] = may_be_secret(name, value) ? secret_mask : value;
    }
    for (const auto& step : all_steps(spec_)) {
      for (const auto& [name, value] : step.environment) {
        if (is_secret(name, value)) variables[name] = secret_mask;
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
