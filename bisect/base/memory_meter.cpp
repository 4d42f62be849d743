#include "bisect/base/memory_meter.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "bisect/base/host.h"

namespace bisect {

Words with_memory_meter(const Words& argv, const fs::path& file) {
  Words words{own_executable(), std::string(memory_meter_word), file};
  append(words, argv);
  return words;
}

int run_memory_meter(const Words& arguments) {
  std::vector<char*> argv;
  for (size_t i = 1; i < arguments.size(); ++i) argv.push_back(const_cast<char*>(arguments[i].c_str()));
  argv.push_back(nullptr);
  const pid_t pid = argv.size() > 1 ? fork() : -1;
  if (pid == 0) {
    execvp(argv[0], argv.data());
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (pid < 0 || wait4(pid, &status, 0, &usage) != pid) return 126;
  write_file(arguments[0],
             std::to_string(usage.ru_maxrss * (host_uses_elf() ? 1024 : 1)));  // macOS counts bytes
  if (WIFSIGNALED(status)) std::raise(WTERMSIG(status));
  return WEXITSTATUS(status);
}

}  // namespace bisect
