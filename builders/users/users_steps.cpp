#include "builders/users/users_steps.h"

#include "builders/cmake/read_graph.h"

namespace bisect {
namespace {

// The log may have the time of a hit in ccache, or none. Real compiles take at least this for each header.
constexpr double least_seconds_for_header = 0.004;

UsersSteps::Step::Kind kind_of_step(const NinjaEdge& edge) {
  using Kind = UsersSteps::Step::Kind;
  if (edge.rule == "phony" || is_precompiled_header(edge.outputs.at(0))) return Kind::alias;
  if (edge.compiles()) return Kind::compile;
  return edge.rule == "CUSTOM_COMMAND" ? Kind::generator : Kind::link;
}

// Such as LLVM's NATIVE, which holds an optimised TableGen. Its manifest names the user's folders.
bool is_in_nested_build(const fs::path& build, const fs::path& output) {
  for (fs::path folder = output.parent_path(); folder.is_relative() && !folder.empty();
       folder = folder.parent_path()) {
    if (is_file(build / folder / "CMakeCache.txt")) return true;
  }
  return false;
}

}  // namespace

bool is_precompiled_header(const fs::path& path) {
  return path.extension() == ".pch" || path.extension() == ".gch";
}

UsersSteps::UsersSteps(const UsersFolders& folders, const NinjaManifest& manifest, const Words& targets,
                       const fs::path& scratch)
    : folders_(folders) {
  for (const NinjaEdge* edge : manifest.closure(targets)) {
    // What the scan for C++ modules has found is taken to hold still.
    if (!contains(edge->rule, "_SCAN_") && !contains(edge->rule, "_DYNDEP_")) add_step(*edge, manifest);
  }
  read_log();
  read_headers(scratch);
  double seconds = 0;
  size_t timed = 0;
  for (const Step& step : steps_) {
    if (step.kind != Step::Kind::compile || !step.time) continue;
    seconds += step.seconds;
    ++timed;
  }
  if (timed == 0) throw UnusableBuild("nothing that the test needs has been compiled there");
  for (Step& step : steps_) {
    if (step.kind == Step::Kind::compile && !step.time) step.seconds = seconds / double(timed);
  }
}

UsersSteps::File* UsersSteps::file_at(const std::string& path) {
  const auto [entry, is_new] = spellings_.try_emplace(path);
  if (!is_new) return entry->second;
  const fs::path normal = folders_.normal(path);
  if (normal.is_relative() || is_within(normal, folders_.source())) entry->second = &files_[normal];
  return entry->second;
}

void UsersSteps::add_step(const NinjaEdge& edge, const NinjaManifest& manifest) {
  Step step{edge, kind_of_step(edge)};
  if (step.kind == Step::Kind::compile && edge.inputs.at(0).starts_with("../"))
    throw UnusableBuild("it names its sources by relative paths, as CMake did before 3.21");
  const bool is_nested = step.kind == Step::Kind::generator &&
                         is_in_nested_build(folders_.build(), folders_.normal(edge.outputs.at(0)));
  if (is_nested) step.kind = Step::Kind::alias;
  Words reads = is_nested ? Words{} : inputs_of(edge, folders_.build());
  // CMAKE_LINK_DEPENDS_NO_SHARED hides these, but only a new link makes a program load our copy of one.
  for (const auto& library : shell_split(ninja_unescape(edge.binding("LINK_LIBRARIES")))) {
    if (manifest.producer(library) != nullptr) reads.push_back(library);
  }
  for (const auto& path : reads) {
    if (File* file = file_at(path)) file->readers.insert(steps_.size());
  }
  for (const auto& path : edge.order_only) {
    if (File* file = file_at(path)) file->waiters.insert(steps_.size());
  }
  for (Words* paths : {&step.edge.inputs, &step.edge.implicit, &step.edge.order_only}) {
    for (auto& path : *paths) path = folders_.normal(path);
  }
  step.edge.outputs.clear();
  for (const auto& spelt : edge.outputs) {
    const std::string output = folders_.normal(spelt);
    // That may be by way of a link, which the overlay would follow too.
    if (edge.rule != "phony" && !resolve_inside(folders_.build(), fs::path(output).parent_path() / "name"))
      throw UnusableBuild("it writes outside its folder, to " + output);
    if (makers_.emplace(output, steps_.size()).second) step.edge.outputs.push_back(output);
  }
  if (step.edge.outputs.empty()) step.edge.outputs = {folders_.normal(edge.outputs[0])};
  step.edge.explicit_outputs = std::min(edge.explicit_outputs, step.edge.outputs.size());
  steps_.push_back(std::move(step));
}

void UsersSteps::read_log() {
  const fs::path log = folders_.build() / ".ninja_log";
  const std::string text = is_file(log) ? read_file(log) : "";
  for (const auto line : lines_of(text)) {
    const Words fields = split(line, '\t');  // start, end, time, output, hash
    const auto maker = fields.size() < 4 ? makers_.end() : makers_.find(fields[3]);
    if (maker == makers_.end()) continue;
    const auto number = [&](size_t field) { return std::strtoll(fields[field].c_str(), nullptr, 10); };
    Step& step = steps_[maker->second];
    step.seconds = std::max(step.seconds, double(number(1) - number(0)) / 1000);
    step.time = std::chrono::file_clock::from_sys(
        std::chrono::sys_time<std::chrono::nanoseconds>(std::chrono::nanoseconds(number(2))));
  }
  for (Step& step : steps_) {
    std::error_code is_missing;
    const auto written = fs::last_write_time(folders_.build() / step.edge.outputs[0], is_missing);
    // A generator that leaves its file alone is up to date all the same, which only the log tells.
    const bool is_logged_generator = step.kind == Step::Kind::generator && step.time;
    if (!is_missing) {
      step.time = is_logged_generator ? std::max(written, *step.time) : written;
    } else if (step.edge.rule == "phony" ||
               (step.kind == Step::Kind::alias && step.edge.rule == "CUSTOM_COMMAND") ||
               (is_logged_generator && contains(step.edge.outputs[0], "CMakeFiles/"))) {
      step.time = fs::file_time_type::max();  // it is only a name, and never was a file
    } else {
      step.time.reset();
    }
  }
}

void UsersSteps::read_headers(const fs::path& scratch) {
  for (const char* name : {"build.ninja", "CMakeFiles/rules.ninja", ".ninja_deps"}) {
    if (is_file(folders_.build() / name)) write_file(scratch / name, read_file(folders_.build() / name));
  }
  std::vector<size_t> headers(steps_.size());
  visit_headers(scratch, "build.ninja", [&](const std::string& output, const std::string& header) {
    const auto maker = makers_.find(output);
    if (maker == makers_.end()) return;
    ++headers[maker->second];
    if (File* file = file_at(header)) file->readers.insert(maker->second);
  });
  for (size_t i = 0; i < steps_.size(); ++i) {
    Step& step = steps_[i];
    if (step.kind != Step::Kind::compile) continue;
    step.seconds = std::max(step.seconds, least_seconds_for_header * double(headers[i]));
    if (headers[i] == 0 && !step.edge.binding("DEP_FILE").empty()) step.time.reset();
  }
}

StepSet UsersSteps::downstream(StepSet from, Reach reach) const {
  std::vector<size_t> open(from.begin(), from.end());
  const auto add = [&](const StepSet& steps) {
    for (const size_t step : steps) {
      if (from.insert(step).second) open.push_back(step);
    }
  };
  while (!open.empty()) {
    const Step& step = steps_[open.back()];
    open.pop_back();
    if (reach == Reach::sources && step.kind == Step::Kind::link) continue;
    if (reach == Reach::links && step.kind == Step::Kind::generator) continue;
    for (const auto& output : step.edge.outputs) {
      const auto file = files_.find(output);
      if (file == files_.end()) continue;
      add(file->second.readers);
      if (reach == Reach::waiters) add(file->second.waiters);
    }
  }
  return from;
}

StepSet UsersSteps::likely_to_run(const StepSet& outdated) const {
  StepSet steps = downstream(outdated, Reach::sources);
  StepSet links;
  std::copy_if(steps.begin(), steps.end(), std::inserter(links, links.end()),
               [&](size_t step) { return steps_[step].kind == Step::Kind::link; });
  steps.merge(downstream(links, Reach::links));
  return steps;
}

StepSet UsersSteps::next_wave(const StepSet& outdated) const {
  StepSet wave = downstream(outdated, Reach::readers);
  StepSet next_to_generators;
  for (const size_t step : wave) {
    for (const auto& output :
         steps_[step].kind == Step::Kind::generator ? steps_[step].edge.outputs : Words{}) {
      const auto file = files_.find(output);
      if (file == files_.end()) continue;
      next_to_generators.insert(file->second.readers.begin(), file->second.readers.end());
      next_to_generators.insert(file->second.waiters.begin(), file->second.waiters.end());
    }
  }
  StepSet first = wave;
  for (const size_t step : downstream(next_to_generators, Reach::waiters)) first.erase(step);
  // A depfile can make a circle, which Ninja then has to sort out.
  return std::any_of(outdated.begin(), outdated.end(), [&](size_t step) { return first.contains(step); })
             ? first
             : wave;
}

BuildGraph UsersSteps::graph(const Words& targets, unsigned jobs) const {
  BuildGraph graph;
  std::map<size_t, std::uint32_t> units;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (has(targets, step.edge.outputs[0])) graph.link_seconds += step.seconds;
    if (step.kind != Step::Kind::compile && step.kind != Step::Kind::generator) continue;
    units.emplace(i, graph.units.size());
    graph.units.push_back(
        {step.edge.outputs[0], std::max(step.seconds, 1e-3) / jobs, is_unoptimised(step.edge)});
  }
  for (const auto& [path, file] : files_) {
    if (fs::path(path).is_relative()) continue;
    auto& users = graph.users[fs::path(path).lexically_relative(folders_.source())];
    for (const size_t step : likely_to_run(file.readers)) {
      if (units.contains(step)) users.push_back(units.at(step));
    }
  }
  return graph;
}

}  // namespace bisect
