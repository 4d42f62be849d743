// A smaller input with the same failure, by llvm-reduce.
#pragma once

#include "src/explain/failing_case.h"
#include "src/store/records.h"

namespace bisect {

// The test that llvm-reduce is given runs bisect again, with this as its first word.
inline constexpr std::string_view reduction_test_word = "--still-fails";

// Tries each of the programs until one gets somewhere. Throws CannotExplain.
ReductionRecord reduce_input(const FailingCase& failing, const std::vector<fs::path>& reducers, Log& log);

// Whether the candidate fails as the original does, and passes with the good toolchain.
bool run_reduction_test(const fs::path& folder, const fs::path& candidate);

}  // namespace bisect
