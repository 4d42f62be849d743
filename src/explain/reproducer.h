// What a maintainer asks for: one file and one command, as near to the pass as still shows the failure.
#pragma once

#include "src/explain/pass_search.h"

namespace bisect {

struct Reproducer {
  ReproducerRecord record;
  bool starts_at_the_pass = false;  // so its file is exactly what the pass was given
};

// For a crash, the nearest that crashes in the same way by itself. For wrong code, the nearest that runs.
std::optional<Reproducer> make_reproducer(const SwitchedCase& test, const FoundPass& found);

// With the reproducer in place of the user's test.
FailingCase case_of(const FailingCase& failing, const ReproducerRecord& reproducer);

// Whether the good toolchain fails on it too. Nothing if that cannot be told.
std::optional<bool> is_only_exposed(const FailingCase& failing, const Reproducer& reproducer);

}  // namespace bisect
