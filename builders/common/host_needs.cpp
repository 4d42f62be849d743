#include "builders/common/host_needs.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <map>

#include "bisect/base/text.h"

namespace bisect {
namespace {

// For what compilers commonly use, by the name of its header, library, CMake package or program.
std::string debian_package(const std::string& name) {
  static const std::map<std::string, std::string> packages{{"zlib", "zlib1g-dev"},
                                                           {"z", "zlib1g-dev"},
                                                           {"zstd", "libzstd-dev"},
                                                           {"gmp", "libgmp-dev"},
                                                           {"mpfr", "libmpfr-dev"},
                                                           {"mpc", "libmpc-dev"},
                                                           {"isl", "libisl-dev"},
                                                           {"ffi", "libffi-dev"},
                                                           {"curses", "libncurses-dev"},
                                                           {"ncurses", "libncurses-dev"},
                                                           {"tinfo", "libncurses-dev"},
                                                           {"libxml", "libxml2-dev"},
                                                           {"libxml2", "libxml2-dev"},
                                                           {"xml2", "libxml2-dev"},
                                                           {"histedit", "libedit-dev"},
                                                           {"edit", "libedit-dev"},
                                                           {"z3", "libz3-dev"},
                                                           {"png", "libpng-dev"},
                                                           {"jpeg", "libjpeg-dev"},
                                                           {"jpeglib", "libjpeg-dev"},
                                                           {"boost", "libboost-dev"},
                                                           {"openssl", "libssl-dev"},
                                                           {"curl", "libcurl4-openssl-dev"},
                                                           {"libelf", "libelf-dev"},
                                                           {"elf", "libelf-dev"},
                                                           {"elf.h", "libc6-dev"},
                                                           {"python.h", "python3-dev"},
                                                           {"atomic", "libatomic1"},
                                                           {"stdc++", "g++"},
                                                           {"c++", "libc++-dev"},
                                                           {"c++abi", "libc++abi-dev"},
                                                           {"crypt", "libcrypt-dev"},
                                                           {"plugin-api", "binutils-dev"},
                                                           {"python3", "python3"},
                                                           {"python", "python-is-python3"},
                                                           {"pythoninterp", "python3"},
                                                           {"bison", "bison"},
                                                           {"yacc", "bison"},
                                                           {"flex", "flex"},
                                                           {"m4", "m4"},
                                                           {"make", "make"},
                                                           {"perl", "perl"},
                                                           {"swig", "swig"},
                                                           {"makeinfo", "texinfo"},
                                                           {"pkgconfig", "pkg-config"},
                                                           {"pkg-config", "pkg-config"},
                                                           {"yaml", "python3-yaml"}};
  for (const std::string& key : {name, name.substr(0, name.find_first_of("./"))}) {
    if (const auto found = packages.find(lower_case(key)); found != packages.end()) return found->second;
  }
  return "";
}

std::string advice(std::string_view kind, const std::string& name, const std::string& file) {
  const std::string package = debian_package(name);
  return fmt::format("this machine lacks the {} {}. {}", kind, name,
                     package.empty() ? "Install it; on Debian, `apt-file search " + shell_quote(file) +
                                           "` names the package."
                                     : "Install it; on Debian: apt install " + package);
}

// The project has a file or folder of that name, or the template of such a file.
bool is_projects(const std::string& name, const fs::path& source) {
  bool found = false;
  walk_folder(source, [&](const fs::path& path, const struct stat& /*status*/) {
    found = found || path.filename() == name || path.stem() == name;
  });
  return found;
}

std::string lacked_header(const std::string& error, const fs::path& source) {
  static const RE2 missing(R"(fatal error: '?([^\s':]+)(?:' file not found|: No such file or directory))",
                           RE2::Latin1);
  // The C library has dropped these, so there is nothing to install.
  static const Words gone{"sys/ustat.h",      "xlocale.h", "sys/sysctl.h",
                          "linux/cyclades.h", "termio.h",  "stropts.h"};
  std::string header;
  if (!RE2::PartialMatch(error, missing, &header) || has(gone, header)) return "";
  // LLVM's headers come and go with its versions, and the layer below is what it is.
  if (has(Words{"llvm", "llvm-c", "clang", "lld", "mlir"}, fs::path(header).begin()->string())) return "";
  // Such a name as "ELF/Writer.h" only looks like a package's.
  const bool is_known = !debian_package(header).empty() && !RE2::PartialMatch(header, "^[A-Z]\\w*/");
  if (!is_known && !contains(error, "<" + header + ">")) return "";
  const bool is_systems = has(Words{"sys", "linux", "asm", "bits"}, fs::path(header).begin()->string());
  if (!is_known && !is_systems && is_projects(*fs::path(header).begin(), source)) return "";
  return header;
}

// CMake passes a target that does not exist to the linker as a library.
bool is_projects_library(const std::string& name, const fs::path& source) {
  static const RE2 part_of_llvm("^(LLVM|MLIR|clang|lld)[A-Z]");
  if (RE2::PartialMatch(name, part_of_llvm)) return is_projects("AddLLVM", source);
  return debian_package(name).empty() && is_projects(name, source);
}

std::string lacked_compiler(const std::string& error) {
  static const RE2 too_old(R"(Host (\w[\w ]*) version must be at least (\d[\d.]*\d))");
  static const RE2 unfit(
      R"(No CMAKE_\w+_COMPILER could be found|The CMAKE_\w+_COMPILER: \S+ is not a full path|is not able to compile a simple test program|)"
      R"(compiler cannot create executables|appears to require libatomic|libstdc\+\+ version must be at least|)"
      R"(compiler with support for C\+\+\d+ language features is required)");
  if (std::string name, version; RE2::PartialMatch(error, too_old, &name, &version))
    return fmt::format("it needs {} {} or later. Install that, and name it in CC and CXX.", name, version);
  return RE2::PartialMatch(error, unfit) ? "this machine's compiler cannot build it. Check CC, CXX and their "
                                           "flags, or install another; on Debian: apt install build-essential"
                                         : "";
}

std::string lacked_library(const std::string& error, const fs::path& source) {
  static const RE2 library(
      R"((?:cannot find -l|unable to find library -l|library not found(?:: | for -l)|library ')([\w.+-]+))",
      RE2::Latin1);
  std::string name;
  return RE2::PartialMatch(error, library, &name) && !is_projects_library(name, source) ? name : "";
}

// `folded` is the error on one line.
std::string lacked_program_or_package(const std::string& whole_error, const std::string& folded) {
  static const RE2 program(
      R"((?m)(?:sh: \d+|: line \d+|sh|^make(?:\[\d+\])?|env): '?([\w.+-]+)'?: (?:(?:command )?not found|No such file or directory)$|)"
      R"(WARNING: .(\w+)' is missing on your system)",
      RE2::Latin1);
  static const RE2 package(
      R"re(Could NOT find (\w+)|package configuration file provided by "([^"]+)"|(?:No package|Package) '([^']+)',? .*found)re",
      RE2::Latin1);
  static const RE2 cached_name(R"(Could not find (\w+) using the following (?:names|files): (\S+?),? )",
                               RE2::Latin1);
  static const RE2 module(R"(No module named '?([\w.]+))", RE2::Latin1);
  static const RE2 old_cmake(R"(CMake ([\d.]+) or higher is required\. You are running version (\S+))",
                             RE2::Latin1);
  static const RE2 new_cmake(R"(Policy (CMP\d+) may not be set to OLD)", RE2::Latin1);
  static const RE2 old_package(
      R"re(Could NOT find (\w+): Found unsuitable version "([^"]*)", but required is ([^(]*?) \()re",
      RE2::Latin1);
  static const RE2 unset(R"(they are set to NOTFOUND\. Please set them .*? files: (\w+) )", RE2::Latin1);
  std::string a;
  std::string b;
  std::string c;
  if (RE2::PartialMatch(folded, old_cmake, &a, &b)) return newer_cmake_advice(a, b);
  if (RE2::PartialMatch(folded, new_cmake, &a))
    return fmt::format(
        "it needs a CMake older than 4, which still has the policy {}. Get one with: micromamba create "
        "-p ~/cmake -c conda-forge 'cmake<4', and put ~/cmake/bin first on PATH.",
        a);
  if (contains(folded, "requires GMP"))
    return "this machine lacks GMP, MPFR or MPC. Install them; on Debian: apt install libgmp-dev libmpfr-dev "
           "libmpc-dev";
  if (RE2::PartialMatch(folded, old_package, &a, &b, &c))
    return fmt::format(
        "this machine has {} {}, but it needs {}. Install that, and name its folder in CMAKE_PREFIX_PATH.", a,
        b, c);
  if (RE2::PartialMatch(folded, unset, &a) || RE2::PartialMatch(folded, R"((\w+)-NOTFOUND)", &a))
    return fmt::format("this machine lacks what CMake sought as {0}. Install it, or give -D{0}=PATH.", a);
  if (RE2::PartialMatch(whole_error, program, &a, &b)) return advice("program", a + b, "bin/" + a + b);
  if (RE2::PartialMatch(folded, module, &a)) return advice("Python module", a, "dist-packages/" + a);
  // A project that refuses the LLVM under it is at odds with the other layer, not with the machine.
  if (RE2::PartialMatch(folded, package, &a, &b, &c) && !contains(a + b, "LLVM"))
    return advice("package", a + b + c, a + b + c);
  if (RE2::PartialMatch(folded, cached_name, &a, &b)) return advice("file", b, b);
  return "";
}

}  // namespace

Lack lacked_by_host(const std::string& whole_error, const fs::path& source) {
  // CMake folds its messages.
  std::string folded = whole_error + " ";
  RE2::GlobalReplace(&folded, R"(\s+)", " ");
  if (std::string text = lacked_program_or_package(whole_error, folded); !text.empty()) return {text};
  if (const std::string name = lacked_library(folded, source); !name.empty())
    return {advice("library", name, "lib" + name + ".so"), name};
  if (const std::string name = lacked_header(whole_error, source); !name.empty())
    return {advice("header", name, "/" + name), name};
  return {lacked_compiler(folded)};
}

std::string newer_cmake_advice(const std::string& wanted, const std::string& installed) {
  return fmt::format(
      "it needs CMake {0}, and this machine has {1}. Get a newer one with: micromamba create -p ~/cmake -c "
      "conda-forge 'cmake>={0}' (or pipx install cmake, or brew install cmake), and put its bin folder first "
      "on PATH.",
      wanted, installed);
}

}  // namespace bisect
