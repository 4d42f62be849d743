#include "builders/ninja/ninja_progress.h"

#include <re2/re2.h>

#include <utility>

#include "bisect/base/text.h"

namespace bisect {

void NinjaProgress::begin_run(const Outlook& outlook) {
  if (!watch_) watch_.emplace();
  outlook_ = outlook;
  done_before_ += std::exchange(run_, {}).done + std::exchange(nested_, {}).done;
  first_total_ = 0;
}

void NinjaProgress::read(std::string_view line) {
  static const RE2 status(R"(^\[(\d+)/(\d+)\] )");
  Count count;
  if (!RE2::PartialMatch(line, status, &count.done, &count.total) || count.done > count.total) return;
  if (first_total_ == 0) first_total_ = count.total;
  const bool is_nested =
      count.done < run_.done || (count.total == nested_.total && count.total != run_.total);
  if (!is_nested) {
    run_ = count;
    return;
  }
  if (count.done < nested_.done) done_before_ += nested_.done;
  nested_ = count;
}

std::optional<size_t> NinjaProgress::steps_left() const {
  const bool has_counted = first_total_ > 0;
  const size_t left = (run_.total - run_.done) + (nested_.total - nested_.done) + outlook_.steps_elsewhere;
  if (outlook_.is_last_run && has_counted) return left;
  if (!outlook_.steps) return std::nullopt;
  return left + *outlook_.steps - std::min(*outlook_.steps, first_total_);
}

Activity NinjaProgress::activity() const {
  const size_t done = done_before_ + run_.done + nested_.done;
  const std::optional<size_t> left = steps_left();
  if (!left) return {.what = done == 0 ? "building" : "building, " + counted(done, "step") + " so far"};
  Activity activity{.what = "building", .done = done, .total = done + *left};
  const double seconds = watch_.value().seconds();
  if (done > 0 && seconds > 1) activity.seconds_left = seconds * double(*left) / double(done);
  return activity;
}

}  // namespace bisect
