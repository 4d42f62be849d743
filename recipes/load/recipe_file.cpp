#include "recipes/load/recipe_file.h"

#include <re2/re2.h>
#include <toml++/toml.h>

#include "bisect/base/error.h"
#include "bisect/model/names.h"
#include "recipes/load/inputs.h"
#include "recipes/load/shell_line.h"

namespace bisect {
namespace {

constexpr size_t most_cells = 4096;

using Parameters = std::vector<std::pair<std::string, std::string>>;

class RecipeReader {
 public:
  explicit RecipeReader(fs::path path) : path_(std::move(path)) {
    try {
      root_ = toml::parse(read_as_typed(path_), path_.string());
    } catch (const toml::parse_error& error) {
      throw UsageError("{}:{}: {}", path_.string(), error.source().begin.line, error.description());
    }
  }

  RecipeFile read() {
    only_keys(root_, {"name", "description", "command", "step", "validate", "inputs", "expected_output",
                      "expected_output_file", "env", "limits", "matrix"});
    RecipeFile file;
    RecipeSpec& spec = file.spec;
    const std::string own_name =
        path_.filename() == "recipe.toml" ? fs::absolute(path_).parent_path().filename() : path_.stem();
    spec.name = root_.contains("name") ? text(*root_.get("name")) : own_name;
    if (const auto* node = root_.get("description")) spec.description = text(*node);
    if (const auto* node = root_.get("inputs")) file.inputs = words(*node);
    if (const auto* node = root_.get("limits")) read_limits(table(*node), spec);
    for (const auto& parameters : combinations()) spec.cells.push_back(cell(parameters));
    return file;
  }

 private:
  [[noreturn]] void refuse(const toml::node& node, const std::string& problem) const {
    throw UsageError("{}:{}: {}", path_.string(), node.source().begin.line, problem);
  }

  // Gives an error from below this file's name and line.
  template <typename Action>
  auto at_line(const toml::node& node, Action action) const {
    try {
      return action();
    } catch (const UsageError& error) {
      refuse(node, error.what());
    }
  }

  void only_keys(const toml::table& table, const Words& known) const {
    for (const auto& [key, node] : table) {
      if (has(known, key.str())) continue;
      refuse(node, fmt::format("unknown key '{}'.{} The keys here are: {}.", key.str(),
                               suggestion(key.str(), known), fmt::join(known, ", ")));
    }
  }

  [[nodiscard]] const toml::table& table(const toml::node& node) const {
    if (!node.is_table()) refuse(node, "expected a table here, such as [limits] or [[step]].");
    return *node.as_table();
  }

  [[nodiscard]] std::string text(const toml::node& node) const {
    if (node.is_string()) return node.as_string()->get();
    if (node.is_integer()) return std::to_string(node.as_integer()->get());
    if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
    refuse(node, "expected text in quotes here.");
  }

  [[nodiscard]] Words words(const toml::node& node) const {
    if (!node.is_array()) return {text(node)};
    Words result;
    for (const auto& item : *node.as_array()) result.push_back(text(item));
    return result;
  }

  void read_limits(const toml::table& limits, RecipeSpec& spec) const {
    only_keys(limits, {"timeout", "memory", "output"});
    if (const auto* node = limits.get("timeout")) {
      spec.timeout = node->is_number() ? node->value_or(0.0) : 0;
      if (!(spec.timeout > 0 && spec.timeout < 1e9))
        refuse(*node, "the timeout must be a number of seconds above zero, without quotes.");
    }
    for (const auto& [key, limit] :
         {std::pair{"memory", &spec.memory_limit}, {"output", &spec.output_limit}}) {
      const auto* node = limits.get(key);
      if (node == nullptr) continue;
      if (!node->is_string()) refuse(*node, R"(a size needs a unit and quotes, such as "512M".)");
      *limit = at_line(*node, [&] { return parse_size(node->as_string()->get()); });
    }
  }

  [[nodiscard]] std::vector<Parameters> combinations() const {
    std::vector<Parameters> all(1);
    if (!root_.contains("matrix")) return all;
    for (const auto& [key, node] : table(*root_.get("matrix"))) {
      const Words values = words(node);
      if (values.empty()) refuse(node, fmt::format("the parameter '{}' has no values.", key.str()));
      if (all.size() * values.size() > most_cells)
        refuse(node, fmt::format("the matrix has more than {} cells.", most_cells));
      std::vector<Parameters> longer;
      for (const auto& parameters : all) {
        for (const auto& value : values) longer.emplace_back(parameters).emplace_back(key.str(), value);
      }
      all = std::move(longer);
    }
    return all;
  }

  // `{name}` is a parameter. In a recipe without a matrix, and after `$`, braces are just text.
  [[nodiscard]] std::string fill(const toml::node& node, const std::string& word,
                                 const Parameters& parameters, bool for_shell = false) const {
    static const RE2 piece(R"((?s)(\$\{|\{([A-Za-z_][\w-]*)\}|.))", RE2::Latin1);
    Words names;
    for (const auto& [name, value] : parameters) names.push_back(name);
    std::string result;
    re2::StringPiece rest(word);
    for (std::string found, name; RE2::Consume(&rest, piece, &found, &name); result += found) {
      const auto at = std::find(names.begin(), names.end(), name);
      if (at != names.end()) {
        const std::string& value = parameters[at - names.begin()].second;
        found = for_shell ? shell_quote(value) : value;
      } else if (!name.empty() && found != scratch_mark && !nearest(name, names).empty()) {
        refuse(node, fmt::format("the matrix has no parameter '{}'.{}", name, suggestion(name, names)));
      }
    }
    return result;
  }

  [[nodiscard]] std::vector<Step> command(const toml::node& node, const Parameters& parameters) const {
    const Words given = words(node);
    if (given.empty() || given[0].empty()) refuse(node, "the command is empty.");
    auto steps =
        at_line(node, [&] { return node.is_array() ? parse_words(given) : parse_shell_line(given[0]); });
    for (auto& step : steps) {
      const std::string* shell_text = shell_text_of(step);
      for (auto& word : step.argv) word = fill(node, word, parameters, &word == shell_text);
      for (auto* file : {&step.input, &step.output, &step.errors}) *file = fill(node, *file, parameters);
      for (auto& [name, value] : step.environment) value = fill(node, value, parameters);
      if (const auto* shared = root_.get("env")) {
        for (const auto& [name, value] : table(*shared))
          step.environment.emplace(name.str(), fill(value, text(value), parameters));
      }
    }
    return steps;
  }

  [[nodiscard]] std::vector<Step> listed_step(const toml::table& entry, const Parameters& parameters) const {
    only_keys(entry, {"command", "validator", "expect"});
    if (!entry.contains("command")) refuse(entry, "this step has no command.");
    std::vector<Step> steps = command(*entry.get("command"), parameters);
    if (const auto* node = entry.get("validator")) {
      if (!node->is_boolean()) refuse(*node, "validator must be true or false, without quotes.");
      for (auto& step : steps) step.validator = node->value_or(false);
    }
    if (const auto* node = entry.get("expect")) {
      const auto expect = parse_name<Expect>(text(*node));
      if (!expect) refuse(*node, R"(expect must be "success", "failure" or "crash".)");
      steps.back().expect = *expect;
    }
    return steps;
  }

  void read_expected_output(CellSpec& cell, const Parameters& parameters) const {
    const auto* literal = root_.get("expected_output");
    const auto* file = root_.get("expected_output_file");
    if (literal != nullptr && file != nullptr)
      refuse(*file, "give expected_output or expected_output_file, not both.");
    cell.checks_output = literal != nullptr || file != nullptr;
    if (literal != nullptr) cell.expected_output = fill(*literal, text(*literal), parameters);
    if (file == nullptr) return;
    const fs::path path = path_.parent_path() / fill(*file, text(*file), parameters);
    if (!is_file(path)) refuse(*file, fmt::format("there is no file {}.", path.string()));
    cell.expected_output = as_typed(read_file(path));
  }

  [[nodiscard]] CellSpec cell(const Parameters& parameters) const {
    CellSpec cell;
    for (const auto& [name, value] : parameters)
      cell.name += fmt::format("{}{}={}", cell.name.empty() ? "" : " ", name, value);
    const auto* single = root_.get("command");
    const auto* list = root_.get("step");
    if ((single == nullptr) == (list == nullptr)) {
      refuse(list == nullptr ? root_ : *list,
             R"(a recipe needs either command = ["llc", ...] or [[step]] tables, and not both.)");
    }
    if (single != nullptr) {
      cell.steps = command(*single, parameters);
    } else {
      if (!list->is_array_of_tables()) refuse(*list, "write each step under its own [[step]] heading.");
      for (const auto& entry : *list->as_array()) {
        for (auto& step : listed_step(table(entry), parameters)) cell.steps.push_back(std::move(step));
      }
    }
    if (const auto* node = root_.get("validate")) {
      add_validator(cell, command(*node, parameters));
    }
    read_expected_output(cell, parameters);
    return cell;
  }

  fs::path path_;
  toml::table root_;
};

}  // namespace

RecipeFile read_recipe_file(const fs::path& path) { return RecipeReader(path).read(); }

}  // namespace bisect
