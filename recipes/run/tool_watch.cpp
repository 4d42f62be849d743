#include "recipes/run/tool_watch.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/host.h"

namespace bisect {
namespace {

constexpr int most_links = 8;

bool mentions(const RecipeSpec& spec, const Words& words) {
  const std::vector<Words> commands = all_commands(spec);
  return std::any_of(commands.begin(), commands.end(), [&](const Words& command) {
    return std::find_first_of(command.begin(), command.end(), words.begin(), words.end()) != command.end();
  });
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent);
}

}  // namespace

ToolWatch::ToolWatch(const RecipeSpec& spec, const Toolchain& toolchain, const Stage& stage,
                     const ToolPath& path, Inside& inside)
    : spec_(spec), toolchain_(toolchain), stage_(stage), path_(path), inside_(inside) {
  // A program that is watched cannot gain privileges, and a script may need to.
  const bool needs_privileges = !spec.script.empty() && mentions(spec, {"sudo", "doas", "su", "pkexec"});
  if (path.guards() && !needs_privileges)
    is_watched_ = inside.calls.start([this](const ProgramStart& start) { on_start(start); });
  path.lay_out(is_watched_);
}

void ToolWatch::begin(const Step& step, const fs::path& program) {
  const std::lock_guard lock(mutex_);
  is_validating_ = step.validator;
  running_.clear();
  has_started_ |= !step.validator && is_own(program);
}

// By its name, or by that of a file that it links to, as `cc` does to `gcc`. "" if it is no tool.
std::string ToolWatch::tool_meant_by(fs::path program) const {
  if (path_.lacks(program.filename())) return program.filename();
  std::error_code is_no_link;
  for (int links = 0; links < most_links && !is_no_link; ++links) {
    const std::string name = program.filename();
    if (path_.tool(name) && (family_of(name) != ToolFamily::none || !has_everyday_programs(toolchain_)))
      return name;
    program = program.parent_path() / fs::read_symlink(program, is_no_link);
  }
  return "";
}

bool ToolWatch::is_own(const fs::path& program) const {
  if (is_within(inside_.original_of(program.lexically_normal()), toolchain_.root)) return is_file(program);
  const auto tool =
      path_.tool(program.filename()) ? path_.tool(program.filename()) : path_.tool(tool_meant_by(program));
  return tool && is_same_file(*tool, program);
}

// A Makefile may ask for the compiler's version, and then find nothing to do.
bool ToolWatch::does_work(const ProgramStart& start) const {
  static const RE2 question(R"(--?(v|V|version|help|dump\w*(version|machine)|print-.*))", RE2::Latin1);
  const auto asks = [](const std::string& word) { return RE2::FullMatch(word, question); };
  if (has(Words{"FileCheck", "count", "not", "split-file"}, bare_tool_name(start.program))) return false;
  return start.arguments.empty() || !std::all_of(start.arguments.begin(), start.arguments.end(), asks) ||
         mentions(spec_, start.arguments);
}

bool ToolWatch::is_left_alone(const ProgramStart& start, const std::string& name) const {
  // The first is a search along PATH that has not reached the toolchain yet, or a relay.
  if (is_within(start.program, path_.folder()) || stage_.is_made_by_a_step(start.program)) return true;
  const auto caller = std::find_if(start.lineage.begin(), start.lineage.end(),
                                   [&](pid_t process) { return running_.contains(process); });
  bool may_choose = is_validating_;
  if (caller != start.lineage.end()) {
    const fs::path& tool = running_.at(*caller);
    may_choose |= is_script(tool) || is_same_file(tool, path_.tool(name).value_or(""));
  }
  // A validator, or a tool that is a wrapper, means the very program that it names by a version or a path.
  return may_choose &&
         !(path_.lacks(name) && bare_tool_name(name) == name && find_program(name) == start.program);
}

void ToolWatch::on_start(const ProgramStart& start) {
  const std::lock_guard lock(mutex_);
  try {
    if (is_own(start.program)) {
      has_started_ |= does_work(start);
      running_[start.lineage.at(0)] = start.program;
      return;
    }
    const std::string name = tool_meant_by(start.program);
    if (name.empty() || is_left_alone(start, name) || start.redirect(path_.relay_for(name))) return;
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
    if (toolchain_.left_out.contains(path.filename()) && is_within(path, toolchain_.root) && !is_folder(path))
      return path.filename();
  }
  return "";
}

bool ToolWatch::was_used(const std::vector<Access>& accesses) const {
  const std::lock_guard lock(mutex_);
  return has_started_ || (!is_watched_ && path_.has_relayed()) ||
         std::any_of(accesses.begin(), accesses.end(), [&](const Access& access) {
           return access.kind == Access::Kind::read && is_own(access.path) && !is_own(access.program);
         });
}

}  // namespace bisect
