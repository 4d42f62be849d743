#include "bisect/history/route.h"

#include "bisect/base/error.h"

namespace bisect {

std::string common_ancestor(const Repository& repository, const std::string& good, const std::string& bad) {
  const auto base = repository.merge_base(good, bad);
  if (!base) {
    throw UsageError(
        "{} and {} share no history, so no commits lie between them. Choose ends with a common ancestor.",
        short_id(good), short_id(bad));
  }
  return *base;
}

Route route_between(const Repository& repository, const std::string& good, const std::string& bad) {
  const std::string base = common_ancestor(repository, good, bad);
  Route route{.revisions = repository.line_between(base, good)};
  std::reverse(route.revisions.begin(), route.revisions.end());
  route.base = route.last();
  auto forward = repository.line_between(base, bad);
  std::move(forward.begin() + 1, forward.end(), std::back_inserter(route.revisions));
  return route;
}

}  // namespace bisect
