#include "src/share/verify.h"

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/base/secrets.h"
#include "bisect/model/names.h"
#include "recipes/judge/wording.h"
#include "src/report/masking.h"
#include "src/store/large_inputs.h"

namespace bisect {
namespace {

// What the user gives comes after the report's options, or takes their place.
void add_own_options(BuildOptions& build, const BuildOptions& own) {
  // A command alone takes the place of the report's, whether that builds or fetches.
  if (!own.builder.empty() || (!own.command.empty() && build.builder != "prebuilt"))
    build.builder = own.builder;
  if (!own.builder.empty() || !own.command.empty()) build.command = own.command;
  if (own.profile) build.profile = own.profile;
  append(build.cmake_options, own.cmake_options);
  append(build.configure_options, own.configure_options);
  append(build.targets, own.targets);
  build.launcher = own.launcher;
  build.jobs = own.jobs;
  build.dependencies = own.dependencies;
  build.layer.by_date = own.layer.by_date;
}

std::string objection_inside(const Report& finding, const FindingRecord& found) {
  const FindingRecord* here = &found;
  for (const Report* claimed : named_inside(finding)) {
    const std::string id = text_of(*claimed, "revision");
    if (here->inside.empty())
      return fmt::format("No clone here has {}, inside it. Give one with --dependency.", short_id(id));
    here = &here->inside.front();
    if (here->finding.revision != id || (!here->finding.verified && field(*claimed, "verified") == true))
      return fmt::format("Inside it, {} does not make the difference here. {}", short_id(id),
                         here->finding.explanation);
  }
  return "";
}

ReportedFinding claim_of(const Report& report, const Report& finding, const Report& recipe,
                         const Request& own, RequestSources sources, const Home& home) {
  ReportedFinding claim{request_in(report, finding, recipe, home), finding, field(recipe, "failure")};
  Request& request = claim.request;
  request.good = text_of(finding, "previous");
  request.bad = text_of(finding, "revision");
  if (field(finding, "hidden") == true) {
    // It shows only in the range in which the commit that hid it comes and goes.
    const Report& earlier = finding.at("superseded").back();
    request.good = text_of(earlier, "previous");
    request.bad = text_of(earlier, "reverted_by");
  }
  if (text_of(finding, "kind") == "fix") std::swap(request.good, request.bad);
  if (request.build.builder.empty()) {
    request.releases = own.toolchains.empty();
    for (const auto& prefix : own.toolchains)
      request.toolchains.push_back(fs::absolute(prefix).lexically_normal());
    return claim;
  }
  // It was found by compiling where there were no binaries.
  if (request.build.builder == "prebuilt" && request.build.profile)
    request.build = {.profile = request.build.profile};
  add_own_options(request.build, own.build);
  if (field(report.at("build"), "command_left_out") == true && own.build.builder.empty() &&
      !request.build.builder.empty() && request.build.command.empty()) {
    throw UsageError(
        "the report leaves out the command that builds or fetches the toolchain. Give your own with "
        "--build-command COMMAND, or choose another --builder.");
  }
  request.repository = own.repository.empty() ? fs::current_path().string() : own.repository;
  sources.recipes = {{.script = request.recipes[0].script}};
  if (sources.layer.empty()) sources.layer = text_of(report.at("build"), "layer");
  for (const auto& carry : field(report.at("build"), "carry")) {
    if (carry.contains("left_out") && sources.carries.empty())
      throw UsageError("the report leaves out the patch {}, because {}. Give it with --carry.",
                       text_of(carry, "name"), text_of(carry, "left_out"));
  }
  for (const auto& folder :
       own.build.dependencies.empty() ? field(report.at("build"), "dependencies") : Report()) {
    if (const std::string here = with_home(folder); is_folder(here))
      request.build.dependencies.push_back(here);
  }
  auto& ends = request.only_inside.emplace();
  for (const Report* inside : named_inside(finding)) {
    ends.push_back({text_of(*inside, "previous"), text_of(*inside, "revision")});
    if (text_of(*inside, "kind") == "fix") std::swap(ends.back()[0], ends.back()[1]);
  }
  pin_to_repository(request, sources);
  return claim;
}

}  // namespace

std::vector<const Report*> named_inside(const Report& finding) {
  std::vector<const Report*> named = with_those_inside(finding);
  named.erase(named.begin());
  std::erase_if(named, [](const Report* inside) { return text_of(*inside, "revision").empty(); });
  return named;
}

std::vector<ReportedFinding> claims_in(const Report& report, const Request& own,
                                       const RequestSources& sources, const Home& home) {
  if (field(report, "recipes").empty() && !report.at("findings").empty())
    throw UsageError("the report was shortened, and has lost its recipes. Ask for the whole JSON.");
  std::vector<ReportedFinding> claims;
  for (const auto& finding : report.at("findings")) {
    for (const auto& recipe : field(report, "recipes")) {
      if (!field(finding, "revision").is_null() && has(field(finding, "recipes"), field(recipe, "name")))
        claims.push_back(claim_of(report, finding, recipe, own, sources, home));
    }
  }
  if (claims.empty()) throw UsageError("the report names no single revision, so there is nothing to verify.");
  return claims;
}

std::string describe_claim(const ReportedFinding& claim) {
  const Request& request = claim.request;
  const RecipeSpec& spec = request.recipes.at(0);
  std::string text = printable(
      fmt::format("{} should be good, and {} bad.\n", short_id(request.good), short_id(request.bad)));
  // Control characters are spelt out, so that nothing can be hidden from the reader.
  const auto add = [&](const std::string& label, const std::string& value) {
    if (value.empty()) return;
    text += fmt::format("  {:<9}", label);
    const bool is_plain = printable(value) == value;
    for (const char letter : value) {
      const bool is_control = !is_plain && (letter < ' ' || letter > '~') && letter != '\t';
      text += letter == '\n' ? "\n           "
              : is_control   ? fmt::format("\\x{:02x}", static_cast<unsigned char>(letter))
                             : std::string(1, letter);
    }
    text += '\n';
  };
  add("Source", request.uses_releases() ? "the installed releases" : request.repository);
  add("Layer", request.build.layer.folder);
  for (const auto& folder : request.build.dependencies) add("Clone", folder);
  add("Builder", request.build.builder);
  add("Build", request.build.command);
  add("CMake", shell_join(request.build.cmake_options));
  add("Configure", shell_join(request.build.configure_options));
  add("Targets", shell_join(request.build.targets));
  for (const auto& [name, value] : request.environment) add("With", value.empty() ? "" : name + "=" + value);
  for (const auto& carry : request.carries) add("Carry", carry.patch.empty() ? carry.name : carry.patch);
  add("Run", steps_text(spec.setup));
  for (const auto& cell : spec.cells) add("Run", steps_text(cell.steps));
  if (!spec.script.empty()) add("Script", read_file(spec.script));
  for (const auto& [name, content] : spec.inputs) {
    const bool is_program =
        spec.executable_inputs.contains(name) || name.ends_with(".sh") || name.ends_with(".py");
    add("Input", fmt::format("{} ({}){}", name, counted(input_size(content), "byte"),
                             is_program ? "\n" + content : ""));
  }
  return text;
}

std::string objection_to(const ReportedFinding& claim, const RunRecord& run) {
  const RecipeRecord& recipe = run.summary.recipes.at(0);
  if (recipe.findings.empty())
    return recipe.message +
           (contains(recipe.reproducer, secret_mask)
                ? " A secret in the command is masked as ***. Put it back in your copy of the report."
                : "");
  const FindingRecord& found = recipe.findings[0];
  if (recipe.findings.size() > 1 || found.finding.revision != text_of(claim.finding, "revision"))
    return "The change is not at that revision here.";
  if (!found.finding.verified && field(claim.finding, "verified") == true) return found.finding.explanation;
  if (std::string inside = objection_inside(claim.finding, found); !inside.empty()) return inside;
  if (found.effect) {
    const bool agrees = found.effect->change * field(claim.finding, "effect").value("change", 0.0) > 0;
    return agrees ? "" : "The metric moves the other way here.";
  }
  const Failure failure = recipe.failure.value();
  const std::string summary = without_secrets(failure.summary);
  const bool is_same = failure.is_runaway() || failure.by_status_alone ||
                       (name_of(failure.kind) == text_of(claim.failure, "kind") &&
                        (failure.kind == FailureKind::crash ||
                         same_wording(stable_text(summary), stable_text(text_of(claim.failure, "summary")))));
  return is_same ? "" : "It fails here, but in another way: " + failure.summary;
}

}  // namespace bisect
