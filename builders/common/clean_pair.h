// What the two clean builds of a finding share.
//
// ccache cannot see all that a compile reads, so no object of the search is trusted. The first build starts
// from an empty cache of its own. The second may read that cache and no other, and only the commits between
// the two can then make them behave differently. Of what it takes, the second compiles again whatever could
// have read a changed file behind ccache's back (cmake/unseen_inputs.h).
#pragma once

#include "bisect/base/read_trace.h"
#include "bisect/model/builder.h"

namespace bisect {

class CleanPairs {
 public:
  // The trace's library is kept in `libraries`. What a build reads in the `own` folders is not from outside.
  CleanPairs(fs::path folder, fs::path libraries, std::vector<fs::path> own)
      : folder_(std::move(folder)), libraries_(std::move(libraries)), own_(std::move(own)) {}

  // `name` covers the source and the settings. A first build that was stopped goes on with its cache.
  CleanBuild begin_first(const std::string& name);

  // Nothing unless the cache of that first build is still there, and still good.
  std::optional<CleanBuild> begin_second(const std::string& name_of_first);

  // Call once a build has succeeded. Returns its surroundings (surroundings.h), or "" if they are not known.
  std::string finish(const CleanBuild& build);

  // All that the builds of a pair have looked at. Nothing if they could not be traced.
  [[nodiscard]] std::optional<std::set<std::string>> reads(const fs::path& pair) const;

 private:
  [[nodiscard]] fs::path folder_of(const std::string& name) const;
  CleanBuild begin(CleanBuild::Role role, const fs::path& pair);
  [[nodiscard]] std::optional<std::set<std::string>> read_outside(const fs::path& pair) const;

  fs::path folder_;
  fs::path libraries_;
  std::vector<fs::path> own_;
  std::set<fs::path> untraced_;  // where nothing can be traced, only this process's first builds are trusted
};

}  // namespace bisect
