// A private view of the user's folder: it shows what is there, and nothing that is written to it comes back.
//
// It is made of copies, because a mount needs privileges and a link can be written through. A small folder is
// copied whole. Of a large one, and of what lies round it, only what has been asked for is copied. A trace of
// the run tells what it looked for in vain, and the run is then repeated in a view that has it.
#pragma once

#include <map>
#include <set>

#include "bisect/base/read_trace.h"

namespace bisect {

class FolderView {
 public:
  // Among what is wanted, it has the view filled as it is without a trace.
  static constexpr const char* all_that_fits = "*";

  // `wanted` are the user's paths; one that ends in a slash is a folder whose names must all show. Without a
  // trace there is no second try, so far more is copied at once.
  FolderView(fs::path original, fs::path root, const std::set<std::string>& wanted, bool is_traced);

  [[nodiscard]] const fs::path& folder() const { return folder_; }

  // Whether it has all that the folder and those below it hold.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  // The user's path that a path in the view stands for; nothing for a path outside the view.
  [[nodiscard]] std::optional<fs::path> original_of(const fs::path& path) const;

  // From now on the user's file of that name is not wanted, because the view has another or must have none.
  void replace(const fs::path& name);
  [[nodiscard]] bool is_replaced(const fs::path& original) const { return replaced_.contains(original); }

  // Whether a step has made or changed this file of the view.
  [[nodiscard]] bool is_new(const fs::path& path) const;

  // What to add to `wanted` for this access to go as it would have gone in the user's folder.
  [[nodiscard]] std::optional<std::string> lacked_by(const Access& access) const;

 private:
  [[nodiscard]] fs::path place_of(const fs::path& original) const;
  void bring(const fs::path& original);
  void make_folder(const fs::path& original);
  void copy_file(const fs::path& original);
  bool copy_what_fits(const fs::path& original);
  void copy_settings_above();
  void show_names(const fs::path& original);

  fs::path original_;
  fs::path root_;
  fs::path folder_;
  bool is_traced_;
  bool is_whole_ = false;
  std::set<fs::path> present_;   // these three hold the user's paths
  std::set<fs::path> complete_;  // folders in which every name shows
  std::set<fs::path> replaced_;
};

}  // namespace bisect
