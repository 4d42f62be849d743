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

TEST(Scratch, GoesOnlyIfItIsOursAndAbandoned) {
  const ScratchFolder top(fs::temp_directory_path());
  const ScratchFolder live(top.path());
  for (const char* name : {"bisect-scratch-killed/work/a", "bisect-scratch-killed.lock",
                           "bisect-scratch-users/a", "notes/a", "notes.lock"})
    write_file(top.path() / name, "");
  fs::permissions(top.path() / "bisect-scratch-killed/work", fs::perms::none);
  ScratchFolder::remove_abandoned(top.path());
  EXPECT_THAT(list_folder(top.path()),
              testing::UnorderedElementsAre(live.path(), live.path().string() + ".lock",
                                            top.path() / "bisect-scratch-users", top.path() / "notes",
                                            top.path() / "notes.lock"));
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
