// How to see a recipe's failure without bisect: one text to paste into a shell.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/files.h"
#include "bisect/base/secrets.h"
#include "bisect/base/text.h"
#include "src/report/content.h"
#include "src/report/masking.h"
#include "src/report/pasted_script.h"

namespace bisect {
namespace {

constexpr const char* enter_new_folder = R"sh(folder=$(mktemp -d) && cd "$folder")sh";

struct TwoSides {
  std::string failing;
  std::string passing;  // its neighbour; "" if that is not known
};

bool has_absolute_path(const std::string& value) {
  return RE2::PartialMatch(value, R"((^|[\s=:,]|(^|\s)-[A-Za-z]+)[/~])");
}

// Flags can be what brings a failure out, but not those that say where this machine keeps things.
std::string without_paths(std::string flags) {
  static const RE2 path(R"((^|\s+)((-[ILFB]|-i\w+|--sysroot|-arch)\s+\S+|\S*/\S*))", RE2::Latin1);
  RE2::GlobalReplace(&flags, path, "");
  return std::string(trim(flags));
}

class ScriptWriter {
 public:
  ScriptWriter(const FindingContext& context, const Report& recipe, const Report& build, TwoSides sides)
      : context_(context),
        recipe_(recipe),
        definition_(field(recipe, "definition")),
        build_(build),
        sides_(std::move(sides)) {}

  [[nodiscard]] bool is_release() const { return text_of(build_, "builder").empty(); }
  [[nodiscard]] bool knows_folders() const {
    return !field(field(build_, "installed"), sides_.failing).empty();
  }

  std::string write() {
    if (!is_release()) add_build();
    if (is_release() && knows_folders()) add_release();
    add_test();
    if (!unset_.empty())
      lacking.items.push_back(
          {{{"It leaves out these variables, whose values suit only the machine that found it: ",
             as_code(fmt::format("{}", fmt::join(unset_, " "))), "."}}});
    return script_.text_for(sides_.failing);
  }

  // What the reader must bring.
  List lacking;

 private:
  // A folder that is not there must stop it, or the system's compiler would be tested.
  void add_release() {
    std::string choice = "case $rev in\n";
    for (const auto& release : {sides_.failing, sides_.passing}) {
      Words folders;
      for (const std::string folder : field(build_["installed"], release))
        folders.push_back(shell_quote(folder));
      if (!folders.empty())
        choice += fmt::format("  {}) tools={} ;;\n", shell_quote(release), fmt::join(folders, ":"));
    }
    script_.add(choice + "  *) tools=$(cd \"$rev\" && pwd) ;;\nesac");
    script_.add(R"(ls "${tools%%:*}" > /dev/null)");
    script_.add(R"(export PATH="$tools:$PATH")");
  }

  void add_build() {
    const Words instructions = build_.value("instructions", Words{});
    const std::string commands = fmt::format("{}", fmt::join(instructions, "\n"));
    for (const auto& [name, value] : field(build_, "variables").items()) {
      const std::string portable = has(flag_variables, name) ? without_paths(value) : "";
      add_variable(name, portable, commands);
    }
    if (text_of(build_, "builder") == "none") unset_.clear();  // nothing was built with them
    for (const auto& line : context_.checkout) script_.add(line);
    for (const auto& probe : field(context_.report, "probes")) {
      if (field(probe, "revision") != sides_.failing || field(probe, "recipe") != field(recipe_, "name"))
        continue;
      for (const auto& carry : field(build_, "carry")) {
        if (has(field(probe, "carried"), field(carry, "name"))) add_carry(carry);
      }
    }
    if (const std::string layer = text_of(build_, "layer"); !layer.empty())
      lacking.items.push_back({{{"It also needs the other layer, ", as_code(layer),
                                 ". If yours is elsewhere, change that path."}}});
    if (field(build_, "command_left_out") == true)
      lacking.items.push_back(
          {{{"The report leaves out the command that builds or fetches the toolchain. Set ",
             as_code(build_command_variable), " to your own."}}});
    for (const auto& line : instructions) script_.add(line);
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

  // `value` is what another machine can use of it. Without that the reader's own counts, and must be there if
  // the commands name it.
  void add_variable(const std::string& name, const std::string& value, const std::string& commands) {
    if (!RE2::FullMatch(name, R"(\w+)")) return;
    if (contains(value, secret_mask)) {
      lacking.items.push_back({{{"Set ", as_code(name), " yourself. Its value may be a secret."}}});
    } else if (!value.empty()) {
      script_.add(fmt::format("export {}={}", name, shell_quote(value)));
    } else if (RE2::PartialMatch(commands, fmt::format(R"(\${0}\b|\$\{{{0}\}})", name))) {
      lacking.items.push_back({{{"Set ", as_code(name), " to what suits your machine."}}});
      script_.add(fmt::format(R"(: "${{{}:?}}")", name));
    } else {
      unset_.insert(name);
    }
  }

  void add_file(const std::string& name, const Report& file, const std::string& command) {
    const bool is_carried = file.contains("text") || file.contains("hex");
    const std::string bytes = file.contains("hex") ? from_hex(text_of(file, "hex")) : text_of(file, "text");
    if (is_carried && script_.add_with_input(command, bytes, context_.room.bytes)) return;
    script_.add(fmt::format("{} < \"$start\"/{}", command, shell_quote(name)));
    const std::string why = text_of(file, "left_out");
    lacking.items.push_back(
        {{Line{"First put ", as_code(name), " into the folder in which you paste this. "} +
          (is_carried
               ? Line{"It is too long to show here; ", as_code("bisect report --format html"), " has it."}
               : Line{"The report leaves it out, because ",
                      why.empty() ? Phrase("it is too large") : Phrase(why), "."})}});
  }

  void add_inputs() {
    std::set<std::string> folders{""};
    for (const auto& [name, file] : field(definition_, "inputs").items()) {
      const std::string place = shell_quote(name);
      if (const fs::path folder = fs::path(name).parent_path(); folders.insert(folder).second)
        script_.add("mkdir -p -- " + shell_quote(folder.string()));
      add_file(name, file, "cat > " + place);
      if (has(field(definition_, "executable_inputs"), name)) script_.add("chmod +x ./" + place);
    }
  }

  // The script's path is the last word of the line. A copy takes its place there, and its folder is returned.
  fs::path add_script(const Report& script, std::string& line) {
    const std::vector<ShellToken> words = shell_tokens(line);
    const ShellToken path = words.empty() ? ShellToken{} : words.back();
    script_.add("script=$(mktemp -d)/" + shell_quote(text_of(recipe_, "name")));
    add_file(text_of(recipe_, "name"), script, "cat > \"$script\"");
    script_.add(R"(chmod +x "$script")");
    line = line.substr(0, path.start) + R"("$script")";
    return fs::path(path.text).parent_path();
  }

  // Otherwise the front end would use its own LLVM, whatever the revision.
  void add_front_end(const std::string& release) {
    const std::string name = shell_quote(release.substr(0, release.find(' ')));
    script_.add("stand_in=$(mktemp -d)");
    script_.add(fmt::format(
        R"sh(printf '#!/bin/sh\nexec bisect --front-end "%s" "" "$@"\n' "$(command -v {0})" > "$stand_in"/{0})sh",
        name));
    script_.add(fmt::format(R"(chmod +x "$stand_in"/{} && export PATH="$stand_in:$PATH")", name));
    lacking.items.push_back({{{"It needs ", release, " and bisect on PATH."}}});
  }

  void add_test() {
    if (recipe_.contains("front_end")) add_front_end(text_of(recipe_["front_end"], "release"));
    const Report& script = field(definition_, "script");
    const bool runs_in_checkout =
        !is_release() && (!script.is_null() || has(Words{"none", "script"}, text_of(build_, "builder")));
    if (!runs_in_checkout) script_.add(enter_new_folder);
    add_inputs();
    std::string line = text_of(recipe_, "reproduce");
    const fs::path script_folder = script.is_null() ? "" : add_script(script, line);
    for (const auto& path : field(definition_, "outside_files")) {
      const fs::path beside = fs::path(path.get<std::string>()).lexically_relative(script_folder);
      if (!script.is_null() && !beside.empty() && !beside.has_parent_path()) {
        add_file(beside, {{"left_out", "it only lies beside the script"}},
                 R"(cat > "${script%/*}"/)" + shell_quote(beside.string()));
      } else if (lacking.items.size() < context_.room.items)
        lacking.items.push_back(
            {{{"The test also uses ", as_code(path), ", which the report does not carry."}}});
    }
    if (contains(line, secret_mask))
      lacking.items.push_back({{{"Put your own secret in place of ", as_code(secret_mask), "."}}});
    const std::string all = script_.commands() + line;
    if (contains(all, "BISECT_REVISION") && !contains(all, "export BISECT_REVISION="))
      script_.add(R"(export BISECT_REVISION="$rev")");
    if (contains(all, "BISECT_SCRATCH"))
      script_.add(runs_in_checkout ? R"sh(export BISECT_SCRATCH="$(mktemp -d)")sh"
                                   : R"(export BISECT_SCRATCH="$PWD")");
    for (const auto& [name, value] : field(recipe_, "variables").items()) {
      std::string portable = value;
      if (has_absolute_path(portable)) portable = has(flag_variables, name) ? without_paths(portable) : "";
      add_variable(name, portable, all);
    }
    script_.add(line);
  }

  const FindingContext& context_;
  const Report& recipe_;
  const Report& definition_;
  const Report& build_;
  TwoSides sides_;
  PastedScript script_;
  std::set<std::string> unset_;
};

// What the reader should see, and how to try the other side.
Line expectation(const Report& finding, const Report& recipe, const TwoSides& sides,
                 const FindingContext& context) {
  const std::string metric = text_of(field(recipe, "effect"), "metric");
  const Line other{" With ", as_code("rev=" + short_id(sides.passing))};
  if (metric.empty()) return sides.passing.empty() ? Line{} : other + Line{", the failure is gone."};
  const Line last{" Its last line gives ", as_code(metric)};
  const Report& effect = field(finding, "effect");
  if (sides.passing.empty() || effect.is_null()) {
    return last + Line{"; compare it with that of the good end, ",
                       context.commit(text_of(field(context.report, "range"), "good")), "."};
  }
  const bool is_cause = field(finding, "kind") == "cause";
  const auto value = [&](const char* name) { return ours(format_number(effect.at(name))); };
  return last + Line{", which was ", value(is_cause ? "after" : "before"), "."} + other +
         Line{", it was ", value(is_cause ? "before" : "after"), "."};
}

// `finding` is null for a failure that has none.
Section reproduce_section(const Report& finding, const Report& recipe, const TwoSides& sides,
                          const FindingContext& context) {
  // Release 0.1.0 gave one build for the whole run.
  Report build = field(context.report, "build").is_object() ? context.report["build"] : Report::object();
  if (!field(field(finding, "build"), "instructions").empty()) build.update(finding["build"]);
  ScriptWriter writer(context, recipe, build, sides);
  const std::string script = writer.write();

  Line intro{"Paste this into a shell"};
  if (!writer.is_release()) {
    intro = intro + Line{", in a clone of ",
                         context.dependency.empty() ? ours("the repository") : Phrase(context.dependency),
                         ". It runs the test on ", context.commit(sides.failing), ", in a new work tree."};
  } else if (writer.knows_folders()) {
    intro = intro + Line{". It runs the test on release ", as_code(sides.failing),
                         "; if yours is elsewhere, give ", as_code("rev"), " the folder of its programs."};
  } else {
    intro = intro + Line{", with the programs of release ", as_code(sides.failing), " first on PATH."};
  }
  if (!writer.is_release() || writer.knows_folders())
    intro = intro + expectation(finding, recipe, sides, context);
  if (has(Words{"fast", "optimised"}, text_of(finding, "profile")))
    intro.emplace_back(" The build is a plain one, without the tuning that bisect's had.");
  return {{"Reproduce"}, {Paragraph{intro}, writer.lacking, CodeBlock{"sh", script}}};
}

TwoSides any_failing(const Report& report, const Report& recipe) {
  for (const auto& probe : field(report, "probes")) {
    if (field(probe, "recipe") == field(recipe, "name") && field(probe, "verdict") == "bad")
      return {text_of(probe, "revision"), ""};
  }
  return {};
}

TwoSides sides_of(const Report& finding, const Report& recipe, const Report& report) {
  // The revisions next to such a commit are not known to differ.
  if (finding.contains("is_lead") || finding.contains("hidden")) return any_failing(report, recipe);
  TwoSides sides{finding.at("candidates").back(), finding.at("previous")};
  if (field(finding, "kind") == "fix") std::swap(sides.failing, sides.passing);
  return sides;
}

}  // namespace

// A work tree, because a clone of a partial or shallow clone would lack files.
Words work_tree_lines() {
  return {enter_new_folder, R"(git -C "$start" worktree add -q --detach --no-checkout "$PWD" "$rev")",
          "git checkout -q"};
}

Document reproduce_sections(const Report& finding, const FindingContext& context) {
  const Report& report = context.report;
  const Report& candidates = finding.at("candidates");
  const bool is_alone = field(report, "findings").size() == 1 && context.anchor_prefix.empty();
  const Line which =
      is_alone ? Line{}
               : Line{field(finding, "kind") == "fix" ? " what was fixed" : " what was caused",
                      candidates.size() == 1 ? " by " : " up to ", context.commit(candidates.back())};
  Document sections;
  for (const auto& recipe : field(report, "recipes")) {
    if (!is_finding_of(finding, recipe)) continue;
    const TwoSides sides = sides_of(finding, recipe, report);
    if (sides.failing.empty()) continue;
    Section& section = sections.emplace_back(reproduce_section(finding, recipe, sides, context));
    section.heading = section.heading + which + which_recipe(report, recipe);
    section.anchor = context.anchor_prefix + finding_anchor(candidates) + "-reproduce";
  }
  return sections;
}

std::optional<Section> reproduce_failure(const Report& recipe, const FindingContext& context) {
  const TwoSides sides = any_failing(context.report, recipe);
  if (sides.failing.empty() || recipe.contains("plan")) return std::nullopt;
  Section section = reproduce_section(Report(), recipe, sides, context);
  section.heading = section.heading + which_recipe(context.report, recipe);
  return section;
}

}  // namespace bisect
