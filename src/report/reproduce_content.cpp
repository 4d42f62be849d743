// How to see a recipe's failure without bisect: one text to paste into a shell.
#include <fmt/format.h>

#include <utility>

#include "bisect/base/files.h"
#include "bisect/base/secrets.h"
#include "bisect/base/text.h"
#include "src/report/content.h"
#include "src/report/masking.h"

namespace bisect {
namespace {

constexpr const char* enter_new_folder = R"sh(cd "$(mktemp -d)")sh";

// A browser turns a non-breaking space into a plain one as it is copied.
bool survives_pasting(const std::string& text) {
  return printable(text) == text && !contains(text, "\xC2\xA0") && !contains(text, "\xEF\xBB\xBF");
}

std::string printf_of(const std::string& bytes) {
  std::string text = "printf '";
  for (const char& byte : bytes) {
    const bool is_plain = byte == '\n' || (byte >= ' ' && byte <= '~' && !contains("%\\'", {&byte, 1}) &&
                                           (byte != '-' || &byte != bytes.data()));
    text += is_plain ? std::string(1, byte) : fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  }
  return text + "'";
}

// A shell expands ~ only at the start of a word, and never in quotes.
std::string with_home_variable(const std::string& command) {
  const std::string mark(1, '\0');
  return put_into_shell_text(with_homes(command, mark), mark, R"("$HOME")");
}

// Shell text that is meant to be copied from a page and pasted.
//
// Its commands are joined by &&, or the system's compiler would be tested where a build has failed. It has no
// comments, because an interactive zsh would run them. It is no subshell either, so the reader is left beside
// the inputs, with the build on PATH.
class PastedScript {
 public:
  // `command` is shell text, in which a home folder may have been masked.
  void add(const std::string& command) {
    start_command();
    const std::string text = with_home_variable(command);
    text_ += survives_pasting(text) ? text : fmt::format("eval \"$({})\"", printf_of(text));
  }

  // The command gets exactly these bytes on its standard input. False, and nothing added, if that takes more
  // room.
  bool add_with_input(const std::string& command, const std::string& bytes, size_t room) {
    const bool is_plain = bytes.ends_with('\n') && survives_pasting(bytes);
    const std::string written = is_plain ? bytes : printf_of(bytes);
    if (written.size() > room) return false;
    start_command();
    std::string end = "END_OF_FILE";
    while (contains(bytes, end)) end += '_';
    text_ += is_plain ? fmt::format("{} <<'{}'", command, end) : fmt::format("{} | {}", written, command);
    if (is_plain) after_ = "\n" + bytes + end;
    return true;
  }

  void add_empty_line() { after_ += '\n'; }

  [[nodiscard]] std::string text() const { return text_ + after_; }

 private:
  void start_command() {
    if (!text_.empty()) text_ += " &&" + std::exchange(after_, "") + "\n";
  }

  std::string text_;
  std::string after_;  // what follows the last command's line, such as its here-document
};

class ScriptWriter {
 public:
  ScriptWriter(const Report& report, const Report& recipe, std::string revision, const Room& room)
      : report_(report),
        recipe_(recipe),
        definition_(field(recipe, "definition")),
        revision_(std::move(revision)),
        room_(room) {}

  [[nodiscard]] bool is_release() const { return text_of(field(report_, "build"), "builder").empty(); }

  std::string write(const Report& build) {
    if (is_release()) {
      add_release();
    } else {
      add_build(build);
    }
    add_test();
    const std::string text = script_.text();
    return contains(text, "\"$start\"") ? "start=$PWD &&\n" + text : text;
  }

  // What the reader must bring.
  List lacking;

 private:
  void add_release() {
    std::string path;
    for (const auto& folder : field(field(field(report_, "build"), "installed"), revision_))
      path += shell_quote(folder.get<std::string>()) + ":";
    if (!path.empty()) script_.add(fmt::format("export PATH={}\"$PATH\"", path));
  }

  // A work tree, because a clone of a partial or shallow clone would lack files.
  void add_build(const Report& build) {
    script_.add(enter_new_folder);
    script_.add(R"(git -C "$start" worktree add -q --detach --no-checkout "$PWD" )" + shell_quote(revision_));
    script_.add("git checkout " + shell_quote(revision_));
    for (const auto& probe : field(report_, "probes")) {
      if (field(probe, "revision") != revision_ || field(probe, "recipe") != field(recipe_, "name")) continue;
      for (const auto& carry : field(field(report_, "build"), "carry")) {
        if (has(field(probe, "carried"), field(carry, "name"))) add_carry(carry);
      }
    }
    if (const std::string layer = text_of(field(report_, "build"), "layer"); !layer.empty())
      lacking.items.push_back({{{"It also needs the other layer, ", as_code(layer),
                                 ". If yours is elsewhere, change that path."}}});
    add_variables(field(field(report_, "build"), "variables"));
    if (field(build, "command_left_out") == true)
      lacking.items.push_back(
          {{{"The report leaves out the command that builds or fetches the toolchain. Set ",
             as_code(build_command_variable), " to your own."}}});
    // A project's other programs need not compile.
    for (const std::string line : field(build, "instructions"))
      script_.add(line.ends_with(" -k 0") ? "{ " + line + " || true; }" : line);
    script_.add_empty_line();
  }

  void add_carry(const Report& carry) {
    const std::string name = text_of(carry, "name");
    if (field(carry, "patch").is_null() && !carry.contains("left_out")) {
      script_.add("git cherry-pick -n " + shell_quote(name));
    } else {
      const std::string patch = text_of(carry, "patch");
      Report file{{"bytes", patch.size()}, {"left_out", field(carry, "left_out")}};
      if (!patch.empty()) file["text"] = patch;
      add_file(fs::path(name).filename(), file, "git apply");
    }
  }

  void add_variables(const Report& variables) {
    for (const auto& [name, value] : variables.items()) {
      if (value == secret_mask) {
        lacking.items.push_back({{{"Set ", as_code(name), " yourself. Its value may be a secret."}}});
      } else {
        script_.add(fmt::format("export {}={}", shell_quote(name), shell_quote(value.get<std::string>())));
      }
    }
  }

  void add_file(const std::string& name, const Report& file, const std::string& command) {
    const bool is_carried = file.contains("text") || file.contains("hex");
    const std::string bytes = file.contains("hex") ? from_hex(text_of(file, "hex")) : text_of(file, "text");
    if (is_carried && script_.add_with_input(command, bytes, room_.bytes)) return;
    script_.add(fmt::format("{} < \"$start\"/{}", command, shell_quote(name)));
    const std::string why = text_of(file, "left_out");
    lacking.items.push_back(
        {{Line{"First put ", as_code(name), " into the folder in which you paste this. "} +
          (is_carried
               ? Line{"It is too long to show here; ", as_code("bisect report --format html"), " has it."}
               : Line{"The report leaves it out, because ",
                      why.empty() ? Phrase("it is too large") : Phrase(why), "."})}});
  }

  void add_test() {
    const Report& script = field(definition_, "script");
    const bool runs_in_checkout =
        !is_release() &&
        (!script.is_null() || has(Words{"none", "script"}, text_of(report_["build"], "builder")));
    if (!runs_in_checkout) script_.add(enter_new_folder);
    std::set<std::string> folders{""};
    for (const auto& [name, file] : field(definition_, "inputs").items()) {
      const std::string place = shell_quote(name);
      if (const fs::path folder = fs::path(name).parent_path(); folders.insert(folder).second)
        script_.add("mkdir -p -- " + shell_quote(folder.string()));
      add_file(name, file, "cat > " + place);
      if (has(field(definition_, "executable_inputs"), name)) script_.add("chmod +x ./" + place);
    }
    std::string line = text_of(recipe_, "reproduce");
    const fs::path script_folder =
        script.is_null() || line.empty() ? "" : fs::path(shell_split(line).at(0)).parent_path();
    if (!script.is_null()) {
      script_.add("script=$(mktemp -d)/" + shell_quote(text_of(recipe_, "name")));
      add_file(text_of(recipe_, "name"), script, "cat > \"$script\"");
      line = R"(chmod +x "$script" && "$script")";
    }
    for (const auto& path : field(definition_, "outside_files")) {
      const fs::path beside = fs::path(path.get<std::string>()).lexically_relative(script_folder);
      if (!script.is_null() && !beside.empty() && !beside.has_parent_path()) {
        add_file(beside, {{"left_out", "it only lies beside the script"}},
                 R"(cat > "${script%/*}"/)" + shell_quote(beside.string()));
      } else if (lacking.items.size() < room_.items)
        lacking.items.push_back(
            {{{"The test also uses ", as_code(path), ", which the report does not carry."}}});
    }
    if (contains(line, secret_mask))
      lacking.items.push_back({{{"Put your own secret in place of ", as_code(secret_mask), "."}}});
    const std::string all = script_.text() + line;
    if (contains(all, "BISECT_REVISION") && !contains(all, "export BISECT_REVISION="))
      script_.add("export BISECT_REVISION=" + shell_quote(revision_));
    if (contains(all, "BISECT_SCRATCH"))
      script_.add(runs_in_checkout ? R"sh(export BISECT_SCRATCH="$(mktemp -d)")sh"
                                   : R"(export BISECT_SCRATCH="$PWD")");
    add_variables(field(recipe_, "variables"));
    script_.add(line);
  }

  const Report& report_;
  const Report& recipe_;
  const Report& definition_;
  std::string revision_;
  const Room& room_;
  PastedScript script_;
};

// The revision that fails, and its neighbour that does not; "" for one that is not known.
std::pair<std::string, std::string> sides_of(const Report& report, const Report& recipe) {
  if (const Report* finding = finding_of(report, recipe)) {
    std::pair<std::string, std::string> sides(finding->at("candidates").back(), finding->at("previous"));
    if (field(*finding, "kind") == "fix") std::swap(sides.first, sides.second);
    if (!finding->contains("is_lead") && !finding->contains("hidden")) return sides;
  }
  for (const auto& probe : field(report, "probes")) {
    if (field(probe, "recipe") == field(recipe, "name") && field(probe, "verdict") == "bad")
      return {text_of(probe, "revision"), ""};
  }
  return {};
}

}  // namespace

std::optional<Section> reproduce_section(const Report& report, const Report& recipe, const Room& room) {
  const auto [failing, passing] = sides_of(report, recipe);
  if (failing.empty() || recipe.contains("plan")) return std::nullopt;
  if (room.bytes == 0) {
    if (&recipe != &report["recipes"][0]) return std::nullopt;
    return Section{{"Reproduce"},
                   {Paragraph{{"There is no room for that here. ", as_code("bisect report --format html"),
                               " has it."}}}};
  }
  const Report* finding = finding_of(report, recipe);
  ScriptWriter writer(report, recipe, failing, room);
  const bool has_own_build = finding != nullptr && !field(field(*finding, "build"), "instructions").empty();
  const std::string script = writer.write(field(has_own_build ? *finding : report, "build"));

  Line intro =
      writer.is_release()
          ? Line{"Paste this into a shell, with the programs of release ", as_code(failing),
                 " first on PATH."}
          : Line{"Paste this into a shell, in a clone of the repository. It makes a new work tree of ",
                 commit_in(report, failing), " and runs the test on that."};
  if (const std::string metric = text_of(field(recipe, "effect"), "metric"); !metric.empty()) {
    intro = intro + Line{" Compare the ", as_code(metric), " of its last line with that of ",
                         passing.empty() ? Phrase("the good end") : commit_in(report, passing), "."};
  } else if (!passing.empty()) {
    intro = intro + Line{" With ", commit_in(report, passing), " in its place, the failure is gone."};
  }
  if (finding != nullptr && has(Words{"fast", "optimised"}, text_of(*finding, "profile")))
    intro.emplace_back(" The build is a plain one, without the tuning that bisect's had.");
  return Section{Line{"Reproduce"} + which_recipe(report, recipe),
                 {Paragraph{intro}, writer.lacking, CodeBlock{"sh", script}}};
}

}  // namespace bisect
