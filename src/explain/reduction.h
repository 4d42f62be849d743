// A smaller input with the same failure, by llvm-reduce, mlir-reduce or cvise.
#pragma once

#include "src/explain/failing_case.h"
#include "src/store/records.h"

namespace bisect {

// The test that a reducer is given runs bisect again, with this as its first word.
inline constexpr std::string_view reduction_test_word = "--still-fails";

// Tries each of the programs until one gets somewhere. Throws CannotExplain.
ReductionRecord reduce_input(FailingCase failing, const std::vector<fs::path>& reducers, Log& log);

// Whether the candidate fails as the original does, and passes with the good toolchain.
bool run_reduction_test(const fs::path& folder, const fs::path& candidate);

// The name of the program that reduces such a file.
std::string reducer_for(const std::string& input);

}  // namespace bisect
