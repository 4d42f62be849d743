"""Small CMake projects in C, which compiles quickly."""
# CMake would spend three quarters of each configure on identifying the compiler. Clang takes GCC's options too.
CMAKE = """cmake_minimum_required(VERSION 3.20)
set(CMAKE_C_COMPILER_ID GNU)
set(CMAKE_C_COMPILER_ID_RUN ON)
set(CMAKE_C_COMPILER_FORCED ON)
set(CMAKE_EXECUTABLE_FORMAT ELF)
project(p C)
"""


def part(number, faults=0, version=0):
    return (f'#include "common.h"\nint part{number}(void) {{\n  return {faults};\n}}\n\n\n'
            f"int idle{number}(void) {{\n  return {version};\n}}\n")


def project(parts=3, limit=1):
    """`tool` fails an assertion once its parts return `limit` in sum."""
    names = [f"part{n}" for n in range(parts)]
    return {
        "CMakeLists.txt": CMAKE + f"add_executable(tool main.c {' '.join(name + '.c' for name in names)})\n"
                                  "add_executable(unwanted broken.c)\n",
        "broken.c": "does not compile\n",
        "common.h": "enum { version = 0 };\n",
        "main.c": "#include <assert.h>\n" + "".join(f"int {name}(void);\n" for name in names) +
                  f"int main(void) {{\n  int faults = {' + '.join(name + '()' for name in names)};\n"
                  f"  assert(faults < {limit});\n}}\n",
        **{f"{name}.c": part(n) for n, name in enumerate(names)},
    }


LIT = ("#!/usr/bin/python3 -B\nimport sys\nsys.path.insert(0, '/usr/lib/llvm-19/build/utils/lit')\n"
       "import lit.main\nlit.main.main()\n")


def lit_suite(name):
    return (f'import lit.formats\nconfig.name = "{name}"\nconfig.suffixes = [".ll"]\n'
            "config.test_format = lit.formats.ShTest()\n")


def llc(*faults):
    """It fails an assertion if its argument is one of the faults."""
    checks = "".join(f'  assert(strcmp(argv[1], "{fault}"));\n' for fault in faults)
    return {"llvm/lib/llc.c": "#undef NDEBUG\n#include <assert.h>\n#include <string.h>\n"
                              f"int main(int argc, char** argv) {{\n{checks}}}\n"}


def llvm_project():
    """LLVM's layout, with a `check-llvm` that runs the real lit. The unit tests' program is llc by another name."""
    return {
        "llvm/CMakeLists.txt": CMAKE + """set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
add_executable(llc lib/llc.c)
if(LLVM_INCLUDE_TESTS)
  add_executable(ADTTests lib/llc.c)
endif()
add_custom_target(check-llvm DEPENDS llc USES_TERMINAL
  COMMAND ${CMAKE_SOURCE_DIR}/llvm-lit -v --path ${CMAKE_BINARY_DIR}/bin ${CMAKE_SOURCE_DIR}/test)
""",
        "llvm/llvm-lit": LIT,
        "llvm/test/lit.cfg.py": lit_suite("LLVM") + "import os\nconfig.test_exec_root = os.getcwd()\n",
        "llvm/test/Unit/lit.cfg.py": lit_suite("LLVM-Unit"),
        "llvm/test/X86/add.ll": "; RUN: llc add\n",
        "llvm/test/X86/mul.ll": "; RUN: llc -mul\n",
        **llc(),
    }
