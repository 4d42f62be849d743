#include "builders/cmake/cmake_builder.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "builders/cmake/cmake_tree.h"
#include "builders/cmake/llvm_layer.h"
#include "builders/cmake/tuned_build.h"
#include "builders/cmake/unused_options.h"
#include "builders/common/programs_under_test.h"
#include "builders/common/toolchain_files.h"
#include "builders/ninja/ninja_programs.h"
#include "builders/ninja/ninja_steps.h"

namespace bisect {
namespace {

// A program may find its data, plugins, helpers and runtime beside itself, so all but the build's own files
// are kept.
bool is_product(const fs::path& path) {
  static const RE2 intermediate(
      R"(bisect-pch|bisect-holes|CMakeFiles|CMakeCache\.txt|Testing|\.cmake|\.ninja.*|compile_commands\.json|DartConfiguration\.tcl|)"
      R"(.*\.(ninja|cmake|pc|d|gch|pch|log))");
  return !RE2::FullMatch(path.filename().string(), intermediate);
}

class CMakeBuilder : public Builder {
 public:
  CMakeBuilder(const BuilderContext& context, Profile profile)
      : context_(context), settings_(context, false), profile_(profile) {
    for (const auto& command : context.needs.commands) {
      for (const auto& word : command) {
        if (!word.starts_with('-')) words_.insert(word);
      }
    }
  }

  // A build lists the project's programs, as "+name" if it made them and "-name" if not, and "all" if it made
  // the default target.
  [[nodiscard]] bool accepts(const std::set<std::string>& built) const override {
    const auto any_word_is = [&](const std::string& sign) {
      return std::any_of(words_.begin(), words_.end(), [&](const std::string& word) {
        return built.contains(sign + fs::path(word).filename().string()) ||
               built.contains(sign + bare_tool_name(word));
      });
    };
    return !any_word_is("-") &&
           (any_word_is("+") || built.contains("all") || !settings_.options.targets.empty());
  }

  [[nodiscard]] std::optional<BuildGraph> graph(const BuildSite& site) const override {
    auto graph = read_build_graph(
        site, targets_, precompiles(site) ? TunedManifest::file_name : "build.ninja", settings_.jobs);
    if (graph) graph->more_seconds_when_clean = seconds_saved_ / settings_.jobs;
    return graph;
  }

  [[nodiscard]] std::unique_ptr<Builder> optimised() const override {
    if (user_chose_flags() || settings_.options.profile || profile_ == Profile::release) return nullptr;
    return std::make_unique<CMakeBuilder>(context_,
                                          profile_ == Profile::fast ? Profile::optimised : Profile::release);
  }

  BuildResult build(const BuildSite& site, Log& log) override {
    CMakeTree tree(settings_, site, log);
    BuildResult result = build_in(tree, site, log);
    result.holes = tree.holes();
    const auto* failure = std::get_if<Unbuildable>(&result.product);
    if (failure == nullptr || failure->lasting || site.is_transplant || tree.was_empty()) return result;
    tree.start_afresh();
    BuildResult clean = build(site, log);
    clean.work = clean.work + result.work;
    return clean;
  }

 private:
  [[nodiscard]] BuilderFacts gather_facts() const override {
    return {.key = Hasher()
                       .add("cmake")
                       .add(name_of(profile()))
                       .add(context_.llvm ? context_.llvm->key() : "")
                       .add_all(settings_.identity())
                       .add_all(settings_.options.targets)
                       .hex(),
            .features = words_,  // which of them are the project's programs is known only after configuring
            .profile = profile(),
            .description = fmt::format("CMake and Ninja ({} profile)", name_of(profile())),
            .compiler = settings_.compiler.version,
            .instructions = instructions(),
            .partial_builds = can_make_holes() ? PartialBuilds::doubtful : PartialBuilds::none};
  }

  [[nodiscard]] Profile profile() const { return settings_.profile_in_effect(profile_); }

  [[nodiscard]] Words instructions() const {
    Words configure = plain_cmake();
    configure.emplace_back(profile_ == Profile::release ? "-DCMAKE_BUILD_TYPE=Release"
                                                        : "-DCMAKE_BUILD_TYPE=Debug");
    if (profile_ == Profile::optimised)
      append(configure, {"-DCMAKE_C_FLAGS_DEBUG=-O2", "-DCMAKE_CXX_FLAGS_DEBUG=-O2"});
    append(configure, settings_.options.cmake_options);
    return {
        shell_join(configure),
        R"sh(programs=$(ninja -C build -t targets all | sed -n 's/: .*_EXECUTABLE_LINKER.*//p'))sh",
        build_by_hand(),
        R"sh(export PATH="$(echo "$programs" | sed -n "s|\(.*\)/.*|$PWD/build/\1:|p" | sort -u | tr -d '\n'))sh"
        R"sh($PWD/build/bin:$PWD/build:$PATH")sh"};
  }

  // The programs that the test starts must build. The project's others need not.
  [[nodiscard]] std::string build_by_hand() const {
    std::set<std::string> names;
    for (const auto& command : context_.needs.commands)
      names.insert(replace_all(fs::path(command.at(0)).filename(), "+", "[+]"));
    Words named{"ninja", "-C", "build"};
    append(named, settings_.options.targets);
    return fmt::format(R"sh({{ ninja -C build -k 0 || {} $(echo "$programs" | grep -E {}); }})sh",
                       shell_join(named), shell_quote(fmt::format("(^|/)({})$", fmt::join(names, "|"))));
  }

  BuildResult build_in(CMakeTree& tree, const BuildSite& site, Log& log) {
    if (shortens_paths()) tree.share_objects();
    if (precompiles(site)) prepare_for_tuning(tree);
    if (auto failure = tree.configure(site.source, arguments(site, tree.folder()), CMakeTree::Rerun::always))
      return {*failure, {}};
    unused_options_.tell(tree, context_.llvm.get(), log);
    tree.remove_dead_outputs();

    const auto programs = programs_in(tree);
    std::map<std::string, fs::path> executables;
    for (const auto& [name, program] : programs) executables[name] = program.path;
    Built built = named_programs(executables, site);
    if (!built.missing.empty()) return {built, {}};
    Words targets = settings_.options.targets;
    for (const auto& [name, path] : built.tools) append(targets, programs.at(name).targets);
    for (const auto& target : settings_.options.targets) {
      if (tree.manifest().producer(target) == nullptr && site.revision.id == context_.bad_end.id) {
        throw UsageError("the project has no target '{}'. Check --target.", target);
      }
    }
    if (targets.empty()) {
      targets = {"all"};
      built.features = {"all"};
    }

    remove_stale_programs(tree, programs, targets);
    reopen_external_projects(tree);
    tree.build_in_part(targets, {});
    const auto make_own = [&](const Words& wanted) {
      const ProcessResult result = make(tree, site, wanted, log);
      return result.ok() ? std::nullopt : std::optional(tree.diagnose(result));
    };
    if (auto failure =
            context_.llvm ? context_.llvm->make_project(tree, targets, make_own) : make_own(targets))
      return {*failure, tree.work()};
    targets_ = targets;

    built.root = tree.folder();
    for (const auto& [name, path] : executables) {
      if (is_file(built.root / path)) built.tools[name] = path;
      built.features.insert((is_file(built.root / path) ? '+' : left_out_mark) + name);
    }
    bool outside = false;
    for (const auto& [name, path] : built.tools) {
      if (!has(built.search_path, path.parent_path())) built.search_path.push_back(path.parent_path());
      outside = outside || !is_within((built.root / path).lexically_normal(), built.root);
    }
    built.files = files_under(built.root, "", is_product);
    if (outside || mentions_path(built, site.source.parent_path())) built.files.clear();
    return {built, tree.work(), seconds_saved_ > 0};
  }

  // In a project that is not known, a header that a file does not ask for may change what it means. So the
  // builds that decide go without.
  [[nodiscard]] bool precompiles(const BuildSite& site) const {
    return !site.clean && shortens_paths() && can_precompile(settings_, profile());
  }

  ProcessResult make(CMakeTree& tree, const BuildSite& site, const Words& targets, Log& log) {
    seconds_saved_ = 0;
    if (!precompiles(site)) return tree.make(targets);
    const Tuning tuning{.clang = settings_.compiler.is_clang, .must_pay = true};
    const TunedResult tuned = make_tuned(tree, targets, "", tuning, log);
    seconds_saved_ = tuned.seconds_saved;
    // A file that does not compile has been tried without its header already, but a link has not.
    if (tuned.result.ok() || seconds_saved_ == 0 || site.is_transplant || tree.holes() ||
        !tree.diagnose(tuned.result).error_lines.empty())
      return tuned.result;
    ProcessResult plain = tree.make(targets);
    if (!plain.ok()) return plain;
    log.say("The project does not link with precompiled headers; building it without.");
    give_up_headers(tree);
    return make(tree, site, targets, log);
  }

  [[nodiscard]] bool user_chose_flags() const { return profile() == Profile::custom; }

  // Without this, every assert would put the workspace's path into the program and keep it out of the store.
  [[nodiscard]] bool shortens_paths() const {
    const HostCompiler& compiler = settings_.compiler;
    return (profile() == Profile::fast || profile() == Profile::optimised) &&
           (compiler.is_clang || compiler.is_gcc) && compiler.major_version >= 10;
  }

  [[nodiscard]] Words arguments(const BuildSite& site, const fs::path& build_folder) const {
    Words arguments{"-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON"};
    if (context_.llvm) append(arguments, context_.llvm->cmake_arguments());
    if (user_chose_flags()) return arguments;
    const bool fast = profile_ == Profile::fast;
    arguments.emplace_back(fast ? "-DCMAKE_BUILD_TYPE=Debug" : "-DCMAKE_BUILD_TYPE=Release");
    if (profile_ == Profile::release) return arguments;
    std::string flags = fast ? "-O0" : "-O2";
    // For a fresh build, ccache gives the compiler the source's path from the build folder.
    for (const auto& folder : {site.source, site.source.lexically_relative(build_folder), build_folder}) {
      if (shortens_paths()) flags += " " + shell_quote("-fmacro-prefix-map=" + folder.string() + "/=");
    }
    for (const char* language : {"C", "CXX"}) {
      arguments.push_back(fmt::format("-DCMAKE_{}_FLAGS_{}={}", language, fast ? "DEBUG" : "RELEASE", flags));
    }
    return arguments;
  }

  // What is linked, and any script that the project generates.
  [[nodiscard]] std::map<std::string, NinjaProgram> programs_in(const CMakeTree& tree) const {
    auto programs = programs_of(tree.manifest());
    std::set<std::string> started;
    for (const auto& command : context_.needs.commands) started.insert(fs::path(command[0]).filename());
    std::set<std::string> names;
    for (const auto& word : words_) names.insert(fs::path(word).filename());
    for (const auto& path : list_folder(tree.folder() / "bin")) names.insert(path.filename());
    for (const fs::path name : names) {
      for (const fs::path& path : {"bin" / name, name}) {
        const NinjaEdge* edge = tree.manifest().producer(path);
        const fs::path file = tree.folder() / path;
        std::error_code absent;
        // A link that CMake has made leads nowhere until its program is built.
        const bool is_loose_link =
            fs::is_symlink(fs::symlink_status(file, absent)) && !fs::exists(file, absent);
        const bool is_configured = edge == nullptr && (is_executable(file) || is_loose_link);
        const bool is_generated = edge != nullptr && edge->rule == "CUSTOM_COMMAND" &&
                                  (started.contains(name) || path.has_parent_path());
        // A script that CMake has written may call any of the programs.
        if (is_configured) programs.emplace(name, NinjaProgram{path, {"all"}});
        if (is_generated) programs.emplace(name, NinjaProgram{path, {path}});
      }
    }
    return programs;
  }

  [[nodiscard]] Built named_programs(const std::map<std::string, fs::path>& executables,
                                     const BuildSite& site) const {
    Built built{.missing = missing_programs(site, executables, context_.needs.programs)};
    const std::set<std::string> names = project_programs(site, executables);
    for (const auto& word : words_) {
      const auto name = match_tool(word, names);
      if (name && executables.contains(*name)) built.tools[*name] = executables.at(*name);
    }
    for (const auto& program : context_.needs.programs) {
      if (match_tool(program, names) || find_program(program) || contains(program, "/")) continue;
      if (site.revision.id == context_.bad_end.id) {
        throw UsageError("'{}' is neither a program of this project nor on PATH.{} The project builds: {}.",
                         program, suggestion(program, {names.begin(), names.end()}),
                         shorten(fmt::format("{}", fmt::join(names, ", ")), 300));
      }
      built.missing.insert(program);
    }
    return built;
  }

  // A program or library that an earlier bisection built here must not pass for this revision's.
  static void remove_stale_programs(const CMakeTree& tree,
                                    const std::map<std::string, NinjaProgram>& programs,
                                    const Words& targets) {
    const auto needed = tree.manifest().closure(targets);
    const std::set<const NinjaEdge*> current(needed.begin(), needed.end());
    for (const auto& edge : tree.manifest().edges()) {
      if (contains(edge.rule, "_LINKER_") && !current.contains(&edge)) tree.remove_output(edge.outputs.at(0));
    }
    for (const auto& [name, program] : programs) {
      const std::string& last = program.targets.back();
      if (last != "all" && !current.contains(tree.manifest().producer(last)))
        tree.remove_output(program.path);
    }
  }

  // ExternalProject builds once, and never looks at its sources again while this stamp is there.
  static void reopen_external_projects(const CMakeTree& tree) {
    static const RE2 stamp(R"(.*-stamp/[^/]+-build)", RE2::Latin1);
    for (const auto& edge : tree.manifest().edges()) {
      for (const auto& output : edge.outputs) {
        if (edge.rule == "CUSTOM_COMMAND" && RE2::FullMatch(output, stamp)) tree.remove_output(output);
      }
    }
  }

  BuilderContext context_;
  CMakeSettings settings_;
  Profile profile_;
  UnusedOptions unused_options_;
  std::set<std::string> words_;
  Words targets_;             // as last built
  double seconds_saved_ = 0;  // by precompiled headers, likewise
};

}  // namespace

std::unique_ptr<Builder> make_cmake_builder(const BuilderContext& context) {
  if (!context.repository.has_path(context.bad_end.tree, "CMakeLists.txt")) {
    throw UsageError("{} has no CMakeLists.txt at its top. Use --build-command to build it another way.",
                     short_id(context.bad_end.id));
  }
  return std::make_unique<CMakeBuilder>(context, context.options.profile.value_or(Profile::fast));
}

}  // namespace bisect
