// A build that holds only the code that one test runs. builders/partial makes it.
#pragma once

#include <functional>
#include <optional>

#include "bisect/base/files.h"
#include "bisect/base/text.h"
#include "bisect/model/build_graph.h"

namespace bisect {

struct Built;
struct BuildWork;
struct Unbuildable;

// Below this, the rounds cost more than leaving files out saves.
inline constexpr size_t least_files_for_partial_build = 30;

enum class PartialBuilds {
  none,
  doubtful,    // a file that is left out may change the program just by its constructors
  dependable,  // the project is known not to work in that way
};

struct PartialOrder {
  std::string key;      // of the test; the files that it runs are remembered by it
  Words words;          // of its commands
  Words functions_run;  // by a whole build, each as "Class::name" or "name"
  fs::path reports;     // a folder, in which a program writes when it reaches a hole
  bool without_back_ends = false;

  // Runs the test. True if it has reached a hole, so that what it did means nothing.
  std::function<bool(const Built&)> reaches_hole;
};

// The parts that a partial build lacks. It is valid until the workspace moves on.
class Holes {
 public:
  virtual ~Holes() = default;

  // Adds the files whose holes have been reported.
  virtual std::optional<Unbuildable> fill() = 0;

  // Of the whole build so far.
  [[nodiscard]] virtual BuildWork work() const = 0;
  [[nodiscard]] virtual BuildGraph graph() const = 0;
};

// Thrown where a partial build cannot go on. It is no error, and no verdict.
struct NeedsWholeBuild {
  std::string reason;                // a sentence
  bool may_be_the_revision = false;  // a whole build may fail too, and partial ones are then not to blame
  size_t compiled = 0;               // until then
};

}  // namespace bisect
