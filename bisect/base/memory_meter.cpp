#include "bisect/base/memory_meter.h"

#include "bisect/base/attached.h"
#include "bisect/base/host.h"

namespace bisect {

Words with_memory_meter(const Words& argv, const fs::path& file) {
  Words words{own_executable(), std::string(memory_meter_word), file};
  append(words, argv);
  return words;
}

int run_memory_meter(const Words& arguments) {
  const AttachedRun run = run_attached({arguments.begin() + 1, arguments.end()});
  write_file(arguments[0], std::to_string(run.peak_memory));
  return end_like(run);
}

}  // namespace bisect
