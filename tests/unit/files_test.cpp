#include "bisect/base/files.h"

#include <gmock/gmock.h>

#include "tests/unit/properties.h"

namespace bisect {
namespace {

TEST(Names, ResolveOnlyInsideTheirFolder) {
  const ScratchFolder top(fs::temp_directory_path());
  const fs::path folder = fs::canonical(top.path()) / "in";
  fs::create_directories(folder / "real");
  fs::create_symlink("..", folder / "up");
  fs::create_symlink("real", folder / "near");
  fs::create_symlink("../not-yet", folder / "dangling");
  fs::create_symlink("loop", folder / "loop");
  for (const char* name :
       {"/etc/x", "../x", "a/../../x", "up/x", "new/../up/x", "dangling/x", "loop/x", "", ".", "..", "a/.."})
    EXPECT_EQ(resolve_inside(folder, name), std::nullopt) << name;
  EXPECT_EQ(resolve_inside(folder, "a/../b/./x"), folder / "b/x");
  EXPECT_EQ(resolve_inside(folder, "near/x"), folder / "real/x");
  EXPECT_EQ(resolve_inside(folder, "up"), folder / "up");  // writing or removing it touches only the link
}

RC_GTEST_PROP(Names, NeverLeadOutside, ()) {
  const ScratchFolder top(fs::temp_directory_path());
  const fs::path folder = fs::canonical(top.path()) / "in";
  fs::create_directories(folder / "a");
  fs::create_symlink("../..", folder / "a/link");
  fs::path name;
  for (size_t parts = 1 + any_below(6); parts > 0; --parts)
    name /= *rc::gen::element<std::string>("a", "b", "..", ".", "link", "in");
  const auto place = resolve_inside(folder, name);
  if (place)
    RC_ASSERT(is_within(fs::weakly_canonical(place->parent_path()), folder) && place->filename() != "..");
}

}  // namespace
}  // namespace bisect
