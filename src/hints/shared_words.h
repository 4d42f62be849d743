// Wrong code leaves no trace to go by. But a reproducer names its pass, its instructions and its intrinsics,
// and the commit that broke them tends to change a file or a test that is named after the same things. The
// words of the failure and of the options are few and apt, so those are looked for in the commit's message
// too.
#pragma once

#include "bisect/model/recipe.h"
#include "bisect/search/prior.h"

namespace bisect {

class SharedWords {
 public:
  SharedWords(const Needs& needs, const std::string& failure);

  [[nodiscard]] bool empty() const { return weights_.empty(); }

  // Call for each step that may matter, with the paths that it changes.
  void read(size_t step, const Words& paths, const std::string& message);

  // A word counts for more the fewer steps share it.
  void weigh(std::vector<Clues>& clues) const;

 private:
  std::map<std::string, double> weights_;  // by word of the reproducer
  std::set<std::string> apt_;
  std::map<std::string, std::set<size_t>> steps_;
  size_t steps_read_ = 0;
};

}  // namespace bisect
