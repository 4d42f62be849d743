// rustc. Under -C linker-plugin-lto it leaves bitcode in its objects and libraries, where it is then
// compiled in place. A script notes the linker's arguments meanwhile, and the real link comes last.
#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/model/recipe.h"
#include "recipes/front_ends/front_end.h"

namespace bisect {
namespace {

struct RustOptions {
  Words others;  // all but those that say what is written, and where
  std::map<std::string, std::string> codegen;
  std::map<std::string, std::string> emitted;  // each kind, with its file if one is named
  Words for_llvm;                              // from the options that add up
  std::string output;
  std::string folder = ".";
  std::string crate;
  bool compiles = false;
};

RustOptions read_options(const Words& arguments) {
  static const RE2 known(R"((-C|--codegen|--emit|-o|--out-dir|--crate-name)=?(.*))", RE2::Latin1);
  RustOptions options;
  bool only_asks = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    std::string name;
    std::string value;
    if (!RE2::FullMatch(word, known, &name, &value)) {
      options.others.push_back(word);
      if (word == "-O") options.codegen["opt-level"] = "";
      if (word.ends_with(".rs") && options.crate.empty()) options.crate = fs::path(word).stem();
      options.compiles |= word.ends_with(".rs") || word == "-";
      only_asks |= word.starts_with("--print");
      continue;
    }
    if (value.empty() && i + 1 < arguments.size()) value = arguments[++i];
    for (const auto& item : name == "--emit" ? split(value, ',') : Words{value}) {
      const size_t equals = std::min(item.find('='), item.size());
      const std::string setting = item.substr(std::min(equals + 1, item.size()));
      if (name == "--emit") options.emitted[item.substr(0, equals)] = setting;
      if (name != "-C" && name != "--codegen") continue;
      const std::string key = replace_all(item.substr(0, equals), "_", "-");
      options.codegen[key] = setting;
      if (key == "llvm-args") append(options.for_llvm, split(setting, ' '));
      if (key == "target-feature") options.for_llvm.push_back("-mattr=" + setting);
    }
    if (name == "-o") options.output = value;
    if (name == "--out-dir") options.folder = value;
    if (name == "--crate-name") options.crate = value;
    if (name == "-C" || name == "--codegen" || name == "--crate-name") append(options.others, {name, value});
  }
  if (options.emitted.empty()) options.emitted["link"] = "";
  const auto is_code = [](const auto& kind) {
    return has(Words{"link", "obj", "asm", "llvm-ir"}, kind.first);
  };
  options.compiles &= !only_asks && std::ranges::any_of(options.emitted, is_code);
  return options;
}

std::string rust_version(const std::string& program) {
  return split(trim(output_of({program, "--version"})), ' ').at(1);
}

std::optional<CodeSettings> rust_settings(const FrontEndCall& call) {
  RustOptions options = read_options(call.arguments);
  if (!options.compiles) return std::nullopt;
  CodeSettings settings;
  if (options.codegen.contains("opt-level")) settings.level = options.codegen["opt-level"];
  // What -O means has changed.
  if (settings.level.empty())
    settings.level = std::stoi(split(rust_version(call.program), '.').at(1)) < 86 ? "2" : "3";
  settings.options = options.for_llvm;
  for (const auto& [name, option] : {std::pair("target-cpu", "-mcpu="),
                                     {"code-model", "-code-model="},
                                     {"no-vectorize-loops", "-vectorize-loops=false"},
                                     {"no-vectorize-slp", "-vectorize-slp=false"}}) {
    if (options.codegen.contains(name)) settings.options.push_back(option + options.codegen[name]);
  }
  if (options.codegen["relocation-model"] == "static") settings.relocation = "static";
  return settings;
}

Words without_passes(const std::string& program, const Words& arguments) {
  Words command{program};
  append(command, arguments);
  append(command,
         {"-Cno-prepopulate-passes", "-Cpasses=name-anon-globals", "-Ccodegen-units=1", "-Clto=off"});
  return command;
}

Words rust_ir_command(const FrontEndCall& call, const fs::path& file) {
  Words command = without_passes(call.program, read_options(call.arguments).others);
  append(command, {"--out-dir", call.folder,
                   fmt::format("--emit=llvm-{}={}", file.extension() == ".ll" ? "ir" : "bc", file.string())});
  return command;
}

// An object that holds bitcode gets machine code in its place.
bool compile_in_place(const FrontEndCall& call, const fs::path& object) {
  if (object.extension() != ".o" || !is_file(object) || !holds_bitcode(read_file(object))) return false;
  // A report then names the crate, and not one of rustc's hashes.
  const std::string name = object.filename();
  const fs::path bitcode =
      call.folder / (name + ".work") / (name.substr(0, name.find_first_of(".-")) + ".bc");
  write_file(bitcode, read_file(object));
  call.compile(bitcode, object, "obj");
  return true;
}

void compile_libraries(const FrontEndCall& call, const RustOptions& options) {
  Words question{call.program};
  append(question, call.arguments);
  question.emplace_back("--print=file-names");
  for (const auto& name : split(output_of(question), '\n')) {
    const fs::path library =
        fs::absolute(options.output.empty() ? fs::path(options.folder) / name : fs::path(options.output));
    if (!is_file(library) || !has(Words{".rlib", ".a"}, fs::path(name).extension().string())) continue;
    const fs::path members = call.folder / library.filename();
    fs::create_directory(members);
    output_of({"ar", "x", library}, members);
    for (const auto& member : list_folder(members)) {
      if (compile_in_place(call, member)) output_of({"ar", "rs", library, member});
    }
  }
}

// What the call links, and the libraries that it makes.
AttachedRun link_rust(const FrontEndCall& call, RustOptions& options) {
  const fs::path linker = options.codegen.contains("linker") ? options.codegen["linker"] : "cc";
  // rustc tells the kind of linker by its name.
  const fs::path script = call.folder / "linker" / linker.filename();
  const fs::path noted = call.folder / "link";
  write_file(script, fmt::format("#!/bin/sh\nprintf '%s\\0' \"$@\" > {}\n", shell_quote(noted.string())));
  make_executable(script);
  Words command = without_passes(call.program, call.arguments);
  append(command, {"-Clinker-plugin-lto", "-Csave-temps", "-Clinker=" + script.string()});
  if (const AttachedRun run = run_attached(command); !run.ok()) return run;
  compile_libraries(call, options);
  if (!is_file(noted)) return {};
  Words link{linker};
  for (const auto& word : split(read_file(noted), '\0')) {
    compile_in_place(call, word);
    if (!contains(word, "-plugin-opt=")) link.push_back(word);
  }
  return run_attached(link);
}

AttachedRun carry_out_rust(const FrontEndCall& call) {
  RustOptions options = read_options(call.arguments);
  const bool links = options.emitted.contains("link");
  const AttachedRun linked = links ? link_rust(call, options) : AttachedRun{};
  const auto is_code = [](const auto& kind) { return has(Words{"obj", "asm", "llvm-ir"}, kind.first); };
  if (!linked.ok() || std::ranges::none_of(options.emitted, is_code)) return linked;
  const fs::path bitcode = call.folder / (options.crate + ".bc");
  const AttachedRun made =
      run_attached(rust_ir_command(call, bitcode), links ? call.folder / "warnings" : "");
  if (!made.ok()) return made;
  for (const auto& [kind, ours, suffix] :
       {std::tuple("obj", "obj", ".o"), {"asm", "asm", ".s"}, {"llvm-ir", "ir", ".ll"}}) {
    if (!options.emitted.contains(kind)) continue;
    std::string file = options.emitted[kind].empty() ? options.output : options.emitted[kind];
    if (file.empty()) file = fs::path(options.folder) / (options.crate + suffix);
    call.compile(bitcode, file, ours);
  }
  return made;
}

}  // namespace

FrontEnd rust_front_end() {
  return {.name = "rustc",
          .build_tools = {"cargo"},
          .target_option = "--target",
          .release_with_llvm = {{9, "1.44"},
                                {10, "1.46"},
                                {11, "1.51"},
                                {12, "1.55"},
                                {13, "1.59"},
                                {14, "1.64"},
                                {15, "1.69"},
                                {16, "1.72"},
                                {17, "1.77"},
                                {18, "1.81"},
                                {19, "1.86"},
                                {20, "1.90"},
                                {21, "1.94"}},
          .version = rust_version,
          .settings = rust_settings,
          .ir_command = rust_ir_command,
          .carry_out = carry_out_rust};
}

}  // namespace bisect
