#include "builders/llvm/llvm_needs.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"

namespace bisect {
namespace {

// The start of an architecture's name, and its back end. The first match wins.
const std::vector<std::pair<std::string, std::string>>& architectures() {
  static const std::vector<std::pair<std::string, std::string>> table{
      {"aarch64", "AArch64"}, {"arm64", "AArch64"},   {"arm", "ARM"},       {"thumb", "ARM"},
      {"amdgcn", "AMDGPU"},   {"amdgpu", "AMDGPU"},   {"r600", "AMDGPU"},   {"amd64", "X86"},
      {"x86", "X86"},         {"i386", "X86"},        {"i486", "X86"},      {"i586", "X86"},
      {"i686", "X86"},        {"nvptx", "NVPTX"},     {"spirv", "SPIRV"},   {"dxil", "DirectX"},
      {"riscv", "RISCV"},     {"powerpc", "PowerPC"}, {"ppc", "PowerPC"},   {"mips", "Mips"},
      {"s390x", "SystemZ"},   {"systemz", "SystemZ"}, {"sparc", "Sparc"},   {"wasm", "WebAssembly"},
      {"hexagon", "Hexagon"}, {"bpf", "BPF"},         {"avr", "AVR"},       {"lanai", "Lanai"},
      {"msp430", "MSP430"},   {"xcore", "XCore"},     {"xtensa", "Xtensa"}, {"loongarch", "LoongArch"},
      {"m68k", "M68k"},       {"csky", "CSKY"},       {"arc", "ARC"},       {"ve", "VE"}};
  return table;
}

class NeedsReader {
 public:
  NeedsReader(const Needs& needs, const LlvmTools& known, const Words& back_end_folders)
      : known_(known), folders_(back_end_folders) {
    for (const auto& [name, tool] : known) names_.insert(name);
    for (const auto& input : needs.inputs) read_module(input);
  }

  void read_command(const Words& command) {
    // The tool may stand behind a wrapper: `timeout 5 llc ...`, `env X=1 llc ...`.
    for (auto word = command.begin(); word != command.end(); ++word) {
      const auto name = match_tool(*word, names_);
      const bool is_program = word == command.begin() || !contains(*word, "/") || contains(*word, "bin/");
      if (name && is_program) return read_tool(*name, {word + 1, command.end()});
    }
  }

  LlvmNeeds take() {
    if (result_.back_ends.contains("all")) result_.back_ends = {"all"};
    return std::move(result_);
  }

 private:
  void read_module(const std::string& input) {
    static const RE2 triple(R"re((?m)^\s*target triple\s*=\s*"([^"]+)")re", RE2::Latin1);
    re2::StringPiece rest(input);
    for (std::string found; RE2::FindAndConsume(&rest, triple, &found);) module_triples_.push_back(found);
    if (!input.starts_with("BC\xC0\xDE") && !input.starts_with("\xDE\xC0\x17\x0B")) return;
    // Bitcode's string table has the triple as plain text, run together with the names around it.
    for (const auto& [prefix, back_end] : architectures()) {
      const RE2 in_table(prefix + R"((?:\d\w{0,6}|_\d\d|v\d\w{0,5}|el|eb)?-\w*-[a-z])", RE2::Latin1);
      if (RE2::PartialMatch(input, in_table)) return module_triples_.push_back(prefix);
    }
    module_triples_.emplace_back("$unknown");
  }

  void read_tool(const std::string& name, const Words& arguments) {
    const LlvmTool& tool = result_.tools[name] = known_.at(name);
    const bool is_driver = tool.target == "clang" || tool.target == "flang";
    const std::string line = " " + fmt::format("{}", fmt::join(arguments, " ")) + " ";
    static const RE2 plugin(R"( --?(load|load-pass-plugin|fplugin|fpass-plugin)[= ])");
    if (RE2::PartialMatch(line, plugin)) result_.plugins = true;
    if (is_driver) read_driver_flags(line);

    // For Clang, -march names a processor.
    static const RE2 tool_flag(R"( --?(?:mtriple|march|triple|arch)[= ](\S+))");
    static const RE2 driver_flag(R"( --?(?:target|triple|arch|fopenmp-targets)[= ](\S+))");
    Words triples;
    re2::StringPiece rest(line);
    for (std::string found; RE2::FindAndConsume(&rest, is_driver ? driver_flag : tool_flag, &found);) {
      append(triples, split(found, ','));
    }
    for (const auto& triple : triples) add_back_end(triple, !is_driver && name != "opt");

    const bool generates_code = is_driver || has(Words{"llc", "llvm-mc", "llvm-mca"}, name);
    if (triples.empty() && !is_driver && name != "FileCheck") {
      for (const auto& triple : module_triples_) add_back_end(triple, false);
      triples = module_triples_;
    }
    const bool device_only = contains(line, "-device-only ");
    if (name == "lli" || (generates_code && triples.empty() && !device_only))
      add_back_end(host_architecture(), true);
  }

  void read_driver_flags(const std::string& line) {
    static const RE2 cuda(R"(-arch=sm_|\.cu | -x ?cuda )");
    static const RE2 hip(R"(-arch=gfx|\.hip | -x ?hip )");
    const bool is_hip = RE2::PartialMatch(line, hip);
    if (is_hip) result_.back_ends.insert("AMDGPU");
    if (!is_hip && RE2::PartialMatch(line, cuda)) result_.back_ends.insert("NVPTX");
    if (contains(line, " -fuse-ld=lld ")) result_.tools["ld.lld"] = known_.at("ld.lld");
  }

  // `opt` and Clang accept triples that have no back end, such as spir64.
  void add_back_end(const std::string& triple, bool must_exist) {
    std::string back_end = contains(triple, "$") ? "all" : back_end_of(triple);
    const std::string architecture = lower_case(triple.substr(0, triple.find('-')));
    for (const auto& folder : folders_) {
      if (back_end.empty() && architecture.starts_with(lower_case(folder))) back_end = folder;
    }
    if (!back_end.empty()) {
      result_.back_ends.insert(back_end);
    } else if (must_exist) {
      result_.unknown_triple = triple;
    }
  }

  const LlvmTools& known_;
  const Words& folders_;
  std::set<std::string> names_;
  Words module_triples_;
  LlvmNeeds result_;
};

}  // namespace

std::optional<std::string> llvm_folder(const Repository& repository, const Revision& revision) {
  if (repository.has_path(revision.tree, "llvm/CMakeLists.txt") &&
      (repository.has_path(revision.tree, "llvm/lib") ||
       !repository.has_path(revision.tree, "CMakeLists.txt"))) {
    return "llvm/";
  }
  if (repository.has_path(revision.tree, "cmake/modules/AddLLVM.cmake")) return "";
  return std::nullopt;
}

LlvmTools well_known_llvm_tools() {
  LlvmTools tools;
  for (const char* name :
       {"llc",          "opt",          "lli",          "FileCheck",    "split-file",     "count",
        "not",          "llvm-as",      "llvm-dis",     "llvm-link",    "llvm-mc",        "llvm-mca",
        "llvm-objdump", "llvm-readobj", "llvm-readelf", "llvm-nm",      "llvm-ar",        "llvm-ranlib",
        "llvm-objcopy", "llvm-strip",   "llvm-size",    "llvm-extract", "llvm-dwarfdump", "llvm-tblgen"}) {
    tools[name] = {"llvm", name};
  }
  for (const char* name : {"clang", "clang++", "clang-cl", "clang-cpp"}) tools[name] = {"clang", "clang"};
  for (const char* name : {"lld", "ld.lld", "ld64.lld", "lld-link", "wasm-ld"}) tools[name] = {"lld", "lld"};
  return tools;
}

LlvmTools llvm_tools_at(const Repository& repository, const Revision& revision) {
  LlvmTools tools = well_known_llvm_tools();
  const std::map<std::string, std::string> folders{
      {"llvm", llvm_folder(repository, revision).value_or("") + "tools"},
      {"clang", "clang/tools"},
      {"mlir", "mlir/tools"},
      {"clang-tools-extra", "clang-tools-extra"}};
  for (const auto& [project, folder] : folders) {
    for (const auto& name : repository.list(revision.tree, folder)) {
      // Folders such as "driver" and "test" are not named after a tool.
      const bool named_after_tool =
          contains(name, "-") || contains(name, "yaml") || name == "dsymutil" || name == "clangd";
      if (named_after_tool && !contains(name, ".")) tools.insert({name, {project, name}});
    }
  }
  return tools;
}

std::string back_end_of(const std::string& triple) {
  const std::string name = lower_case(triple);
  for (const auto& [prefix, back_end] : architectures()) {
    if (name.starts_with(prefix)) return back_end;
  }
  return "";
}

LlvmNeeds work_out_llvm_needs(const Needs& needs, const LlvmTools& known, const Words& back_end_folders) {
  NeedsReader reader(needs, known, back_end_folders);
  for (const auto& command : needs.commands) reader.read_command(command);
  return reader.take();
}

}  // namespace bisect
