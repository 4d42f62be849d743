// libFuzzer's entry. PARSER names one of the folders in seeds/.
#include "bisect/base/host.h"
#include "tests/fuzz/parsers.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const std::string parser = bisect::environment_variable("PARSER");
  static const bisect::ScratchFolder scratch(bisect::fs::temp_directory_path());
  bisect::feed_parser(parser, {data, size}, scratch.path());
  return 0;
}
