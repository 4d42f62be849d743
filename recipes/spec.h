// A recipe as plain data, whichever way the user gave it. It holds copies of its inputs, so a run can
// be resumed after the originals have changed or gone.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "bisect/base/process.h"

namespace bisect {

enum class Expect { success, failure, crash };

constexpr auto names_of(Expect /*tag*/) { return std::array{"success", "failure", "crash"}; }

// Of a step that needs a device, when the user has a command that reaches one.
enum class Place {
  sent,           // it goes through that command
  here,           // it prepares a step that does
  beside_device,  // it needs the toolchain too, so the device must be in this machine
};

constexpr auto names_of(Place /*tag*/) { return std::array{"sent", "here", "beside-device"}; }

// It tells what a step starts which of its cell's steps that is, from 0.
inline constexpr const char* step_variable = "BISECT_STEP";

// One program. The stages of a pipeline are steps of their own, so that a failure has one owner.
struct Step {
  Words argv;
  Environment environment;
  std::string input;          // < FILE
  std::string output;         // > FILE
  std::string errors;         // 2> FILE
  bool append = false;        // >>
  bool merge_errors = false;  // 2>&1
  bool piped = false;         // reads what the step before it printed
  bool validator = false;     // judges an earlier step's output
  Expect expect = Expect::success;
  std::string device;  // "" if it needs none
  Place place = Place::sent;
  std::string folder;  // where an earlier `cd` has led; "" if there was none
};

// One cell of the matrix, with its parameters filled in.
struct CellSpec {
  std::string name;
  std::vector<Step> steps;
  bool checks_output = false;
  std::string expected_output;   // of the last step that is not a validator
  bool compares_output = false;  // with the two ends'
  bool lacks_good_end = false;   // so any output but the bad end's passes
};

// A test of which lit is asked, for each toolchain, whether it applies.
struct LitTest {
  std::string name;  // of the input; "" if nothing is asked
  bool is_in_suite = false;
  Words lines;       // as lit expanded them for a toolchain that has everything
  size_t steps = 0;  // how many of the cell's first steps they became
};

struct RecipeSpec {
  std::string name;
  std::string description;
  std::vector<Step> setup;  // run once for all cells, each of which gets a copy of what they make
  std::vector<CellSpec> cells;
  std::string script;  // a `git bisect run` script, in place of cells

  std::map<std::string, std::string> inputs;  // path in the scratch folder -> content
  std::set<std::string> executable_inputs;
  std::set<std::string> unnamed_inputs;  // they only lie in a folder that a step names
  std::set<std::string> outputs;         // files that the steps are known to write
  std::set<std::string> outside_files;   // absolute paths that the steps name
  std::vector<Words> inner_commands;     // found inside shell text and scripts

  std::string folder;                               // the user's, in which the steps run; "" for an empty one
  std::map<std::string, std::string> files_opened;  // from there, beyond the inputs; used once they are gone
  LitTest test;
  Words writable;  // folders in which what the steps write is kept

  std::string metric;     // the number that is judged in place of pass or fail
  std::string front_end;  // a compiler whose built-in LLVM gives way to the toolchain's
  Words run_via;          // reaches a machine that has the steps' devices

  double timeout = 0;  // zero, here and below, for the default
  std::uintmax_t memory_limit = 0;
  std::uintmax_t output_limit = 0;
};

// By git's convention, a program that exits with it says that it cannot test the revision.
inline constexpr int cannot_test_status = 125;

// What the user gives for a recipe's parameters.
using Settings = std::map<std::string, std::string>;

// Stands for the scratch folder in a step's words.
inline constexpr std::string_view scratch_mark = "{scratch}";

// These stand for what differs from one toolchain to the next.
inline constexpr std::string_view builtin_headers_mark = "{builtin-headers}";
inline constexpr std::string_view tools_mark = "{toolchain}/bin/";

// Stands for a test's name until its line is split, so that the name is never read as shell text.
inline constexpr std::string_view test_name_mark = "{test-file}";

// The `once` steps, and then those of every cell.
std::vector<Step> all_steps(const RecipeSpec& spec);

// The steps, each with its redirections as further words, and the commands inside them.
std::vector<Words> all_commands(const RecipeSpec& spec);

// The folders of the outputs, which the steps find ready made.
std::set<std::string> output_folders(const RecipeSpec& spec);

// The text that a step such as `sh -c TEXT` runs, or null.
std::string* shell_text_of(Step& step);

// Whether it means that after -o.
bool is_standard_output(const std::string& file);

// As one would type them in a shell.
std::string steps_text(const std::vector<Step>& steps);

}  // namespace bisect
