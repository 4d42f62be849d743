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
