// Where a program was when it died.
#pragma once

#include <string>

#include "bisect/base/text.h"

namespace bisect {

// "llvm::Foo::bar" from "void llvm::Foo<int>::bar(int) const".
std::string plain_function_name(std::string_view declaration);

// From LLVM's, GCC's, a sanitizer's, gdb's or lldb's trace: innermost first, "" for a frame without a symbol,
// and without the frames that only handle the signal or the assertion.
Words frames_in(const std::string& text);

// The innermost pass in a stack dump that is not a pass manager, or "".
std::string pass_in(const std::string& text);

}  // namespace bisect
