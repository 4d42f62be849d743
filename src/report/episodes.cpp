#include "src/report/episodes.h"

#include "src/report/content.h"
#include "src/report/suite.h"

namespace bisect {

Episodes::Episodes(const Report& suite) : suite_(suite) {
  for (const auto& regression : suite["regressions"]) {
    std::vector<const Report*> all;
    for (const auto& episode : field(regression, "earlier")) all.push_back(&episode);
    all.push_back(&regression);
    for (size_t i = 0; i < all.size(); ++i) {
      by_check_[text_of(regression, "check")].push_back(all[i]);
      if (const Report& run = field(field(*all[i], "cause_details"), "run"); run.is_number())
        by_run_.emplace(run, Caused{&regression, all[i], i + 1 < all.size() ? all[i + 1] : nullptr});
    }
  }
  for (const auto& check : suite["checks"]) {
    for (const auto& step : field(check, "steps")) {
      if (!is_mere_improvement(text_of(check, "name"), step)) continue;
      const Report& details = step["fix_details"];
      mere_improvements_.emplace(details["run"], finding_anchor(details["candidates"]));
    }
  }
}

const std::vector<const Report*>& Episodes::of_check(const std::string& check) const {
  static const std::vector<const Report*> none;
  const auto found = by_check_.find(check);
  return found == by_check_.end() ? none : found->second;
}

bool Episodes::is_mere_improvement(const std::string& check, const Report& step) const {
  const auto commits_of = [](const Report& holder) {
    return field(field(holder, "fix_details"), "candidates");
  };
  const auto was_closed_by_it = [&](const Report* episode) {
    return commits_of(*episode) == commits_of(step);
  };
  return step.contains("fix") && std::ranges::none_of(of_check(check), was_closed_by_it);
}

// Checks that fared alike are one item.
List Episodes::outcomes(std::int64_t run, const std::string& anchor) const {
  List list;
  std::map<std::string, size_t> places;
  for (auto [entry, end] = by_run_.equal_range(run); entry != end; ++entry) {
    const auto& [regression, episode, next] = entry->second;
    if (finding_anchor(field(field(*episode, "cause_details"), "candidates")) != anchor) continue;
    Item item{{{"It is still open."}}, Tone::bad};
    if (!field(*episode, "fix_details").is_null())
      item = {{boundary_line(suite_, *episode, "fix")},
              (*regression)["state"] == "closed" ? Tone::doubtful : Tone::good};
    if (next != nullptr) {
      item.lines.push_back(boundary_line(suite_, *next, "cause", true));
      item.tone = (*regression)["state"] == "fixed" ? Tone::good : Tone::doubtful;
    }
    if (next != nullptr && (*regression)["state"] == "fixed")
      item.lines.push_back(boundary_line(suite_, *regression, "fix", true));
    const auto [place, is_new] = places.try_emplace(words_of(item.lines), list.items.size());
    if (is_new) list.items.emplace_back(std::move(item)).lines.emplace_back();
    Line& names = list.items[place->second].lines.back();
    names = names + Line{is_new ? "Regression " : ", ", ours("#" + (*regression)["id"].dump() + " "),
                         as_code(text_of(*regression, "check"))};
  }
  return list;
}

void Episodes::add_to_page(std::int64_t run, Document& page) const {
  for (Section& section : page) {
    if (section.anchor.empty()) continue;
    if (mere_improvements_.contains({run, section.anchor})) section.heading[0] = improved_by;
    if (List list = outcomes(run, section.anchor); !list.items.empty())
      section.blocks.insert(section.blocks.begin(), std::move(list));
  }
}

}  // namespace bisect
