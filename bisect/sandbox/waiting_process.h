// A descendant that the kernel holds at a system call for the CallWatcher.
#pragma once

#include <sys/types.h>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

class WaitingProcess {
 public:
  explicit WaitingProcess(pid_t thread) : thread_(thread) {}

  // These two read its memory. They are empty if that cannot be read.
  [[nodiscard]] std::string text_at(std::uint64_t address) const;
  [[nodiscard]] Words arguments_at(std::uint64_t address) const;

  // As an `...at` call would, without following links in `path`.
  [[nodiscard]] fs::path resolve(int descriptor, const std::string& path) const;

  // It and its ancestors, up to this process.
  [[nodiscard]] std::vector<pid_t> lineage() const;

  // Has it make the call again, with this text as its first or second argument.
  [[nodiscard]] bool repeat_with(int argument, const std::string& text) const;

 private:
  bool read(std::uint64_t address, void* data, size_t size) const;

  pid_t thread_;
};

}  // namespace bisect
