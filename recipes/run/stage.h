// The folder that a cell's steps run in, with the recipe's inputs on top. It lives inside the sandbox, so
// nothing that it does has to be undone.
#pragma once

#include "bisect/model/toolchain.h"
#include "bisect/sandbox/sandbox.h"
#include "recipes/spec.h"

namespace bisect {

// Throws UsageError for a name that leads outside the folder.
void check_input_name(const std::string& name);

// Those in which what the steps write stays: the recipe's own, and those of BISECT_WRITABLE.
std::vector<fs::path> kept_folders(const RecipeSpec& spec);

class Stage {
 public:
  // The recipe's first step ran no earlier than `began`.
  Stage(const RecipeSpec& spec, const Toolchain& toolchain, const Inside& inside, fs::file_time_type began);

  [[nodiscard]] const fs::path& folder() const { return folder_; }

  // Holds the inputs. It is the same as `folder`, unless that is a checkout.
  [[nodiscard]] const fs::path& scratch() const { return scratch_; }

  // Replaces the marks of spec.h.
  [[nodiscard]] std::string fill(std::string word, bool is_shell_text = false) const;

  [[nodiscard]] bool is_made_by_a_step(const fs::path& path) const;

  // It does nothing where the change would stay.
  void set_date(const std::string& name, fs::file_time_type date) const;

 private:
  void remove_old_products() const;
  void put(const std::string& name, const std::string& content) const;
  void make_way_for(const fs::path& top, const std::string& name) const;

  const RecipeSpec& spec_;
  const Toolchain& toolchain_;
  const Inside& inside_;
  fs::file_time_type began_;
  fs::path folder_;
  fs::path scratch_;
  mutable std::string builtin_headers_;
};

}  // namespace bisect
