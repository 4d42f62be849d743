#include "builders/llvm/llvm_runtimes.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "builders/llvm/llvm_needs.h"

namespace bisect {
namespace {

struct Runtime {
  Words folders;
  Words targets;  // when it is built as a project
  Words options;
};

Runtime runtime_named(const std::string& name, const Words& supported, const LlvmFiles& read) {
  if (name == "libc++")
    return {{"libcxx", "libcxxabi"},
            {"cxx", "cxxabi"},
            {"-DLIBCXX_ENABLE_SHARED=OFF", "-DLIBCXXABI_ENABLE_SHARED=OFF",
             "-DLIBCXX_ENABLE_STATIC_ABI_LIBRARY=ON", "-DLIBCXXABI_USE_LLVM_UNWINDER=OFF",
             "-DLIBCXX_INCLUDE_BENCHMARKS=OFF"}};
  if (name == "openmp") return {{"openmp"}, {"omp"}};
  if (name == "offload" || name.starts_with(device_runtime_prefix))
    return {{has(supported, "offload") ? "offload" : "openmp"}, {"omptarget"}};
  if (name == "fortran")
    return has(supported, "flang-rt") ? Runtime{{"flang-rt"}}
                                      : Runtime{{}, {"FortranRuntime", "FortranDecimal", "Fortran_main"}};
  if (name == "fortran modules") {
    if (contains(read("../flang/tools/f18/CMakeLists.txt"), "module_files")) return {{}, {"module_files"}};
    return has(supported, "flang-rt") ? Runtime{{"flang-rt"}} : Runtime{};
  }
  if (name == "named runtimes") return {{}, {"runtimes"}, {"-DLLVM_INCLUDE_RUNTIMES=ON"}};
  if (name == "sanitizer headers") return {{"compiler-rt"}, {"compiler-rt-headers"}};
  if (name == "builtins") return {{"compiler-rt"}, {"builtins", "crt"}};
  return {{"compiler-rt"}, {name}};
}

// As the revision's own settings for offloading spell it.
std::string gpu_triple(const std::string& back_end, const LlvmFiles& read) {
  for (const auto& triple :
       cmake_list_in(read("../offload/cmake/caches/Offload.cmake"), "LLVM_RUNTIME_TARGETS")) {
    if (back_end_of(triple) == back_end) return triple;
  }
  return back_end == "NVPTX" ? "nvptx64-nvidia-cuda" : "amdgcn-amd-amdhsa";
}

// Each GPU has a build of the runtimes to itself, and "default" is the host's.
void add_gpu_builds(const Words& back_ends, const LlvmFiles& read, RuntimePlan& plan) {
  Words builds;
  if (!plan.runtimes.empty()) builds.emplace_back("default");
  for (const auto& back_end : back_ends) {
    builds.push_back(gpu_triple(back_end, read));
    plan.options.insert(fmt::format("-DRUNTIMES_{}_LLVM_ENABLE_RUNTIMES=openmp", builds.back()));
  }
  plan.options.insert(fmt::format("-DLLVM_RUNTIME_TARGETS={}", fmt::join(builds, ";")));
  // Only this makes those builds wait for the tools that they run.
  plan.runtimes.insert("openmp");
}

}  // namespace

Words cmake_list_in(const std::string& code, const std::string& name) {
  std::string items;
  RE2::PartialMatch(code, RE2(R"(set\(\s*)" + name + R"(\s([^)]*)\))", RE2::Latin1), &items);
  return shell_split(replace_all(replace_all(items, "\"", " "), ";", " "));
}

RuntimePlan plan_runtimes(const std::set<std::string>& names, const LlvmFiles& read) {
  if (names.empty()) return {};
  const std::string top_code = read("CMakeLists.txt");
  const Words projects = cmake_list_in(top_code, "LLVM_ALL_PROJECTS");
  const Words supported = cmake_list_in(top_code, "LLVM_SUPPORTED_RUNTIMES");
  const auto is_for_gpu = [](const std::string& name) { return name.starts_with(device_runtime_prefix); };
  const bool offloads = names.contains("offload") || std::ranges::any_of(names, is_for_gpu);
  // Before it had this folder, the GPUs' runtime was made along with the host's library for offloading.
  const bool builds_gpus_apart = offloads && !read("../openmp/device/CMakeLists.txt").empty();
  RuntimePlan plan;
  Words gpus;
  for (const auto& name : names) {
    if (is_for_gpu(name) && builds_gpus_apart) {
      gpus.push_back(name.substr(device_runtime_prefix.size()));
      continue;
    }
    const Runtime runtime = runtime_named(name, supported, read);
    plan.options.insert(runtime.options.begin(), runtime.options.end());
    plan.targets.insert(runtime.targets.begin(), runtime.targets.end());
    for (const auto& folder : runtime.folders) {
      // Only the new Clang can compile the device's part of OpenMP. For a few releases libc++ was still
      // listed as a project, and refused to be one.
      const bool needs_new_clang =
          (offloads && folder == "openmp") || (name == "libc++" && !supported.empty());
      (has(projects, folder) && !needs_new_clang ? plan.projects : plan.runtimes).insert(folder);
    }
  }
  if (plan.runtimes.contains("offload")) plan.runtimes.insert("openmp");
  if (!gpus.empty()) add_gpu_builds(gpus, read, plan);
  if (names == std::set<std::string>{"fortran modules"}) plan.part_of_runtimes = "flang-rt-mod";
  if (names.contains("openmp") && !offloads)
    plan.options.insert({"-DLIBOMP_ENABLE_SHARED=OFF", "-DOPENMP_ENABLE_LIBOMPTARGET=OFF",
                         "-DLIBOMP_OMPD_SUPPORT=OFF", "-DOPENMP_ENABLE_OMPT_TOOLS=OFF"});
  if (!plan.runtimes.empty()) {
    plan.options.insert("-DLLVM_INCLUDE_RUNTIMES=ON");
    plan.targets.insert("runtimes");
  }
  return plan;
}

bool is_runtime_path(const fs::path& path) {
  static const RE2 runtime(R"(include/(c\+\+|flang)(/.*)?|(include|lib)/\w+(-[\w.]+){2,3}(/.*)?|)"
                           R"(lib/lib(c\+\+|omp|LLVMOffload|Fortran(Runtime|Decimal|_main)|flang_rt).*)",
                           RE2::Latin1);
  return RE2::FullMatch(path.string(), runtime);
}

}  // namespace bisect
