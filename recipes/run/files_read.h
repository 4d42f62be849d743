// Which of the user's files an outcome rests on, going by a trace of the run. That decides how long the
// outcome is remembered, and which files a report carries. No verdict depends on it.
#pragma once

#include "bisect/base/read_trace.h"
#include "bisect/model/outcome.h"
#include "bisect/sandbox/sandbox.h"
#include "recipes/spec.h"

namespace bisect {

// By the user's paths. That of a folder whose names were listed ends in a slash.
struct Reads {
  std::set<std::string> looked_at;
  std::set<std::string> opened;
  std::set<std::string> written;
  std::set<std::string> opened_by_toolchain;
  bool is_complete = true;
};

// Call inside the sandbox.
Reads reads_of(const std::vector<Access>& accesses, const RecipeSpec& spec, const Inside& inside);

// Call outside it, where the files are as the run found them. `ours` are bisect's own folders.
void note_reads(const Reads& reads, const RecipeSpec& spec, const std::vector<fs::path>& ours,
                const std::vector<fs::path>& kept, Outcome& outcome);

// Changes when the file does.
std::string state_of_file(const std::string& file, const RecipeSpec& spec);

// As Recipe::still_explains.
bool files_unchanged(const RecipeSpec& spec, const Outcome& outcome);

// For an outcome that goes to another machine, and for one that has come from there.
void keep_comparable_files(const RecipeSpec& spec, Outcome& outcome);
bool files_agree_with_ours(const Outcome& outcome);

}  // namespace bisect
