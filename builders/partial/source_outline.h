// What a C or C++ file says outside its functions and classes, read without a compiler.
//
// It is only a guide to which file to compile next. Macros are not expanded, so it may be wrong or silent.
#pragma once

#include <set>

#include "bisect/base/text.h"

namespace bisect {

// A function or a variable that other files can use.
struct DeclaredName {
  std::string scope;  // the innermost class or namespace
  std::string name;   // all operators are "operator"
};

// A statement at file scope, up to its body.
struct Heading {
  std::string words;  // each with a blank before and after it
  std::vector<DeclaredName> names;
  bool has_body = false;  // or a value

  [[nodiscard]] bool mentions(const std::string& word) const { return contains(words, " " + word + " "); }
};

struct Outline {
  std::vector<Heading> headings;
  std::set<std::string> strings;  // of those headings and of macros, where options and passes get their names
  Words includes;                 // those in quotes

  // These err on the side of yes.
  bool has_objects_to_construct = false;  // if it is C++
  bool may_register_itself = false;       // by a constructor function, a linker section or a macro
};

Outline outline_of(std::string_view source);

}  // namespace bisect
