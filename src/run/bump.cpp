#include "src/run/bump.h"

namespace bisect {

std::vector<Bump::Setting> Bump::settings() const {
  if (pins_.size() == 1) return {{0, 0}, {1, 1}};
  return {{0, 0}, {0, 1}, {1, 1}, {1, 0}};
}

Host Bump::host_for(size_t pin, Setting setting) const {
  Host host{commits_.at(setting.project), pins_[pin].places.at(setting.project)};
  for (size_t other = 0; other < pins_.size() && setting.others != setting.project; ++other) {
    const MovedPin& moved = pins_[other];
    for (size_t i = 0; i < moved.places[0].size() && other != pin; ++i) {
      const PinPlace& place = moved.places.at(setting.project)[i];
      const std::string& name =
          place.is_submodule() ? moved.commits.at(setting.others) : moved.places.at(setting.others)[i].name;
      host.others.push_back({place, name});
    }
  }
  return host;
}

std::vector<size_t> Bump::sides_of(size_t pin, Setting setting, size_t side) const {
  std::vector<size_t> sides(pins_.size(), setting.others);
  sides[pin] = side;
  sides.push_back(setting.project);
  return sides;
}

Verdict Bump::verdict_of(size_t pin, Setting setting, size_t side) {
  const auto sides = sides_of(pin, setting, side);
  if (!verdicts_.contains(sides)) verdicts_[sides] = test_(pins_[pin], host_for(pin, setting), side, false);
  return verdicts_.at(sides);
}

// A host in which one side is known to have the other's verdict would only mislead.
Bump::Suspect Bump::suspect(size_t pin, const std::vector<Setting>& order) const {
  Suspect found{pins_[pin]};
  for (const Setting setting : order) {
    const auto is = [&](size_t side, Verdict verdict) {
      const auto known = verdicts_.find(sides_of(pin, setting, side));
      return known != verdicts_.end() && known->second == verdict;
    };
    if (!is(0, Verdict::bad) && !is(1, Verdict::good)) found.hosts.push_back(host_for(pin, setting));
  }
  return found;
}

std::vector<Bump::Suspect> Bump::suspects() {
  verdicts_[sides_of(0, {0, 0}, 0)] = Verdict::good;
  verdicts_[sides_of(0, {1, 1}, 1)] = Verdict::bad;
  if (test_ && verdict_of(0, {0, 1}, 1) != Verdict::bad && verdict_of(0, {1, 0}, 0) == Verdict::bad) {
    // This ends the search, so a stale build must not be behind it.
    const Verdict verdict = test_(pins_[0], host_for(0, {1, 0}), 0, true);
    if (verdict == Verdict::bad) return {};
    verdicts_[sides_of(0, {1, 0}, 0)] = verdict;
  }
  std::vector<Setting> order = settings();
  for (auto setting = order.begin(); test_ && setting != order.end(); ++setting) {
    for (size_t pin = 0; pin < pins_.size(); ++pin) {
      if (verdict_of(pin, *setting, 1) != Verdict::bad || verdict_of(pin, *setting, 0) != Verdict::good)
        continue;
      std::rotate(order.begin(), setting, setting + 1);
      return {suspect(pin, order)};
    }
  }
  std::vector<Suspect> all;
  for (size_t pin = 0; pin < pins_.size(); ++pin) all.push_back(suspect(pin, order));
  std::erase_if(all, [](const Suspect& one) { return one.hosts.empty(); });
  return all;
}

}  // namespace bisect
