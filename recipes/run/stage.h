// Puts a recipe's inputs where its steps will look for them, and takes them out of a checkout again.
#pragma once

#include "bisect/model/toolchain.h"
#include "recipes/spec.h"

namespace bisect {

// Throws UsageError for a name that leads outside the folder.
fs::path place_of_input(const fs::path& folder, const std::string& name);

class Stage {
 public:
  // `prepared` holds what the recipe's `once` steps made; it may be absent.
  Stage(const RecipeSpec& spec, const Toolchain& toolchain, const fs::path& scratch,
        const fs::path& prepared);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] const fs::path& scratch() const { return scratch_; }
  [[nodiscard]] std::string fill(const std::string& word) const {
    return replace_all(word, scratch_mark, scratch_.string());
  }

 private:
  fs::path scratch_;
  fs::path folder_;
  Words leftovers_;
};

}  // namespace bisect
