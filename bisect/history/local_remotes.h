// Makes a project's own build fetch its dependencies from the user's clones.
//
// Each clone gets a repository of ours that borrows its objects and has its branches and tags, and that also
// has the commits which bisect has made. git is told to go there in place of the dependency's addresses. So a
// build needs no network, and the user's clone is only read.
#pragma once

#include "bisect/base/process.h"
#include "bisect/history/pin_names.h"

namespace bisect {

struct LocalRemote {
  Clone clone;
  std::set<std::string> addresses;  // beside the clone's own
};

// A tag that every one of them has for a commit that is wanted. It is unlike any that a build has seen, so no
// earlier fetch can pass for it.
inline std::string tag_for(const std::string& commit) { return "bisect-" + commit.substr(0, 12); }

// Writes them into `folder`, and returns the variables that send git there. `objects` holds what bisect has
// made, and `wanted` has a commit by the folder of its clone.
Environment serve_locally(const std::vector<LocalRemote>& remotes, const fs::path& folder,
                          const fs::path& objects, const std::map<std::string, std::string>& wanted);

}  // namespace bisect
