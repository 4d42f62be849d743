// What a name, such as DB_PASSWORD, --api-key or accessToken, says about the value that it is given.
//
// A name is read as words, however they are joined, so one rule serves variables, options and settings.
#pragma once

#include <string_view>

namespace bisect {

enum class Secrecy {
  none,
  if_opaque,  // compilers have tokens, keys and passes too, so the value must look like a secret
  token,      // like the last in source, but a secret as a variable or an option
  secret,
  password,  // a person has chosen it, so plain words and numbers count
};

// An option's name keeps its dashes.
Secrecy secrecy_of(std::string_view name);

// An option, or a name in capitals.
bool is_setting_name(std::string_view name);

// It mixes letters and digits as words and numbers do not.
bool is_opaque(std::string_view value);

// False for what only stands for a secret, such as $NAME, %s or a path, and for a count.
bool fits(Secrecy secrecy, std::string_view value);

}  // namespace bisect
