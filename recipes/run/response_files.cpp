#include "recipes/run/response_files.h"

#include <re2/re2.h>

namespace bisect {
namespace {

// "" for a file that an earlier step is yet to make.
std::string content_of(const RecipeSpec& spec, const fs::path& name) {
  if (const auto input = spec.inputs.find(name.lexically_normal()); input != spec.inputs.end())
    return input->second;
  return is_file(spec.folder / name) ? read_file(spec.folder / name) : "";
}

// They only say what to build, so a quoted word with a blank in it may fall apart.
Words words_in(const std::string& text) {
  static const RE2 word(R"(([^\s"']+))", RE2::Latin1);
  Words words;
  re2::StringPiece rest(text);
  for (std::string found; RE2::FindAndConsume(&rest, word, &found);) words.push_back(found);
  return words;
}

}  // namespace

void add_response_files(const RecipeSpec& spec, Needs& needs) {
  static const RE2 names_file("(?:@|--config=)(.+)");
  static const RE2 object(R"([^-].*\.(o|a|bc|obj|lib))", RE2::Latin1);
  for (Words& command : needs.commands) {
    Words more;
    for (const auto& word : command) {
      if (std::string name; RE2::FullMatch(word, names_file, &name))
        append(more, words_in(as_typed(content_of(spec, name))));
    }
    const auto bitcode = std::find_if(more.begin(), more.end(), [&](const std::string& word) {
      return RE2::FullMatch(word, object) && holds_bitcode(content_of(spec, word));
    });
    if (bitcode != more.end()) needs.inputs.push_back(content_of(spec, *bitcode));
    append(command, more);
  }
}

}  // namespace bisect
