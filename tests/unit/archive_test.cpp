// An entry that was not written by bisect, with names that lead elsewhere.
#include "builders/archive/archive.h"

#include <gtest/gtest.h>

#include "bisect/base/hash.h"
#include "builders/archive/differences.h"

namespace bisect {
namespace {

class ForeignEntry : public testing::Test {
 protected:
  ArchivedFile stored(const std::string& content) {
    ArchivedFile file{{{Hasher().add(content).hex(), content.size()}}};
    write_file(archive_ / Archive::name_of_last(file.versions), pack_file(content, ""));
    return file;
  }

  Built unpack(const ArchiveEntry& entry) {
    const std::string text = nlohmann::json(entry).dump();
    const ArchiveListing listing{.name = Hasher().add(text).hex()};
    write_file(archive_ / "entries" / (listing.name + ".json"), text);
    remove_tree(root_);
    fs::create_directories(root_);
    return Archive(archive_).unpack(listing, root_);
  }

  ScratchFolder top_{fs::temp_directory_path()};
  fs::path archive_ = top_.path() / "archive";
  fs::path root_ = top_.path() / "store" / "toolchain";
};

TEST_F(ForeignEntry, KeepsLinksThatStayInside) {
  const Built built =
      unpack({.files = {{"bin/clang-19", stored("code")}, {"bin/clang", {.link = "clang-19"}}},
              .tools = {{"clang", "bin/clang"}},
              .search_path = {"", "bin"}});
  EXPECT_EQ(read_file(built.root / built.tools.at("clang")), "code");
}

TEST_F(ForeignEntry, OfAnOlderReleaseHasItsSettingsAsDigests) {
  const ArchiveEntry old{.listing = {.settings = {{"builder", {"script", "make"}}}}};
  const std::string text = nlohmann::json(old).dump();
  const std::string name = Hasher().add(text).hex();
  write_file(archive_ / "entries" / (name + ".json"), text);
  const ArchiveSettings expected{{"builder", {"script", "digest:" + blob_id_of("make")}}};
  EXPECT_EQ(Archive(archive_).entry(name).listing.settings, expected);
  EXPECT_EQ(as_digests(expected), expected);
}

TEST_F(ForeignEntry, OpensFromAnIndexThatHasDroppedItsSeal) {
  const Built built = unpack({.listing = {.seal = "ours"}, .files = {{"tool", stored("code")}}});
  EXPECT_EQ(read_file(built.root / "tool"), "code");
}

TEST_F(ForeignEntry, IsAGapIfAFileIsLargerThanItSays) {
  ArchivedFile file = stored(std::string(100'000, 'a'));
  file.versions[0].bytes = 1000;
  EXPECT_THROW(unpack({.files = {{"tool", file}}}), ArchiveGap);
  file = stored("code");
  fs::resize_file(archive_ / Archive::name_of_last(file.versions), std::uintmax_t(1) << 40);
  EXPECT_THROW(unpack({.files = {{"tool", file}}}), ArchiveGap);
}

TEST_F(ForeignEntry, ReachesNothingOutsideItsFolder) {
  const ArchivedFile file = stored("code");
  const std::string outside = top_.path() / "store" / "outside";
  const std::vector<ArchiveEntry> entries{
      {.files = {{"../outside", file}}},
      {.files = {{outside, file}}},
      {.files = {{"up", {.link = ".."}}, {"up/outside", file}}},
      {.files = {{"up", {.link = ".."}}, {"up/outside", {.link = "x"}}}},
      {.files = {{"tool", {.link = outside}}}},
      {.files = {{"here", {.link = "."}}, {"tool", {.link = "here/../outside"}}}},
      {.files = {{"tool", file}}, .tools = {{"tool", outside}}},
      {.files = {{"tool", file}}, .search_path = {".."}},
      {.files = {{"tool", {{{"../../outside", 4}}}}}},
  };
  for (const auto& entry : entries) {
    EXPECT_THROW(unpack(entry), ArchiveGap) << nlohmann::json(entry).dump();
    EXPECT_EQ(list_folder(top_.path() / "store"), std::vector{root_});
  }
}

}  // namespace
}  // namespace bisect
