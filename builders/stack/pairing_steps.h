// The shell lines with which a person makes a pairing by hand.
#pragma once

#include "bisect/history/pins.h"
#include "builders/common/options.h"

namespace bisect {

// Into a new clone, at the commit that the shell word gives.
std::string enter_clone(const Repository& repository, const std::string& commit);

std::string carry_by_hand(const Words& commits);

// From a checkout of a dependency to one of the project that pins just that. Its build then fetches from that
// checkout in place of the addresses.
Words pin_by_hand(const Repository& project, const Host& host, const std::set<std::string>& addresses,
                  size_t& git_settings);

std::string commit_by_hand();

// A shell word for what a checkout has at the place, whichever revision that is.
std::string read_pin_by_hand(const PinPlace& place);

}  // namespace bisect
