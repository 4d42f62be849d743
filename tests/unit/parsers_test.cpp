#include "tests/fuzz/parsers.h"

#include <gtest/gtest.h>

namespace bisect {
namespace {

// The seeds include every input that the fuzzer has found a fault with.
TEST(Parsers, TakeTheirSeedsCutOffAnywhere) {
  const ScratchFolder scratch(fs::temp_directory_path());
  const auto parsers = list_folder(BISECT_SEEDS);
  ASSERT_EQ(parsers.size(), 4);
  for (const auto& parser : parsers) {
    for (const auto& seed : list_folder(parser)) {
      const std::string bytes = read_file(seed);
      for (size_t size = 0; size <= bytes.size(); ++size)
        EXPECT_NO_THROW(feed_parser(parser.filename(), bytes.substr(0, size), scratch.path()))
            << seed << " " << size;
    }
  }
}

}  // namespace
}  // namespace bisect
