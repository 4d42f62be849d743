#include "builders/gcc/gcc_builder.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "builders/common/build_errors.h"
#include "builders/common/build_step.h"
#include "builders/common/build_tools.h"
#include "builders/common/ccache.h"
#include "builders/common/host_compiler.h"
#include "builders/gcc/gcc_graph.h"
#include "builders/gcc/gcc_toolchain.h"

namespace bisect {
namespace {

// GCC finds its parts beside itself, but looks in its prefix too. Nothing may ever be there.
constexpr const char* gcc_prefix = "/nonexistent/gcc";
// Installing compares the manual with the target hooks, and fails where it is out of date or was left out.
constexpr const char* manual_unchecked = "MAKE=make -o s-tm-texi";

class GccBuilder : public Builder {
 public:
  GccBuilder(const BuilderContext& context, Profile profile)
      : context_(context), needs_(work_out_gcc_needs(context.needs)), profile_(profile) {
    require_build_tools(context.options, {"make"});
    if (installs() && has(context.options.configure_options, "--enable-libatomic"))
      needs_.libraries.insert("libatomic");
    if (needs_.programs.empty())
      throw UsageError(
          "the recipe runs no compiler of GCC's, so there is nothing to build. Use --builder none if it "
          "builds GCC itself.");
  }

  [[nodiscard]] std::unique_ptr<Builder> optimised() const override {
    if (profile_ != Profile::fast || context_.options.profile) return nullptr;
    return std::make_unique<GccBuilder>(context_, Profile::optimised);
  }

  [[nodiscard]] std::optional<BuildGraph> graph(const BuildSite& site) const override {
    return read_gcc_graph(site.source, site.area / "build", jobs_, profile_ == Profile::fast);
  }

  BuildResult build(const BuildSite& site, Log& log) override {
    const fs::path folder = site.area / "build";
    const Ccache ccache(context_.ccache_folder, site);
    const Environment environment = environment_for(site, ccache);
    // The stamp is absent until configure has succeeded, so a run that failed or was killed is never built
    // upon.
    const fs::path stamp = site.area / "configured";
    const std::string settings = environment.at("CC") + environment.at("CXX");
    const bool was_there = is_file(stamp) && read_file(stamp) == settings;
    size_t compiles = 0;
    const auto run = [&](const Words& argv) {
      static const RE2 compile(R"( -c .*\.(cc?|cpp)\b)", RE2::Latin1);
      return run_build_step(
          site, {.argv = argv,
                 .folder = folder,
                 .environment = environment,
                 .on_line =
                     [&](std::string_view line) {
                       compiles += !line.starts_with("checking") && RE2::PartialMatch(line, compile) ? 1 : 0;
                     },
                 .on_tick =
                     [&] {
                       log.show({.what = !was_there && compiles == 0
                                             ? "configuring"
                                             : "building, " + counted(compiles, "file") + " so far"});
                     }});
    };
    ProcessResult result;
    if (!was_there) {
      fs::remove(stamp);
      remove_tree(folder);
      fs::create_directories(folder);
      Words argv{"sh", site.source / "configure", std::string("--prefix=") + gcc_prefix};
      append(argv, configure_arguments());
      if ((result = run(argv)).ok()) write_file(stamp, settings);
    }
    if (installs()) remove_libraries(site);
    for (const Words& step : make_steps(site, environment)) {
      if (result.ok()) result = run(step);
    }
    const size_t cached = std::min(ccache.work().cached, compiles);
    const BuildWork work{compiles - cached, cached};
    if (result.ok())
      return {installs() ? installed_gcc(site.area.string() + "/installed" + gcc_prefix, needs_)
                         : uninstalled_gcc(folder, needs_),
              work};

    Unbuildable failure = diagnose_build(result, site.source);
    failure.command = compiler_.shell_line();
    if (failure.lasting || site.is_transplant || !was_there) return {failure, work};
    // Make trips over what an earlier revision has left, such as the dependencies of a file that was renamed.
    fs::remove(stamp);
    BuildResult afresh = build(site, log);
    afresh.work = afresh.work + work;
    return afresh;
  }

 private:
  [[nodiscard]] BuilderFacts gather_facts() const override {
    BuilderFacts facts{.key = key(),
                       .profile = profile_,
                       .description = description(),
                       .compiler = compiler_.version,
                       .instructions = instructions()};
    // The compiler's self-tests, which a whole build runs, read a part of its suite.
    if (!context_.needs.checkout && !installs())
      facts.unread_folders = {"gcc/testsuite", "libstdc++-v3/testsuite", "libgo/go"};
    return facts;
  }

  [[nodiscard]] std::string key() const {
    return Hasher()
        .add("gcc")
        .add(name_of(profile_))
        .add(compiler_.identity)
        .add_all(compiler_variables())
        .add_all(configure_arguments())
        .add_all(make_arguments())
        .add_all(needs_.programs)
        .hex();
  }

  [[nodiscard]] std::string description() const {
    Words parts = compilers();
    parts.insert(parts.end(), needs_.libraries.begin(), needs_.libraries.end());
    return fmt::format("GCC's {}{}{} ({} profile)", fmt::join(parts, ", "),
                       needs_.target.empty() ? "" : " for ", needs_.target, name_of(profile_));
  }

  [[nodiscard]] Words instructions() const {
    return {"mkdir build && cd build",
            R"(../configure --prefix="$PWD/prefix" )" + shell_join(configure_arguments()),
            R"sh(make -j"$(getconf _NPROCESSORS_ONLN)" )sh" + shell_join(targets("all-")),
            "make " + shell_quote(manual_unchecked) + " " + shell_join(targets("install-")),
            R"(export PATH="$PWD/prefix/bin:$PATH")"};
  }

  [[nodiscard]] bool installs() const { return !needs_.libraries.empty(); }

  [[nodiscard]] bool has_decimals() const {
    return needs_.decimals || contains(shell_join(context_.options.configure_options), "-decimal-float");
  }

  [[nodiscard]] Words compilers() const {
    Words names;
    for (const auto& language : needs_.languages) names.push_back(gcc_languages().at(language).compiler);
    return names;
  }

  [[nodiscard]] Words targets(const std::string& action) const {
    Words names{action + "gcc"};
    if (installs() && !needs_.options.contains("--disable-lto")) names.push_back(action + "lto-plugin");
    for (const auto& library : needs_.libraries) names.push_back(fmt::format("{}target-{}", action, library));
    return names;
  }

  // Static libraries spare the compiled programs a search for this revision's.
  [[nodiscard]] Words configure_arguments() const {
    Words arguments{"--disable-bootstrap",
                    "--disable-werror",
                    "--disable-nls",
                    "--disable-shared",
                    "--disable-libstdcxx-pch",
                    fmt::format("--enable-languages={}", fmt::join(needs_.languages, ",")),
                    profile_ == Profile::release ? "--enable-checking=release" : "--enable-checking=yes",
                    "MAKEINFO=missing"};
    arguments.insert(arguments.end(), needs_.options.begin(), needs_.options.end());
    if (!needs_.target.empty()) arguments.push_back("--target=" + needs_.target);
    append(arguments, context_.options.configure_options);
    return arguments;
  }

  [[nodiscard]] Words make_arguments() const {
    Words arguments = targets("all-");
    // Decimal arithmetic is most of libgcc's time. This leaves it out, and does not change the compiler.
    if (installs() && !has_decimals()) arguments.emplace_back("libgcc_cv_dfp=no");
    if (installs()) return arguments;
    std::set<std::string> parts{"specs", "stmp-int-hdrs"};
    for (const auto& name : needs_.languages)
      parts.insert({gcc_languages().at(name).compiler, gcc_languages().at(name).built_driver});
    arguments.push_back(fmt::format("TARGET-gcc={}", fmt::join(parts, " ")));
    return arguments;
  }

  // Make does not see that the libraries depend on the compiler.
  static void remove_libraries(const BuildSite& site) {
    for (const auto& folder : list_folder(site.area / "build")) {
      if (is_folder(folder / "libgcc")) remove_tree(folder);
    }
    remove_tree(site.area / "installed");
  }

  [[nodiscard]] std::vector<Words> make_steps(const BuildSite& site, const Environment& environment) const {
    // The generators run for longer than it takes to optimise them.
    Words make{"make", fmt::format("-j{}", jobs_), "CXX_FOR_BUILD=" + environment.at("CXX") + " -O1"};
    if (site.is_transplant) make.emplace_back("-k");
    Words install = make;
    append(make, make_arguments());
    if (!installs()) return {make};
    append(install, targets("install-"));
    append(install, Words{manual_unchecked, "DESTDIR=" + (site.area / "installed").string()});
    return {make, install};
  }

  [[nodiscard]] Environment environment_for(const BuildSite& site, const Ccache& ccache) const {
    Environment environment = ccache.environment();
    environment.merge(compiler_.variables(site.remedies));
    environment.insert({{"CC", "cc"}, {"LC_ALL", "C"}, {"MAKEFLAGS", ""}});
    const std::string& launcher = context_.options.launcher;
    const bool has_ccache = find_program("ccache").has_value();
    if (has_ccache && !launcher.empty()) environment["CCACHE_PREFIX"] = launcher;
    // Line tables give an internal error its backtrace.
    const std::string flags = profile_ == Profile::fast ? "-g1 -w " : "-O2 -g1 -w ";
    for (const auto& [name, variable] : {std::pair("CC", "CFLAGS"), {"CXX", "CXXFLAGS"}}) {
      environment[name] = trim((has_ccache ? "ccache " : launcher + " ") + environment[name]);
      environment[variable] = flags + environment_variable(variable);
    }
    if (!linker_.empty())
      environment["LDFLAGS"] = "-fuse-ld=" + linker_ + " " + environment_variable("LDFLAGS");
    return environment;
  }

  BuilderContext context_;
  GccNeeds needs_;
  Profile profile_;
  HostCompiler compiler_ = find_host_compiler(false);
  std::string linker_ = compiler_.fast_linker();
  unsigned jobs_ = compile_jobs(context_.options);
};

}  // namespace

std::unique_ptr<Builder> make_gcc_builder(const BuilderContext& context) {
  if (!is_gcc(context.repository, context.bad_end))
    throw UsageError("{} is not GCC: it has no gcc/BASE-VER.", context.repository.root().string());
  return std::make_unique<GccBuilder>(context, context.options.profile.value_or(Profile::fast));
}

}  // namespace bisect
