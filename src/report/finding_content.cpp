// What a report says about a finding.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "bisect/base/text.h"
#include "src/report/content.h"

namespace bisect {
namespace {

constexpr size_t releases_listed = 6;

std::string joined(const Report& list) {
  Words words;
  for (const auto& item : list) words.push_back(short_id(item));
  return fmt::format("{}", fmt::join(words, ", "));
}

bool is_fix(const Report& finding) { return field(finding, "kind") == "fix"; }

Line finding_heading(const Report& finding, const FindingContext& context) {
  const char* verb = finding.contains("is_lead")
                         ? (is_fix(finding) ? "Probably fixed by " : "Probably caused by ")
                     : is_fix(finding) ? "Fixed by "
                                       : "Caused by ";
  if (!context.dependency.empty()) verb = context.is_turned ? "the loss of " : "";
  const char* caveat =
      is_fix(finding) && finding.contains("good_side_rejects_input") ? ", which rejects the input" : "";
  if (const std::string id = text_of(finding, "revision"); !id.empty())
    return {verb, context.commit(id), caveat};
  if (field(finding, "in_two_steps") == true) return {verb, "two revisions in turn"};
  if (field(finding, "candidates").size() == 1) return {verb, "a revision that could not be proven"};
  return {verb, ours(fmt::format("one of {} revisions", field(finding, "candidates").size()))};
}

// Release 0.1.0 has subjects only for the revisions that it tested.
std::string subject_of(const Report& finding, const FindingContext& context, size_t candidate) {
  if (candidate < field(finding, "subjects").size()) return finding["subjects"].at(candidate);
  for (const auto& probe : field(context.report, "probes")) {
    if (field(probe, "revision") == finding["candidates"][candidate]) return text_of(probe, "subject");
  }
  return "";
}

List candidate_list(const Report& finding, const FindingContext& context) {
  const Report& candidates = finding.at("candidates");
  List list;
  for (size_t i = 0; i < std::min(candidates.size(), context.room.items); ++i)
    list.items.push_back({{{context.commit(candidates[i]), "  ", subject_of(finding, context, i)}}});
  if (candidates.size() > context.room.items) {
    list.items.push_back({{{ours(fmt::format("and {} more, up to ", candidates.size() - context.room.items)),
                            context.commit(candidates.back()), ". The JSON and the HTML have them all."}}});
  }
  return list;
}

void add_commit_facts(Facts& facts, const Report& finding, const FindingContext& context) {
  const Report& commit = field(finding, "commit");
  if (commit.is_null()) return;
  static const RE2 request(R"(\(#(\d+)\)\s*$)");
  const std::string& url = context.project_url;
  const std::string id = text_of(finding, "revision");
  Line whole_id{as_code(id)};
  if (std::string number;
      !commit_url(url, id).empty() && RE2::PartialMatch(text_of(commit, "subject"), request, &number))
    whole_id = whole_id + Line{", from ", linked(ours("#" + number), url + "/pull/" + number)};
  facts.add("Subject", {text_of(commit, "subject")});
  facts.add("Author", {fmt::format("{} <{}>", text_of(commit, "author"), text_of(commit, "email")), ", ",
                       text_of(commit, "date")});
  facts.add("Commit", whole_id);
}

bool is_release(const Report& finding) { return field(finding, "profile") == "installed"; }

// The major versions between a release and the one that it was compared with: "17 and 18", or "".
std::string versions_skipped(const Report& finding) {
  static const RE2 major(R"(^(\d{1,3})(?:[.@]|$))");
  int first = 0;
  int last = 0;
  if (!is_release(finding) || !RE2::PartialMatch(text_of(finding, "previous"), major, &first) ||
      !RE2::PartialMatch(text_of(finding, "revision"), major, &last) || last - first < 2)
    return "";
  if (last - first == 2) return std::to_string(first + 1);
  return fmt::format("{} {} {}", first + 1, last - first == 3 ? "and" : "to", last - 1);
}

Line evidence_line(const Report& finding, const FindingContext& context) {
  const Phrase previous = context.commit(text_of(finding, "previous"));
  const char* place = versions_skipped(finding).empty() ? ", just before it" : ", the last at hand before it";
  if (finding.contains("effect")) return {"It was measured against ", previous, place, "."};
  if (finding.contains("hidden"))
    return {"With the earlier commit taken out, it differs from ", previous, ", just before it."};
  const char* good =
      finding.contains("good_side_rejects_input") ? "rejects the input, which counts as good" : "is good";
  if (is_fix(finding)) return {"It ", good, ", and ", previous, place, ", is bad."};
  return {"It is bad, and ", previous, place, ", ", good, "."};
}

const char* how_tested(const Report& finding, const FindingContext& context) {
  const std::string profile = text_of(finding, "profile");
  if (has(Words{"installed", "prebuilt"}, profile)) return " Both were tested as they came.";
  const Report& probes = field(context.report, "probes");
  const bool uses_archive = std::ranges::any_of(probes, [&](const Report& probe) {
    return field(probe, "origin") == "archive" && (field(probe, "revision") == finding["revision"] ||
                                                   field(probe, "revision") == field(finding, "previous"));
  });
  if (uses_archive) return " Both were tested on the archive's builds or clean ones.";
  return profile == "none" ? " Both were tested in fresh checkouts." : " Both were tested on clean builds.";
}

void add_certainty_facts(Facts& facts, const Report& finding, const FindingContext& context) {
  const std::string explanation = text_of(finding, "explanation");
  if (field(finding, "revision").is_null()) return facts.add("Why", {explanation});
  if (finding.contains("is_lead")) {
    facts.add("Lead",
              {"Not verified. Moving this commit flips the result, which an innocent one can do too."});
  } else if (field(finding, "verified") == true) {
    facts.add("Verified", evidence_line(finding, context) + Line{how_tested(finding, context)});
  } else {
    facts.add("Narrowed", Line{is_release(finding) ? "Not verified. " : "Not verified on clean builds. "} +
                              evidence_line(finding, context));
  }
  if (const std::string skipped = versions_skipped(finding); !skipped.empty())
    facts.add("Untested", {ours(skipped), ", where the change may lie. Install more, or give --toolchain."});
  if (const double confidence = finding.at("confidence"); confidence < 1)
    facts.add("Confidence", {ours(fmt::format("{:.1f}%", std::min(99.9, 100 * confidence)))});
  // A lead's explanation ends with how to resume, which a live run does not need.
  const size_t end = is_live(context.report) ? explanation.find(" To verify it:") : std::string::npos;
  facts.add("Note", {explanation.substr(0, end)});
}

const char* cure_words(const Report& finding) {
  const Report& tried = field(finding, "at_bad_end");
  const Report& is_clean = field(tried, is_fix(finding) ? "applies_cleanly" : "reverts_cleanly");
  if (is_clean.is_null()) return "Not tried.";
  if (is_clean == false) return "It conflicts at the bad end.";
  if (field(tried, "cures").is_null())
    return "It applies cleanly at the bad end. Whether it cures it is not known.";
  return tried["cures"] == true ? "It applies cleanly at the bad end, and cures it."
                                : "It applies cleanly at the bad end, but does not cure it.";
}

Line confirmation_line(const Report& confirmation) {
  if (confirmation.is_null()) return {};
  const bool holds = field(confirmation, "holds") == true;
  const auto side = [&](const char* name) {
    const Report& seen = field(confirmation, name);
    const std::string detail = text_of(seen, "detail");
    return text_of(seen, "verdict") + (holds || detail.empty() ? "" : " (" + detail + ")");
  };
  return Line{holds ? "It also holds in the " : "It does not hold in the ", text_of(confirmation, "profile"),
              " profile: "} +
         (confirmation.contains("effect")
              ? effect_line(confirmation["effect"])
              : Line{"it is ", side("revision"), ", and the revision before it is ", side("previous")});
}

void add_pin_facts(Facts& facts, const Report& inside) {
  if (inside.is_null()) return;
  const auto pin = [&](const char* side) {
    return commit_phrase(text_of(inside, "project_url"), text_of(field(inside, "range"), side));
  };
  Line line{as_code(text_of(inside, "pin")), " has ",    pin("good"),
            " on the good side, and ",       pin("bad"), " on the bad."};
  if (field(inside, "candidates").empty()) line = line + Line{" ", text_of(inside, "explanation")};
  facts.add("Pin", line);
}

void add_history_facts(Facts& facts, const Report& finding, const FindingContext& context) {
  if (const Report& lead = field(finding, "lead"); !lead.is_null()) {
    const std::string carried = joined(field(lead, "carried"));
    facts.add("Lead", Line{context.commit(text_of(lead, "revision")), " ", text_of(lead, "subject"),
                           ", not verified"} +
                          (carried.empty() ? Line{} : Line{"; seen with ", as_code(carried), " applied"}));
  }
  for (const auto& earlier : field(finding, "superseded")) {
    facts.add("Earlier",
              {context.commit(text_of(earlier, "revision")), " ", text_of(earlier, "subject"),
               " did the same, until ", context.commit(text_of(earlier, "reverted_by")), " took it back"});
  }
  for (const auto& [label, name] :
       {std::pair("Reverts", "reverts"), {"Relands", "relands"}, {"Undone by", "reverted_by"}})
    facts.add(label, {context.commit(text_of(finding, name))});
  if (const Report& releases = field(finding, "releases"); releases.size() > releases_listed) {
    facts.add("Releases", {joined(Report(releases.begin(), releases.begin() + 3)),
                           ours(fmt::format(", and {} more up to ", releases.size() - 3)),
                           releases.back().get<std::string>()});
  } else {
    facts.add("Releases", {joined(releases)});
  }
}

}  // namespace

Phrase commit_in(const Report& report, const std::string& revision) {
  return commit_phrase(text_of(report, "project_url"), revision);
}

bool is_finding_of(const Report& finding, const Report& recipe) {
  return !finding.contains("recipes") || has(finding["recipes"], field(recipe, "name"));
}

std::string finding_anchor(const Report& candidates) {
  static const RE2 unsafe(R"([^\w.-]+)", RE2::Latin1);
  std::string anchor = "finding-" + (candidates.empty() ? "" : short_id(candidates.back()));
  RE2::GlobalReplace(&anchor, unsafe, "-");
  return anchor;
}

Line which_recipe(const Report& report, const Report& recipe) {
  return field(report, "recipes").size() > 1 ? Line{", for ", as_code(text_of(recipe, "name"))} : Line{};
}

Line effect_line(const Report& effect) {
  if (effect.is_null()) return {};
  const bool is_relative = !field(effect, "percent").is_null();
  const Report& interval = effect.at(is_relative ? "percent_interval" : "interval");
  const auto with_sign = [&](const Report& value) {
    return value.is_null() ? "?" : (value >= 0 ? "+" : "") + format_number(value) + (is_relative ? "%" : "");
  };
  const std::string doubt =
      interval.at(0) == interval.at(1)
          ? "the same in every run"
          : fmt::format("95% interval {} to {}, {} each", with_sign(interval.at(0)),
                        with_sign(interval.at(1)), counted(effect.at("samples"), "sample"));
  return {as_code(text_of(effect, "metric")),
          ours(fmt::format(" goes from {} to {}: {} ({})", format_number(effect.at("before")),
                           format_number(effect.at("after")),
                           with_sign(effect.at(is_relative ? "percent" : "change")), doubt))};
}

void add_failure_facts(Facts& facts, const Report& recipe) {
  const Report& failure = field(recipe, "failure");
  if (failure.is_null()) return;
  facts.add("Test", {as_code(text_of(recipe, "name"))});
  if (const std::string step = text_of(failure, "command"); step != text_of(recipe, "name"))
    facts.add("Step", {as_code(shorten(step, 300))});
  if (!recipe.contains("effect")) {
    const std::string kind = text_of(failure, "kind") + ": ";
    const std::string summary = text_of(failure, "summary");
    facts.add("Failure", {summary.starts_with(kind) ? summary : kind + summary});
  }
  if (const Report& front_end = field(recipe, "front_end"); !front_end.is_null()) {
    const std::string left_out = text_of(front_end, "left_out");
    facts.add("About", {"The unoptimised IR from ", text_of(front_end, "release"),
                        ", compiled by each revision's opt and llc. The real compiler fails in the same way.",
                        left_out.empty() ? "" : " The IR is left out, because " + left_out + "."});
  }
  facts.add("Fails for", {joined(field(recipe, "failing_cells"))});
  if (const Report& flaky = field(recipe, "flaky"); !flaky.is_null()) {
    facts.add("Flaky",
              {ours(fmt::format("A bad revision fails in about {:.0f}% of runs, and a good one in {:.0f}%.",
                                100 * flaky.at("when_bad").get<double>(),
                                100 * flaky.at("when_good").get<double>()))});
  }
}

std::vector<std::pair<const Report*, FindingContext>> shown_findings(const Report& finding,
                                                                     const Report& report, const Room& room) {
  std::vector<std::pair<const Report*, FindingContext>> shown{{&finding, {report, room}}};
  for (const Report* inside : with_those_inside(finding)) {
    if (inside == &finding || field(*inside, "candidates").empty()) continue;
    const std::string url = text_of(*inside, "project_url");
    const std::string place = url.empty() ? text_of(*inside, "repository") : url;
    const FindingContext context{.report = report,
                                 .room = room,
                                 .project_url = url,
                                 .anchor_prefix = finding_anchor(finding.at("candidates")) + "-",
                                 .dependency = place.substr(place.rfind('/') + 1),
                                 .is_turned = is_fix(*inside) != is_fix(finding)};
    shown.emplace_back(inside, context);
  }
  return shown;
}

Section finding_section(const Report& finding, const FindingContext& context) {
  const Room& room = context.room;
  Facts facts;
  add_commit_facts(facts, finding, context);
  size_t recipes = 0;
  for (const auto& recipe : field(context.report, "recipes")) {
    if (context.dependency.empty() && is_finding_of(finding, recipe) && ++recipes <= room.items)
      add_failure_facts(facts, recipe);
  }
  if (recipes > room.items) facts.add("Test", {ours(fmt::format("and {} more", recipes - room.items))});
  facts.add("Effect", effect_line(field(finding, "effect")));
  add_certainty_facts(facts, finding, context);
  if (!field(finding, "commit").is_null() && !finding.contains("is_lead"))
    facts.add(is_fix(finding) ? "Backport" : "Revert", {cure_words(finding)});
  add_pin_facts(facts, field(finding, "inside"));
  add_history_facts(facts, finding, context);
  add_explained_facts(facts, finding);
  if (has(Words{"fast", "optimised", "release"}, text_of(finding, "profile")))
    facts.add("Profile", {text_of(finding, "profile")});
  facts.add("Built with", {as_code(joined(field(field(finding, "build"), "remedies")))});
  facts.add("Compared", confirmation_line(field(finding, "confirmation")));

  const bool is_sure = field(finding, "verified") == true || field(finding, "steps_verified") == true;
  const Line place = context.dependency.empty() ? Line{} : Line{"Inside it, in ", context.dependency, ": "};
  Section section{place + finding_heading(finding, context),
                  {facts},
                  !is_sure          ? Tone::doubtful
                  : is_fix(finding) ? Tone::good
                                    : Tone::bad};
  section.anchor = context.anchor_prefix + finding_anchor(finding.at("candidates"));
  if (field(finding, "revision").is_null()) section.blocks.emplace_back(candidate_list(finding, context));
  return section;
}

}  // namespace bisect
