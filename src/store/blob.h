// The bytes of a stored record.
//
// They are CBOR. Its text must be UTF-8, and compiler output, commit messages, inputs and their names need
// not be, so each byte of a string or key is written as the character of that number.
#pragma once

#include <nlohmann/json.hpp>

#include "bisect/base/error.h"

namespace bisect {

using Json = nlohmann::json;

class DamagedRecord : public MachineError {
 public:
  using MachineError::MachineError;
};

std::string to_blob(Json value);
Json json_in(const std::string& blob);

// Without the members that are null, false, zero or empty. A key that is made from this stays the same when a
// later release adds a field with such a default.
Json without_blanks(Json value);

}  // namespace bisect
