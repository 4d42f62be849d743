// Reads and writes the part of Ninja's language that CMake uses.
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
  [[nodiscard]] bool makes_precompiled_header() const;
  [[nodiscard]] std::string binding(const std::string& name) const;
  [[nodiscard]] Words include_folders(const fs::path& build_folder) const;
  [[nodiscard]] std::string text() const;
};

// Rules and edges of our own. They are a whole manifest, or changes to CMake's.
struct NinjaStatements {
  std::map<std::string, NinjaBindings> rules;
  std::vector<NinjaEdge> edges;

  [[nodiscard]] std::string text() const;
};

class NinjaManifest {
 public:
  // Reads the manifest, and the rules of the files that it includes.
  explicit NinjaManifest(const fs::path& folder, const std::string& name = "build.ninja");

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] const std::vector<NinjaEdge>& edges() const { return edges_; }
  [[nodiscard]] const NinjaBindings& rule(const std::string& name) const { return rules_.at(name); }

  // Null for a source file.
  [[nodiscard]] const NinjaEdge* producer(const std::string& path) const;

  // Every edge that building these takes, each after those that it depends on.
  [[nodiscard]] std::vector<const NinjaEdge*> closure(const Words& targets,
                                                      bool with_order_only = true) const;

  // The files that CMake has read, and that make it run again when they change. The paths are whole.
  [[nodiscard]] std::vector<fs::path> configuration_files() const;

  // The manifest with these added. An edge replaces the one that has its first output.
  [[nodiscard]] std::string text_with(const NinjaStatements& changes) const;

 private:
  void parse(const std::string& text, bool with_edges);

  fs::path folder_;
  std::string text_;
  NinjaBindings variables_;
  std::map<std::string, NinjaBindings> rules_;
  std::vector<NinjaEdge> edges_;
  std::unordered_map<std::string, size_t> producers_;
};

// A binding's value as the shell sees it; variables in it are taken to be empty.
std::string ninja_unescape(std::string_view value);

}  // namespace bisect
