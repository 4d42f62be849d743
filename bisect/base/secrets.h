// Masking secrets.
//
// A secret is found by its spelling, or is known by its value. The known ones are those of this process's
// secret variables, those that it learns from a command, and those that the store has noted.
#pragma once

#include <map>
#include <string>

#include "bisect/base/text.h"

namespace bisect {

// What stands for a secret's value.
inline constexpr const char* secret_mask = "***";

// Of a variable. A count, as in MAX_TOKEN=3, is none.
bool is_secret(const std::string& name, const std::string& value);

// For a value that the user never typed into the test, so that any doubt is enough to keep it back.
bool may_be_secret(const std::string& name, const std::string& value);

// From now on these are masked wherever they stand. A value that is too short would be found in any text, so
// it is not learnt.
void learn_secret(const std::string& value);
void learn_secrets_in(const std::map<std::string, std::string>& variables);
void learn_secrets_in(const Words& command);

// Longest first.
Words known_secrets();

// Masks only the known secrets, and those among the variables. It suits output that is still to be judged.
void mask_secret_values(std::string& text, const std::map<std::string, std::string>& variables = {});

std::string masked(std::string text);

// Here an option's value may be the next word.
Words masked(Words command);

}  // namespace bisect
