#include "recipes/draft/input_files.h"

#include <re2/re2.h>

#include "recipes/draft/terminal.h"

namespace bisect {
namespace {

// C and its relatives count as one kind, because a block seldom shows which it is.
bool suits(const ShownSource& source, const std::string& name) {
  const auto kind = [](const std::string& suffix) -> std::string {
    if (suffix == ".bc") return ".ll";
    return has(Words{".ll", ".mir", ".mlir", ".s", ".lds", ".o", ".a"}, suffix) ? suffix : ".c";
  };
  if (name.starts_with('<')) return source.suffix != ".s";
  return kind(source.suffix) == kind(lower_case(fs::path(name).extension().string()));
}

// The source that is introduced by the file's name, or else the first of its kind.
void add_input(Draft& draft, std::vector<ShownSource>& sources, const std::string& name) {
  const auto fits = [&](const ShownSource& one) { return suits(one, name); };
  auto source = std::find_if(sources.begin(), sources.end(),
                             [&](auto& one) { return fits(one) && is_named(one, name); });
  if (source == sources.end()) {
    source = std::find_if(sources.begin(), sources.end(), fits);
    if (std::count_if(sources.begin(), sources.end(), fits) > 1)
      draft.doubts.push_back("Several blocks could be " + name +
                             ". See that the first is the right one, and whole.");
  }
  if (source == sources.end()) {
    draft.missing.push_back(name);
    return;
  }
  std::string saved = name;
  if (name.ends_with(".bc")) saved = fs::path(name).replace_extension(".ll");
  if (name.starts_with('<')) saved = "input" + source->suffix;
  if (saved == "input.c" && contains(steps_text(draft.steps), "++") && saved != name) saved = "input.cpp";
  for (Step& step : draft.steps) {
    std::replace(step.argv.begin(), step.argv.end(), name, saved);
    if (step.input == name) step.input = saved;
  }
  draft.files[saved] = source->text;
  sources.erase(source);
}

void add_headers(Draft& draft, const std::string& text, const std::vector<ShownSource>& sources,
                 const std::map<std::string, std::string>& files) {
  static const RE2 include(R"re(#\s*include\s*"([\w+-][\w.+-]*)")re", RE2::Latin1);
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, include, &name);) {
    const auto source =
        std::find_if(sources.begin(), sources.end(), [&](auto& one) { return is_named(one, name); });
    if (draft.files.contains(name) || has(draft.missing, name)) continue;
    if (files.contains(name) || source != sources.end()) {
      draft.files[name] = files.contains(name) ? files.at(name) : source->text;
      add_headers(draft, draft.files[name], sources, files);
    } else {
      draft.doubts.push_back("Missing: the report does not show the header " + name + ".");
    }
  }
}

}  // namespace

void add_inputs(Draft& draft, std::vector<ShownSource> sources,
                const std::map<std::string, std::string>& files) {
  Words inputs = remove_reporters_paths(draft);
  if (inputs.empty() && !undecorated_tool_name(draft.steps[0].argv[0]).empty())
    inputs = {draft.steps[0].input = "<stdin>"};
  std::set<std::string> known;
  std::set<std::string> used;
  for (const Step& step : draft.steps) {
    for (const auto& name : files_made_by({step})) {
      if (!used.contains(name)) known.insert(name);
    }
    used.merge(files_used_by({step}));
  }
  const std::string commands = steps_text(draft.steps);
  for (const auto& [name, text] : files) {
    // Shell text can name a file by a pattern.
    const bool is_used = contains(commands, name) || contains(commands, "*.");
    if (is_used && !has(Words{"", ".", "..", "recipe.toml"}, name) && known.insert(name).second)
      draft.files[name] = text;
  }
  for (const auto& name : inputs) {
    if (known.insert(name).second) add_input(draft, sources, name);
  }
  for (const auto& [name, text] : std::map(draft.files)) add_headers(draft, text, sources, files);
}

}  // namespace bisect
