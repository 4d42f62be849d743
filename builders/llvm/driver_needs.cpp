#include "builders/llvm/driver_needs.h"

#include <re2/re2.h>

#include "bisect/base/host.h"
#include "builders/llvm/llvm_runtimes.h"

namespace bisect {
namespace {

// How far the driver goes.
enum class LastPhase { parse, assembly, object, link };

class DriverCommand : CommandLine {
 public:
  DriverCommand(const std::string& driver, const CommandLine& line, LlvmNeeds& needs)
      : CommandLine(line), driver_(driver), needs_(needs), last_(last_phase()) {}

  Words read() {
    add_optional_parts();
    if (is_flang()) needs_.runtimes.insert("fortran modules");
    Words triples = is_dxc() ? Words{has_flag("[-/]spirv") ? "spirv" : "dxil"} : host_triples();
    append(triples, device_triples());
    add_runtimes();
    if (last_ == LastPhase::link) add_linker(triples);
    // Microsoft's inline assembly is parsed by the back end.
    const bool parses_assembly =
        (driver_ == "clang-cl" || has_flag(R"(-fasm-blocks|-fms-\S+|\S+-msvc\S*)")) && an_input_has("_asm");
    if (last_ == LastPhase::parse && !parses_assembly) triples.clear();
    // The build itself runs the driver, to make Flang's modules and OpenMP's runtimes.
    if (is_flang() || !device_runtimes_.empty()) triples.push_back(host_architecture());
    append(triples, device_runtimes_);
    return triples;
  }

 private:
  [[nodiscard]] bool is_flang() const { return driver_.starts_with("flang"); }
  [[nodiscard]] bool is_dxc() const { return driver_ == "clang-dxc" || has_flag("--driver-mode=dxc"); }
  [[nodiscard]] bool is_front_end_alone() const { return has_flag("-cc1|-fc1"); }
  [[nodiscard]] bool is_device_only() const { return has_flag(R"(\S+-device-only)"); }

  [[nodiscard]] LastPhase last_phase() const {
    // For dxc, -E names the entry point.
    if (is_dxc()) return LastPhase::object;
    // IR depends on the back end too, which the optimiser asks about costs.
    const bool emits = has_flag(R"(-S|-emit-(obj|llvm\S*|codegen-only))");
    if (driver_ == "clang-cpp" ||
        has_flag("-fsyntax-only|-E|-M|-MM|--analyze|--precompile|-emit-ast|[-/]Zs") ||
        (is_front_end_alone() && !emits && !has_flag(R"(\S*[$@]\S+)")))
      return LastPhase::parse;
    if (is_front_end_alone() || emits) return LastPhase::assembly;
    return has_flag("[-/]c|-cc1as") || is_device_only() ? LastPhase::object : LastPhase::link;
  }

  void add_lld() {
    for (const auto& [name, tool] : well_known_llvm_tools()) {
      if (tool.project == "lld") needs_.tools.insert({name, {tool.project, tool.target, true}});
    }
  }

  void add_optional_parts() {
    // A variable or a response file may hold any option.
    if (has_flag(
            R"(--?analyze\S*|-Xanalyzer|-setup-static-analyzer|-(ccc-)?(arc|objc)mt\S*|-rewrite-\S*objc|[$@]\S+)"))
      needs_.switches.insert(
          {"CLANG_ENABLE_STATIC_ANALYZER", "CLANG_ENABLE_ARCMT", "CLANG_ENABLE_OBJC_REWRITER"});
    if (!is_dxc() && !has_flag(R"(\S+\.hlsl|-x ?hlsl)")) return;
    needs_.switches.insert("CLANG_ENABLE_HLSL");
    needs_.tools.insert({"hlsl-resource-headers", {"clang", "hlsl-resource-headers", true}});
  }

  // For Clang, -march names a processor.
  [[nodiscard]] Words host_triples() const {
    const Words named = values_of("(?:[-/]clang:)?--?target|-triple|-arch");
    return !named.empty() ? named : is_device_only() ? Words{} : Words{host_architecture()};
  }

  Words device_triples() {
    Words triples = values_of("-fopenmp-targets|--offload-targets|--offload");
    const bool is_hip = has_flag(R"(\S+\.hipi?|-x ?hip\S*|--hip-link)");
    const bool is_cuda = has_flag(R"(\S+\.cui?|-x ?cuda\S*)");
    const bool is_openmp = !is_hip && !is_cuda && has_flag(R"(-fopenmp\S*)");
    for (const auto& processor : values_of("--offload-arch|--cuda-gpu-arch")) {
      if (!processor.starts_with("gfx"))
        triples.emplace_back(contains(processor, "spirv") ? "spirv64" : "nvptx64");
      if (!processor.starts_with("sm_")) triples.emplace_back("amdgcn");
    }
    if (triples.empty() && (is_hip || is_cuda)) triples.emplace_back(is_hip ? "amdgcn" : "nvptx64");
    // One job of the front end has one triple, and starts nothing.
    if (is_front_end_alone() || triples.empty() || has_flag(R"(\S+-host-only)")) return {};
    if (is_openmp) add_device_runtimes(triples);
    // Of a device's code alone, only HIP's objects are packed.
    if (last_ == LastPhase::parse || (is_device_only() && (is_cuda || last_ == LastPhase::assembly)))
      return triples;
    needs_.offloads = true;
    // HIP links its device code even for -c. OpenMP leaves that to the last link.
    const auto is_amd = [](const std::string& triple) { return back_end_of(triple) == "AMDGPU"; };
    if (std::ranges::any_of(triples, is_amd) && last_ >= (is_openmp ? LastPhase::link : LastPhase::object))
      add_lld();
    if (is_openmp && last_ == LastPhase::link) needs_.runtimes.insert("offload");
    return triples;
  }

  // The driver asks for the GPU's part of OpenMP even where it only parses.
  void add_device_runtimes(const Words& triples) {
    if (has_flag(R"(--?nogpulib|-nocudalib|--no-offloadlib|--libomptarget-\w+-bc-path=\S+)")) return;
    for (const auto& triple : triples) {
      const std::string back_end = back_end_of(triple);
      if (back_end != "AMDGPU" && back_end != "NVPTX") continue;
      device_runtimes_.push_back(triple);
      needs_.runtimes.insert(std::string(device_runtime_prefix) + back_end);
      if (back_end == "AMDGPU") add_lld();
    }
  }

  void add_linker(const Words& triples) {
    // For these targets, and for bare metal, the driver knows no other linker.
    static const RE2 needs_lld(
        R"(^(amdgcn|r600|wasm)|android|fuchsia|ohos|haiku|^(arm|thumb|aarch64|riscv|powerpc)\w*(-none|-unknown)*-(elf|eabi\w*)$|^riscv\d+$)");
    const bool is_default = !triples.empty() && RE2::PartialMatch(triples[0], needs_lld);
    if (is_default || has_flag(R"(-fuse-ld=lld(-link)?|--ld-path=ld\.lld)")) add_lld();
  }

  void add_runtimes() {
    if (is_front_end_alone()) return;
    const bool links = last_ == LastPhase::link && !has_flag("-nostdlib|-nodefaultlibs|-r");
    if (has_flag(R"(--?stdlib=libc\+\+)") && !has_flag(R"(-nostdinc(\+\+)?)"))
      needs_.runtimes.insert("libc++");
    if (has_flag(R"(-fopenmp(=libomp)?)") && (links || an_input_has(R"(omp\.h|omp_lib)")))
      needs_.runtimes.insert("openmp");
    if (an_input_has("<sanitizer/")) needs_.runtimes.insert("sanitizer headers");
    // The driver stops without the list of what CFI ignores.
    if (mentions(R"(-fsanitize=(\S+,)?cfi)")) needs_.runtimes.insert("cfi");
    if (!links) return;
    needs_.links = true;
    static const std::map<std::string, std::string> own_runtime{
        {"address", "asan"}, {"hwaddress", "hwasan"}, {"thread", "tsan"},    {"memory", "msan"},
        {"leak", "lsan"},    {"dataflow", "dfsan"},   {"fuzzer", "fuzzer"},  {"safe-stack", "safestack"},
        {"type", "tysan"},   {"realtime", "rtsan"},   {"numerical", "nsan"}, {"scudo", "scudo_standalone"}};
    for (const auto& check : values_of("-fsanitize"))
      needs_.runtimes.insert(own_runtime.contains(check) ? own_runtime.at(check) : "ubsan");
    // Without another sanitizer, the hooks for coverage come with UBSan's runtime.
    if (mentions("-fsanitize=\\S*fuzzer|-fsanitize-coverage=")) needs_.runtimes.insert("ubsan");
    if (has_flag(R"(--?coverage|-fprofile-arcs|-f(cs-)?profile(-instr)?-generate\S*)"))
      needs_.runtimes.insert("profile");
    if (has_flag("-fxray-instrument")) needs_.runtimes.insert("xray");
    if (has_flag(R"(-fmemory-profile(=\S+)?)")) needs_.runtimes.insert("memprof");
    if (has_flag("-fsanitize-minimal-runtime")) needs_.runtimes.insert("ubsan-minimal");
    if (has_flag("--?rtlib=compiler-rt")) needs_.runtimes.insert("builtins");
    if (is_flang()) needs_.runtimes.insert("fortran");
  }

  const std::string& driver_;
  LlvmNeeds& needs_;
  LastPhase last_;
  Words device_runtimes_;  // by their triples
};

}  // namespace

Words add_driver_needs(const std::string& driver, const CommandLine& line, LlvmNeeds& needs) {
  return DriverCommand(driver, line, needs).read();
}

}  // namespace bisect
