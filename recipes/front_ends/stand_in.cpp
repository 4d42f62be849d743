#include "recipes/front_ends/stand_in.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <iostream>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "recipes/front_ends/front_end.h"

namespace bisect {
namespace {

// Thrown by `compile`.
struct Ended {
  AttachedRun run;
};

const std::vector<FrontEnd>& front_ends() {
  static const std::vector<FrontEnd> table{rust_front_end(), zig_front_end()};
  return table;
}

std::string real_program(const RecipeSpec& spec) {
  const fs::path typed = spec.front_end;
  const auto program = find_program(typed.has_parent_path() ? spec.folder / typed : typed);
  if (!program) throw UsageError("'{}' is not on PATH.", spec.front_end);
  return fs::absolute(*program);
}

// Bitcode is never read by an older LLVM than its own, and a commit is older than the release of its number.
std::string why_unreadable(const FrontEnd& front_end, const std::string& program) {
  int major = 0;
  std::string development;
  RE2::PartialMatch(run_process({.argv = {"opt", "--version"}}).output, R"(version (\d+)\.[\d.]+(git|svn)?)",
                    &major, &development);
  std::string message = fmt::format("invalid bitcode for LLVM {}, which is too old for the IR of {} {}.",
                                    major, front_end.name, front_end.version(program));
  const auto newer = front_end.release_with_llvm.lower_bound(development.empty() ? major + 1 : major);
  if (newer == front_end.release_with_llvm.begin()) return message;
  return fmt::format("{} {} {} would do, and conda-forge has it.", message, front_end.name,
                     std::prev(newer)->second);
}

// The tools are started by name, as the test itself would, so that the sandbox and the switch see them.
void compile(const CodeSettings& settings, const fs::path& bitcode, const fs::path& product,
             const std::string& kind) {
  const auto run = [&](Words argv) {
    argv.insert(argv.begin() + 1, settings.options.begin(), settings.options.end());
    if (const AttachedRun result = run_attached(argv); !result.ok()) throw Ended{result};
  };
  if (kind == "ir") return run({"opt", "-O" + settings.level, "-S", bitcode, "-o", product});
  const fs::path optimised = bitcode.parent_path() / "optimised" / bitcode.filename();
  fs::create_directories(optimised.parent_path());
  run({"opt", "-O" + settings.level, bitcode, "-o", optimised});
  const bool is_for_size = settings.level == "s" || settings.level == "z";
  run({"llc", is_for_size ? "-O2" : "-O" + settings.level, "-relocation-model=" + settings.relocation,
       "-function-sections", "-data-sections", "-filetype=" + kind, optimised, "-o", product});
}

}  // namespace

const FrontEnd* front_end_of(const std::string& program) {
  const std::string name = bare_tool_name(program);
  const auto found = std::ranges::find_if(
      front_ends(), [&](const FrontEnd& one) { return one.name == name || has(one.build_tools, name); });
  return found == front_ends().end() ? nullptr : &*found;
}

// A test that starts one of LLVM's compilers itself is about that one.
std::string front_end_in(const RecipeSpec& spec) {
  static const RE2 compiler(R"((^|\b[A-Z_]+=)(\S*/)?([cf]lang(\+\+)?|opt|llc)(-\d+)?( |$))", RE2::Latin1);
  const std::vector<Words> commands = all_commands(spec);
  if (std::ranges::any_of(commands,
                          [](auto& command) { return RE2::PartialMatch(shell_join(command), compiler); }))
    return "";
  for (const Words& command : commands) {
    const FrontEnd* front_end = front_end_of(command[0]);
    if (front_end == nullptr) continue;
    const bool is_itself = bare_tool_name(command[0]) == front_end->name;
    return is_itself ? command[0] : (fs::path(command[0]).parent_path() / front_end->name).string();
  }
  return "";
}

std::vector<Words> commands_for_front_end(const RecipeSpec& spec) {
  const RE2 target(" " + front_end_of(spec.front_end)->target_option + R"([= ](\S+))", RE2::Latin1);
  Words options;
  for (const Words& command : all_commands(spec)) {
    if (std::string triple;
        RE2::PartialMatch(shell_join(command), target, &triple) && !triple.starts_with("native"))
      options.push_back("-mtriple=" + triple);
  }
  std::vector<Words> commands{{"opt"}, {"llc"}};
  append(commands[1], options);
  return commands;
}

std::string front_end_release(const RecipeSpec& spec) {
  const FrontEnd* front_end = front_end_of(spec.front_end);
  return front_end->name + " " + front_end->version(real_program(spec));
}

Toolchain with_front_end(Toolchain toolchain, const RecipeSpec& spec, const fs::path& folder,
                         const fs::path& ir_folder) {
  const std::string& name = front_end_of(spec.front_end)->name;
  write_stand_in(folder / name, {std::string(front_end_word), real_program(spec), ir_folder});
  toolchain.tools[name] = folder / name;
  return toolchain;
}

int run_front_end_call(const Words& arguments) try {
  const FrontEnd& front_end = *front_end_of(arguments.at(0));
  const fs::path ir_folder = arguments.at(1);
  const ScratchFolder folder(fs::temp_directory_path());
  FrontEndCall call{arguments[0], {arguments.begin() + 2, arguments.end()}, folder.path()};
  const auto settings = front_end.settings(call);
  if (settings && !ir_folder.empty())
    run_attached(front_end.ir_command(call, ir_folder / (folder.path().filename().string() + ".ll")),
                 folder.path() / "errors");
  if (!settings || !ir_folder.empty()) {
    call.arguments.insert(call.arguments.begin(), call.program);
    return end_like(run_attached(call.arguments));
  }
  call.compile = [&](const fs::path& bitcode, const fs::path& product, const std::string& kind) {
    try {
      compile(*settings, bitcode, product, kind);
    } catch (const Ended&) {
      if (run_attached({"opt", "-disable-output", bitcode}, folder.path() / "errors").ok()) throw;
      throw UsageError("{}", why_unreadable(front_end, call.program));
    }
  };
  return end_like(front_end.carry_out(call));
} catch (const Ended& ended) {
  return end_like(ended.run);
} catch (const UsageError& error) {
  std::cerr << error.what() << "\n";
  return cannot_test_status;
}

}  // namespace bisect
