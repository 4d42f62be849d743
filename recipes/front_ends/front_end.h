// Compilers that have LLVM built in, and that bisect does not build.
//
// The user's own compiler is asked for its unoptimised IR. The toolchain's `opt` and `llc` then do what its
// built-in LLVM would have done, and it links their object as it would have its own. To add a front end,
// write its entry in a file beside rust.cpp, and name it in `front_ends`.
#pragma once

#include <optional>

#include "bisect/base/attached.h"

namespace bisect {

// What the built-in LLVM would have been told. The IR names the target, and mostly the processor too.
struct CodeSettings {
  std::string level = "0";  // as after -O
  Words options;            // for `opt` and `llc` alike
  std::string relocation = "pic";
};

// One start of the front end by the test.
struct FrontEndCall {
  std::string program;  // the real one
  Words arguments;
  fs::path folder;  // an empty one

  // From bitcode to an object, or to "asm" or "ir". If it fails, the process ends in the same way.
  std::function<void(const fs::path& bitcode, const fs::path& product, const std::string& kind)> compile;
};

struct FrontEnd {
  std::string name;
  Words build_tools;          // that start it
  std::string target_option;  // its value is a triple

  // The newest release for each major version of LLVM.
  std::map<int, std::string> release_with_llvm;

  // Such as "1.95.0".
  std::string (*version)(const std::string& program);

  // Nothing for a call that gives LLVM no work.
  std::optional<CodeSettings> (*settings)(const FrontEndCall& call);

  // Writes the unoptimised IR, as text for a file that ends in .ll.
  Words (*ir_command)(const FrontEndCall& call, const fs::path& file);

  // Does all that the call is to do, with `compile` in the place of the built-in LLVM.
  AttachedRun (*carry_out)(const FrontEndCall& call);
};

FrontEnd rust_front_end();
FrontEnd zig_front_end();

// The one that the program is, or that it starts; null for none.
const FrontEnd* front_end_of(const std::string& program);

}  // namespace bisect
