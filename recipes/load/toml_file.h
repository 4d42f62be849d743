// A TOML file that people write. Every complaint is a UsageError that names its line.
#pragma once

#include <toml++/toml.h>

#include "bisect/base/error.h"
#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

class TomlFile {
 public:
  explicit TomlFile(fs::path path);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const toml::table& root() const { return root_; }

  [[noreturn]] void refuse(const toml::node& node, const std::string& problem) const;

  // Gives an error from below this file's name and line.
  template <typename Action>
  auto at_line(const toml::node& node, Action action) const {
    try {
      return action();
    } catch (const UsageError& error) {
      refuse(node, error.what());
    }
  }

  void only_keys(const toml::table& table, const Words& known) const;
  [[nodiscard]] const toml::table& table(const toml::node& node) const;
  [[nodiscard]] std::string text(const toml::node& node) const;

  // A list, or one text.
  [[nodiscard]] Words words(const toml::node& node) const;

  // Each of these is "", false or zero if the key is absent.
  [[nodiscard]] std::string text(const toml::table& table, const std::string& key) const;
  [[nodiscard]] Words words(const toml::table& table, const std::string& key) const;
  [[nodiscard]] bool flag(const toml::table& table, const std::string& key) const;
  [[nodiscard]] double positive(const toml::table& table, const std::string& key) const;

 private:
  fs::path path_;
  toml::table root_;
};

}  // namespace bisect
