#include "bisect/base/attached.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "bisect/base/error.h"
#include "bisect/base/host.h"

namespace bisect {

AttachedRun run_attached(const Words& argv, const fs::path& errors) {
  std::vector<char*> words;
  for (const auto& word : argv) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  const Descriptor file =
      errors.empty() ? Descriptor() : Descriptor::open(errors, O_WRONLY | O_CREAT | O_TRUNC);
  const pid_t pid = fork();
  if (pid == 0) {
    if (file.get() >= 0) dup2(file.get(), STDERR_FILENO);
    execvp(words[0], words.data());
    _exit(127);
  }
  AttachedRun run;
  rusage usage{};
  if (pid < 0 || wait4(pid, &run.status, 0, &usage) != pid)
    throw MachineError("cannot run {}: {}", argv.at(0), std::strerror(errno));
  const std::uintmax_t unit = host_uses_elf() ? 1024 : 1;  // macOS counts bytes
  run.peak_memory = static_cast<std::uintmax_t>(usage.ru_maxrss) * unit;
  return run;
}

int end_like(const AttachedRun& run) {
  if (WIFSIGNALED(run.status)) std::raise(WTERMSIG(run.status));
  return WIFEXITED(run.status) ? WEXITSTATUS(run.status) : 1;
}

void write_stand_in(const fs::path& script, const Words& words) {
  write_file(script, fmt::format("#!/bin/sh\nexec {} {} \"$@\"\n", shell_quote(own_executable().string()),
                                 shell_join(words)));
  make_executable(script);
}

}  // namespace bisect
