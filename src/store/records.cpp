#include "src/store/records.h"

namespace bisect {

std::string failed_build_text(const Unbuildable& failure) {
  std::string text = failure.whole_error.empty() ? failure.first_error : failure.whole_error;
  if (is_file(failure.log_file)) text += "\nThe full log: " + failure.log_file;
  return failure.command.empty() ? text : text + "\nTo repeat the build: " + failure.command;
}

Cost operator+(const Cost& a, const Cost& b) {
  return {a.builds + b.builds,
          a.transplants + b.transplants,
          a.compiled + b.compiled,
          a.cached + b.cached,
          a.tests + b.tests,
          a.seconds + b.seconds,
          a.build_seconds + b.build_seconds,
          a.test_seconds + b.test_seconds,
          a.cpu_seconds + b.cpu_seconds,
          a.partial_builds + b.partial_builds};
}

}  // namespace bisect
