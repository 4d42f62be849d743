#include "builders/llvm/llvm_needs.h"

#include <re2/re2.h>

#include "bisect/base/host.h"
#include "builders/common/programs_under_test.h"
#include "builders/llvm/driver_needs.h"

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

// By the machine in the header of an ELF file. Any other binary may need any back end.
std::string back_end_of_object(const std::string& bytes) {
  static const std::map<int, std::string> machines{
      {3, "X86"},  {8, "Mips"},      {20, "PowerPC"}, {21, "PowerPC"}, {22, "SystemZ"}, {40, "ARM"},
      {62, "X86"}, {183, "AArch64"}, {224, "AMDGPU"}, {243, "RISCV"},  {247, "BPF"},    {258, "LoongArch"}};
  constexpr size_t byte_order_at = 5;
  constexpr size_t machine_at = 18;
  if (!bytes.starts_with("\177ELF") || bytes.size() < machine_at + 2) return "all";
  const int first = static_cast<unsigned char>(bytes[machine_at]);
  const int second = static_cast<unsigned char>(bytes[machine_at + 1]);
  const auto found = machines.find(bytes[byte_order_at] == 1 ? second << 8 | first : first << 8 | second);
  return found == machines.end() ? "all" : found->second;
}

class NeedsReader {
 public:
  NeedsReader(const Needs& needs, const LlvmTools& known, const Words& back_end_folders)
      : inputs_(needs.inputs), known_(known), folders_(back_end_folders) {
    for (const auto& [name, tool] : known) names_.insert(name);
    for (const auto& input : needs.inputs) read_module(input);
  }

  void read_command(const Words& command) {
    if (is_helper_command(command)) {
      read_helper(command[0]);
      return;
    }
    // The tool may stand behind a wrapper: `timeout 5 llc ...`, `env X=1 llc ...`.
    for (auto word = command.begin(); word != command.end(); ++word) {
      const auto name = match_tool(*word, names_);
      const bool is_program = word == command.begin() || !contains(*word, "/") || contains(*word, "bin/");
      if (!name || !is_program) continue;
      read_tool(*name, {word + 1, command.end()});
      if (*name != "not") return;
    }
  }

  LlvmNeeds take() {
    for (const auto& input : disassembles_ ? inputs_ : Words{}) {
      if (input.find('\0') != std::string::npos) result_.back_ends.insert(back_end_of_object(input));
    }
    // Otherwise an earlier command has made the object.
    if (disassembles_ && result_.back_ends.empty()) add_back_end(host_architecture(), true);
    if (result_.back_ends.contains("all")) result_.back_ends = {"all"};
    return std::move(result_);
  }

 private:
  void read_module(const std::string& input) {
    static const RE2 triple(R"re((?m)(?:^\s*target triple|llvm\.target_triple)\s*=\s*"([^"]+)")re",
                            RE2::Latin1);
    re2::StringPiece rest(input);
    for (std::string found; RE2::FindAndConsume(&rest, triple, &found);) module_triples_.push_back(found);
    if (!holds_bitcode(input)) return;
    // Bitcode's string table has the triple as plain text, run together with the names around it.
    for (const auto& [prefix, back_end] : architectures()) {
      const RE2 in_table(prefix + R"((?:\d\w{0,6}|_\d\d|v\d\w{0,5}|el|eb)?-\w*-[a-z])", RE2::Latin1);
      if (RE2::PartialMatch(input, in_table)) return module_triples_.push_back(prefix);
    }
    module_triples_.emplace_back("$unknown");
  }

  void read_helper(const std::string& name) {
    if (!known_.contains(name) || result_.tools.contains(name)) return;
    read_tool(name, {});
    result_.tools[name].is_helper = true;
  }

  void read_tool(const std::string& name, const Words& arguments) {
    const LlvmTool tool = result_.tools[name] = known_.at(name);
    if (name == "not") return;
    const CommandLine line(arguments, inputs_);
    if (line.mentions(" --?(load|load-(pass|dialect)-plugin|fplugin|fpass-plugin)[= ]"))
      result_.plugins = true;
    if (line.mentions(R"([ ='"(,]-*polly\b)")) result_.library_projects.insert("polly");
    if (tool.target == "clang" || tool.target == "flang") {
      for (const auto& triple : add_driver_needs(name, line, result_)) add_back_end(triple, false);
      // A link compiles bitcode for the target that it names itself.
      for (const auto& triple : line.has_flag(R"(\S+\.(o|a|obj|lib))") ? module_triples_ : Words{})
        add_back_end(triple, false);
      return;
    }
    if (tool.project == "mlir" || tool.project == "flang") read_mlir_options(name, line);
    // clang-tidy's checks include the analyzer's.
    if (has(Words{"clang-tidy", "clangd", "clang-check", "clang-extdef-mapping"}, name))
      result_.switches.insert("CLANG_ENABLE_STATIC_ANALYZER");
    // These only parse, so a triple in their options means no back end.
    if (tool.project == "clang-tools-extra" || name == "clang-format") return;

    Words triples = line.values_of("--?(?:mtriple|march|triple|arch)");
    for (const auto& triple : triples) add_back_end(triple, name != "opt");
    if (triples.empty() && name != "FileCheck") {
      for (const auto& triple : module_triples_) add_back_end(triple, false);
      triples = module_triples_;
    }
    const bool runs_code = has(Words{"lli", "clang-repl", "mlir-cpu-runner", "mlir-runner"}, name);
    const bool generates_code = has(Words{"llc", "llvm-mc", "llvm-mca", "llvm-bolt", "bbc", "tco"}, name);
    if (runs_code || (generates_code && triples.empty())) add_back_end(host_architecture(), true);
    disassembles_ |= name == "llvm-objdump" && triples.empty() &&
                     line.has_flag(R"(-[a-zA-Z]*[dDS][a-zA-Z]?|--?disassemble\S*|--source)");
  }

  void read_mlir_options(const std::string& name, const CommandLine& line) {
    const auto mentions = [&](const char* pattern) {
      return line.mentions(pattern) || line.an_input_has(pattern);
    };
    if (name.starts_with("mlir-") &&
        (line.mentions("-test[- ,)=]") ||
         mentions(R"(( --?|[(,"] ?)test-\w|[\s"#!]test\.[a-z_]|transform\.test[_.])")))
      result_.switches.insert("MLIR_INCLUDE_TESTS");

    // Lowering to a GPU's dialect takes no back end. Making its binary does.
    if (!line.mentions("gpu-module-to-binary|gpu-to-(cubin|hsaco)|lower-to-(nvvm|rocdl)")) return;
    const bool nvidia = mentions("nvvm|cubin");
    const bool amd = mentions("rocdl|hsaco");
    if (nvidia || !amd) result_.back_ends.insert("NVPTX");
    if (amd || !nvidia) result_.back_ends.insert("AMDGPU");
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

  const Words& inputs_;
  const LlvmTools& known_;
  const Words& folders_;
  std::set<std::string> names_;
  Words module_triples_;
  bool disassembles_ = false;
  LlvmNeeds result_;
};

}  // namespace

std::set<std::string> LlvmNeeds::projects() const {
  std::set<std::string> projects = library_projects;
  for (const auto& [name, tool] : tools) {
    if (tool.project != "llvm") projects.insert(tool.project);
    if (has(Words{"clang-tools-extra", "flang", "lldb"}, tool.project)) projects.insert("clang");
    if (tool.project == "flang") projects.insert("mlir");
  }
  return projects;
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
