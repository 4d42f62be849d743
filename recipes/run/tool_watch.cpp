#include "recipes/run/tool_watch.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/host.h"

namespace bisect {
namespace {

constexpr int most_links = 8;
constexpr std::uintmax_t largest_wrapper = 1 << 20;

// A program that is watched cannot gain privileges, and a script may need to.
bool needs_privileges(const RecipeSpec& spec) {
  return !spec.script.empty() && std::ranges::any_of(spec.inner_commands, [](const Words& command) {
    return has(Words{"sudo", "doas", "su", "pkexec"}, command[0]);
  });
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent);
}

bool may_compile(const fs::path& program, const Words& arguments) {
  static const RE2 question(R"(--?(v|V|version|help|dump\w*(version|machine)|print-.*))", RE2::Latin1);
  static const RE2 inspector(
      "FileCheck|count|not|split-file|llvm-(config|nm|size|strings|dis|\\w*dump|read\\w+|symbolizer)",
      RE2::Latin1);
  const auto asks = [](const std::string& word) { return RE2::FullMatch(word, question); };
  return !RE2::FullMatch(bare_tool_name(program), inspector) &&
         (arguments.empty() || !std::ranges::all_of(arguments, asks));
}

}  // namespace

ToolWatch::ToolWatch(const RecipeSpec& spec, const Toolchain& toolchain, const Stage& stage,
                     const ToolPath& path, Inside& inside)
    : front_end_(bare_tool_name(spec.front_end)),
      toolchain_(toolchain),
      stage_(stage),
      path_(path),
      inside_(inside) {
  if (path.guards() && !needs_privileges(spec))
    is_watched_ = inside.calls.start([this](const ProgramStart& start) { on_start(start); });
  path.lay_out(is_watched_);
}

void ToolWatch::begin(const Step& step, const Command& command) {
  const std::lock_guard lock(mutex_);
  is_validating_ = step.validator;
  running_.clear();
  if (!is_watched_) note_use(command.argv[0], {command.argv.begin() + 1, command.argv.end()});
}

// By its name, or by that of a file that it links to, as `cc` does to `gcc`. "" if it is no tool.
std::string ToolWatch::tool_meant_by(fs::path program) const {
  if (path_.lacks(program.filename())) return program.filename();
  std::error_code is_no_link;
  for (int links = 0; links < most_links && !is_no_link; ++links) {
    if (path_.is_under_test(program.filename())) return program.filename();
    program = program.parent_path() / fs::read_symlink(program, is_no_link);
  }
  return "";
}

bool ToolWatch::is_toolchains(const fs::path& program) const {
  if (is_within(inside_.original_of(program.lexically_normal()), toolchain_.root)) return is_file(program);
  const auto tool = path_.tool(tool_meant_by(program));
  return tool && is_same_file(*tool, program);
}

// A script on PATH, or of the name of a tool that is a script too, is more likely an installed copy.
bool ToolWatch::is_the_tests_own(const fs::path& program) const {
  static const RE2 passes_on(R"(\$\{?[@*]|\b(argv|ARGV)\b)", RE2::Latin1);
  if (stage_.is_made_by_a_step(program)) return true;
  if (!is_file(program) || !is_script(program) || fs::file_size(program) > largest_wrapper) return false;
  return !is_same_file(program, find_program(program.filename()).value_or("")) &&
         !is_script(path_.tool(program).value_or("")) && RE2::PartialMatch(read_file(program), passes_on);
}

// A validator, or a tool that is a wrapper, means the very program that it names by a version or a path.
bool ToolWatch::is_chosen_on_purpose(const ProgramStart& start, const std::string& name) const {
  if (path_.lacks(name) && bare_tool_name(name) == name && find_program(name) == start.program) return false;
  for (const pid_t process : start.lineage) {
    const auto caller = running_.find(process);
    if (caller == running_.end()) continue;
    if (is_script(caller->second) || is_same_file(caller->second, path_.tool(name).value_or(""))) return true;
    break;
  }
  return is_validating_;
}

void ToolWatch::note_use(const fs::path& program, const Words& arguments) {
  if (has(Words{"make", "gmake", "ninja"}, program.filename().string())) has_build_tool_ = true;
  if (!is_toolchains(program) || program.filename() == front_end_) return;
  has_started_ = true;
  if (is_validating_ || !may_compile(program, arguments)) return;
  ++compiles_;
  last_compile_ = fs::file_time_type::clock::now();
}

size_t ToolWatch::compiles() const {
  const std::lock_guard lock(mutex_);
  return compiles_;
}

double ToolWatch::seconds_to_last_compile() const {
  const std::lock_guard lock(mutex_);
  const auto last =
      is_watched_ ? last_compile_ : std::max(last_compile_, path_.last_relayed().value_or(began_));
  return std::chrono::duration<double>(last - began_).count();
}

void ToolWatch::on_start(const ProgramStart& start) {
  const std::lock_guard lock(mutex_);
  try {
    note_use(start.program, start.arguments);
    if (is_toolchains(start.program)) {
      running_[start.lineage.at(0)] = start.program;
      return;
    }
    // In our own folder it is a relay, or a search along PATH that has yet to reach the toolchain.
    if (is_within(start.program, path_.folder())) return;
    const std::string name = tool_meant_by(start.program);
    if (name.empty() || is_the_tests_own(start.program) || is_chosen_on_purpose(start, name)) return;
    if (start.redirect(path_.relay_for(name, start.program.filename()))) return;
  } catch (const std::exception&) {
    // The program starts as it is, and the run is no verdict.
  }
  if (is_file(start.program)) stand_in_ = start.program;
}

std::string ToolWatch::objection() const {
  const std::lock_guard lock(mutex_);
  if (const std::string tool = path_.lacking_tool_started(); !tool.empty())
    return "this revision has no " + tool;
  if (stand_in_.empty()) return "";
  return fmt::format("the test ran {} in place of this revision's; have it take that from PATH", stand_in_);
}

// A driver may look for it beside itself, and give up or do without.
std::string ToolWatch::helper_sought(const std::vector<Access>& accesses) const {
  if (std::string tool = path_.lacking_tool_started(); toolchain_.left_out.contains(tool)) return tool;
  for (const auto& access : accesses) {
    const fs::path path = access.path;
    // CMake looks beside a compiler for a dozen of its tools, and starts hardly any.
    if (access.kind == Access::Kind::looked_for && !access.is_by_tool && family_of(path) != ToolFamily::none)
      continue;
    if (toolchain_.left_out.contains(path.filename()) && is_within(path, toolchain_.root) && !is_folder(path))
      return path.filename();
  }
  return "";
}

bool ToolWatch::was_used(const std::vector<Access>& accesses) const {
  const std::lock_guard lock(mutex_);
  // A build that is up to date may still ask for the compiler's version, or have its old product checked.
  if (has_build_tool_ ? compiles_ > 0 : has_started_) return true;
  if (!is_watched_ && path_.last_relayed()) return true;
  // A program may also load a tool in its own way, as Valgrind does, or be linked against the toolchain.
  return std::ranges::any_of(accesses, [&](const Access& access) {
    return access.kind == Access::Kind::read && !access.is_by_tool && is_toolchains(access.path) &&
           fs::path(access.path).filename() != front_end_;
  });
}

}  // namespace bisect
