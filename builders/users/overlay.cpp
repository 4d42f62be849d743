#include "builders/users/overlay.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/host.h"
#include "bisect/sandbox/sandbox.h"
#include "builders/common/build_errors.h"
#include "builders/common/build_step.h"
#include "builders/common/build_tools.h"
#include "builders/common/ccache.h"
#include "builders/users/guarded_parts.h"

namespace bisect {
namespace {

using StepKind = UsersSteps::Step::Kind;

constexpr std::uintmax_t largest_copy = 8 << 20;

// CMake's and Ninja's own records would lead a nested build back to the user's folder. The rest is what
// compilers and tests leave beside their outputs.
bool is_left_out(const fs::path& path) {
  static const RE2 name(R"(CMakeCache\.txt|\.ninja.*|.*\.(ninja|dwo|gcno|gcda|log|json|pch|gch))",
                        RE2::Latin1);
  const bool is_data =
      path.extension() == ".json" && !has(path, "CMakeFiles") && path != "compile_commands.json";
  return has(path, "Output") || has(path, ".git") ||
         (RE2::FullMatch(path.filename().string(), name) && !is_data);
}

std::string flags_for_overlay(std::string flags) {
  // The header itself is still included.
  static const RE2 precompiled(R"(-Xclang -include-pch -Xclang ("[^"]*"|(\\.|\S)+))", RE2::Latin1);
  RE2::GlobalReplace(&flags, precompiled, "");
  // A transplant leaves functions unused, which -Werror would not let pass.
  return flags + " -w";
}

// With a launcher of the user's own, more than one word stands before the flags.
bool is_plain_compile(const std::string& command) {
  return RE2::PartialMatch(command, R"(^\S+ (\$DEFINES|-))");
}

}  // namespace

Overlay::Overlay(const UsersBuild& build, const BuilderContext& context)
    : users_(build), ccache_folder_(context.ccache_folder), jobs_(compile_jobs(context.options)) {}

// What a command writes through a link is lost. So only the declared outputs are links, because those can be
// removed before their step runs.
void Overlay::place(const fs::path& path, const BuildSite& site) const {
  const UsersFolders& folders = users_.folders();
  const fs::path theirs = folders.build() / path;
  const fs::path ours = folder_ / path;
  std::error_code has_gone;
  const fs::file_status status = fs::symlink_status(theirs, has_gone);
  const NinjaEdge* maker = users_.manifest().producer(path);
  if (has_gone || is_left_out(path)) return;
  if (fs::is_directory(status)) {
    fs::create_directories(ours);
  } else if (fs::is_symlink(status)) {
    fs::create_symlink(folders.moved(fs::read_symlink(theirs), folder_, site.source), ours);
  } else if (maker != nullptr && maker->rule != "phony") {
    fs::create_symlink(theirs, ours);
  } else if (fs::is_regular_file(status) && fs::file_size(theirs, has_gone) <= largest_copy &&
             !(has(path, "CMakeFiles") && path.extension() == ".o")) {
    copy_in(path, site);
  }
}

// A script that kept the user's paths would work on the user's files, not on ours.
void Overlay::copy_in(const fs::path& path, const BuildSite& site) const {
  const fs::path theirs = users_.folders().build() / path;
  const fs::path ours = folder_ / path;
  fs::remove(ours);
  if (!clone_file(theirs, ours)) return;
  if (fs::file_size(ours) > largest_copy) return;
  const std::string content = read_file(ours);
  if (content.find('\0') != std::string::npos) return;
  write_file(ours, users_.folders().moved(content, folder_, site.source));
  if (is_executable(theirs)) make_executable(ours);
}

// A program finds its headers and libraries beside its real file, and those may be all that was made again.
void Overlay::copy_linked_tools(const BuildSite& site) {
  for (const auto& [name, path] : users_.tools()) {
    const std::string real = users_.folders().normal(fs::weakly_canonical(folder_ / path));
    if (fs::path(real).is_relative() && fs::is_symlink(folder_ / real)) {
      copy_in(real, site);
      replaced_.insert(real);
    }
  }
}

void Overlay::lay_out(const BuildSite& site) {
  if (is_folder(folder_)) {
    for (const auto& path : std::exchange(replaced_, {})) {
      remove_tree(folder_ / path);
      place(path, site);
    }
    return;
  }
  folder_ = site.area / "build";
  remove_tree(folder_);
  fs::create_directories(folder_);
  replaced_.clear();
  const UsersFolders& folders = users_.folders();
  const bool holds_source = is_within(folders.source(), folders.build());
  walk_folder(folders.build() / "", [&](const fs::path& path, const struct stat& /*status*/) {
    if (!(holds_source && is_within(path, folders.source())) && !is_within(path, site.area))
      place(path.lexically_relative(folders.build()), site);
  });
}

void Overlay::make_room_for(const StepSet& wave, const BuildSite& site) {
  for (const size_t number : wave) {
    const auto& step = users_.steps().steps()[number];
    // The user's own command may change a file that it only declares to read.
    for (const auto& input : step.kind == StepKind::generator ? step.edge.inputs : Words{}) {
      const fs::path theirs = users_.folders().build() / input;
      if (fs::path(input).is_absolute() || !is_file(theirs) || fs::is_symlink(theirs) ||
          !replaced_.insert(input).second)
        continue;
      copy_in(input, site);
    }
    for (const auto& output : step.kind == StepKind::alias ? Words{} : step.edge.outputs) {
      remove_tree(folder_ / output);
      replaced_.insert(output);
    }
  }
}

std::string Overlay::manifest_for(const StepSet& wave, const BuildSite& site) const {
  const auto& steps = users_.steps().steps();
  const auto moved = [&](const std::string& text) {
    return users_.folders().moved(text, folder_, site.source);
  };
  StepSet listed = wave;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind == StepKind::alias && fs::path(steps[i].edge.outputs[0]).is_relative())
      listed.insert(i);
  }
  std::set<std::string> made;
  for (const size_t i : listed) made.insert(steps[i].edge.outputs.begin(), steps[i].edge.outputs.end());
  const bool has_ccache = find_program("ccache").has_value();
  NinjaStatements manifest;
  for (const size_t i : listed) {
    const StepKind kind = steps[i].kind;
    NinjaEdge edge = steps[i].edge;
    const auto is_not_made = [&](const std::string& path) { return !made.contains(path); };
    if (kind == StepKind::alias || kind == StepKind::generator) std::erase_if(edge.inputs, is_not_made);
    std::erase_if(edge.implicit, is_not_made);
    std::erase_if(edge.order_only, is_not_made);
    for (auto& input : edge.inputs) input = moved(input);
    for (const char* name : {"pool", "dyndep"}) edge.bindings.erase(name);
    for (auto& [name, value] : edge.bindings) value = moved(value);
    // They may copy the program to where the user has installed it.
    for (const char* name : {"PRE_LINK", "POST_BUILD"}) {
      if (edge.bindings.contains(name)) edge.bindings[name] = ":";
    }
    const bool is_c = edge.rule.starts_with("C_") || edge.rule.starts_with("CXX_");
    if (kind == StepKind::compile && is_c) edge.bindings["FLAGS"] = flags_for_overlay(edge.binding("FLAGS"));
    if (kind == StepKind::alias) {
      edge.rule = "phony";
      edge.bindings.clear();
    } else if (!manifest.rules.contains(edge.rule)) {
      NinjaBindings& rule = manifest.rules[edge.rule] = users_.manifest().rule(edge.rule);
      for (auto& [name, value] : rule) value = moved(value);
      // Each transplant starts from the user's objects again, and many compile the same files.
      std::string& command = rule["command"];
      if (kind == StepKind::compile && is_c && has_ccache && edge.binding("LAUNCHER").empty() &&
          is_plain_compile(command))
        command.insert(0, "ccache ");
    }
    manifest.edges.push_back(std::move(edge));
  }
  return manifest.text();
}

// A generator often writes what it wrote before. So the steps run in waves, and those after a generator wait
// until it is known whether they need to run at all.
BuildResult Overlay::build(const BuildSite& site, StepSet outdated, Log& log) {
  const UsersSteps& graph = users_.steps();
  log.show({.what = "linking to your build"});
  lay_out(site);
  const Ccache ccache(ccache_folder_, site);
  Environment environment = ccache.environment();
  environment["LC_ALL"] = "C";
  environment["CCACHE_TEMPDIR"] = site.area / "ccache-temporary";
  // A step may write to a file that it does not declare, and that is then a link to the user's.
  fs::create_directories(environment.at("CCACHE_DIR"));
  const SandboxPlan plan{
      .thrown_away = {users_.folders().build()},
      .kept = {site.area, site.source, site.log.parent_path(), environment.at("CCACHE_DIR")}};
  ScratchFolder::remove_abandoned(site.area);
  const auto in_sandbox = [&](const Command& command) { return run_in_sandbox(command, plan, site.area); };
  size_t compiles = 0;
  const auto work = [&] {
    const size_t cached = std::min(compiles, ccache.work().cached);
    return BuildWork{compiles - cached, cached};
  };
  const auto readers_of = [&](size_t step, bool only_changed) {
    StepSet readers;
    for (const auto& output : graph.steps()[step].edge.outputs) {
      const auto file = graph.files().find(output);
      if (file == graph.files().end()) continue;
      readers.merge(only_changed ? readers_of_change(users_, output, folder_ / output)
                                 : StepSet(file->second.readers));
    }
    return readers;
  };
  for (StepSet done; !outdated.empty();) {
    const StepSet wave = graph.next_wave(outdated);
    make_room_for(wave, site);
    write_file(folder_ / "overlay.ninja", manifest_for(wave, site));
    for (const size_t step : wave) compiles += graph.steps()[step].kind == StepKind::compile ? 1 : 0;
    const std::string what = fmt::format("building {} on top of your build", counted(wave.size(), "step"));
    const ProcessResult result =
        run_build_step(site,
                       {.argv = {"ninja", "-f", "overlay.ninja", "-j", std::to_string(jobs_), "-k", "0"},
                        .folder = folder_,
                        .environment = environment,
                        .on_tick = [&] { log.show({.what = what}); }},
                       in_sandbox);
    if (!result.ok()) return {diagnose_build(result, site.source), work()};
    for (const size_t step : wave)
      outdated.merge(readers_of(step, graph.steps()[step].kind == StepKind::generator));
    done.insert(wave.begin(), wave.end());
    std::erase_if(outdated, [&](size_t step) { return done.contains(step); });
  }
  copy_linked_tools(site);
  return {Built{.root = folder_}, work()};
}

}  // namespace bisect
