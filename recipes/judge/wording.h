// Whether two messages say the same thing.
//
// Taking another bug for ours names a wrong culprit; taking ours for another only widens the answer. So
// words may be added, dropped, reordered or swapped for a synonym, but names (opcodes, types, symbols) must
// agree.
#pragma once

#include <string>
#include <string_view>

namespace bisect {

// Drops what differs from run to run: addresses, numbers, folders, and the names of values and registers.
std::string stable_text(std::string_view message);

bool same_wording(const std::string& a, const std::string& b);

}  // namespace bisect
