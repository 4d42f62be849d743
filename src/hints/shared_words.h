// Wrong code leaves no trace to go by. But a reproducer names its pass, its instructions and its intrinsics,
// and the commit that broke them tends to change a file or a test that is named after the same things.
#pragma once

#include "bisect/model/recipe.h"
#include "bisect/search/prior.h"

namespace bisect {

class SharedWords {
 public:
  explicit SharedWords(const Needs& needs);

  [[nodiscard]] bool empty() const { return weights_.empty(); }

  // Call for each step that may matter, with the paths that it changes.
  void read(size_t step, const Words& paths);

  // A word counts for more the fewer steps share it.
  void weigh(std::vector<Clues>& clues) const;

 private:
  std::map<std::string, double> weights_;  // by word of the reproducer
  std::map<std::string, std::set<size_t>> steps_;
  size_t steps_read_ = 0;
};

}  // namespace bisect
