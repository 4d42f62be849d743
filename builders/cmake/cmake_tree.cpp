#include "builders/cmake/cmake_tree.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "builders/common/build_errors.h"
#include "builders/common/build_step.h"
#include "builders/common/build_tools.h"
#include "builders/ninja/ninja_programs.h"

namespace bisect {
namespace {

// Before and from CMake 3.26.
constexpr std::array check_logs{"CMakeFiles/CMakeError.log", "CMakeFiles/CMakeConfigureLog.yaml"};

// Lists of sources and libraries, by far the commonest edit to LLVM's CMake files, leave the cache and the
// configured files alone.
bool may_fill_cache(std::string cmake_code) {
  static const RE2 harmless(R"(set\s*\(\s*LLVM_(LINK_COMPONENTS|TARGET_DEFINITIONS))");
  static const RE2 command(R"((?i)\b(set|list|option|\w+_option|project|check_\w+|try_\w+|find_\w+|)"
                           R"(\w*configure\w*|\w*generate\w*|\w*write\w*|file|execute_process)\s*\()");
  RE2::GlobalReplace(&cmake_code, harmless, "");
  return RE2::PartialMatch(cmake_code, command);
}

// LD_LIBRARY_PATH may name the user's own build. With this flag a program's own libraries come before it.
constexpr const char* own_libraries_first = "-Wl,--disable-new-dtags";

// Compiling some files first leaves cores idle for a moment, which only a much larger build makes up for.
constexpr size_t compiles_for_each_suspect = 10;

// CMake 4 refuses a project that asks for less.
constexpr const char* oldest_policies = "-DCMAKE_POLICY_VERSION_MINIMUM=3.5";

// Files in the builder's area.
constexpr const char* unused_variables_note = "unused-variables";
constexpr const char* programs_note = "programs";

Words lines_of_note(const fs::path& note) { return split(is_file(note) ? read_file(note) : "", '\n'); }

// From CMake's output; one on each line.
std::string unused_variables_in(const std::string& output) {
  static const RE2 warning(
      R"(Manually-specified variables were not used by the project:\s*\n((?:    .+\n)+))", RE2::Latin1);
  std::string names;
  RE2::PartialMatch(output, warning, &names);
  return replace_all(names, "    ", "");
}

}  // namespace

Words plain_cmake(const std::string& project) {
  return {"cmake", "-G", "Ninja", "-S", project, "-B", "build", oldest_policies};
}

CMakeSettings::CMakeSettings(const BuilderContext& context, bool prefer_clang)
    : options(context.options),
      compiler(find_host_compiler(prefer_clang)),
      ccache_folder(context.ccache_folder),
      has_ccache(find_program("ccache").has_value()),
      jobs(compile_jobs(options)) {
  require_build_tools(options, {"cmake", "ninja"});
}

Words CMakeSettings::identity() const {
  Words parts{compiler.identity, compiler.cc, own_libraries_first};
  append(parts, compiler_variables());
  for (const auto& option : options.cmake_options) {
    parts.push_back(option);
    // A toolchain file or an initial cache is as much an input as the option that names it.
    const fs::path named = option.substr(option.starts_with("-C") ? 2 : option.find('=') + 1);
    if (named.extension() == ".cmake" && is_file(named)) parts.push_back(read_file(named));
  }
  return parts;
}

bool BuildOptions::user_sets(const std::string& pattern) const {
  const RE2 definition("^-D(" + pattern + ")[:=]");
  return std::any_of(cmake_options.begin(), cmake_options.end(),
                     [&](const std::string& option) { return RE2::PartialMatch(option, definition); });
}

CMakeTree::CMakeTree(const CMakeSettings& settings, BuildSite site, Log& log)
    : settings_(settings),
      site_(std::move(site)),
      log_(log),
      folder_(site_.area / "build"),
      ninja_(std::make_shared<NinjaRunner>(site_, settings.ccache_folder, settings.jobs, log)),
      environment_(ninja_->environment()) {
  environment_.merge(settings.compiler.variables(site_.remedies));
  if (host_uses_elf()) environment_["LDFLAGS"] = environment_variable("LDFLAGS") + " " + own_libraries_first;
  if (settings.has_ccache && !settings.options.launcher.empty())
    environment_["CCACHE_PREFIX"] = settings.options.launcher;
}

CMakeTree::Stamp CMakeTree::stamp(const Words& arguments) const {
  Hasher cache;
  Hasher all;
  cache.add_all(arguments);
  for (const auto& path : manifest().configuration_files()) {
    if (!is_within(path, site_.source)) continue;
    if (!is_file(path)) {
      cache.add("gone").add(path.string());
      continue;
    }
    const std::string content = read_file(path);
    if (may_fill_cache(content)) cache.add(path.string()).add(content);
    if (path.filename() != "CMakeLists.txt") cache.add(path.string());
    all.add(program_identity(path));  // with its time, which is what Ninja goes by
  }
  return {cache.hex(), all.add(cache.hex()).hex()};
}

std::optional<Unbuildable> CMakeTree::configure(const fs::path& project, Words arguments, Rerun rerun) {
  Words plain = plain_cmake(project.lexically_relative(site_.source));
  append(plain, arguments);
  append(plain, settings_.options.cmake_options);
  plain_configuration_ = shell_join(plain);

  const Words launcher = settings_.has_ccache ? Words{"ccache"} : shell_split(settings_.options.launcher);
  arguments.insert(arguments.begin(),
                   {"cmake", "-G", "Ninja", "-S", project, "-B", folder_, "-Wno-dev", oldest_policies,
                    // Neither ccache nor the build graph can follow the scanner's step before each compile.
                    "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF",
                    // CMake reads CC and CXX only into an empty cache, which a new argument brings about.
                    fmt::format("-DBISECT_REMEDIES={}", fmt::join(site_.remedies, " ")),
                    fmt::format("-DCMAKE_C_COMPILER_LAUNCHER={}", fmt::join(launcher, ";")),
                    fmt::format("-DCMAKE_CXX_COMPILER_LAUNCHER={}", fmt::join(launcher, ";"))});
  append(arguments, settings_.options.cmake_options);

  // The stamp is absent while CMake runs, so a run that failed or was killed is never built upon.
  const fs::path stamp_file = site_.area / "configured";
  bool keep_cache = false;
  if (rerun == Rerun::when_ninja_would && is_file(stamp_file) && is_file(folder_ / "build.ninja")) {
    manifest_.emplace(folder_);
    const std::string before = read_file(stamp_file);
    const Stamp now = stamp(arguments);
    if (before == now.cache + now.all) return std::nullopt;
    keep_cache = before.starts_with(now.cache);
  }
  fs::remove(stamp_file);
  if (!keep_cache) fs::remove(folder_ / "CMakeCache.txt");
  was_empty_ = !is_folder(folder_);
  for (const char* log : check_logs) fs::remove(folder_ / log);
  const ProcessResult result = run_build_step(
      site_, {.argv = arguments, .folder = site_.area, .environment = environment_, .on_tick = [&] {
                log_.show({.what = "configuring"});
              }});
  for (const char* log : check_logs) {
    if (is_file(folder_ / log)) throw_if_a_check_was_killed(read_file(folder_ / log));
  }
  if (!result.ok()) return diagnose(result);
  // With a cache, CMake does not read again what went into it.
  if (!keep_cache) write_file(site_.area / unused_variables_note, unused_variables_in(result.output));
  manifest_.emplace(folder_);
  const Stamp now = stamp(arguments);
  write_file(stamp_file, now.cache + now.all);
  return std::nullopt;
}

std::map<std::string, bool> CMakeTree::users_variables() const {
  static const RE2 definition("^-D([^:=]+)[:=]");
  const Words unused = lines_of_note(site_.area / unused_variables_note);
  std::map<std::string, bool> variables;
  for (const auto& option : settings_.options.cmake_options) {
    if (std::string name; RE2::PartialMatch(option, definition, &name)) variables[name] = !has(unused, name);
  }
  return variables;
}

// Ninja lists its own outputs. Second names of programs are known only from the last revision's note.
Words CMakeTree::dead_outputs() const {
  Words dead = lines_of_note(site_.area / programs_note);
  std::string note;
  for (const auto& [name, program] : programs_of(manifest())) {
    std::erase(dead, program.path.string());
    note += program.path.string() + "\n";
  }
  write_file(site_.area / programs_note, note);
  const ProcessResult result = run_process({.argv = {"ninja", "-n", "-t", "cleandead"}, .folder = folder_});
  const std::string_view prefix = "Remove ";
  for (const auto line : lines_of(result.output)) {
    if (line.starts_with(prefix)) dead.emplace_back(line.substr(prefix.size()));
  }
  return dead;
}

void CMakeTree::remove_dead_outputs() const {
  for (const fs::path path : dead_outputs()) {
    // CMake names an output a second time by its whole path, which Ninja takes for another, unused file.
    if (path.is_absolute() && is_within(path, folder_)) continue;
    // Precompiled headers and holes are bisect's own, and CMake's manifest does not know them.
    if (*path.begin() == "bisect-pch" || *path.begin() == "bisect-holes") continue;
    // What a rule made at one revision, CMake itself may write at the next.
    std::error_code gone;
    if (fs::last_write_time(folder_ / path, gone) < opened_at_) remove_output(path);
  }
}

void CMakeTree::remove_output(const fs::path& output) const {
  const fs::path path = folder_ / output;
  std::error_code gone;
  if (is_within(fs::weakly_canonical(path.parent_path(), gone),
                fs::weakly_canonical(site_.source.parent_path())))
    fs::remove(path, gone);
}

void CMakeTree::add_steps(const NinjaStatements& steps) {
  manifest_name_ = "more.ninja";
  write_if_changed(folder_ / manifest_name_, NinjaManifest(folder_).text_with(steps));
  manifest_.emplace(folder_, manifest_name_);
}

void CMakeTree::build_in_part(const Words& targets, const PartialRules& rules) {
  partial_ = PartialBuild::begin(ninja_, manifest(), targets, rules);
}

// Of a header, the source that has its name is taken.
Words CMakeTree::likeliest_to_fail(const Words& targets) const {
  std::set<fs::path> names;
  for (const fs::path path : site_.edited_nearby) names.insert(path.stem());
  Words objects;
  size_t compiles = 0;
  for (const NinjaEdge* edge :
       names.empty() ? std::vector<const NinjaEdge*>{} : manifest().closure(targets)) {
    if (!edge->compiles()) continue;
    ++compiles;
    if (names.contains(fs::path(edge->inputs.at(0)).stem())) objects.push_back(edge->outputs.at(0));
  }
  return objects.size() * compiles_for_each_suspect <= compiles ? objects : Words{};
}

// Nothing says how many rounds a partial build will take, so it has no total.
void CMakeTree::aim_at(const Words& targets) {
  if (!partial_) ninja_->aim_at(targets);
}

// Ninja cannot count the project's steps before its libraries are there, so those without an output stand in.
void CMakeTree::count_towards(const CMakeTree& project, const Words& targets) {
  const auto steps = std::ranges::count_if(project.manifest().closure(targets), [&](const NinjaEdge* edge) {
    return edge->rule != "phony" && !is_file(project.folder_ / edge->outputs.at(0));
  });
  ninja_->count_towards(*project.ninja_, steps);
}

ProcessResult CMakeTree::make(const Words& targets, const std::string& manifest_name) {
  if (partial_) return partial_->make(targets, manifest_name);
  aim_at(targets);
  if (const Words suspects = likeliest_to_fail(targets); !suspects.empty()) {
    ProcessResult result = ninja_->make(suspects, manifest_name);
    if (!result.ok()) return result;
  }
  return ninja_->make(targets, manifest_name);
}

Unbuildable CMakeTree::diagnose(const ProcessResult& result) const {
  Unbuildable failure = diagnose_build(result, site_.source);
  failure.command = settings_.compiler.shell_line();
  return failure;
}

}  // namespace bisect
