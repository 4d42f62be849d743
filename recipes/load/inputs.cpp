#include "recipes/load/inputs.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/fences.h"
#include "bisect/model/file_kinds.h"
#include "bisect/model/toolchain.h"
#include "recipes/load/missing_input.h"
#include "recipes/run/stage.h"
#include "recipes/shell/shell_line.h"

namespace bisect {
namespace {

constexpr std::uintmax_t largest_script = 1 << 20;
constexpr size_t most_files_in_folder = 2000;
constexpr std::uintmax_t most_bytes_for_fleet = 16 << 20;

// LLVM's parsers reject a BOM and non-breaking spaces. Other compilers' inputs stay byte for byte.
bool is_ir_text(const std::string& name) {
  static const RE2 suffix(R"(\.(ll|mir|mlir)(\.txt)?$)");
  return RE2::PartialMatch(name, suffix);
}

// "" unless it is a shell script.
std::string shell_script_text(const fs::path& path) {
  if (!is_file(path) || fs::file_size(path) > largest_script) return "";
  const std::string text = read_file(path);
  return path.extension() == ".sh" || RE2::PartialMatch(text, R"(^#![^\n]*sh\b)") ? as_typed(text) : "";
}

// Nothing if there are too many.
std::optional<std::vector<fs::path>> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (is_file(entry.path()) && !has(entry.path().lexically_relative(folder), ".git"))
      files.push_back(entry.path());
    if (files.size() > most_files_in_folder) return std::nullopt;
  }
  return files;
}

class InputGatherer {
 public:
  InputGatherer(RecipeSpec& spec, const fs::path& base, const InCheckout& in_checkout)
      : spec_(spec),
        base_(fs::weakly_canonical(fs::absolute(base))),
        in_checkout_(in_checkout),
        runs_in_base_(!spec.folder.empty() && !in_checkout),
        // An input that was moved into a kept folder would stay there.
        can_rewrite_(spec.test.lines.empty() && !lies_in(spec.folder, kept_folders(spec))) {}

  void read_declared(const std::string& name) {
    const fs::path path = (base_ / name).lexically_normal();
    if (!is_within(path, base_))
      throw UsageError("the input '{}' lies outside {}. Move it there.", name, base_.string());
    if (is_file(path)) return copy(path, path.lexically_relative(base_));
    if (!is_folder(path)) throw UsageError("the input '{}' is not in {}.", name, base_.string());
    const auto files = files_in(path);
    if (!files) throw UsageError("the input folder '{}' has more than {} files.", name, most_files_in_folder);
    for (const auto& file : *files) copy(file, file.lexically_relative(base_));
  }

  void read_step(Step& step) {
    // After a `cd` a relative path means something else, which only the run can tell.
    if (!step.folder.empty()) can_rewrite_ = false;
    if (const std::string* text = shell_text_of(step)) read_shell_text(*text);
    read_words(step.argv);
    if (!step.input.empty()) read_path(step.input);
    for (auto* file : {&step.output, &step.errors}) {
      if (!step.append) read_output(*file);
      note_output(*file);
    }
  }

 private:
  void note_output(const std::string& name) {
    if (!name.empty()) spec_.outputs.insert(fs::path(name).lexically_normal());
  }

  // A pasted command writes to a folder that only its author has. A report's reader lacks `$PWD` as well.
  void read_output(std::string& word) {
    const fs::path path = word;
    if (can_rewrite_ && path.is_absolute() && !is_folder(path.parent_path()))
      word = moved_outputs_[path] = path.filename();
    if (can_rewrite_ && runs_in_base_ && path.is_absolute() && is_within(path.lexically_normal(), base_))
      word = moved_outputs_[path] = path.lexically_normal().lexically_relative(base_);
    note_output(word);
  }

  void read_shell_text(const std::string& text) {
    for (Words command : commands_in(text)) {
      spec_.inner_commands.push_back(command);
      const bool could_rewrite = std::exchange(can_rewrite_, false);
      read_words(command);
      can_rewrite_ = could_rewrite;
    }
  }

  void read_words(Words& words) {
    static const RE2 names_output(R"(--?(o|output|out|MF)|[12&]?>>?)");
    static const RE2 attached(R"((-I|@|--?[\w-]+=)(.+))");
    for (size_t i = 0; i < words.size(); ++i) {
      std::string prefix;
      std::string value = words[i];
      RE2::FullMatch(words[i], attached, &prefix, &value);
      const std::string flag = !prefix.empty() ? replace_all(prefix, "=", "") : i > 0 ? words[i - 1] : "";
      if (RE2::FullMatch(flag, names_output) && fs::path(words[0]).filename() != "grep") {
        read_output(value);
      } else if (i == 0) {
        read_program(words[0]);
      } else if (flag == "-I" || flag == "-isystem" || flag == "-iquote") {
        read_include_folder(value);
      } else if (!value.starts_with('-')) {
        read_path(value);
      }
      if (i > 0) words[i] = prefix + value;
    }
  }

  [[nodiscard]] bool is_provided(const std::string& word) const {
    const std::string name = fs::path(word).lexically_normal();
    return spec_.outputs.contains(name) ||
           (in_checkout_ && fs::path(name).is_relative() && in_checkout_(name));
  }

  void read_program(std::string& word) {
    if (moved_outputs_.contains(word)) word = moved_outputs_.at(word);
    const fs::path path = (base_ / word).lexically_normal();
    if (!contains(word, "/") || is_provided(word) || !is_file(path)) return;
    const std::string script = shell_script_text(path);
    const bool is_local = fs::path(word).is_relative() && is_within(path, base_);
    // An earlier step may make it anew, so only the run can tell which file is meant.
    if (runs_in_base_ && is_local) {
      if (!script.empty()) copy(path, path.lexically_relative(base_));
      return;
    }
    const bool is_new = spec_.outside_files.insert(path).second;
    if (!script.empty() && is_new) read_shell_text(script);
    if (!can_rewrite_ && is_local && !script.empty()) copy(path, path.lexically_relative(base_));
    // A program stays where it is, because it may look for its helpers beside itself. In a checkout, a
    // relative path may be something that the build makes.
    if (!in_checkout_ || !script.empty()) word = path;
  }

  void read_include_folder(std::string& word) {
    const fs::path folder = (base_ / replace_all(word, scratch_mark, ".")).lexically_normal();
    if (!is_folder(folder) || is_provided(word) || (runs_in_base_ && !word.starts_with('/'))) return;
    for (const auto& file : files_in(folder).value_or(std::vector<fs::path>{})) {
      if (contains(".h .hpp .hh .cuh .inc .def", file.extension().string()) && file.has_extension())
        spec_.outside_files.insert(file);
    }
    word = folder;
  }

  void read_path(std::string& word) {
    if (moved_outputs_.contains(word)) word = moved_outputs_.at(word);
    if (word.empty() || is_provided(word)) return;
    const fs::path given = replace_all(word, scratch_mark, ".");
    fs::path path = (base_ / given).lexically_normal();
    // A pasted command has its author's paths, and the file has been saved here.
    if (given.is_absolute() && !is_file(path) && is_compiler_input(word) &&
        is_file(base_ / given.filename())) {
      path = base_ / given.filename();
    }
    const bool is_local = given.is_relative() && *given.lexically_normal().begin() != "..";
    if (is_folder(path)) {
      if (is_local && given.lexically_normal() != "." && !in_checkout_ && !copy_named_folder(path) &&
          contains(word, "/") && !runs_in_base_)
        word = path;
    } else if (!is_file(path)) {
      return;
    } else if (is_local) {
      if (!runs_in_base_ || is_compiler_input(word) || fs::file_size(path) <= most_bytes_for_fleet)
        copy(path, given.lexically_normal());
    } else if (runs_in_base_ && can_rewrite_ && is_compiler_input(word) && is_within(path, base_)) {
      copy(path, word = path.lexically_relative(base_));
    } else if (is_compiler_input(word) && can_rewrite_ && !needs_its_place(word, path)) {
      word = copy_from_outside(path);
    } else {
      const std::string script = shell_script_text(path);
      if (spec_.outside_files.insert(path).second && !script.empty()) read_shell_text(script);
      if (!runs_in_base_ || given.is_absolute()) word = path;
    }
  }

  // A test may check the path, and source finds its headers from there.
  [[nodiscard]] bool needs_its_place(const std::string& word, const fs::path& path) const {
    static const RE2 reaches_out(R"((?m)^\s*#\s*include\s*"\.\./)", RE2::Latin1);
    return runs_in_base_ &&
           (contains(word, scratch_mark) || RE2::PartialMatch(read_input(path), reaches_out));
  }

  // As an input it can be reduced, and goes into a report under a name that its reader can use.
  std::string copy_from_outside(const fs::path& path) {
    fs::path name = path.filename();
    for (int n = 2; origins_.contains(name) && origins_.at(name) != path; ++n)
      name = std::to_string(n) / path.filename();
    copy(path, name);
    return name;
  }

  // Where the steps see the folder itself, the copy serves only a fleet, whose workers lack the folder, so it
  // must be cheap.
  bool copy_named_folder(const fs::path& folder) {
    if (runs_in_base_ && spec_.test.is_in_suite) return false;
    const auto files = files_in(folder);
    if (!files) return false;
    std::uintmax_t bytes = 0;
    for (const auto& file : *files) bytes += fs::file_size(file);
    if (runs_in_base_ && bytes > most_bytes_for_fleet) return false;
    for (const auto& file : *files) {
      const fs::path name = file.lexically_relative(base_);
      if (is_hidden(file.lexically_relative(folder)) || spec_.inputs.contains(name)) continue;
      take(file, name);
      spec_.unnamed_inputs.insert(name);
    }
    return true;
  }

  const std::string& take(const fs::path& path, const fs::path& name) {
    if (!spec_.inputs.contains(name))
      spec_.inputs[name] =
          is_ir_text(name) && !spec_.test.is_in_suite ? read_test_text(path) : read_input(path);
    if (is_executable(path)) spec_.executable_inputs.insert(name);
    return spec_.inputs.at(name);
  }

  // With the headers that it includes, and what it runs if it is a script.
  void copy(const fs::path& path, const fs::path& name) {
    spec_.unnamed_inputs.erase(name);
    if (!origins_.emplace(name, path).second) return;
    const std::string& content = take(path, name);
    if (const std::string script = shell_script_text(path); !script.empty()) read_shell_text(script);

    static const RE2 include(R"re((?m)^\s*#\s*include\s*"([^"]+)")re", RE2::Latin1);
    re2::StringPiece rest(content);
    for (std::string header; RE2::FindAndConsume(&rest, include, &header);) {
      const fs::path inner = (name.parent_path() / header).lexically_normal();
      if (is_file(path.parent_path() / header) && inner.is_relative() && *inner.begin() != "..")
        copy(path.parent_path() / header, inner);
    }
  }

  RecipeSpec& spec_;
  fs::path base_;
  const InCheckout& in_checkout_;
  std::map<fs::path, fs::path> origins_;
  std::map<std::string, std::string> moved_outputs_;
  bool runs_in_base_;
  bool can_rewrite_;  // false inside shell text, and in lines that lit has expanded
};

}  // namespace

std::string read_as_typed(const fs::path& path) {
  std::string text = read_input(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw UsageError("{} is UTF-16. Save it as UTF-8.", path.string());
  return text.starts_with("BC\xC0\xDE") ? text : as_typed(std::move(text));
}

std::string read_test_text(const fs::path& path) {
  std::string text = read_as_typed(path);
  if (!contains(text, "```") && !contains(text, "~~~")) return text;
  const std::vector<Passage> passages = passages_of(text);
  if (passages.size() == 1) return text;
  if (passages.size() != 3)
    throw UsageError("{} is Markdown, and does not hold exactly one fenced block. Save the input alone.",
                     path.string());
  return passages[1].text;
}

void gather_inputs(RecipeSpec& spec, const fs::path& base, const Words& declared,
                   const InCheckout& in_checkout) {
  InputGatherer gatherer(spec, base, in_checkout);
  for (const auto& name : declared) gatherer.read_declared(name);
  for (auto& step : spec.setup) gatherer.read_step(step);
  for (auto& cell : spec.cells) {
    for (auto& step : cell.steps) gatherer.read_step(step);
  }
  refuse_missing_input(spec, base, in_checkout);
}

void inspect_script(RecipeSpec& spec) {
  const fs::path folder = fs::path(spec.script).parent_path();
  spec.inner_commands = commands_in(shell_script_text(spec.script));
  for (const auto& command : spec.inner_commands) {
    for (const auto& word : command) {
      // `$(dirname $0)/input.ll` and "$HERE/input.ll" most likely mean a file beside the script.
      const bool is_computed =
          contains(word, "/") && (contains(word, "$") || (word.starts_with('/') && !is_file(word)));
      const fs::path path =
          is_computed ? folder / word.substr(word.find('/', word.rfind('$') + 1) + 1) : fs::path(word);
      if (path.is_absolute() && is_file(path)) spec.outside_files.insert(path.lexically_normal());
    }
  }
}

}  // namespace bisect
