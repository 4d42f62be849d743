#include "bisect/base/preload.h"

#include "bisect/base/hash.h"
#include "bisect/base/host.h"

namespace bisect {

Environment preload(const std::string& file, const fs::path& folder) {
#ifndef __GLIBC__
  return {};  // the libraries are written for it
#endif
  const std::string& source = preloaded_files().at(file);
  const std::string name =
      "bisect-" + Hasher().add(source).add(host_architecture()).hex().substr(0, 12) + ".so";
  const auto compiler = find_program("c++") ? find_program("c++") : find_any_version("clang++");
  if (!compiler) return {};
  if (!is_file(folder / name)) {
    const ScratchFolder scratch(folder);
    write_file(scratch.path() / "hook.cpp", source);
    const Words compile{*compiler,
                        "-O1",
                        "-std=c++17",
                        "-shared",
                        "-fPIC",
                        "-fno-threadsafe-statics",
                        "-fno-exceptions",
                        "-funwind-tables",
                        "hook.cpp",
                        "-Wl,--as-needed",
                        "-ldl",
                        "-o",
                        name};
    if (!run_process({.argv = compile, .folder = scratch.path()}).ok()) return {};
    fs::rename(scratch.path() / name, folder / name);
  }
  const auto before = [](const std::string& value, const char* variable) {
    const std::string old = environment_variable(variable);
    return std::pair(variable, old.empty() ? value : value + ":" + old);
  };
  // AddressSanitizer otherwise refuses to start behind another library.
  Environment environment{before("verify_asan_link_order=0", "ASAN_OPTIONS")};
  // LD_PRELOAD cannot hold a path with a blank, which the search path can.
  const bool has_blank = contains(folder.string(), " ");
  environment.insert(before(has_blank ? name : (folder / name).string(), "LD_PRELOAD"));
  if (has_blank) environment.insert(before(folder, "LD_LIBRARY_PATH"));
  return environment;
}

}  // namespace bisect
