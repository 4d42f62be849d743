#include "src/explain/switch.h"

#include "bisect/base/attached.h"
#include "src/explain/switch_files.h"

namespace bisect {
namespace {

// A build lists only the tools that were asked for, but `clang++` comes with `clang`.
std::map<std::string, fs::path> all_programs_of(const Toolchain& toolchain) {
  std::map<std::string, fs::path> programs = toolchain.tools;
  for (const auto& folder : toolchain.search_path) {
    for (const auto& path : list_folder(folder)) {
      if (is_executable(path)) programs.emplace(path.filename(), path);
    }
  }
  return programs;
}

void note_compilers(const Toolchain& toolchain, const fs::path& folder) {
  remove_tree(folder);
  write_file(folder / "fingerprint", toolchain.fingerprint);
  for (const auto& [name, path] : all_programs_of(toolchain)) {
    if (is_compiler(name)) write_file(folder / name, path.string());
  }
}

}  // namespace

void Switch::set_good(const Toolchain& good) const {
  note_compilers(good, SwitchFiles{folder_.path()}.side(false));
}

size_t Switch::calls_made() const { return list_folder(SwitchFiles{folder_.path()}.work()).size(); }

// The other programs lie beside the stand-ins, because CMake looks for `llvm-ar` beside the compiler.
void Switch::set_bad(const Toolchain& bad) {
  const SwitchFiles files{folder_.path()};
  note_compilers(bad, files.side(true));
  remove_tree(files.stand_ins());
  fs::create_directories(files.stand_ins());
  toolchain_ = bad;
  toolchain_.search_path.insert(toolchain_.search_path.begin(), files.stand_ins());
  for (const auto& [name, path] : all_programs_of(bad)) {
    const fs::path stand_in = files.stand_ins() / name;
    if (is_compiler(name)) {
      write_stand_in(stand_in, {std::string(switch_word), files.folder, name});
      toolchain_.tools[name] = stand_in;
    } else if (name.starts_with("llvm-") || name.starts_with("gcc-")) {
      fs::create_symlink(path, stand_in);
    }
  }
}

Environment Switch::variables() const { return {{"BISECT_WRITABLE", folder_.path()}}; }

void Switch::set(const SwitchPlan& plan) const {
  const SwitchFiles files{folder_.path()};
  std::vector emptied{files.work()};
  if (plan.records) emptied.insert(emptied.end(), {files.calls(), files.errors()});
  for (const auto& folder : emptied) {
    remove_tree(folder);
    fs::create_directories(folder);
  }
  fs::remove(files.capture());
  write_file(files.plan(), to_blob(plan));
}

std::vector<CallRecord> Switch::calls() const {
  std::vector<CallRecord> calls;
  for (const auto& file : list_folder(SwitchFiles{folder_.path()}.calls())) {
    // A call that was killed may have left half a file.
    if (!file.has_extension()) calls.push_back(from_blob<CallRecord>(read_file(file)));
  }
  std::ranges::sort(calls, {}, &CallRecord::started);
  return calls;
}

std::string Switch::errors_of(const std::string& job) const {
  const fs::path file = SwitchFiles{folder_.path()}.errors() / job;
  return is_file(file) ? read_file(file) : "";
}

std::optional<std::string> Switch::capture() const {
  const fs::path file = SwitchFiles{folder_.path()}.capture();
  return is_file(file) ? std::optional(read_file(file)) : std::nullopt;
}

}  // namespace bisect
