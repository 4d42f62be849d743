// Sees to it that a verdict is about the toolchain under test.
//
// A list of the ways in which a command can reach a compiler would never end. So every start of a program is
// looked at: one that goes by the name of a tool, wherever it lies, is replaced by the toolchain's own. The
// same watch tells whether the toolchain ran at all.
#pragma once

#include <mutex>

#include "bisect/base/read_trace.h"
#include "recipes/run/stage.h"
#include "recipes/run/tool_path.h"

namespace bisect {

class ToolWatch {
 public:
  ToolWatch(const RecipeSpec& spec, const Toolchain& toolchain, const Stage& stage, const ToolPath& path,
            Inside& inside);
  ToolWatch(const ToolWatch&) = delete;
  ToolWatch& operator=(const ToolWatch&) = delete;
  ~ToolWatch() { inside_.calls.stop(); }

  void begin(const Step& step, const Command& command);

  // A program that the test has made, or a script of the user's that passes its arguments on to a tool. It
  // runs as it is, whatever its name.
  [[nodiscard]] bool is_the_tests_own(const fs::path& program) const;

  // Why the steps so far say nothing about the toolchain, or "".
  [[nodiscard]] std::string objection() const;

  // One of the project's programs that the steps wanted, and that was not built; or "".
  [[nodiscard]] std::string helper_sought(const std::vector<Access>& accesses) const;

  [[nodiscard]] size_t compiles() const;

  // From this watch's beginning to the last start of one of the toolchain's compilers.
  [[nodiscard]] double seconds_to_last_compile() const;

  [[nodiscard]] bool was_used(const std::vector<Access>& accesses) const;

 private:
  void on_start(const ProgramStart& start);
  void note_use(const fs::path& program, const Words& arguments);
  [[nodiscard]] std::string tool_meant_by(fs::path program) const;
  [[nodiscard]] bool is_toolchains(const fs::path& program) const;
  [[nodiscard]] bool is_chosen_on_purpose(const ProgramStart& start, const std::string& name) const;

  std::string front_end_;  // its stand-in is not the toolchain, which it only starts
  const Toolchain& toolchain_;
  const Stage& stage_;
  const ToolPath& path_;
  Inside& inside_;
  bool is_watched_ = false;
  fs::file_time_type began_ = fs::file_time_type::clock::now();

  mutable std::mutex mutex_;  // guards the rest
  bool is_validating_ = false;
  bool has_started_ = false;  // a program of the toolchain
  size_t compiles_ = 0;       // starts of one that does more than answer a question or look at output
  fs::file_time_type last_compile_ = began_;
  bool has_build_tool_ = false;
  std::string stand_in_;
  std::map<pid_t, fs::path> running_;  // the processes that have become one of the toolchain's programs
};

}  // namespace bisect
