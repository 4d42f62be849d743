// A toolchain that is installed on this machine.
#pragma once

#include <vector>

#include "bisect/model/toolchain.h"

namespace bisect {

struct Release {
  std::vector<int> version;
  Toolchain toolchain;  // its revision is the version, such as "16.0.6"
  fs::path prefix;
};

// The release that the user means by "15", "15.0.6" or a prefix. Throws UsageError.
size_t pick_release(const std::vector<Release>& releases, const std::string& typed);

// Whether it is a version, which none of them has.
bool is_absent(const std::vector<Release>& releases, const std::string& typed);

// For such a version: the nearest on its side of `other`, and farther from that. "" if there is none.
std::string release_beyond(const std::vector<Release>& releases, const std::string& typed,
                           const Release& other);

}  // namespace bisect
