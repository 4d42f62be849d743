#include "recipes/load/toml_file.h"

#include "recipes/load/inputs.h"

namespace bisect {

TomlFile::TomlFile(fs::path path) : path_(std::move(path)) {
  try {
    root_ = toml::parse(read_as_typed(path_), path_.string());
  } catch (const toml::parse_error& error) {
    throw UsageError("{}:{}: {}", path_.string(), error.source().begin.line, error.description());
  }
}

void TomlFile::refuse(const toml::node& node, const std::string& problem) const {
  throw UsageError("{}:{}: {}", path_.string(), node.source().begin.line, problem);
}

void TomlFile::only_keys(const toml::table& table, const Words& known) const {
  for (const auto& [key, node] : table) {
    if (has(known, key.str())) continue;
    refuse(node, fmt::format("unknown key '{}'.{} The keys here are: {}.", key.str(),
                             suggestion(key.str(), known), fmt::join(known, ", ")));
  }
}

const toml::table& TomlFile::table(const toml::node& node) const {
  if (!node.is_table()) refuse(node, "expected a table here, under a heading in brackets.");
  return *node.as_table();
}

std::string TomlFile::text(const toml::node& node) const {
  if (node.is_string()) return node.as_string()->get();
  if (node.is_integer()) return std::to_string(node.as_integer()->get());
  if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
  refuse(node, "expected text in quotes here.");
}

Words TomlFile::words(const toml::node& node) const {
  if (!node.is_array()) return {text(node)};
  Words result;
  for (const auto& item : *node.as_array()) result.push_back(text(item));
  return result;
}

std::string TomlFile::text(const toml::table& table, const std::string& key) const {
  return table.contains(key) ? text(*table.get(key)) : "";
}

Words TomlFile::words(const toml::table& table, const std::string& key) const {
  return table.contains(key) ? words(*table.get(key)) : Words{};
}

bool TomlFile::flag(const toml::table& table, const std::string& key) const {
  const toml::node* node = table.get(key);
  if (node != nullptr && !node->is_boolean()) refuse(*node, key + " must be true or false, without quotes.");
  return node != nullptr && node->value_or(false);
}

double TomlFile::positive(const toml::table& table, const std::string& key) const {
  const toml::node* node = table.get(key);
  const double value = node != nullptr && node->is_number() ? node->value_or(0.0) : 0;
  if (node != nullptr && !(value > 0 && value < 1e9))
    refuse(*node, key + " must be a number above zero, without quotes.");
  return value;
}

}  // namespace bisect
