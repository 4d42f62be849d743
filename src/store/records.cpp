#include "src/store/records.h"

namespace bisect {

Cost operator+(const Cost& a, const Cost& b) {
  return {a.builds + b.builds,
          a.transplants + b.transplants,
          a.compiled + b.compiled,
          a.cached + b.cached,
          a.tests + b.tests,
          a.seconds + b.seconds,
          a.build_seconds + b.build_seconds,
          a.test_seconds + b.test_seconds,
          a.cpu_seconds + b.cpu_seconds};
}

}  // namespace bisect
