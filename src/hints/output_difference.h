// What a good and a bad toolchain do differently to a reproducer that compiles to wrong code.
//
// The two may be a thousand commits apart, so much differs that has nothing to do with the bug: registers'
// numbers, the syntax of a listing, passes that only one of them has. All this only orders the search.
#pragma once

#include <set>
#include <string>

namespace bisect {

// The instructions, intrinsics and other names that one output has where the other has not. Nothing if
// there are too many to point anywhere.
std::set<std::string> names_that_differ(const std::string& good, const std::string& bad);

// The names in a message that are not words of English, such as `image_load` or `isLegalType`.
std::set<std::string> names_in_message(const std::string& message);

// From the listings of -print-after-all: the first pass that both ran, and after which their instructions
// differ. "" if there is none.
std::string first_pass_that_differs(const std::string& good, const std::string& bad);

}  // namespace bisect
