// The part of Ninja's language that CMake writes.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

// Values stay as written, with their `$` escapes.
using NinjaBindings = std::map<std::string, std::string>;

struct NinjaEdge {
  Words outputs;
  std::string rule;
  Words inputs;
  Words implicit;
  Words order_only;
  NinjaBindings bindings;
  size_t explicit_outputs = 0;
  size_t begin = 0;  // where the statement stands in the manifest's text
  size_t end = 0;

  [[nodiscard]] bool compiles() const { return contains(rule, "_COMPILER_"); }
  [[nodiscard]] bool links_executable() const { return contains(rule, "_EXECUTABLE_LINKER_"); }
  [[nodiscard]] std::string binding(const std::string& name) const;
  [[nodiscard]] std::string text() const;
};

class NinjaManifest {
 public:
  // Reads the manifest, and the rules of the files that it includes.
  explicit NinjaManifest(const fs::path& folder, const std::string& name = "build.ninja");

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<NinjaEdge>& edges() const { return edges_; }
  [[nodiscard]] const NinjaBindings& rule(const std::string& name) const { return rules_.at(name); }

  // Null for a source file.
  [[nodiscard]] const NinjaEdge* producer(const std::string& path) const;

  // Every edge that building these takes, each after those that it depends on.
  [[nodiscard]] std::vector<const NinjaEdge*> closure(const Words& targets,
                                                      bool with_order_only = true) const;

  // File name -> path, relative to the build folder.
  [[nodiscard]] std::map<std::string, fs::path> executables() const;

 private:
  void parse(const std::string& text, const fs::path& folder, bool with_edges);

  std::string text_;
  NinjaBindings variables_;
  std::map<std::string, NinjaBindings> rules_;
  std::vector<NinjaEdge> edges_;
  std::unordered_map<std::string, size_t> producers_;
};

std::string ninja_escape(std::string_view text);

// A binding's value as the shell sees it; variables in it are taken to be empty.
std::string ninja_unescape(std::string_view value);

std::string ninja_rule_text(const std::string& name, const NinjaBindings& bindings);

}  // namespace bisect
