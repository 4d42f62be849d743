// zig. It takes an object wherever it takes a source, so the same command links what `llc` has made.
#include <re2/re2.h>

#include "recipes/front_ends/front_end.h"

namespace bisect {
namespace {

// Those after `--` are the program's own.
Words options_of(const FrontEndCall& call) {
  return {call.arguments.begin() + 1, std::ranges::find(call.arguments, "--")};
}

std::string root_source(const FrontEndCall& call) {
  const Words options = options_of(call);
  const auto found =
      std::ranges::find_if(options, [](auto& word) { return word.ends_with(".zig") && is_file(word); });
  return found == options.end() ? "" : *found;
}

std::string zig_version(const std::string& program) {
  return std::string(trim(output_of({program, "version"})));
}

std::optional<CodeSettings> zig_settings(const FrontEndCall& call) {
  if (call.arguments.empty() ||
      !has(Words{"build-exe", "build-lib", "build-obj", "run", "test"}, call.arguments[0]) ||
      root_source(call).empty())
    return std::nullopt;
  std::string mode;
  RE2::PartialMatch(shell_join(options_of(call)), R"(-O ?Release(\w+))", &mode);
  if (mode.empty()) return CodeSettings{};
  return CodeSettings{.level = mode == "Small" ? "z" : "3"};
}

Words zig_ir_command(const FrontEndCall& call, const fs::path& file) {
  const std::string& verb = call.arguments[0];
  Words command{call.program, verb == "run" ? "build-exe" : verb};
  append(command, options_of(call));
  if (verb == "test") command.emplace_back("--test-no-exec");
  append(command,
         {"-fllvm", "-fno-emit-bin",
          (file.extension() == ".ll" ? "--verbose-llvm-ir=" : "--verbose-llvm-bc=") + file.string()});
  return command;
}

AttachedRun carry_out_zig(const FrontEndCall& call) {
  const fs::path source = root_source(call);
  const fs::path bitcode = call.folder / source.filename().replace_extension(".bc");
  if (const AttachedRun made = run_attached(zig_ir_command(call, bitcode)); !made.ok()) return made;
  const fs::path object = fs::path(bitcode).replace_extension(".o");
  call.compile(bitcode, object, "obj");
  // The object of a test has the runner's `main`.
  Words command{call.program, call.arguments[0] == "test" ? "run" : call.arguments[0]};
  for (size_t i = 1; i < call.arguments.size(); ++i) {
    if (call.arguments[i] == "--test-filter") {
      ++i;
    } else {
      command.push_back(call.arguments[i] == source ? object.string() : call.arguments[i]);
    }
  }
  return run_attached(command);
}

}  // namespace

FrontEnd zig_front_end() {
  return {
      .name = "zig",
      .target_option = "-target",
      .release_with_llvm =
          {{13, "0.9"}, {15, "0.10"}, {16, "0.11"}, {17, "0.12"}, {18, "0.13"}, {19, "0.14"}, {20, "0.15"}},
      .version = zig_version,
      .settings = zig_settings,
      .ir_command = zig_ir_command,
      .carry_out = carry_out_zig};
}

}  // namespace bisect
