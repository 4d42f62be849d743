#include "builders/partial/remembered_files.h"

#include <nlohmann/json.hpp>

namespace bisect {
namespace {

// By program. Empty if the note is missing or damaged.
nlohmann::json files_in(const fs::path& note) {
  auto known = nlohmann::json::parse(is_file(note) ? read_file(note) : "", nullptr, false);
  return known.is_object() ? known : nlohmann::json::object();
}

}  // namespace

void recall_files(const fs::path& note, PartialManifest& parts) {
  const nlohmann::json known = files_in(note);
  for (auto& program : parts.programs) {
    std::multimap<std::string, size_t> by_name;
    for (const size_t unit : program.units) by_name.emplace(parts.units[unit].source.filename(), unit);
    for (const fs::path path : known.value(program.stem, Words{})) {
      const auto [first, end] = by_name.equal_range(path.filename());
      for (auto one = first; one != end; ++one) {
        const bool has_moved = std::next(first) == end && !is_file(path);
        if (has_moved || parts.units[one->second].source == path) program.linked.insert(one->second);
      }
    }
  }
}

void remember_files(const fs::path& note, const PartialManifest& parts) {
  nlohmann::json known = files_in(note);
  for (const auto& program : parts.programs) {
    Words paths;
    for (const size_t unit : program.linked) paths.push_back(parts.units[unit].source);
    known[program.stem] = paths;
  }
  write_if_changed(note, known.dump(1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace bisect
