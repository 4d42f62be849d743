// Has the kernel stop the programs of a sandbox at a few system calls, and decides what becomes of each.
//
// It sees every start of a program, whatever started it and with whatever environment, and can have another
// start in its place. That is what no PATH can do. It needs Linux on x86-64 or 64-bit Arm, and no privileges.
#pragma once

#include <sys/types.h>

#include <mutex>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

struct ProgramStart {
  fs::path program;            // absolute; it need not exist, as in a search along PATH
  Words arguments;             // the first few, without the program's name
  std::vector<pid_t> lineage;  // the process that is to become it, its parent, and so on

  // Has `other` start in its place. False if the system does not allow that, as under a debugger.
  std::function<bool(const fs::path& other)> redirect;
};

class CallWatcher {
 public:
  // It is called on a thread of its own, and the program waits for it.
  using OnStart = std::function<void(const ProgramStart&)>;

  // From `start` on, times, modes and owners can be changed only in these folders.
  void guard_attributes_outside(const std::vector<fs::path>& folders) { changeable_ = folders; }

  // Watches this thread and all that it starts, until the process ends. They can then gain no privileges.
  // False if this system cannot watch.
  bool start(const OnStart& on_start);

  // `on_start` is not called again.
  void stop();

 private:
  std::vector<fs::path> changeable_;
  std::mutex mutex_;  // is held during a call of the next
  OnStart on_start_;
};

}  // namespace bisect
