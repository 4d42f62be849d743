#include "src/share/portable.h"

#include <re2/re2.h>

#include <iostream>

#include "bisect/base/fences.h"
#include "bisect/base/host.h"
#include "bisect/base/secrets.h"
#include "bisect/model/file_kinds.h"
#include "recipes/run/stage.h"
#include "src/report/formats.h"
#include "src/report/masking.h"
#include "src/run/request_json.h"
#include "src/store/large_inputs.h"

namespace bisect {
namespace {

constexpr size_t largest_shared_input = 256 << 10;
constexpr int deepest_json = 64;

std::string with_own_home(const std::string& text) { return with_homes(text, environment_variable("HOME")); }

Report content_report(const std::string& content) {
  Report report{{"bytes", input_size(content)}};
  const std::string left_out =
      input_size(content) > largest_shared_input ? "it is too large" : why_private(content);
  if (!left_out.empty()) {
    report["left_out"] = left_out;
  } else if (is_utf8(content)) {
    report["text"] = content;
  } else {
    report["hex"] = to_hex(content);
  }
  return report;
}

std::string content_in(const Report& entry, const std::string& name) {
  if (entry.contains("text")) return entry.at("text");
  if (entry.contains("hex")) return from_hex(entry.at("hex").get<std::string>());
  if (is_file(name) && fs::file_size(name) == entry.at("bytes")) return read_file(name);
  throw UsageError("the report leaves out {} ({} bytes), because {}. Put it into the current folder.", name,
                   entry.at("bytes").dump(), entry.value("left_out", "it is too large"));
}

Report steps_report(const std::vector<Step>& steps) {
  Report list = Report::array();
  const Json plain = Step{};
  for (const auto& step : steps) {
    Report& entry = list.emplace_back(Report::object());
    const Json whole = step;
    for (const auto& [key, value] : whole.items()) {
      if (value != plain[key]) entry[key] = value;
    }
  }
  return list;
}

Report definition_of(const RecipeSpec& spec, const std::string& script) {
  Report definition{{"setup", steps_report(spec.setup)},
                    {"cells", Report::array()},
                    {"inputs", Report::object()},
                    {"executable_inputs", Report::array()}};
  for (const auto& cell : spec.cells) {
    definition["cells"].push_back({{"name", cell.name},
                                   {"steps", steps_report(cell.steps)},
                                   {"checks_output", cell.checks_output},
                                   {"expected_output", cell.expected_output},
                                   {"compares_output", cell.compares_output}});
  }
  for (const auto& [name, content] : spec.inputs) {
    if (spec.unnamed_inputs.contains(name) || has(fs::path(name), ".git")) continue;
    definition["inputs"][name] = is_hidden(name)
                                     ? Report{{"bytes", input_size(content)},
                                              {"left_out", "no tool of the toolchain read that hidden file"}}
                                     : content_report(content);
  }
  for (const auto& [name, content] : spec.files_opened) definition["inputs"][name] = content_report(content);
  if (!spec.script.empty())
    definition["script"] = !script.empty()
                               ? content_report(script)
                               : Report{{"bytes", is_file(spec.script) ? fs::file_size(spec.script) : 0}};
  Json whole = spec;
  for (const auto& [name, content] : spec.files_opened) {
    if (content.starts_with("#!")) whole["executable_inputs"].push_back(name);
  }
  for (const auto& name : whole["executable_inputs"].get<Words>()) {
    if (definition["inputs"].contains(name)) definition["executable_inputs"].push_back(name);
  }
  for (const char* key : {"outputs", "inner_commands", "metric", "timeout", "memory_limit", "output_limit"})
    definition[key] = whole[key];
  for (const auto& path : spec.outside_files) {
    if (!spec.outputs.contains(path) && !RE2::PartialMatch(path, "^/(usr|bin|dev)/"))
      definition["outside_files"].push_back(path);
  }
  return definition;
}

// Home folders and secrets are the reader's own.
void unmask(std::vector<Step>& steps) {
  for (auto& step : steps) {
    std::erase_if(step.environment, [](const auto& variable) { return variable.second == secret_mask; });
    for (auto& [name, value] : step.environment) value = with_own_home(value);
    for (auto& word : step.argv) word = with_own_home(word);
    for (auto* path : {&step.input, &step.output, &step.errors, &step.folder}) *path = with_own_home(*path);
  }
}

RecipeSpec spec_in(const Report& recipe, const Home& home) {
  Json definition = recipe.at("definition");
  for (const char* key :
       {"inputs", "script", "run_via", "outside_files", "folder", "files_opened", "test", "writable"})
    definition.erase(key);
  auto spec = definition.get<RecipeSpec>();
  unmask(spec.setup);
  for (auto& cell : spec.cells) unmask(cell.steps);
  spec.name = text_of(recipe, "name");
  for (const auto& [name, entry] : recipe["definition"].at("inputs").items()) {
    check_input_name(name);  // before its name is used, or a build is spent on it
    spec.inputs[name] = content_in(entry, name);
  }
  if (const Report& script = field(recipe["definition"], "script"); !script.is_null()) {
    spec.script = spec.name;
    const std::string text = content_in(script, spec.name);
    restore_script(spec, text, home);
    // It may read files beside itself, which the report does not carry.
    if (is_executable(spec.name) && read_file(spec.name) == text) spec.script = fs::absolute(spec.name);
  }
  const auto has_no_program = [](const std::vector<Step>& steps) {
    return std::ranges::any_of(steps, [](const Step& step) { return step.argv.empty(); });
  };
  if (has_no_program(spec.setup) || has(spec.inner_commands, Words{}) ||
      (spec.cells.empty() && spec.script.empty()) || std::ranges::any_of(spec.cells, [&](auto& cell) {
        return cell.steps.empty() || has_no_program(cell.steps);
      }))
    throw UsageError("the report's recipe has an empty step.");
  return spec;
}

}  // namespace

Report shared_report(const Store& store, const RunRecord& run) {
  Report report = make_report(run);
  const std::string stored = run.id == 0 ? "" : store.request_of(run.id);
  if (stored.empty()) return without_secrets(report);
  const Request request = Request::from_bytes(stored);
  for (size_t i = 0; i < std::min(report["recipes"].size(), request.recipes.size()); ++i)
    report["recipes"][i]["definition"] = definition_of(request.recipes[i], run.summary.recipes.at(i).script);
  Report& build = report["build"];
  build["cmake_options"] = request.build.cmake_options;
  build["configure_options"] = request.build.configure_options;
  build["targets"] = request.build.targets;
  build["command"] = or_null(request.build.command);
  for (const auto& carry : request.carries) {
    const std::string left_out = is_utf8(carry.patch) ? why_private(carry.patch) : "it is not UTF-8";
    Report& entry =
        build["carry"].emplace_back(Report{{"name", carry.name}, {"patch", or_null(carry.patch)}});
    if (!left_out.empty()) entry.update({{"patch", nullptr}, {"left_out", left_out}});
  }
  build["variables"] = Report::object();
  for (const auto& [name, value] : request.environment) {
    if (!value.empty() && name != "CCACHE_DIR") build["variables"][name] = value;
  }
  if (!request.build.dependencies.empty()) report["build"]["dependencies"] = request.build.dependencies;
  for (Report& outermost : report["findings"]) {
    for (Report* finding : with_those_inside(outermost)) {
      for (const char* option :
           {"builder", "layer", "cmake_options", "configure_options", "targets", "command", "variables"})
        (*finding)["build"][option] = report["build"][option];
    }
  }
  report["criteria"] = {{"match", or_null(request.match)},
                        {"any_failure", request.any_failure},
                        {"timeout", request.timeout},
                        {"min_effect", request.least_effect}};
  return without_secrets(std::move(report));
}

Report read_json(const std::string& file) try {
  if (file != "-" && (!fs::exists(file) || is_folder(file))) throw UsageError("there is no file {}.", file);
  const auto is_shallow = [&](int depth, Report::parse_event_t /*event*/, Report& /*value*/) {
    if (depth > deepest_json) throw UsageError("{} nests more than {} deep.", file, deepest_json);
    return true;
  };
  const std::string text = file == "-" ? read_input(std::cin, "on standard input") : read_input(file);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw UsageError("{} is UTF-16. Save it as UTF-8.", file);
  if (text.starts_with("<!doctype html>"))
    throw UsageError("{} is a web page. Give the report as JSON or Markdown.", file);
  return Report::parse(json_in_markdown(text).value_or(without_fence(text)), is_shallow);
} catch (const Report::exception& error) {
  throw UsageError("{} is not JSON, or Markdown with JSON in it: {}", file, shorten(error.what(), 300));
}

Report read_report(const fs::path& file) {
  Report report = read_json(file);
  if (!field(report, "schema").is_number_integer() || !field(report, "findings").is_array() ||
      !field(report, "probes").is_array() || !field(report, "cost").is_object())
    throw UsageError("{} is not the JSON report of a run.", file.string());
  if (report["schema"] != 1)
    throw UsageError("{} has format {}, and this bisect reads 1. Upgrade bisect.", file.string(),
                     report["schema"].dump());
  return report;
}

Request request_in(const Report& report, const Report& finding, const Report& recipe, const Home& home) {
  if (!recipe.contains("definition")) throw UsageError("the report does not carry its recipe.");
  const Report& build = report.at("build");
  const Report& criteria = report.at("criteria");
  // Release 0.1.0 gave one profile for the whole run.
  const auto profile = parse_name<Profile>(text_of(finding.contains("profile") ? finding : build, "profile"));
  // Field by field, because g++ 12 destroys a nested initialiser twice if a later one throws.
  Request request;
  request.build.builder = text_of(build, "builder");
  if (profile && can_be_chosen(*profile)) request.build.profile = profile;
  request.build.cmake_options = build.at("cmake_options").get<Words>();
  for (auto& option : request.build.cmake_options) option = with_own_home(option);
  request.build.configure_options = build.value("configure_options", Words{});
  request.build.targets = build.at("targets").get<Words>();
  request.build.command = text_of(build, "command");
  set_large_inputs_aside(request.recipes.emplace_back(spec_in(recipe, home)), home);
  request.timeout = criteria.value("timeout", 0.0);
  request.match = text_of(criteria, "match");
  request.any_failure = criteria.value("any_failure", false);
  request.least_effect = criteria.value("min_effect", 0.0);
  for (const auto& carry : field(build, "carry")) {
    if (!carry.contains("left_out"))
      request.carries.push_back({text_of(carry, "name"), text_of(carry, "patch")});
  }
  note_surroundings(request);
  for (const char* name : flag_variables) {
    if (const std::string flags = text_of(field(build, "variables"), name); !flags.empty())
      request.environment[name] = with_own_home(flags);
  }
  for (const auto& [name, value] : field(recipe, "variables").items()) {
    if (value != secret_mask) request.environment.emplace(name, with_own_home(value));
  }
  return request;
}

}  // namespace bisect
