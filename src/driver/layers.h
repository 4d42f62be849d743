// When both layers of a stack moved between good and bad: which one to search.
#pragma once

#include "src/driver/lab.h"

namespace bisect {

using LabMaker = std::function<std::unique_ptr<Lab>(const Request&)>;

// The request with one layer held still, after trying the good end of one with the bad end of the other.
Request with_one_moving_layer(const Request& request, const LabMaker& make_lab, Journal& journal);

}  // namespace bisect
