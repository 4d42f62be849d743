// Some compilers delete their output before they write it. Run as root, they would delete a device.
#pragma once

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

// `-o /dev/null` goes to `sink`, and `-o /dev/stdout` to a name for it that cannot be deleted. Shell text
// among the words is changed too.
Words with_safe_outputs(Words argv, const fs::path& sink);

}  // namespace bisect
