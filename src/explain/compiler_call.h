// One start of a compiler or a linker by a user's build, and the jobs that a driver makes of it.
#pragma once

#include <optional>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

// Whether a tool of this name compiles or links, and so goes through the switch.
bool is_compiler(const std::string& name);

// Clang and Flang, which start the programs that do the work, and tell which if they are asked.
bool is_llvm_driver(const std::string& name);

struct CompilerCall {
  std::string tool;  // by its name in the toolchain
  Words arguments;

  // The files that it translates, or "-". It looks at the disk, from the current folder.
  [[nodiscard]] Words sources() const;

  // What follows -o, or "".
  [[nodiscard]] std::string output() const;

  [[nodiscard]] bool is_driver() const;
  [[nodiscard]] bool links() const;

  // For a call with these options before its own.
  [[nodiscard]] CompilerCall with_options(const Words& options) const;

  // Each source then has a call to itself, and the link comes last. The objects go into `folder`.
  [[nodiscard]] std::vector<CompilerCall> taken_apart(const fs::path& folder) const;
};

// The commands that a driver has printed for -###.
std::vector<Words> jobs_listed(const std::string& text);

// A job is a command whose first word is the program.

// Whether it is Clang's or Flang's compiler proper.
bool is_front_end_job(const Words& job);

// The words that give it an option of LLVM's. Nothing if it runs no passes.
std::optional<Words> llvm_option_for_job(const Words& job, const std::string& option);

// The same for the call that the job is a part of, whose jobs for the host and the devices all get it.
Words llvm_option_for_call(const CompilerCall& call, const Words& job, const std::string& option);

// "gfx906" for a job that compiles for a device, "host" for the other half of such a compile, or "".
std::string target_of_job(const Words& job);

// The job, changed to write this file in place of its own. Empty if that is what it reads already.
Words job_that_preprocesses(const Words& job, const fs::path& file);
Words job_that_emits_ir(const Words& job, const fs::path& file);

// The word after the last `option`, or "".
std::string value_after(const Words& words, const std::string& option);

// Without each of these options and the word after it.
Words without_options(const Words& words, const Words& options);

}  // namespace bisect
