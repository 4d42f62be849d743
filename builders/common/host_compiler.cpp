#include "builders/common/host_compiler.h"

#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/history/resolve.h"
#include "builders/common/ccache.h"
#include "builders/common/remedies.h"

namespace bisect {

std::string HostCompiler::fast_linker() const {
  if (!host_uses_elf()) return "";
  for (const char* linker : {"mold", "lld"}) {
    Words argv = shell_split(cxx);
    append(argv, {std::string("-fuse-ld=") + linker, "-Wl,--version"});
    if (run_process({.argv = argv}).ok()) return linker;
  }
  return "";
}

Environment HostCompiler::variables(const Remedies& remedies) const {
  const std::string command = with_remedies(cxx, "CXXFLAGS", remedies);
  Environment variables{{"CXX", shell_split(command).size() == 1 ? shell_split(command)[0] : command}};
  const std::string c_command = with_remedies(cc.empty() ? "cc" : cc, "CFLAGS", remedies);
  if (!cc.empty() || c_command != "cc") variables["CC"] = c_command;
  return variables;
}

std::string HostCompiler::shell_line() const {
  Environment all = variables({});
  for (const auto& setting : compiler_variables()) {
    const size_t equals = setting.find('=');
    if (equals + 1 < setting.size()) all.emplace(setting.substr(0, equals), setting.substr(equals + 1));
  }
  std::string line = "export";
  for (const auto& [name, value] : all) line += " " + name + "=" + shell_quote(value);
  return line;
}

HostCompiler find_host_compiler(bool prefer_clang) {
  HostCompiler compiler{.cxx = environment_variable("CXX"), .cc = environment_variable("CC")};
  if (trim(compiler.cxx).empty()) {
    const auto clang = find_any_version("clang++");
    const auto found = (prefer_clang && clang) || !find_program("c++") ? clang : find_program("c++");
    if (!found) throw MachineError("there is no C++ compiler. Install clang or g++, or set CXX.");
    compiler.cxx = *found;
    const fs::path c_compiler = found->parent_path() / replace_all(found->filename(), "clang++", "clang");
    if (compiler.cc.empty() && found == clang && is_executable(c_compiler)) compiler.cc = c_compiler;
  }
  if (is_file(compiler.cxx)) compiler.cxx = shell_quote(compiler.cxx);
  Words argv = shell_split(compiler.cxx);
  const auto program = find_program(argv.at(0));
  if (!program)
    throw MachineError("CXX names '{}', which is not a program. Correct it or unset it.", argv[0]);
  argv.emplace_back("--version");
  const std::string version = output_of(argv);
  compiler.is_clang = contains(version, "clang");
  compiler.is_gcc = contains(version, "Free Software Foundation");
  RE2::PartialMatch(version, R"( (\d{1,3})\.\d+\.\d)", &compiler.major_version);
  // Apple's numbers are up to two ahead of those of the LLVM inside.
  if (is_apples_version(version)) compiler.major_version -= 2;
  compiler.version = version.substr(0, version.find('\n'));
  compiler.identity = program_identity(*program) + version;
  return compiler;
}

}  // namespace bisect
