// What a revision of Halide asks of the LLVM under it, as its own files say.
#pragma once

#include <set>

#include "bisect/history/repository.h"

namespace bisect {

struct HalideNeeds {
  int own_major = 0;  // which is that of the LLVM that it was released with
  int oldest_llvm = 0;
  int newest_llvm = 0;
  std::set<std::string> back_ends;  // that it cannot be configured without
  bool only_warns_of_newer_llvm = false;

  // Its WebAssembly back end links with LLD.
  [[nodiscard]] bool needs_lld() const { return back_ends.contains("WebAssembly"); }
  [[nodiscard]] bool takes(int llvm_major) const {
    return oldest_llvm <= llvm_major && llvm_major <= newest_llvm;
  }

  // What both revisions take.
  [[nodiscard]] HalideNeeds and_those_of(const HalideNeeds& other) const;

  // "LLVM 17 to 20"
  [[nodiscard]] std::string llvm_range() const;
};

HalideNeeds halide_needs_at(const Repository& repository, const Revision& revision);

}  // namespace bisect
