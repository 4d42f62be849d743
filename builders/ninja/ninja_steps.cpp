#include "builders/ninja/ninja_steps.h"

#include "bisect/base/process.h"

namespace bisect {
namespace {

NinjaSteps::Step::Kind kind_of_step(const NinjaEdge& edge) {
  using Kind = NinjaSteps::Step::Kind;
  if (edge.rule == "phony" || edge.makes_precompiled_header()) return Kind::alias;
  if (edge.compiles()) return Kind::compile;
  if (edge.rule == "CUSTOM_COMMAND") return Kind::generator;
  return Kind::link;
}

// Such as LLVM's NATIVE, which holds an optimised TableGen. It has a manifest of its own.
bool is_in_nested_build(const fs::path& build, const fs::path& output) {
  for (fs::path folder = output.parent_path(); folder.is_relative() && !folder.empty();
       folder = folder.parent_path()) {
    if (is_file(build / folder / "CMakeCache.txt")) return true;
  }
  return false;
}

bool is_unoptimised(const NinjaEdge& edge) {
  std::string level = "-O0";
  for (const auto& flag : split(edge.binding("FLAGS"), ' ')) {
    if (flag.starts_with("-O")) level = flag;
  }
  return !edge.binding("DEP_FILE").empty() && level == "-O0";
}

// What the manifest declares, and what a depfile that Ninja has left in the folder adds.
Words inputs_of(const NinjaEdge& edge, const fs::path& folder) {
  Words inputs = edge.inputs;
  append(inputs, edge.implicit);
  const fs::path depfile =
      folder / ninja_unescape(edge.binding(edge.makes_precompiled_header() ? "DEP_FILE" : "depfile"));
  if (!is_file(depfile)) return inputs;
  const std::string text = replace_all(read_file(depfile), "'", "\\'");
  append(inputs, shell_split(text.substr(text.find(':') + 1)));
  return inputs;
}

}  // namespace

NinjaSteps::NinjaSteps(Folders folders, const NinjaManifest& manifest, const Words& targets,
                       const fs::path& deps_manifest)
    : folders_(std::move(folders)), targets_(targets) {
  for (const NinjaEdge* edge : manifest.closure(targets)) {
    // What the scan for C++ modules has found is taken to hold still.
    if (!contains(edge->rule, "_SCAN_") && !contains(edge->rule, "_DYNDEP_")) add_step(*edge, manifest);
  }
  for (const auto& file : manifest.configuration_files()) {
    const fs::path path = folders_.normal(file);
    if (is_within(path, folders_.source)) configuration_.insert(path.lexically_relative(folders_.source));
  }
  read_log();
  read_headers(deps_manifest);
}

NinjaSteps::File* NinjaSteps::file_at(const std::string& path) {
  const auto [entry, is_new] = spellings_.try_emplace(path);
  if (!is_new) return entry->second;
  const fs::path normal = folders_.normal(path);
  if (normal.is_relative() || is_within(normal, folders_.source)) entry->second = &files_[normal];
  return entry->second;
}

void NinjaSteps::add_step(const NinjaEdge& edge, const NinjaManifest& manifest) {
  Step step{edge, kind_of_step(edge)};
  Words reads;
  if (step.kind == Step::Kind::generator &&
      is_in_nested_build(folders_.build, folders_.normal(edge.outputs.at(0)))) {
    step.kind = Step::Kind::alias;
  } else {
    reads = inputs_of(edge, folders_.build);
  }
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
    if (makers_.emplace(output, steps_.size()).second) step.edge.outputs.push_back(output);
  }
  if (step.edge.outputs.empty()) step.edge.outputs = {folders_.normal(edge.outputs[0])};
  step.edge.explicit_outputs = std::min(edge.explicit_outputs, step.edge.outputs.size());
  steps_.push_back(std::move(step));
}

// A later run may have been a hit in ccache, so the longest one counts.
void NinjaSteps::read_log() {
  const fs::path log = folders_.build / ".ninja_log";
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
}

void NinjaSteps::read_headers(const fs::path& manifest) {
  auto maker = makers_.end();
  const auto read_line = [&](std::string_view line) {
    if (!line.starts_with("    ")) {
      maker = makers_.find(std::string(line.substr(0, line.find(": #deps"))));
    } else if (maker != makers_.end()) {
      ++steps_[maker->second].headers;
      if (File* file = file_at(std::string(line.substr(4)))) file->readers.insert(maker->second);
    }
  };
  run_process({.argv = {"ninja", "-f", manifest.filename(), "-t", "deps"},
               .folder = manifest.parent_path(),
               .on_line = read_line});
}

StepSet NinjaSteps::downstream(StepSet from, Reach reach) const {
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

StepSet NinjaSteps::likely_to_run(const StepSet& outdated) const {
  StepSet steps = downstream(outdated, Reach::sources);
  StepSet links;
  std::copy_if(steps.begin(), steps.end(), std::inserter(links, links.end()),
               [&](size_t step) { return steps_[step].kind == Step::Kind::link; });
  steps.merge(downstream(links, Reach::links));
  return steps;
}

StepSet NinjaSteps::next_wave(const StepSet& outdated) const {
  StepSet wave = downstream(outdated, Reach::readers);
  StepSet next_to_generators;
  for (const size_t step : wave) {
    if (steps_[step].kind != Step::Kind::generator) continue;
    for (const auto& output : steps_[step].edge.outputs) {
      const auto file = files_.find(output);
      if (file == files_.end()) continue;
      next_to_generators.insert(file->second.readers.begin(), file->second.readers.end());
      next_to_generators.insert(file->second.waiters.begin(), file->second.waiters.end());
    }
  }
  StepSet first = wave;
  for (const size_t step : downstream(next_to_generators, Reach::waiters)) first.erase(step);
  // A depfile can make a circle, which Ninja then has to sort out.
  if (std::none_of(outdated.begin(), outdated.end(), [&](size_t step) { return first.contains(step); }))
    return wave;
  return first;
}

BuildGraph NinjaSteps::graph(unsigned jobs) const {
  BuildGraph graph{.configuration = configuration_};
  std::map<size_t, std::uint32_t> units;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (step.kind == Step::Kind::link && has(targets_, step.edge.outputs[0]))
      graph.link_seconds += step.seconds;
    if (!step.edge.compiles() && step.kind != Step::Kind::generator) continue;
    units.emplace(i, graph.units.size());
    graph.units.push_back(
        {step.edge.outputs[0], std::max(step.seconds, 1e-3) / jobs, is_unoptimised(step.edge)});
  }
  std::map<StepSet, std::vector<std::uint32_t>> by_readers;  // many headers have the same
  for (const auto& [path, file] : files_) {
    if (fs::path(path).is_relative()) continue;
    const auto [users, is_new] = by_readers.try_emplace(file.readers);
    if (is_new) {
      for (const size_t step : likely_to_run(file.readers)) {
        if (units.contains(step)) users->second.push_back(units.at(step));
      }
    }
    graph.users[fs::path(path).lexically_relative(folders_.source)] = users->second;
  }
  return graph;
}

std::optional<BuildGraph> read_build_graph(const BuildSite& site, const Words& targets,
                                           const std::string& manifest_name, unsigned jobs) {
  const fs::path build = site.area / "build";
  if (targets.empty() || !is_file(build / manifest_name)) return std::nullopt;
  const auto normal = [&](const std::string& path) -> std::string {
    const fs::path whole = (build / path).lexically_normal();
    return is_within(whole, build) ? whole.lexically_relative(build) : whole;
  };
  return NinjaSteps({build, site.source, normal}, NinjaManifest(build, manifest_name), targets,
                    build / manifest_name)
      .graph(jobs);
}

}  // namespace bisect
