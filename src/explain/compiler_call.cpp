#include "src/explain/compiler_call.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/model/toolchain.h"

namespace bisect {
namespace {

bool is_linker(const std::string& name) {
  return has(Words{"lld", "ld.lld", "ld64.lld", "wasm-ld"}, bare_tool_name(name));
}

bool is_opt_or_llc(const std::string& name) { return has(Words{"opt", "llc"}, bare_tool_name(name)); }

bool is_gnu_driver(const std::string& name) {
  static const RE2 driver(R"((\w+-)*(gcc|g\+\+|gfortran)|cc|c\+\+)");
  return RE2::FullMatch(bare_tool_name(name), driver);
}

// Whether the word is an input in its own right, and not the value of an option that takes a file.
bool is_input(const Words& arguments, size_t index) {
  static const RE2 takes_value(
      R"(-(o|include(-pch)?|imacros|M[FTQJ]|T|X\w+|mllvm|-config|load|[\w-]+-file))");
  const std::string& word = arguments[index];
  if (index > 0 && RE2::FullMatch(arguments[index - 1], takes_value)) return false;
  return word == "-" || (!word.starts_with('-') && is_file(word));
}

// What -x has chosen for the input, or "".
std::string language_of(const Words& arguments, size_t index) {
  std::string language;
  for (size_t i = 0; i < index; ++i) {
    if (arguments[i].starts_with("-x"))
      language = arguments[i] == "-x" ? arguments[i + 1] : arguments[i].substr(2);
  }
  return language == "none" ? "" : language;
}

bool is_source(const CompilerCall& call, size_t index) {
  static const RE2 source(R"(\.(c|cc|cp|cpp|cxx|c\+\+|C|cppm|ii?|mm?|cu|hip|cl|ll|bc|[sS]|[fF](or|\d\d)?)$)",
                          RE2::Latin1);
  if (!is_input(call.arguments, index) || is_linker(call.tool)) return false;
  return !call.is_driver() || !language_of(call.arguments, index).empty() ||
         RE2::PartialMatch(call.arguments[index], source);
}

CompilerCall compile_of(const CompilerCall& call, size_t source) {
  CompilerCall compile{call.tool};
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    if (i == source || !is_input(call.arguments, i)) compile.arguments.push_back(call.arguments[i]);
  }
  return compile;
}

Words with_action(const Words& job, const Words& action, const fs::path& file) {
  static const RE2 other_action(
      "-S|-emit-(obj|llvm|llvm-bc|llvm-only|codegen-only)|-fsyntax-only|--?disable-output|--?o=.*");
  Words changed = without_options(job, {"-o"});
  std::erase_if(changed, [](const std::string& word) { return RE2::FullMatch(word, other_action); });
  append(changed, action);
  append(changed, {"-o", file});
  return changed;
}

}  // namespace

bool is_llvm_driver(const std::string& name) {
  return has(Words{"clang", "clang++", "clang-cl", "flang", "flang-new"}, bare_tool_name(name));
}

bool is_compiler(const std::string& name) {
  return is_llvm_driver(name) || is_gnu_driver(name) || is_opt_or_llc(name) || is_linker(name);
}

Words CompilerCall::sources() const {
  Words found;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (is_source(*this, i)) found.push_back(arguments[i]);
  }
  if (found.empty() && is_opt_or_llc(tool)) return {"-"};
  return found;
}

std::string CompilerCall::output() const { return value_after(arguments, "-o"); }

bool CompilerCall::is_driver() const {
  return (is_llvm_driver(tool) || is_gnu_driver(tool)) && !has(arguments, "-cc1") && !has(arguments, "-fc1");
}

bool CompilerCall::links() const {
  static const RE2 stops_early(
      R"([-/]c|-[SE]|-MM?|-fsyntax-only|--precompile|--genco|--(cuda|offload)-device-only|-###)");
  if (is_linker(tool)) return true;
  bool has_input = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (RE2::FullMatch(arguments[i], stops_early) || language_of(arguments, i).ends_with("-header"))
      return false;
    has_input |= is_input(arguments, i) || arguments[i].starts_with('@');
  }
  return is_driver() && has_input;
}

CompilerCall CompilerCall::with_options(const Words& options) const {
  CompilerCall changed = *this;
  const bool has_mode = !arguments.empty() && has(Words{"-cc1", "-fc1"}, arguments[0]);
  changed.arguments.insert(changed.arguments.begin() + (has_mode ? 1 : 0), options.begin(), options.end());
  return changed;
}

std::vector<CompilerCall> CompilerCall::taken_apart(const fs::path& folder) const {
  const bool has_link = links();
  if (!is_driver() || tool == "clang-cl" || sources().size() < (has_link ? 1U : 2U)) return {*this};
  // Each half is also given the other's options.
  const Words quiet =
      is_llvm_driver(tool) && !tool.starts_with("flang") ? Words{"-Qunused-arguments"} : Words{};
  std::vector<CompilerCall> calls;
  CompilerCall link{tool, quiet};
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!is_source(*this, i)) {
      link.arguments.push_back(arguments[i]);
      continue;
    }
    CompilerCall& compile = calls.emplace_back(compile_of(*this, i));
    if (!has_link) continue;
    const std::string object = folder / fmt::format("{}-{}.o", fs::path(arguments[i]).stem().string(), i);
    compile.arguments = without_options(compile.arguments, {"-o"});
    append(compile.arguments, quiet);
    append(compile.arguments, {"-c", "-o", object});
    append(link.arguments, {"-x", "none", object});
    if (arguments[i].ends_with(".hip") || language_of(arguments, i) == "hip")
      link.arguments.emplace_back("--hip-link");
  }
  if (has_link) calls.push_back(std::move(link));
  return calls;
}

std::vector<Words> jobs_listed(const std::string& text) {
  std::vector<Words> jobs;
  for (const auto line : lines_of(text)) {
    if (line.starts_with(" \"")) jobs.push_back(shell_split(line));
  }
  return jobs;
}

bool is_front_end_job(const Words& job) { return job.size() > 1 && (job[1] == "-cc1" || job[1] == "-fc1"); }

std::optional<Words> llvm_option_for_job(const Words& job, const std::string& option) {
  if (is_opt_or_llc(job[0])) return Words{option};
  if (is_front_end_job(job) || is_linker(job[0])) return Words{"-mllvm", option};
  if (bare_tool_name(job[0]) == "clang-linker-wrapper")
    return Words{"--device-linker=--plugin-opt=" + option};
  if (contains(value_after(job, "-plugin"), "LLVMgold")) return Words{"-plugin-opt=" + option};
  return std::nullopt;
}

Words llvm_option_for_call(const CompilerCall& call, const Words& job, const std::string& option) {
  Words words = llvm_option_for_job(job, option).value();
  if (!call.is_driver()) return words;
  if (is_front_end_job(job)) return words;
  if (!target_of_job(job).empty()) return {"-Xoffload-linker", "--plugin-opt=" + option};
  return {"-Wl," + (words.size() == 1 ? words[0] : words[0] + "," + words[1])};
}

std::string target_of_job(const Words& job) {
  if (bare_tool_name(job[0]) == "clang-linker-wrapper") return "device";
  for (const auto& word : job) {
    if (word.starts_with("-plugin-opt=mcpu=gfx")) return word.substr(word.rfind('=') + 1);
  }
  if (has(job, "-fcuda-is-device") || has(job, "-fopenmp-is-target-device") ||
      has(job, "-fopenmp-is-device")) {
    const std::string processor = value_after(job, "-target-cpu");
    return processor.empty() ? "device" : processor;
  }
  return has(job, "-aux-triple") ? "host" : "";
}

// Line markers would name the user's folders.
Words job_that_preprocesses(const Words& job, const fs::path& file) {
  if (!is_front_end_job(job) || value_after(job, "-x") == "ir") return {};
  return with_action(job, {"-E", "-P"}, file);
}

Words job_that_emits_ir(const Words& job, const fs::path& file) {
  if (is_front_end_job(job)) return with_action(job, {"-emit-llvm"}, file);
  if (bare_tool_name(job[0]) == "opt") return with_action(job, {"-S"}, file);
  if (bare_tool_name(job[0]) == "llc") return {};
  return with_action(job, {"--plugin-opt=emit-llvm"}, file);
}

std::string value_after(const Words& words, const std::string& option) {
  const auto found = std::find(words.rbegin(), words.rend(), option);
  return found == words.rend() || found == words.rbegin() ? "" : *(found - 1);
}

Words without_options(const Words& words, const Words& options) {
  Words rest;
  for (size_t i = 0; i < words.size(); ++i) {
    if (has(options, words[i])) {
      ++i;
    } else {
      rest.push_back(words[i]);
    }
  }
  return rest;
}

}  // namespace bisect
