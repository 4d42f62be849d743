// A file as a zstd frame, alone or as its difference from another. `zstd -d --long=31 --patch-from` reads
// them.
#pragma once

#include <optional>
#include <string>

namespace bisect {

// `base` is empty for a file that stands alone.
std::string pack_file(const std::string& content, const std::string& base);

// The most that `pack_file` makes of that many bytes.
size_t largest_frame_for(size_t bytes);

// Nothing unless the frame is sound and holds at most that many bytes.
std::optional<std::string> unpack_file(const std::string& frame, const std::string& base, size_t most_bytes);

}  // namespace bisect
