// Whether two messages say the same thing.
//
// Taking another bug for ours names a wrong culprit; taking ours for another only widens the answer. And
// LLVM's messages often differ in one word: "how to widen the result", "how to split the result". So words
// may be reordered and a few added or dropped, but only everyday words may be replaced.
#pragma once

#include <string>
#include <string_view>

namespace bisect {

// Drops what differs from run to run: addresses, numbers, folders, and the names of values and registers.
std::string stable_text(std::string_view message);

bool same_wording(const std::string& a, const std::string& b);

}  // namespace bisect
