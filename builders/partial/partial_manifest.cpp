#include "builders/partial/partial_manifest.h"

#include <fmt/format.h>

#include "bisect/model/file_kinds.h"

namespace bisect {
namespace {

constexpr const char* holes_folder = "bisect-holes";

bool links_library(const NinjaEdge& edge) { return contains(edge.rule, "_LIBRARY_LINKER_"); }

// The libraries and objects that a step reads, by whatever name.
std::vector<const NinjaEdge*> parts_read_by(const NinjaManifest& manifest, const NinjaEdge& edge) {
  std::vector<const NinjaEdge*> parts;
  for (const Words* paths : {&edge.inputs, &edge.implicit}) {
    for (const auto& path : *paths) {
      const NinjaEdge* part = manifest.producer(path);
      if (part == nullptr) continue;
      if (links_library(*part) || (part->compiles() && paths == &edge.inputs)) parts.push_back(part);
      if (part->rule != "phony" && !part->rule.starts_with("CMAKE_SYMLINK_LIBRARY")) continue;
      const auto behind = parts_read_by(manifest, *part);
      parts.insert(parts.end(), behind.begin(), behind.end());
    }
  }
  return parts;
}

void add_parts(const NinjaManifest& manifest, const NinjaEdge& edge, std::set<const NinjaEdge*>& parts) {
  for (const NinjaEdge* part : parts_read_by(manifest, edge)) {
    if (parts.insert(part).second && links_library(*part)) add_parts(manifest, *part, parts);
  }
}

void add_flags(NinjaEdge& edge, const std::string& name, const Words& flags) {
  edge.bindings[name] += " " + replace_all(shell_join(flags), "$", "$$");
}

}  // namespace

PartialManifest::PartialManifest(const NinjaManifest& manifest, const fs::path& folder, const Words& targets,
                                 bool with_generators, Words never)
    : folder_(folder), never_(std::move(never)) {
  const auto needed = manifest.closure(targets);
  Words awaited;
  for (const NinjaEdge* edge : needed) {
    if (contains(edge->rule, "_MODULE_LIBRARY_LINKER_")) return;
    // LeakSanitizer reads all of a program's memory, and so the holes.
    if (contains(edge->binding("FLAGS"), "-fsanitize=") && contains(edge->binding("FLAGS"), "address"))
      return;
    if (!edge->compiles()) continue;
    append(awaited, edge->inputs);
    append(awaited, edge->order_only);
  }
  if (!parts_read_by(manifest, {.implicit = targets}).empty()) return;
  const auto before_compiles = manifest.closure(awaited);
  const Edges early(before_compiles.begin(), before_compiles.end());
  const auto is_partial = [&](const NinjaEdge* edge) {
    return edge->links_executable() && (with_generators || !early.contains(edge));
  };

  // What any other step reads must stay whole.
  Edges taken;
  Edges kept;
  for (const NinjaEdge* edge : needed) {
    if (is_partial(edge)) add_parts(manifest, *edge, taken);
  }
  for (const NinjaEdge* edge : needed) {
    const bool makes_something = contains(edge->rule, "_LINKER_") || edge->rule == "CUSTOM_COMMAND";
    if (makes_something && !is_partial(edge) && !taken.contains(edge)) add_parts(manifest, *edge, kept);
  }
  is_self_contained = with_generators && kept.empty();
  for (const NinjaEdge* edge : needed) {
    if (!is_partial(edge)) continue;
    Program program{.output = edge->outputs.at(0), .is_generator = early.contains(edge)};
    program.stem = fs::path(holes_folder) / fs::path(program.output).filename();
    collect(manifest, *edge, true, kept, program);
    if (!program.units.empty()) programs.push_back(std::move(program));
  }
}

bool PartialManifest::is_never_made(const NinjaEdge& edge) const {
  return std::any_of(never_.begin(), never_.end(),
                     [&](const std::string& part) { return contains(edge.outputs.at(0), part); });
}

bool PartialManifest::is_unused_header(const std::string& target, const NinjaManifest& base) const {
  const NinjaEdge* edge = base.producer(target);
  return edge != nullptr && edge->makes_precompiled_header() &&
         std::none_of(units.begin(), units.end(),
                      [&](const Unit& unit) { return has(base.producer(unit.object)->implicit, target); });
}

void PartialManifest::collect(const NinjaManifest& manifest, const NinjaEdge& link, bool takes_all,
                              const Edges& kept, Program& program) {
  const bool takes_whole_archives = contains(link.binding("LINK_LIBRARIES"), "whole-archive");
  const auto parts = parts_read_by(manifest, link);
  for (const NinjaEdge* part : Edges(parts.begin(), parts.end())) {
    if (links_library(*part)) {
      if (kept.contains(part)) continue;
      const bool is_shared = contains(part->rule, "_SHARED_");
      if (is_shared && has(program.libraries, part->binding("LINK_LIBRARIES") + " " + part->outputs[0]))
        continue;
      if (is_shared) program.libraries.push_back(part->binding("LINK_LIBRARIES") + " " + part->outputs[0]);
      emptied_.insert(part->outputs.at(0));
      collect(manifest, *part, is_shared || takes_whole_archives, kept, program);
      continue;
    }
    if (is_never_made(*part)) continue;
    const auto [entry, is_new] = numbers_.emplace(part->outputs.at(0), units.size());
    if (is_new) {
      Unit unit{entry->first, (folder_ / part->inputs.at(0)).lexically_normal(),
                part->include_folders(folder_), part->order_only};
      if (manifest.producer(part->inputs[0]) != nullptr) unit.waits_for.push_back(part->inputs[0]);
      units.push_back(std::move(unit));
    }
    program.units.insert(entry->second);
    if (takes_all) program.unasked.insert(entry->second);
    if (program.model.outputs.empty() && is_source_file(part->inputs[0])) program.model = *part;
  }
}

NinjaEdge PartialManifest::link_of(const Program& program, const NinjaManifest& base) const {
  NinjaEdge link = *base.producer(program.output);
  std::erase_if(link.inputs, [&](const std::string& input) { return numbers_.contains(input); });
  std::set<std::string> headers;
  for (const size_t unit : program.linked) {
    link.inputs.push_back(units[unit].object);
    const Words& precompiled = base.producer(units[unit].object)->implicit;
    headers.insert(precompiled.begin(), precompiled.end());
  }
  // The code of a precompiled header is of use only to the files that have that header.
  std::erase_if(link.implicit, [&](const std::string& archive) {
    const NinjaEdge* code = base.producer(archive);
    if (code == nullptr || !code->compiles() || code->implicit.empty() || headers.contains(code->implicit[0]))
      return false;
    link.bindings["LINK_FLAGS"] = replace_all(link.binding("LINK_FLAGS"), " " + archive + " ", " ");
    return true;
  });
  append(link.inputs, {program.stem + ".o", program.stem + ".s"});
  for (const auto& flags : program.libraries) link.bindings["LINK_LIBRARIES"] += " " + flags;
  if (program.is_generator) {
    link.bindings["RESTAT"] = "1";
    link.bindings["POST_BUILD"] +=
        fmt::format(" && {{ test ! -e {0} || touch -r {0} {1}; }}", shell_quote(program.time_to_keep()),
                    shell_quote(program.output));
  }
  add_flags(link, "LINK_LIBRARIES", {"-ldl"});  // for the runtime
                                                // LLD would name only 20 of the missing symbols at a time.
  if (contains(link.binding("LINK_FLAGS"), "-fuse-ld=lld"))
    add_flags(link, "LINK_FLAGS", {"-Wl,--error-limit=0"});
  return link;
}

std::string PartialManifest::text(const NinjaManifest& base, const Registrations& registrations) const {
  NinjaStatements changes;
  changes.rules["EMPTY_LIBRARY"] = {{"command", "rm -f $out && echo '!<arch>' > $out"},
                                    {"description", "Leaving out $out"}};
  for (const auto& library : emptied_) {
    const NinjaEdge& whole = *base.producer(library);
    changes.edges.push_back(
        {.outputs = whole.outputs, .rule = "EMPTY_LIBRARY", .explicit_outputs = whole.explicit_outputs});
  }
  const auto is_unit = [&](const std::string& path) { return numbers_.contains(path); };
  for (const NinjaEdge& edge : base.edges()) {
    if (edge.rule == "CUSTOM_COMMAND" && is_never_made(edge))
      changes.edges.push_back(
          {.outputs = edge.outputs, .rule = "phony", .explicit_outputs = edge.explicit_outputs});
    // An object library is a name for its objects, and a link waits for that.
    if (edge.rule == "phony" && std::any_of(edge.inputs.begin(), edge.inputs.end(), is_unit))
      std::erase_if(changes.edges.emplace_back(edge).inputs, is_unit);
  }
  for (const Program& program : programs) {
    NinjaEdge runtime = program.model;
    runtime.inputs = {
        fmt::format("{}/runtime.{}", holes_folder, runtime.rule.starts_with("C_") ? "c" : "cpp")};
    write_if_changed(folder_ / runtime.inputs[0], holes_runtime());
    runtime.outputs = {program.stem + ".o"};
    runtime.explicit_outputs = 1;
    runtime.bindings["DEP_FILE"] = runtime.outputs[0] + ".d";
    add_flags(runtime, "FLAGS", runtime_compile_flags(registrations));
    // One program's must not be a hit in ccache for another's, or the build would not count as from nothing.
    add_flags(runtime, "DEFINES", {"-DBISECT_PROGRAM=" + program.stem});
    changes.edges.push_back(std::move(runtime));
    add_flags(changes.edges.emplace_back(link_of(program, base)), "LINK_FLAGS",
              runtime_link_flags(registrations));
  }
  return base.text_with(changes);
}

}  // namespace bisect
