#include "builders/halide/halide_builder.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "builders/cmake/llvm_layer.h"
#include "builders/cmake/unused_options.h"
#include "builders/common/toolchain_files.h"
#include "builders/halide/halide_llvm.h"
#include "builders/halide/halide_toolchain.h"
#include "builders/llvm/llvm_project.h"
#include "builders/llvm/llvm_releases.h"
#include "builders/ninja/ninja_steps.h"
#include "builders/stack/stack_builder.h"

namespace bisect {
namespace {

// None of them is a part of the compiler, and several would be downloaded.
Words parts_left_out() {
  Words arguments;
  for (const char* name :
       {"TARGET_WEBASSEMBLY", "Halide_WASM_BACKEND", "Halide_USE_FETCHCONTENT", "WITH_TESTS",
        "WITH_PYTHON_BINDINGS", "WITH_TUTORIALS", "WITH_DOCS", "WITH_UTILS", "WITH_PACKAGING",
        "WITH_AUTOSCHEDULERS", "WITH_SERIALIZATION", "Halide_WITH_INTROSPECTION"})
    arguments.push_back(fmt::format("-D{}=OFF", name));
  return arguments;
}

class HalideBuilder : public Builder {
 public:
  // `searched` are the versions of an LLVM that moves.
  HalideBuilder(const BuilderContext& context, std::optional<LlvmMajors> searched)
      : settings_(context, true),
        llvm_(context.llvm),
        searched_(searched),
        profile_(settings_.profile_in_effect(context.options.profile.value_or(Profile::fast))) {}

  [[nodiscard]] std::optional<BuildGraph> graph(const BuildSite& site) const override {
    return read_build_graph(site, {library_}, precompiles() ? TunedManifest::file_name : "build.ninja",
                            settings_.jobs);
  }

  BuildResult build(const BuildSite& site, Log& log) override {
    CMakeTree tree(settings_, site, log);
    prepare_for_tuning(tree);
    const fs::path link_flags = site.area / "llvm-link-flags";
    if (!is_file(link_flags)) write_file(link_flags, "");
    Words arguments = this->arguments();
    append(arguments, clang_arguments(site.area));
    arguments.push_back(fmt::format("-DCMAKE_SHARED_LINKER_FLAGS={}{}",
                                    linker_.empty() ? "" : "-fuse-ld=" + linker_ + " ",
                                    shell_quote("@" + link_flags.string())));
    if (auto failure = tree.configure(site.source, arguments, CMakeTree::Rerun::when_ninja_would))
      return {*failure, {}};
    unused_options_.tell(tree, llvm_.get(), log);
    for (const NinjaEdge* edge : tree.manifest().closure({"Halide"})) {
      if (contains(edge->rule, "_SHARED_LIBRARY_LINKER_")) library_ = edge->outputs.at(0);
    }
    if (auto failure = llvm_->provide(tree, {"Halide"})) return {*failure, {}};
    write_if_changed(link_flags, shell_join(llvm_->link_flags()));

    const Tuning tuning{.clang = settings_.compiler.is_clang};
    const ProcessResult result =
        precompiles() ? make_tuned(tree, {"Halide"}, "", tuning, log).result : tree.make({"Halide"});
    if (!result.ok()) return {tree.diagnose(result), tree.work()};
    return {toolchain_of(tree, site), tree.work()};
  }

 private:
  [[nodiscard]] BuilderFacts gather_facts() const override {
    return {.key = key(),
            .profile = profile_,
            .description = fmt::format("Halide ({} profile)", name_of(profile_)),
            .compiler = settings_.compiler.version,
            .instructions = instructions()};
  }

  [[nodiscard]] std::string key() const {
    Hasher hasher;
    for (const auto& release : installed_llvm_releases())
      hasher.add(release.toolchain.tools.contains("clang") ? release.toolchain.revision : "");
    if (const auto clang = searched_ ? clang_for(*searched_) : std::nullopt)
      hasher.add(clang->toolchain.revision).add(clang->version[0] == searched_->newest ? "with llvm-as" : "");
    return hasher.add("halide").add(name_of(profile_)).add(llvm_->key()).add_all(settings_.identity()).hex();
  }

  [[nodiscard]] Words instructions() const {
    Words configure = plain_cmake();
    configure.emplace_back("-DCMAKE_BUILD_TYPE=Release");
    append(configure, parts_left_out());
    append(configure, settings_.options.cmake_options);
    return {shell_join(configure), "ninja -C build Halide", halide_compiler_by_hand(),
            R"(export PATH="$PWD/build/bin:$PATH")"};
  }

  [[nodiscard]] bool precompiles() const { return can_precompile(settings_, profile_); }

  [[nodiscard]] fs::path llvm_libraries() const {
    return llvm_cmake_folder(llvm_->root()).parent_path().parent_path();
  }

  [[nodiscard]] Words arguments() const {
    Words arguments = llvm_->cmake_arguments();
    append(arguments, profile_arguments(profile_));
    // The second of each pair of names is that of Halide 19 and later.
    const bool is_shared = llvm_->is_installed() && (is_file(llvm_libraries() / "libLLVM.so") ||
                                                     is_file(llvm_libraries() / "libLLVM.dylib"));
    for (const char* name : {"Halide_SHARED_LLVM", "Halide_LLVM_SHARED_LIBS"})
      arguments.push_back(fmt::format("-D{}={}", name, is_shared ? "ON" : "OFF"));
    append(arguments, parts_left_out());
    if (const fs::path lld = lld_cmake_folder(llvm_->root()); !lld.empty())
      arguments.push_back("-DLLD_DIR=" + lld.string());
    arguments.emplace_back("-DBUILD_SHARED_LIBS=ON");
    return arguments;
  }

  // Halide wants Clang's CMake package for the sake of one program, so a package of just that stands in. An
  // llvm-as of the same release spares assembling the runtime again whenever LLVM changes.
  [[nodiscard]] Words clang_arguments(const fs::path& area) const {
    const int major = llvm_->major_version();
    // With a Clang for each revision, the commit that raises LLVM's version would be blamed for Clang's
    // faults.
    const LlvmMajors majors = searched_.value_or(LlvmMajors{major, major});
    const auto clang = clang_for(majors);
    if (clang && clang->version[0] > major)
      throw UsageError(
          "the search has come to LLVM {}, which cannot read Halide's runtime from Clang {}. Give both "
          "--good and --bad.",
          major, clang->version[0]);
    if (!clang && is_file(llvm_libraries() / "cmake/clang/ClangConfig.cmake"))
      return {"-DClang_DIR=" + (llvm_libraries() / "cmake/clang").string()};
    if (!clang)
      throw MachineError(
          "Halide's runtime needs a Clang of version {0} or a little older. Install clang-{0}.", major);
    const auto& tools = clang->toolchain.tools;
    std::string package = fmt::format(
        "if(NOT TARGET clang)\n  add_executable(clang IMPORTED)\n  set_property(TARGET clang PROPERTY "
        "IMPORTED_LOCATION [=[{}]=])\nendif()\n",
        tools.at("clang").string());
    if (!llvm_->is_installed() && clang->version[0] == majors.newest && tools.contains("llvm-as"))
      package += fmt::format("set_property(TARGET llvm-as PROPERTY IMPORTED_LOCATION_RELEASE [=[{}]=])\n",
                             tools.at("llvm-as").string());
    const fs::path folder = area / ("clang-" + Hasher().add(package).hex().substr(0, 8));
    write_if_changed(folder / "ClangConfig.cmake", package);
    write_if_changed(folder / "ClangConfigVersion.cmake",
                     "set(PACKAGE_VERSION_COMPATIBLE TRUE)\nset(PACKAGE_VERSION_EXACT TRUE)\n");
    return {"-DClang_DIR=" + folder.string()};
  }

  [[nodiscard]] Built toolchain_of(const CMakeTree& tree, const BuildSite& site) const {
    const fs::path script = fs::path("bin") / halide_compiler;
    Built built{.root = tree.folder(), .tools = {{halide_compiler, script}}, .search_path = {"bin"}};
    write_halide_compiler(built.root / script, settings_.compiler.cxx,
                          {"\"$root/include\"", "\"$root/helpers\""}, "\"$root\"/" + shell_quote(library_),
                          !contains(compile_flags(tree), "-fno-rtti"));
    fs::remove_all(built.root / "helpers");
    for (const auto& file : list_folder(site.source / "tools")) {
      if (file.extension() == ".h" || file.filename() == "GenGen.cpp")
        write_file(built.root / "helpers" / file.filename(), read_file(file));
    }
    built.files = files_under(built.root, fs::path(library_).parent_path(), [&](const fs::path& path) {
      return path.filename().string().starts_with("libHalide.") &&
             fs::equivalent(built.root / path, built.root / library_);
    });
    built.files.push_back(script);
    for (const char* folder : {"include", "helpers"}) {
      for (const auto& file : files_under(built.root, folder)) built.files.push_back(file);
    }
    return built;
  }

  [[nodiscard]] static std::string compile_flags(const CMakeTree& tree) {
    for (const NinjaEdge* edge : tree.manifest().closure({"Halide"}, false)) {
      if (edge->compiles() && contains(edge->outputs.at(0), "/Halide.dir/")) return edge->binding("FLAGS");
    }
    return "";
  }

  CMakeSettings settings_;
  std::shared_ptr<LlvmLayer> llvm_;
  std::optional<LlvmMajors> searched_;
  Profile profile_;
  UnusedOptions unused_options_;
  std::string linker_ = settings_.compiler.fast_linker();
  std::string library_;  // as last built
};

}  // namespace

bool is_halide(const Repository& repository, const Revision& revision) {
  static const RE2 project(R"(project\(\s*Halide\s)");
  return RE2::PartialMatch(repository.read(revision.tree, "CMakeLists.txt").value_or(""), project);
}

std::unique_ptr<Builder> make_halide_builder(const BuilderContext& context) {
  if (!context.options.targets.empty())
    throw UsageError("the halide builder makes only libHalide. Leave out --target.");
  BuilderContext stacked = context;
  LayerOption& layer = stacked.options.layer;
  const auto& source = context.llvm_source;
  if (layer.folder.empty() && !source) {
    if (!is_halide(context.repository, context.bad_end))
      throw UsageError("{} is not Halide. To search LLVM under Halide, add --layer HALIDE@REV.",
                       context.repository.root().string());
    layer.folder = installed_llvm_for_halide(context);
  }
  if (!source) check_llvm_for_halide(context, layer.folder);
  const bool moves = source && (source->is_searched || !source->pin_file.empty());
  const auto searched = moves ? std::optional(majors_of_both_ends(llvm_context(context))) : std::nullopt;
  return make_stack_builder(stacked, {[searched](const BuilderContext& project) {
                                        return std::make_unique<HalideBuilder>(project, searched);
                                      },
                                      add_halides_needs,
                                      true,
                                      {"-DLLVM_ENABLE_PROJECTS=clang;lld"}});
}

}  // namespace bisect
