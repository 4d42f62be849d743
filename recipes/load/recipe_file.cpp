#include "recipes/load/recipe_file.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/model/names.h"
#include "recipes/load/inputs.h"
#include "recipes/load/toml_file.h"
#include "recipes/run/devices.h"
#include "recipes/shell/shell_line.h"

namespace bisect {
namespace {

constexpr size_t most_cells = 4096;

template <typename Table>
Words keys_in(const Table& table) {
  Words keys;
  for (const auto& [key, value] : table) keys.emplace_back(std::string_view(key));
  return keys;
}

class RecipeReader : TomlFile {
 public:
  RecipeReader(fs::path path, const Settings& settings) : TomlFile(std::move(path)), settings_(settings) {}

  RecipeFile read() {
    only_keys(root(),
              {"name", "description", "command", "step", "validate", "inputs", "expected_output",
               "expected_output_file", "compare_output", "env", "limits", "matrix", "parameters", "choices"});
    RecipeFile file{.inputs = words(root(), "inputs")};
    RecipeSpec& spec = file.spec;
    const std::string own_name =
        path().filename() == "recipe.toml" ? fs::absolute(path()).parent_path().filename() : path().stem();
    spec.name = root().contains("name") ? text(root(), "name") : own_name;
    spec.description = text(root(), "description");
    read_limits(section("limits"), spec);
    const Settings fixed = fixed_parameters();
    for (const auto& varied : matrix(fixed)) {
      Settings all = varied;
      all.insert(fixed.begin(), fixed.end());
      CellSpec& made = spec.cells.emplace_back(cell(all));
      for (const auto& [name, value] : varied)
        made.name += fmt::format("{}{}={}", made.name.empty() ? "" : " ", name, value);
    }
    spec.setup = listed_steps(fixed, true);
    return file;
  }

 private:
  [[nodiscard]] const toml::table& section(const std::string& name) const {
    static const toml::table none;
    if (!root().contains(name)) return none;
    return table(*root().get(name));
  }

  // [choices.NAME.VALUE] holds the parameters that follow from one value of another.
  [[nodiscard]] Settings fixed_parameters() const {
    Settings fixed;
    for (const auto& [key, node] : section("parameters")) {
      const std::string name(key.str());
      const std::string value = settings_.contains(name) ? settings_.at(name) : text(node);
      fixed.emplace(name, value);
      const toml::node* choices = section("choices").get(name);
      if (choices == nullptr) continue;
      const Words values = keys_in(table(*choices));
      if (!has(values, value))
        throw UsageError("{} cannot be '{}'.{} It can be: {}.", name, value, suggestion(value, values),
                         fmt::join(values, ", "));
      for (const auto& [other, given] : table(*table(*choices).get(value)))
        fixed.emplace(other.str(), text(given));
    }
    only_keys(section("choices"), keys_in(section("parameters")));
    for (auto& [name, value] : fixed) {
      if (settings_.contains(name)) value = settings_.at(name);
    }
    return fixed;
  }

  // The varied parameters of each cell.
  [[nodiscard]] std::vector<Settings> matrix(const Settings& fixed) const {
    std::vector<Settings> cells(1);
    Words known = keys_in(fixed);
    for (const auto& [key, node] : section("matrix")) {
      const std::string& name = known.emplace_back(key.str());
      const Words values = settings_.contains(name) ? split(settings_.at(name), ',') : words(node);
      if (values.empty()) refuse(node, fmt::format("the parameter '{}' has no values.", name));
      if (cells.size() * values.size() > most_cells)
        refuse(node, fmt::format("the matrix has more than {} cells.", most_cells));
      for (const auto& shorter : std::exchange(cells, {})) {
        for (const auto& value : values) cells.emplace_back(shorter).emplace(name, value);
      }
    }
    for (const auto& [name, value] : settings_) {
      if (has(known, name)) continue;
      throw UsageError("the recipe has no parameter '{}'.{} It has: {}.", name, suggestion(name, known),
                       known.empty() ? "none" : fmt::format("{}", fmt::join(known, ", ")));
    }
    return cells;
  }

  void read_limits(const toml::table& limits, RecipeSpec& spec) const {
    only_keys(limits, {"timeout", "memory", "output"});
    spec.timeout = positive(limits, "timeout");
    for (const auto& [key, limit] :
         {std::pair{"memory", &spec.memory_limit}, {"output", &spec.output_limit}}) {
      const auto* node = limits.get(key);
      if (node == nullptr) continue;
      if (!node->is_string()) refuse(*node, R"(a size needs a unit and quotes, such as "512M".)");
      *limit = at_line(*node, [&] { return parse_size(node->as_string()->get()); });
    }
  }

  // `{name}` is a parameter. In a recipe without any, and after `$`, braces are just text.
  [[nodiscard]] std::string fill(const toml::node& node, const std::string& word, const Settings& parameters,
                                 bool for_shell = false) const {
    static const RE2 piece(R"((?s)(\$\{|\{([A-Za-z_][\w-]*)\}|.))", RE2::Latin1);
    const Words names = keys_in(parameters);
    std::string result;
    re2::StringPiece rest(word);
    for (std::string found, name; RE2::Consume(&rest, piece, &found, &name); result += found) {
      if (!name.empty() && parameters.contains(name)) {
        found = parameters.at(name);
        if (for_shell) found = shell_quote(found);
      } else if (!name.empty() && found != scratch_mark && !nearest(name, names).empty()) {
        refuse(node, fmt::format("the recipe has no parameter '{}'.{}", name, suggestion(name, names)));
      }
    }
    return result;
  }

  [[nodiscard]] std::vector<Step> command(const toml::node& node, const Settings& parameters) const {
    const Words given = words(node);
    if (given.empty() || given[0].empty()) refuse(node, "the command is empty.");
    auto steps =
        at_line(node, [&] { return node.is_array() ? parse_words(given) : parse_shell_line(given[0]); });
    for (auto& step : steps) {
      const std::string* shell_text = shell_text_of(step);
      for (auto& word : step.argv) word = fill(node, word, parameters, &word == shell_text);
      for (auto* file : {&step.input, &step.output, &step.errors}) *file = fill(node, *file, parameters);
      for (auto& [name, value] : step.environment) value = fill(node, value, parameters);
      for (const auto& [name, value] : section("env"))
        step.environment.emplace(name.str(), fill(value, text(value), parameters));
    }
    return steps;
  }

  template <typename Enum>
  [[nodiscard]] Enum choice(const toml::table& entry, const std::string& key) const {
    const auto value = entry.contains(key) ? parse_name<Enum>(text(entry, key)) : Enum{};
    if (!value)
      refuse(*entry.get(key), fmt::format("{} must be one of: {}.", key, fmt::join(names_of(Enum{}), ", ")));
    return *value;
  }

  [[nodiscard]] std::string filled(const toml::table& entry, const std::string& key,
                                   const Settings& parameters) const {
    return entry.contains(key) ? fill(*entry.get(key), text(entry, key), parameters) : "";
  }

  [[nodiscard]] std::vector<Step> listed_step(const toml::table& entry, const Settings& parameters) const {
    if (!entry.contains("command")) refuse(entry, "this step has no command.");
    if ((entry.contains("if") && filled(entry, "if", parameters).empty()) ||
        !filled(entry, "unless", parameters).empty())
      return {};
    const std::string device = filled(entry, "device", parameters);
    if (!device.empty() && (!has(device_names(), device) || flag(entry, "once"))) {
      refuse(*entry.get("device"), flag(entry, "once")
                                       ? "a step that runs once cannot need a device."
                                       : fmt::format("there is no device '{}'. The devices are: {}.", device,
                                                     fmt::join(device_names(), ", ")));
    }
    std::vector<Step> steps = command(*entry.get("command"), parameters);
    for (auto& step : steps) {
      if (entry.contains("validator")) step.validator = flag(entry, "validator");
      step.device = device;
      step.place = choice<Place>(entry, "place");
    }
    if (entry.contains("expect")) steps.back().expect = choice<Expect>(entry, "expect");
    return steps;
  }

  [[nodiscard]] std::vector<Step> listed_steps(const Settings& parameters, bool once) const {
    std::vector<Step> steps;
    const auto* list = root().get("step");
    if (list == nullptr) return steps;
    if (!list->is_array_of_tables()) refuse(*list, "write each step under its own [[step]] heading.");
    for (const auto& entry : *list->as_array()) {
      only_keys(table(entry), {"command", "validator", "expect", "device", "place", "once", "if", "unless"});
      if (flag(table(entry), "once") != once) continue;
      for (auto& step : listed_step(table(entry), parameters)) steps.push_back(std::move(step));
    }
    return steps;
  }

  void read_expected_output(CellSpec& cell, const Settings& parameters) const {
    const auto* literal = root().get("expected_output");
    const auto* file = root().get("expected_output_file");
    if (literal != nullptr && file != nullptr)
      refuse(*file, "give expected_output or expected_output_file, not both.");
    cell.checks_output = literal != nullptr || file != nullptr;
    if (literal != nullptr) cell.expected_output = fill(*literal, text(*literal), parameters);
    if (file == nullptr) return;
    const fs::path expected = path().parent_path() / fill(*file, text(*file), parameters);
    if (!is_file(expected)) refuse(*file, fmt::format("there is no file {}.", expected.string()));
    cell.expected_output = as_typed(read_input(expected));
  }

  [[nodiscard]] CellSpec cell(const Settings& parameters) const {
    CellSpec cell;
    const auto* single = root().get("command");
    const auto* list = root().get("step");
    if ((single == nullptr) == (list == nullptr)) {
      refuse(list == nullptr ? root() : *list,
             R"(a recipe needs either command = ["llc", ...] or [[step]] tables, and not both.)");
    }
    cell.steps = single != nullptr ? command(*single, parameters) : listed_steps(parameters, false);
    if (cell.steps.empty()) refuse(*list, "no step is left to run for each cell.");
    if (const auto* node = root().get("validate")) {
      add_validator(cell, command(*node, parameters));
    }
    read_expected_output(cell, parameters);
    cell.compares_output = flag(root(), "compare_output");
    return cell;
  }

  const Settings& settings_;
};

}  // namespace

RecipeFile read_recipe_file(const fs::path& path, const Settings& settings) {
  return RecipeReader(path, settings).read();
}

}  // namespace bisect
