// The source of the library that a FunctionTrace preloads. It appends lines to the file BISECT_TRACE, about
// the modules under BISECT_TRACED:
//
//   entered OFFSET MODULE    the first time that each function is
//   stack                    when an exception is thrown, a fatal signal comes, or `exit` is given a failure
//   frame OFFSET MODULE      for each return address then, innermost first
#pragma once

namespace bisect {

extern const char* const function_hook_source;

}  // namespace bisect
