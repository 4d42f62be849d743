#include "recipes/load/toml_file.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/fences.h"
#include "recipes/load/inputs.h"

namespace bisect {

namespace {

constexpr size_t deepest_key = 256;

// toml++ limits how deep values nest, but overflows the stack on a long dotted key.
void refuse_deep_keys(const fs::path& path, const std::string& text) {
  static const RE2 part(R"((?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\.[ \t]*)", RE2::Latin1);
  re2::StringPiece rest(text);
  while (RE2::FindAndConsume(&rest, part)) {
    size_t depth = 1;
    while (RE2::Consume(&rest, part)) ++depth;
    if (depth >= deepest_key) {
      throw UsageError("{}:{}: a key nests more than {} deep.", path.string(),
                       1 + std::count(text.data(), rest.data(), '\n'), deepest_key);
    }
  }
}

}  // namespace

TomlFile::TomlFile(fs::path path) : path_(std::move(path)) {
  const std::string content = without_fence(read_as_typed(path_));
  refuse_deep_keys(path_, content);
  try {
    root_ = toml::parse(content, path_.string());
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
    refuse(*node, key + " must be a number above zero and below a billion, without quotes.");
  return value;
}

}  // namespace bisect
