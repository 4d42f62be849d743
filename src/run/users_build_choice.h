// Whether a run starts from a build that the user has made, and from which.
#pragma once

#include "src/run/request.h"
#include "src/supply/users_toolchains.h"

namespace bisect {

// The folder of --build-dir, or else one that holds a program of the test. Null if there is none, or if it
// cannot help; the user is then told why.
std::unique_ptr<UsersToolchains> open_users_build(const Request& request, const BuilderContext& context,
                                                  BuiltToolchains& own, ToolchainSource& next,
                                                  const Home& home, RunRecorder& recorder);

void note_unused_build(const fs::path& folder, const std::string& reason, RunRecorder& recorder);

}  // namespace bisect
