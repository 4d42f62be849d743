#include "bisect/base/machine_fault.h"

#include <re2/re2.h>

#include "bisect/base/text.h"

namespace bisect {

std::optional<std::string> machine_fault_in(std::string_view output) {
  static const RE2 fault(
      "No space left on device|Disk quota exceeded|Disk full|Input/output error|Read-only file system|"
      "Too many open files|virtual memory exhausted|fork: Cannot allocate|"
      R"(error while loading shared libraries|dyld(\[\d+\])?: Library not loaded|)"
      R"((Killed|Terminated)(: \d+)? signal terminated|unable to execute command: (Killed|Terminated)|)"
      R"(terminated with signal (9|15)\b)",
      RE2::Latin1);
  if (!RE2::PartialMatch(output, fault)) return std::nullopt;
  for (const auto line : lines_of(output)) {
    if (RE2::PartialMatch(line, fault)) return shorten(trim(line), 300);
  }
  return std::nullopt;
}

}  // namespace bisect
