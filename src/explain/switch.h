// A toolchain whose compilers decide, call by call, what really runs.
//
// The sandbox puts a toolchain's programs in the way of any build system. Here those programs are stand-ins,
// which run bisect again. It looks the call up in a plan, and gives it to the good toolchain or the bad one,
// through ccache. Or it asks the driver for its jobs and runs them one by one, so that the passes of each can
// be listed and limited apart from the others'. The user's command stays as it is, and is the only test.
#pragma once

#include "bisect/model/recipe.h"
#include "src/explain/compiler_call.h"

namespace bisect {

inline constexpr size_t no_pass_limit = 2'000'000'000;  // the largest int would switch the list off

// What is given to one toolchain or the other: all the compiles of a source file, or a link.
struct Unit {
  std::string tool;  // "" for a driver; `opt` and `llc` may well read the same file
  std::string file;  // the source, or what is linked; "" for standard input
  bool is_link = false;

  auto operator<=>(const Unit&) const = default;
};

// A command of a call that runs passes.
struct JobRecord {
  std::string id;  // the same in every run of the test
  Words argv;
  std::optional<int> status;  // as `wait` gives it; nothing if it never ended
};

struct CallRecord {
  Unit unit;
  CompilerCall call;
  CompilerCall typed;         // what it is a part of
  Words sources;              // of the call
  bool has_siblings = false;  // what was typed has other sources too
  size_t step = 0;            // of the test
  std::int64_t started = 0;
  bool ok = false;
  std::string product;          // a hash, if it wrote a file
  std::vector<JobRecord> jobs;  // if the plan has a limit for its unit
};

enum class Capture { input, ir };
constexpr auto names_of(Capture /*tag*/) { return std::array{"input", "ir"}; }

struct SwitchPlan {
  bool is_bad = true;                        // which toolchain a call gets
  std::set<Unit> others;                     // these get the other one
  Words driver_options;                      // more for every compile and link
  std::map<Unit, size_t> limits;             // for each of the unit's jobs
  std::map<std::string, size_t> job_limits;  // in place of that
  std::string captured;                      // the job at which the run stops, to leave a file
  Capture capture = Capture::input;          // its input, preprocessed, or its IR at the limit
  bool records = false;
  bool compiles_others_anew = false;  // without ccache

  [[nodiscard]] bool gives_bad(const Unit& unit) const { return is_bad != others.contains(unit); }
};

class Switch {
 public:
  explicit Switch(const fs::path& scratch) : folder_(scratch) {}

  // A run on this toolchain, with these variables, follows the last plan.
  [[nodiscard]] const Toolchain& toolchain() const { return toolchain_; }
  [[nodiscard]] Environment variables() const;

  void set(const SwitchPlan& plan) const;

  // What any toolchain has compiled is kept.
  void set_bad(const Toolchain& bad);
  void set_good(const Toolchain& good) const;

  // By the last run.
  [[nodiscard]] size_t calls_made() const;

  // These tell of the last run that recorded.
  [[nodiscard]] std::vector<CallRecord> calls() const;
  [[nodiscard]] std::string errors_of(const std::string& job) const;

  // Nothing if the captured job has failed to make it.
  [[nodiscard]] std::optional<std::string> capture() const;

 private:
  ScratchFolder folder_;
  Toolchain toolchain_;
};

inline constexpr std::string_view switch_word = "--switch";

// What a stand-in runs. The arguments are the switch's folder, the tool's name and the call's arguments.
int run_switched_call(const Words& arguments);

}  // namespace bisect
