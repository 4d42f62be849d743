// Which names mean a program of the toolchain, and the PATH on which the steps find them.
#pragma once

#include "bisect/base/process.h"
#include "bisect/model/toolchain.h"
#include "recipes/spec.h"

namespace bisect {

class ToolPath {
 public:
  ToolPath(const RecipeSpec& spec, const Toolchain& toolchain, fs::path folder);

  // If the starts of programs cannot be watched, PATH alone must lead every name to the toolchain, and tell
  // that it did.
  void lay_out(bool is_watched) const;

  // A validator that is named by its version is the system's.
  [[nodiscard]] std::string value(bool is_for_validator) const;

  // Where the loader's variables name another copy of the toolchain's libraries, its own come first.
  [[nodiscard]] Environment library_paths() const;

  // False for a script in a bare checkout, which builds the project itself with the system's compiler.
  [[nodiscard]] bool guards() const { return spec_.script.empty() || !toolchain_.runs_in_checkout; }

  // The toolchain's program that a user calls `word`.
  [[nodiscard]] std::optional<fs::path> tool(const std::string& word) const;

  // False for a tool such as `sh` that only lies in the same prefix.
  [[nodiscard]] bool is_under_test(const std::string& name) const;

  // Programs, and folders of them.
  [[nodiscard]] std::vector<fs::path> places_of_tools() const;

  // Whether it would have to be the toolchain's, and is not there.
  [[nodiscard]] bool lacks(const std::string& word) const;

  // A script that starts the tool of that name, or that fails in place of one that is lacking. `alias` is the
  // name of the link by which it was called.
  [[nodiscard]] fs::path relay_for(const std::string& name, const std::string& alias = "") const;

  [[nodiscard]] const fs::path& folder() const { return folder_; }

  // What those scripts have noted.
  [[nodiscard]] std::optional<fs::file_time_type> last_relayed() const;
  [[nodiscard]] std::string lacking_tool_started() const;

 private:
  void add(const std::string& name, bool needs_relay) const;

  const RecipeSpec& spec_;
  const Toolchain& toolchain_;
  fs::path folder_;
};

}  // namespace bisect
