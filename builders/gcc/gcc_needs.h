// Which parts of GCC a recipe needs.
#pragma once

#include <map>

#include "bisect/model/recipe.h"

namespace bisect {

struct GccNeeds {
  std::set<std::string> programs;   // as the recipe names them
  std::set<std::string> languages;  // as --enable-languages names them
  std::set<std::string> libraries;  // for the target, such as "libgcc"; none if the compiler proper will do
  std::set<std::string> options;    // for configure
  std::string target;               // "" for this machine
  bool decimals = false;            // the program may compute in decimal floating point
};

GccNeeds work_out_gcc_needs(const Needs& needs);

// What a language adds to the build.
struct GccLanguage {
  std::string driver;  // as it is installed
  std::string built_driver;
  std::string compiler;
  std::string library;
  std::string signs;  // a pattern for the words of a command that call for it

  [[nodiscard]] bool has_program(const std::string& name) const {
    return name == driver || name == built_driver || name == compiler;
  }
};

const std::map<std::string, GccLanguage>& gcc_languages();

}  // namespace bisect
