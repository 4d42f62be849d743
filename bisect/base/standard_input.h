// What the user's shell has done with a `<` that was not quoted.
#pragma once

#include "bisect/base/files.h"

namespace bisect {

// The file that is this process's standard input, relative to the current folder if it lies there. Empty
// unless it has a name and content, and nobody has begun to read it, as a `while read` loop or a shell has.
fs::path unread_file_on_standard_input();

}  // namespace bisect
