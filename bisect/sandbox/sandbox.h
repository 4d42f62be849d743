// Where a test runs. It sees the machine as the user's shell does, and all that it writes is thrown away.
//
// The work is a function, which runs in a child process that the kernel has confined. So the same walls hold
// for the programs that it starts and for what bisect does on their behalf, such as placing an input or
// opening a redirection, and no path needs to be checked or rewritten first.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "bisect/base/process.h"
#include "bisect/sandbox/call_watcher.h"

namespace bisect {

struct SandboxPlan {
  fs::path folder;                    // the user's, where the work starts; it may be empty
  std::vector<fs::path> thrown_away;  // more folders that may be written to, where there are overlays
  std::vector<fs::path> kept;         // what is written there stays
  bool is_open = false;               // for the user's own automation, which may write anywhere
  bool goes_on = false;               // from what the last run in the same scratch folder has left
};

// What the work knows of the sandbox round it.
struct Inside {
  fs::path folder;  // the plan's, or the copy of it; `shared` if the plan has none
  fs::path shared;  // starts with what the preparation left in it
  fs::path own;     // starts empty
  fs::path mirror;  // stands for the root of the file system if the folder is a copy; otherwise empty
  std::vector<fs::path> kept;
  bool is_prepared = false;
  int socket = -1;  // leads to bisect outside
  CallWatcher calls;

  // The user's path that a path in here stands for.
  [[nodiscard]] fs::path original_of(const fs::path& path) const;

  // Whether a change to it would stay, following any links on the way.
  [[nodiscard]] bool is_kept(const fs::path& path) const;

  // For a command that only reaches another machine, as ssh does. Its files must be under `own`.
  [[nodiscard]] ProcessResult run_outside(const Command& command) const;

  // Throws MachineError, with the remedy, if the output shows that the sandbox has refused a write.
  void throw_if_refused(std::string_view output) const;
  [[noreturn]] void throw_refusal(const std::string& what) const;
};

class Sandbox {
 public:
  using Work = std::function<nlohmann::json(Inside&)>;

  // `scratch` is an empty folder, which the caller removes.
  Sandbox(SandboxPlan plan, const fs::path& scratch);

  // Only what the work returns or throws comes back. Each run starts from the user's real state, unless the
  // plan goes on.
  nlohmann::json run(const Work& work, const std::function<void()>& on_tick = nullptr);

  // Later runs also see what the last one wrote.
  void keep_as_preparation();

 private:
  [[noreturn]] void serve(const Work& work, int socket, pid_t parent) const;
  void enter(Inside& inside) const;

  SandboxPlan plan_;
  fs::path scratch_;
};

// As run_process, in a sandbox of its own under `scratch`. Without a folder it runs in an empty one.
ProcessResult run_in_sandbox(const Command& command, const SandboxPlan& plan = {},
                             const fs::path& scratch = fs::temp_directory_path());

// For a folder that the user wants kept. Throws UsageError if there is none.
fs::path writable_folder(const std::string& name);

// Those that BISECT_WRITABLE lists.
std::vector<fs::path> writable_folders();

}  // namespace bisect
