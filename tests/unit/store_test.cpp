#include <gmock/gmock.h>

#include "src/run/request.h"
#include "src/store/blob.h"

namespace bisect {
namespace {

TEST(Blobs, HoldAnyBytesAsValidText) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const Json record{{bytes, {bytes, "plain", {{"\xC3\xA9", 1}, {"\xE9", 2}}}}};
  EXPECT_EQ(json_in(to_blob(record)), record);
  EXPECT_NO_THROW(static_cast<void>(Json::from_cbor(to_blob(record)).dump()));
}

// If this changes, stored runs lose their marks and their fleet's results.
TEST(Requests, KeepTheirKeyFromReleaseToRelease) {
  Request request{.repository = "/src", .good = "a", .bad = "b"};
  request.recipes.emplace_back().cells.emplace_back().steps.emplace_back().argv = {"llc", "a.ll"};
  EXPECT_EQ(request.key(), "fd830273fd8724ba4ed19c3141216e94");
}

TEST(Blobs, ANewBlankFieldChangesNoKey) {
  EXPECT_EQ(
      without_blanks(Json::parse(R"({"a": [{"b": 1, "c": 0.0, "d": "", "e": {"f": false}}, ""], "g": []})")),
      Json::parse(R"({"a": [{"b": 1}, ""]})"));
}

}  // namespace
}  // namespace bisect
