// What a test works in where there are no overlays: a folder that stands for the root of the file system.
//
// The user's folder is a copy in there, nearest files first. Whatever lies round it, and whatever would make
// the copy slow, is a link to the original. So everything can be read by the usual relative path, and the
// back end refuses what is written through a link.
#pragma once

#include "bisect/base/files.h"

namespace bisect {

// `folder` and `home` may be empty. The home folder gets an empty `.cache`. `kept` folders stay links.
void make_mirror(const fs::path& mirror, const fs::path& folder, const fs::path& home,
                 const std::vector<fs::path>& kept);

// Turns a link to a folder into a folder of links, so that a file can be put there without going through to
// the original. Does nothing to anything else.
void unfold_link(const fs::path& link);

}  // namespace bisect
