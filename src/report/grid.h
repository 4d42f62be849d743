// The dashboard's grid of the checks' health, as the templates get it.
#pragma once

#include <unordered_map>

#include "src/report/episodes.h"
#include "src/store/tracking.h"

namespace bisect {

class Grid {
 public:
  // `suite` must not be masked yet, because a regression is looked up by its check's name.
  Grid(const Report& suite, const std::vector<CheckState>& checks, const std::vector<TipRow>& tips);

  // Of the tips from index `from` up to, but not with, `to`.
  [[nodiscard]] Report view(size_t from, size_t to) const;

 private:
  [[nodiscard]] char letter_at(size_t check, size_t tip) const;
  [[nodiscard]] std::optional<size_t> place_of(const Report& episode, const char* name) const;
  [[nodiscard]] std::vector<Line> stretch_lines(size_t check, size_t from, size_t to) const;
  [[nodiscard]] Report row_view(size_t check, size_t from, size_t to) const;

  const Report& suite_;
  Episodes episodes_{suite_};
  const std::vector<CheckState>& checks_;
  const std::vector<TipRow>& tips_;
  std::unordered_map<std::string, size_t> places_;  // of the tips, by revision
};

}  // namespace bisect
