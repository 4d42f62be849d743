// Lets an edit to a wide header reach only the files that use what it changes.
//
// The header stays as it is, so that most of its users need not be compiled. Those that name a changed
// function first read an edited copy, whose include guard then keeps the original out. The program is not
// quite what the real edit would give, which does no harm in a transplant.
#pragma once

#include "bisect/history/transplant.h"
#include "bisect/model/build_graph.h"

namespace bisect {

class PrivateHeaders {
 public:
  explicit PrivateHeaders(const BuildGraph& graph) : graph_(graph) {}

  // The source files that need the edited header. Nothing if all of its users do. Every call must be about
  // the same base tree.
  std::optional<Words> readers_of(const std::string& header, const TreeEditor& editor);

  // Puts the headers back as they were, and gives the edited ones to their readers.
  void confine(Words headers, TreeEditor& editor);

 private:
  const BuildGraph& graph_;
  std::map<std::string, std::string> sources_;  // by path, as they are in the base tree
};

}  // namespace bisect
