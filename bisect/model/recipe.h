// Toolchain in, outcome out.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bisect/base/process.h"
#include "bisect/model/outcome.h"
#include "bisect/model/toolchain.h"

namespace bisect {

// What a builder may look at to decide what to build.
struct Needs {
  std::vector<Words> commands;      // the steps, and the commands inside any shell text or script
  std::set<std::string> programs;   // what the steps start directly; each must exist
  std::set<std::string> subjects;   // those of them that are not validators
  std::vector<std::string> inputs;  // the contents of the input files
  std::set<std::string> settings;   // the values that the steps give to variables
  bool checkout = false;            // the recipe runs in the checkout
};

// For a file of bitcode, or an archive of such files.
inline bool holds_bitcode(std::string_view content) {
  const std::string_view magic = "BC\xC0\xDE";
  return content.starts_with(magic) || content.starts_with("\xDE\xC0\x17\x0B") ||
         (content.starts_with("!<arch>\n") && contains(content, magic));
}

struct RunConditions {
  fs::path scratch;  // an empty folder
  double time_limit = 0;
  Environment environment;
  fs::path libraries;       // for ReadTrace; without it nothing is traced
  fs::path cache;           // bisect's own, in which a change voids no outcome
  bool is_variant = false;  // bisect has altered the recipe, as for reducing
  bool is_for_proof = false;
  bool limit_grows = false;  // while the test goes on starting compilers, as a large program's build does

  // If there are any, `scratch` is that of the last run, and this one goes on from what that has left. These
  // files get these dates first, so that a build makes some things again.
  std::map<std::string, fs::file_time_type> new_dates;
};

class Recipe {
 public:
  virtual ~Recipe() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  // Covers everything but the toolchain and the time limit that can change an outcome.
  [[nodiscard]] virtual std::string key() const = 0;

  // False once something that the key covers, such as the script, has been edited.
  [[nodiscard]] virtual bool is_current() const { return true; }

  // False once a file that the outcome rests on has been edited, added or removed.
  [[nodiscard]] virtual bool still_explains(const Outcome& /*outcome*/) const { return true; }

  [[nodiscard]] virtual Needs needs() const = 0;

  // Set when the user has chosen one; otherwise it is derived from measured runs.
  [[nodiscard]] virtual std::optional<double> time_limit() const = 0;

  [[nodiscard]] virtual Outcome run(const Toolchain& toolchain, const RunConditions& conditions) const = 0;

  // A shell line that does what the recipe did in the cell that gave this failure. It needs the inputs in
  // the current folder, and the toolchain first on PATH.
  [[nodiscard]] virtual std::string reproducer(const std::string& cell, const Failure& failure) const = 0;

  // Those of the user's environment that the recipe is known to read. A secret's value is masked.
  [[nodiscard]] virtual Environment variables() const { return {}; }
};

}  // namespace bisect
