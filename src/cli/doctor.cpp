// `bisect doctor`: what would stop or slow a run on this machine.
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/history/resolve.h"
#include "bisect/model/names.h"
#include "bisect/sandbox/back_end.h"
#include "bisect/sandbox/sandbox.h"
#include "builders/common/host_compiler.h"
#include "builders/llvm/llvm_releases.h"
#include "builders/registry.h"
#include "recipes/run/devices.h"
#include "src/cli/commands.h"
#include "src/store/home.h"
#include "src/store/store.h"

namespace bisect {
namespace {

enum class Level { ok, advice, problem };
constexpr auto names_of(Level /*tag*/) { return std::array{"ok", "advice", "problem"}; }

constexpr std::uintmax_t gigabyte = 1 << 30;

class Doctor {
 public:
  // What it throws is a problem.
  void examine(const std::function<void()>& part) {
    try {
      part();
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      say(Level::problem, error.what());
    }
  }

  void tool(const std::string& name, const std::string& package, Level level, const std::string& use) {
    if (const auto path = find_any_version(name)) return say(Level::ok, name + ": " + path->string());
    say(level, fmt::format("{} is missing, and {}. Run: apt install {}", name, use, package));
  }

  void compiler() {
    const HostCompiler host = find_host_compiler(true);
    say(Level::ok, "compiler: " + host.version);
    if (!host.is_clang)
      say(Level::advice, "Clang builds LLVM sooner than this compiler. Run: apt install clang");
    if (host.fast_linker().empty())
      say(Level::advice, "every probe links, and no fast linker works. Run: apt install mold");
  }

  void storage(const Home& home) {
    const Store store(home.database());
    if (store.database().query("PRAGMA quick_check").at(0).at(0) != "ok")
      throw MachineError("{}", store.database().damage_advice());
    say(Level::ok, "results: " + home.database().string());
    const ScratchFolder writable(home.cache);
    const std::uintmax_t free = fs::space(home.cache).available;
    const Level level = free < gigabyte ? Level::problem : free < 30 * gigabyte ? Level::advice : Level::ok;
    say(level,
        fmt::format(
            "disk: {} free in {}{}", format_size(free), home.cache.string(),
            level == Level::ok ? "" : ". For LLVM, allow 30 GB: see `bisect cache`, or set BISECT_HOME."));
    say(Level::ok,
        fmt::format("{}, {} of memory", counted(usable_cores(), "core"), format_size(physical_memory())));
  }

  void sandbox(const Home& home) {
    const BackEnd& back_end = chosen_back_end();
    say(back_end.protects ? Level::ok : Level::advice,
        fmt::format("sandbox: {} ({})", back_end.name, back_end.description));
    const ScratchFolder folder(home.cache);
    const ProcessResult tried = run_in_sandbox({.argv = {"pwd"}}, {.folder = folder.path()}, home.cache);
    if (back_end.name == "overlay" && trim(tried.output) != folder.path().string()) {
      say(Level::advice, fmt::format("the disk of {} cannot hold overlays, so each test gets "
                                     "a copy of its folder. Set BISECT_HOME to a local disk.",
                                     home.cache.string()));
    }
  }

  void extras() {
    Words releases;
    for (const auto& release : installed_llvm_releases()) releases.push_back(release.toolchain.revision);
    Words devices = device_names();
    std::erase_if(devices, [](const std::string& name) { return !has_device(name); });
    for (const auto& [what, names] : {std::pair{"LLVM releases", releases}, {"devices", devices}})
      say(Level::ok, fmt::format("{}: {}", what, fmt::join(names.empty() ? Words{"none"} : names, ", ")));
  }

  void repository(const fs::path& folder) {
    const Repository repository(folder);
    const Revision tip = repository.commit(main_line(repository));
    say(Level::ok, fmt::format("repository: {}, at {}, for the {} builder", repository.root().string(),
                               short_id(tip.id), choose_builder({}, repository, tip, true)));
    if (repository.is_shallow())
      say(Level::advice, "the clone is shallow, so a range cannot go further back than it does. Run: " +
                             repository.git_command("fetch --unshallow"));
    if (repository.partial() != nullptr)
      say(Level::advice, "the clone is blobless, so a run needs its remote to be reachable.");
  }

  int status = exit_ok;

 private:
  void say(Level level, const std::string& text) {
    std::cout << printable(fmt::format("{:<8} {}\n", name_of(level), text)) << std::flush;
    if (level == Level::problem) status = exit_machine;
  }
};

// With "" for the repository, the current one if there is one.
int examine_machine(const Home& home, const std::string& repository) {
  Doctor doctor;
  doctor.tool("cmake", "cmake", Level::problem, "LLVM and CMake projects need it");
  doctor.tool("ninja", "ninja-build", Level::problem, "LLVM and CMake projects need it");
  doctor.tool("git", "git", Level::problem, "fetching, submodules and patches need it");
  doctor.tool("ccache", "ccache", Level::advice, "without it files are compiled again and again");
  doctor.tool("llvm-symbolizer", "llvm", Level::advice, "without it crashes are harder to tell apart");
  doctor.examine([&] { doctor.compiler(); });
  doctor.examine([&] { doctor.storage(home); });
  doctor.examine([&] { doctor.sandbox(home); });
  doctor.examine([&] { doctor.extras(); });
  const bool is_in_one = find_program("git") && run_process({.argv = {"git", "rev-parse", "--git-dir"}}).ok();
  if (!repository.empty() || is_in_one)
    doctor.examine([&] { doctor.repository(repository.empty() ? "." : repository); });
  return doctor.status;
}

}  // namespace

void add_doctor_command(CLI::App& app, Program& program) {
  const auto repository = std::make_shared<std::string>();
  CLI::App& doctor =
      *app.add_subcommand("doctor", "Check the tools, the disk and a repository, and say what to do");
  add_value(doctor, "--repo DIR", *repository, "Default: the current one, if there is one");
  doctor.callback(
      [repository, &program] { program.status = examine_machine(Home::from_environment(), *repository); });
}

}  // namespace bisect
