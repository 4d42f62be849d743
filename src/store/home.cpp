#include "src/store/home.h"

#include <unistd.h>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/base/text.h"

namespace bisect {

Home Home::from_environment() {
  const auto folder = [](const std::string& variable, const char* under_home) -> fs::path {
    if (!environment_variable("BISECT_HOME").empty()) return environment_variable("BISECT_HOME");
    if (!environment_variable(variable).empty()) return fs::path(environment_variable(variable)) / "bisect";
    if (environment_variable("HOME").empty())
      throw UsageError("neither HOME nor BISECT_HOME is set. Set BISECT_HOME to a folder.");
    return fs::path(environment_variable("HOME")) / under_home / "bisect";
  };
  if (const std::string chosen = environment_variable("BISECT_HOME"); is_file(chosen))
    throw UsageError("BISECT_HOME is {}, which is a file. Set it to a folder.", chosen);
  const std::string size = environment_variable("BISECT_STORE_SIZE");
  const std::string shared = environment_variable("BISECT_SHARED_STORE");
  return {fs::weakly_canonical(fs::absolute(folder("XDG_STATE_HOME", ".local/state"))),
          fs::weakly_canonical(fs::absolute(folder("XDG_CACHE_HOME", ".cache"))),
          parse_size(size.empty() ? "20G" : size), shared.empty() ? fs::path() : fs::absolute(shared)};
}

void Home::remove_abandoned_scratch() const {
  std::error_code ignored;
  ScratchFolder::remove_abandoned(fs::temp_directory_path(ignored));
  ScratchFolder::remove_abandoned(cache);
  for (const auto& folder : list_folder(cache / "scratch")) {
    if (list_folder(folder).empty()) continue;
    ScratchFolder::remove_abandoned(folder);
    rmdir(folder.c_str());  // only if that has emptied it
  }
}

}  // namespace bisect
