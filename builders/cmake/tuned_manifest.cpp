#include "builders/cmake/tuned_manifest.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "builders/cmake/include_scanner.h"

namespace bisect {
namespace {

// Compiling a group's inline functions takes about as long as it then saves over this many files.
constexpr size_t members_to_share_code = 50;

constexpr const char* generator_optimisation = "-O1";

std::string group_file(size_t group, std::string_view suffix) {
  return fmt::format("bisect-pch/{}{}", group, suffix);
}

// To preprocess a member, Clang reads the group's list of headers in place of the precompiled one, which
// would take a third as long as compiling it. ccache has their hash already, so only their macros are given.
std::string list_for_clang(size_t group, const std::string& includes) {
  return fmt::format(
      "#if __INCLUDE_LEVEL__ > 0 && !defined(BISECT_WHOLE_HEADERS)\n#include "
      "\"{}.h.pch.macros\"\n#else\n{}#endif\n",
      group, includes);
}

// The shell line that follows the command for a precompiled header, and writes the files beside it.
std::string summary_of_header(const std::string& command, const std::string& flags, bool clang) {
  const auto preprocess = [&](const std::string& how) {
    return replace_all(command, "-o $out", "-E " + how);
  };
  std::string line = fmt::format("{} && echo {} >> $out.ii && cmake -E md5sum $out.ii > $out.sum",
                                 preprocess("-dD -o $out.ii"), flags);
  if (!clang) return line;
  // Macros cannot say that a header with `#pragma once` has been read.
  return line +
         R"( && if xargs grep -ls 'pragma.*once' < $DEP_FILE | grep -q .; then )"
         R"(printf '#define BISECT_WHOLE_HEADERS\n#include "%s"\n' $$(basename $in) > $out.macros; else )" +
         preprocess("-dM -o $out.macros") + "; fi";
}

NinjaEdge& rewrite_of(std::map<const NinjaEdge*, NinjaEdge>& rewrites, const NinjaEdge* edge) {
  return rewrites.try_emplace(edge, *edge).first->second;
}

}  // namespace

// Most of this code is unused and calls into libraries that the program does not link. Kept from being
// exported, which takes an archive, it is dropped before the linker minds.
Words shared_code_flags(const fs::path& archive) {
  return {fmt::format("-Wl,--gc-sections,--exclude-libs={},--whole-archive", archive.filename().string()),
          archive, "-Wl,--no-whole-archive"};
}

TunedManifest::TunedManifest(const NinjaManifest& manifest, fs::path folder, const Words& targets,
                             Tuning tuning)
    : manifest_(manifest),
      folder_(std::move(folder)),
      tuning_(std::move(tuning)),
      needed_(manifest.closure(targets)) {
  // An edge's stage is the number of compiles that must follow one another to reach it. A header shared
  // across stages would wait for a TableGen that waits for it.
  std::map<const NinjaEdge*, int> stages;
  Words generators;
  for (const NinjaEdge* edge : needed_) {
    int stage = 0;
    for (const Words* inputs : {&edge->inputs, &edge->implicit, &edge->order_only}) {
      for (const auto& input : *inputs) stage = std::max(stage, stages[manifest.producer(input)]);
    }
    stages[edge] = stage + (edge->compiles() ? 1 : 0);
    if (edge->links_executable() && contains(edge->outputs[0], "tblgen"))
      generators.push_back(edge->outputs[0]);
  }
  const auto generator_edges = manifest.closure(generators, false);
  const std::set<const NinjaEdge*> in_generator(generator_edges.begin(), generator_edges.end());
  for (const NinjaEdge* edge : needed_) {
    // A project's own precompiled header leaves no room for another.
    if (!edge->rule.starts_with("CXX_COMPILER_") || contains(edge->binding("FLAGS"), "cmake_pch")) continue;
    Unit unit{edge, {(folder_ / edge->inputs.at(0)).lexically_normal(), edge->include_folders(folder_)}};
    const auto has_one_of = [&](const Words& parts) {
      return std::any_of(parts.begin(), parts.end(),
                         [&](auto& part) { return contains(unit.source.path, part); });
    };
    if (has_one_of(tuning_.plain)) continue;
    unit.is_optimised = in_generator.contains(edge) && has_one_of(tuning_.optimised);
    unit.source.flavour =
        fmt::format("{} {} {} {} {}", stages[edge], unit.is_optimised, has_one_of(tuning_.apart),
                    edge->binding("DEFINES"), edge->binding("FLAGS"));
    units_.push_back(std::move(unit));
  }
  std::sort(units_.begin(), units_.end(), [](const Unit& a, const Unit& b) { return a.edge < b.edge; });
}

std::vector<SourceUnit> TunedManifest::units() const {
  std::vector<SourceUnit> sources;
  for (const auto& unit : units_) sources.push_back(unit.source);
  return sources;
}

std::vector<const TunedManifest::Unit*> TunedManifest::members_of(const HeaderGroup& group,
                                                                  const HeaderPlan& plan) const {
  const std::set<std::string> folders(group.folders.begin(), group.folders.end());
  std::map<std::string, std::vector<const Unit*>> by_flavour;
  for (const auto& unit : units_) {
    if (folders.contains(unit.source.folder()) && !plan.plain_sources.contains(unit.source.path)) {
      by_flavour[unit.source.flavour].push_back(&unit);
    }
  }
  std::vector<const Unit*> largest;
  for (const auto& [flavour, members] : by_flavour) {
    if (members.size() > largest.size()) largest = members;
  }
  return largest;
}

void TunedManifest::add_group(size_t number, bool share_code, Rewrites& rewrites,
                              NinjaStatements& added) const {
  const auto& members = members_.at(number);
  const NinjaEdge& model = *members[0]->edge;
  const std::string header = group_file(number, ".h");
  const std::string compiled = header + (tuning_.clang ? ".pch" : ".gch");
  const std::string use = tuning_.clang
                              ? "-Xclang -fno-pch-timestamp -Xclang -include-pch -Xclang " + compiled
                              : "-fpch-preprocess -include " + header;

  const auto rule = [&](std::string_view role, const std::string& command, const std::string& description) {
    NinjaBindings bindings = manifest_.rule(model.rule);
    bindings["command"] = command;
    if (!description.empty()) {
      bindings["description"] = description;
      bindings.erase("deps");  // CMake has Ninja forget the dependencies of outputs that it does not know
    }
    std::string name = fmt::format("CXX_COMPILER_{}_{}", role, number);
    added.rules[name] = bindings;
    return name;
  };
  const std::string command = manifest_.rule(model.rule).at("command");
  const auto with = [&](const std::string& flags) {
    // GCC uses a precompiled header only if nothing is included before it, and a remedy may do that.
    if (const size_t other = command.find(" -include "); other != std::string::npos && flags == use)
      return std::string(command).insert(other, " " + flags);
    return replace_all(command, "$FLAGS", "$FLAGS " + flags);
  };
  std::string precompile = "-x c++-header";
  if (tuning_.clang) precompile += " -Xclang -fno-pch-timestamp -fpch-instantiate-templates";
  if (share_code) precompile += " -fpch-codegen";
  const std::string precompile_rule =
      rule("PRECOMPILE",
           with(precompile) + " && " + summary_of_header(with(precompile), precompile, tuning_.clang),
           "Precompiling $in");
  const std::string member_rule =
      rule("MEMBER",
           with(use) + " >/dev/null 2>&1 || { echo $out >> bisect-pch/fallbacks; " + command + "; }", "");

  NinjaEdge edge{.outputs = {compiled},
                 .rule = precompile_rule,
                 .inputs = {header},
                 .bindings = model.bindings,
                 .explicit_outputs = 1};
  Words include_flags;
  for (const Unit* member : members) {
    for (const auto& flag : shell_split(ninja_unescape(member->edge->binding("INCLUDES")))) {
      if (flag.starts_with("-I") && !has(include_flags, flag)) include_flags.push_back(flag);
    }
    for (const auto& earlier : member->edge->order_only) {
      if (!has(edge.order_only, earlier)) edge.order_only.push_back(earlier);
    }
    NinjaEdge& rewritten = rewrite_of(rewrites, member->edge);
    rewritten.rule = member_rule;
    rewritten.implicit.push_back(compiled);
  }
  edge.bindings["INCLUDES"] += " " + replace_all(shell_join(include_flags), "$", "$$");
  edge.bindings["DEP_FILE"] = compiled + ".d";
  if (members[0]->is_optimised) edge.bindings["FLAGS"] += std::string(" ") + generator_optimisation;
  added.edges.push_back(edge);
  if (!share_code) return;

  write_if_changed(folder_ / "bisect-pch/empty.cpp", "");
  const std::string archive = group_file(number, ".a");
  edge.rule = rule("SHARE",
                   with(use + " -Xclang -building-pch-with-obj") +
                       fmt::format(" && rm -f {0} && ar qcS {0} $out", archive),
                   "Precompiling the code of " + header);
  edge.outputs = {group_file(number, ".o"), archive};
  edge.inputs = {"bisect-pch/empty.cpp"};
  edge.implicit = {compiled};
  edge.bindings["DEP_FILE"] = edge.outputs[0] + ".d";
  added.edges.push_back(edge);
}

void TunedManifest::link_shared_code(const std::map<const NinjaEdge*, size_t>& sharing,
                                     Rewrites& rewrites) const {
  for (const NinjaEdge* program : needed_) {
    if (!program->links_executable()) continue;
    std::set<size_t> groups;
    for (const NinjaEdge* part : manifest_.closure(program->outputs, false)) {
      if (sharing.contains(part)) groups.insert(sharing.at(part));
    }
    for (const size_t group : groups) {
      NinjaEdge& link = rewrite_of(rewrites, program);
      link.implicit.push_back(group_file(group, ".a"));
      link.bindings["LINK_FLAGS"] += " " + shell_join(shared_code_flags(link.implicit.back()));
    }
  }
}

Words TunedManifest::write(const HeaderPlan& plan) {
  Rewrites rewrites;
  std::map<const NinjaEdge*, size_t> sharing;
  NinjaStatements changes;
  Words precompiled;
  members_.clear();
  shared_code_.clear();
  for (size_t number = 0; number < plan.groups.size(); ++number) {
    const auto members = members_of(plan.groups[number], plan);
    std::string includes;
    for (const auto& header : plan.groups[number].headers) {
      if (header.starts_with('<')) includes += fmt::format("#include {}\n", header);
      if (is_file(header)) includes += fmt::format("#include \"{}\"\n", header);
    }
    if (members.empty() || includes.empty()) continue;
    if (tuning_.clang) includes = list_for_clang(number, includes);
    // A precompiled header holds the paths of its files, so ccache must not offer it to another workspace.
    write_if_changed(folder_ / group_file(number, ".h"), includes + "// " + folder_.string() + "\n");
    members_[number] = members;
    const bool share_code = tuning_.can_share_code && plan.shared_code && !members[0]->is_optimised &&
                            members.size() >= members_to_share_code;
    if (share_code) shared_code_.push_back(group_file(number, ".a"));
    add_group(number, share_code, rewrites, changes);
    precompiled.push_back(group_file(number, tuning_.clang ? ".h.pch" : ".h.gch"));
    for (const Unit* member : members) {
      if (share_code) sharing[member->edge] = number;
    }
  }
  link_shared_code(sharing, rewrites);
  for (const auto& unit : units_) {
    if (unit.is_optimised)
      rewrite_of(rewrites, unit.edge).bindings["FLAGS"] += std::string(" ") + generator_optimisation;
  }

  for (auto& [original, rewritten] : rewrites) changes.edges.push_back(std::move(rewritten));
  write_if_changed(folder_ / file_name, manifest_.text_with(changes));
  return precompiled;
}

std::vector<const NinjaEdge*> TunedManifest::members_by_size(size_t group) const {
  std::multimap<std::uintmax_t, const NinjaEdge*> by_size;
  if (!members_.contains(group)) return {};
  for (const Unit* member : members_.at(group))
    by_size.emplace(is_file(member->source.path) ? fs::file_size(member->source.path) : 0, member->edge);
  std::vector<const NinjaEdge*> edges;
  for (const auto& [size, edge] : by_size) edges.push_back(edge);
  return edges;
}

std::optional<TunedManifest::BadHeader> TunedManifest::find_bad_header(const std::string& log) const {
  BadHeader bad;
  const std::string text = printable(log);
  if (!RE2::PartialMatch(text, R"(FAILED: (?:\[code=\d+\] )?bisect-pch/(\d+)\.h)", &bad.group))
    return std::nullopt;
  const std::string list = read_file(folder_ / group_file(bad.group, ".h"));
  const auto lines = lines_of(list);
  size_t line = 0;
  if (RE2::PartialMatch(text, fmt::format(R"(bisect-pch/{}\.h:(\d+))", bad.group), &line) &&
      line - 1 < lines.size()) {
    RE2::PartialMatch(lines[line - 1], R"re(^#include "?([^"]+))re", &bad.header);
  }
  return bad;
}

std::optional<std::string> TunedManifest::object_using(const BadHeader& bad) const {
  IncludeScanner scanner;
  for (const Unit* member : members_.at(bad.group)) {
    for (const size_t header :
         scanner.closure(scanner.scan(member->source.path, member->source.include_folders))) {
      if (scanner.file(header).path == bad.header) return member->edge->outputs.at(0);
    }
  }
  return std::nullopt;
}

}  // namespace bisect
