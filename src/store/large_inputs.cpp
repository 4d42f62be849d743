#include "src/store/large_inputs.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"

namespace bisect {
namespace {

constexpr size_t largest_input_in_request = 4 << 20;

struct InputNote {
  std::string hash;
  std::uintmax_t bytes = 0;
};

std::optional<InputNote> note_in(const std::string& content) {
  static const RE2 pattern(R"(\x01an input that is set aside as ([0-9a-f]{32}), of (\d+) bytes)",
                           RE2::Latin1);
  InputNote note;
  if (!RE2::FullMatch(content, pattern, &note.hash, &note.bytes)) return std::nullopt;
  return note;
}

}  // namespace

void set_large_inputs_aside(RecipeSpec& spec, const Home& home) {
  for (auto& [name, content] : spec.inputs) {
    if (content.size() <= largest_input_in_request) continue;
    const std::string hash = Hasher().add(content).hex();
    write_if_changed(home.large_inputs() / hash, content);
    // Assigning would keep the memory.
    fmt::format("\1an input that is set aside as {}, of {} bytes", hash, content.size()).swap(content);
  }
}

RecipeSpec with_large_inputs(RecipeSpec spec, const Home& home) {
  for (auto& [name, content] : spec.inputs) {
    const auto note = note_in(content);
    if (!note) continue;
    const fs::path file = home.large_inputs() / note->hash;
    if (is_file(file)) content = read_file(file);
    if (Hasher().add(content).hex() != note->hash)
      throw MachineError("{}, the copy of the input {}, is gone or damaged. Run the first command again.",
                         file.string(), name);
  }
  return spec;
}

std::uintmax_t input_size(const std::string& content) {
  if (const auto note = note_in(content)) return note->bytes;
  return content.size();
}

}  // namespace bisect
