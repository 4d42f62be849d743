// Where bisect keeps things.
#pragma once

#include "bisect/base/files.h"

namespace bisect {

struct Home {
  // BISECT_HOME, or else the XDG folders.
  static Home from_environment();

  fs::path state;  // results, which cannot be made again cheaply
  fs::path cache;  // may be deleted between runs
  std::uintmax_t store_capacity = 0;
  fs::path shared_store;  // toolchains of other machines; empty for none

  // Runs that were killed have left theirs, and may never be resumed.
  void remove_abandoned_scratch() const;

  [[nodiscard]] fs::path database() const { return state / "bisect.db"; }
  [[nodiscard]] fs::path run_lock(std::int64_t run) const { return state / "locks" / std::to_string(run); }
  [[nodiscard]] fs::path report_file(std::int64_t run) const {
    return state / "reports" / (std::to_string(run) + ".txt");
  }
  [[nodiscard]] fs::path large_inputs() const { return state / "inputs"; }
  [[nodiscard]] fs::path scratch(std::int64_t run) const { return cache / "scratch" / std::to_string(run); }
  [[nodiscard]] fs::path workspaces() const { return cache / "workspaces"; }
  [[nodiscard]] fs::path toolchains() const { return cache / "toolchains"; }
  [[nodiscard]] fs::path fetched_objects() const { return cache / "objects"; }
  [[nodiscard]] fs::path preloaded_libraries() const { return cache / "preload"; }
  [[nodiscard]] fs::path ccache() const { return cache / "ccache"; }
};

}  // namespace bisect
