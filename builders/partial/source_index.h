// Which source file is likely to define a symbol. Compiling the file then tells for sure.
#pragma once

#include <map>
#include <unordered_map>

#include "bisect/base/files.h"
#include "builders/partial/source_outline.h"

namespace bisect {

// Files go by the numbers that they are added with.
class SourceIndex {
 public:
  using Files = std::set<size_t>;

  // What it includes, other than headers, counts as a part of it. Adding a number again does nothing.
  void add(size_t file, const fs::path& source, const Words& include_folders);

  // Those that have a definition of just this name. More than one may, because of overloads.
  [[nodiscard]] Files defining(const DeclaredName& name) const;
  [[nodiscard]] Files defining(const std::string& symbol) const;

  // All that have anything to do with the symbol, the likeliest first.
  [[nodiscard]] std::vector<size_t> ranked_for(const std::string& symbol) const;

  // Whether it has this string at file scope.
  [[nodiscard]] bool spells(size_t file, const std::string& word) const;

  // Whether it may do something when the program starts, which no hole would show the lack of.
  [[nodiscard]] bool may_act_at_start(size_t file, bool is_c) const;

 private:
  struct Text {
    Outline outline;
    Files files;
  };
  struct Declaration {
    const Text* text;
    const Heading* heading;
    std::string scope;
  };

  void add_text(size_t file, const fs::path& path, const Words& include_folders);
  [[nodiscard]] std::vector<const Declaration*> declarations_of(const DeclaredName& name) const;

  std::map<std::string, Text> texts_;  // by path
  std::map<size_t, const Text*> sources_;
  std::unordered_map<std::string, std::vector<Declaration>> declarations_;  // by name
};

}  // namespace bisect
