// What `status` and the dashboard say about a suite. They use nothing but its report.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bisect/base/text.h"
#include "src/report/content.h"
#include "src/report/suite.h"

namespace bisect {
namespace {

constexpr size_t fixed_in_status = 5;

// Oldest first, so the last line tells how things stand.
std::vector<Line> history_lines(const Report& suite, const Report& regression) {
  std::vector<Line> lines;
  const auto add = [&](const Report& episode) {
    const bool is_again = !lines.empty();
    lines.push_back(boundary_line(suite, episode, "cause", is_again));
    if (!field(episode, "fix_details").is_null())
      lines.push_back(boundary_line(suite, episode, "fix", is_again));
  };
  for (const auto& episode : field(regression, "earlier")) add(episode);
  add(regression);
  return lines;
}

Line regression_line(const Report& regression) {
  const std::string issue = text_of(regression, "issue");
  return {ours("#" + regression["id"].dump() + " "),
          as_code(text_of(regression, "check")),
          ": ",
          shorten(text_of(regression, "summary"), 300),
          regression["expected"] == true ? " (expected)" : "",
          issue.empty() ? "" : "  ",
          linked(issue, issue)};
}

// " on 2024-05-03", or nothing if it is not known.
Line on_day(const Report& holder, const char* name) {
  const std::string time = text_of(holder, name);
  return time.empty() ? Line{} : Line{" on ", time.substr(0, time.find('T'))};
}

Line dates_line(const Report& regression) {
  Line line = Line{"First seen"} + on_day(regression, "first_seen_time") +
              Line{", when the tip was ", as_code(short_id(text_of(regression, "first_seen")))};
  if (!field(regression, "closed_time").is_null())
    line = line + Line{". Closed"} + on_day(regression, "closed_time");
  return line + Line{"."};
}

// Newest first, with the expected ones last.
std::vector<Item> regression_items(const Report& suite, bool are_open) {
  std::set<std::string> removed;
  for (const auto& check : suite["checks"]) {
    if (check["detail"] == check_was_removed) removed.insert(text_of(check, "name"));
  }
  std::vector<Item> items;
  std::map<std::string, std::pair<size_t, size_t>> places;  // of the item, and of its first regression
  const Report& all = suite["regressions"];
  for (auto one = all.rbegin(); one != all.rend(); ++one) {
    const std::string state = text_of(*one, "state");
    if ((state == "open") != are_open) continue;
    std::vector<Line> history = history_lines(suite, *one);
    const auto [place, is_new] = places.try_emplace(words_of(history), items.size(), history.size());
    if (is_new) items.emplace_back(Item{std::move(history), Tone::doubtful}).lines.emplace_back();
    Item& item = items[place->second.first];
    item.lines.back() = dates_line(*one);  // the oldest has the last word
    const auto first = [&, at = place->second.second] { return item.lines.begin() + std::ptrdiff_t(at); };
    if (are_open && removed.contains(text_of(*one, "check")))
      item.lines.insert(first(), {"Its check was removed. To close it: ",
                                  as_code("bisect track close " + (*one)["id"].dump())});
    item.lines.insert(first(), regression_line(*one));
    if (state == "fixed") item.tone = Tone::good;
    if (are_open && (*one)["expected"] == false) item.tone = Tone::bad;
  }
  if (are_open)
    std::stable_partition(items.begin(), items.end(),
                          [](const Item& item) { return item.tone == Tone::bad; });
  return items;
}

Section broken_tip_section(const Report& suite, const Report& failure) {
  const std::string built = text_of(failure, "last_built");
  Facts facts;
  facts.add("Tip", {commit_in(suite, text_of(suite, "tip")), " ", text_of(suite, "subject")});
  facts.add("Last built", {built == text_of(suite, "tip") ? Phrase("") : commit_in(suite, built)});
  facts.add("Log", {as_code(text_of(failure, "log"))});
  return {{"The tip of ", text_of(suite, "branch"), " does not build"},
          {Paragraph{{"The checks that need this build are not running, so new regressions go unseen."}},
           facts, CodeBlock{"text", shorten(text_of(failure, "error"), 3000)}},
          Tone::bad};
}

Section state_section(const Report& suite) {
  std::map<std::string, size_t> counts;
  for (const auto& check : suite["checks"]) ++counts[check["status"]];
  Words parts;
  for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, status));
  const Report& all = suite["regressions"];
  const auto open = std::ranges::count_if(all, [](const Report& one) { return one["state"] == "open"; });
  const size_t idle = counts["unwatched"];
  Facts facts;
  facts.add("Tip", {commit_in(suite, text_of(suite, "tip")), " ", text_of(suite, "subject")});
  facts.add("Checks", {ours(fmt::format("{}", fmt::join(parts, ", ")))});
  facts.add("As of", {text_of(suite, "updated"), ours(", after " + counted(suite["revisions"], "revision"))});
  for (const auto& note : suite["notes"]) facts.add("Note", {note.get<std::string>()});
  return {{text_of(suite, "branch"), ours(": " + counted(size_t(open), "open regression")),
           ours(idle == 0 ? "" : ", " + counted(idle, "check") + " unwatched")},
          {facts}};
}

// Checks that stopped together for one reason are one item.
List unwatched_list(const Report& suite) {
  List list;
  std::map<std::string, size_t> places;
  for (const auto& idle : suite["unwatched"]) {
    const std::string last = text_of(idle, "last_ran");
    const std::string time = text_of(idle, "last_ran_time");
    const auto [place, is_new] = places.emplace(last + time + text_of(idle, "reason"), list.items.size());
    if (is_new) {
      const Line when =
          last.empty() ? Line{"Never ran."}
                       : Line{"Last ran at ", commit_in(suite, last), time.empty() ? "" : ", on ", time, "."};
      list.items.push_back({{{}, {"Why: ", text_of(idle, "reason")}, when}, Tone::doubtful});
    }
    Line& names = list.items[place->second].lines[0];
    const std::string cell = text_of(idle, "cell");
    names.insert(names.end(), {is_new ? "" : ", ",
                               as_code(text_of(idle, "check") + (cell.empty() ? "" : " [" + cell + "]"))});
  }
  return list;
}

}  // namespace

std::string run_page(std::int64_t run) { return fmt::format("run-{}.html", run); }

Line boundary_line(const Report& suite, const Report& holder, const std::string& which, bool is_again) {
  const Report& details = field(holder, which + "_details");
  const Report& candidates = field(details, "candidates");
  const bool is_fix = which == "fix";
  Line line{is_fix     ? (is_again ? "Fixed again by " : "Fixed by ")
            : is_again ? "Brought back by "
                       : "Caused by "};
  if (const std::string id = text_of(holder, which); !id.empty()) {
    const std::string author = text_of(details, "author");
    line =
        line +
        Line{commit_in(suite, id), " ", text_of(details, "subject"), author.empty() ? "" : ", by ", author} +
        on_day(details, "date");
    for (const auto& inside : field(details, "inside")) {
      line = line + Line{"; inside it, ",
                         commit_phrase(text_of(inside, "project_url"), text_of(inside, "revision")),
                         " ",
                         text_of(inside, "subject"),
                         ", by ",
                         text_of(inside, "author")};
    }
  } else if (is_fix && field(holder, "state") == "closed") {
    line = {"Closed by hand, without a fix"};
  } else if (candidates.empty()) {
    line = {is_fix ? "Its fix is not known" : "Its cause is not known"};
  } else {
    line.insert(line.end(),
                {ours(fmt::format("one of {} commits, ", candidates.size())),
                 commit_in(suite, candidates.front()), " to ", commit_in(suite, candidates.back())});
  }
  if (const Report& run = field(details, "run"); !run.is_null()) {
    const std::string place = candidates.empty() ? "" : "#" + finding_anchor(candidates);
    line.insert(line.end(), {" (", linked(ours("run " + run.dump()), run_page(run) + place), ")"});
  }
  if (const std::string message = text_of(details, "message"); !message.empty())
    line.insert(line.end(), {". ", message});
  return line;
}

Document suite_document(const Report& suite) {
  Document document;
  if (const Report& failure = field(suite, "build_failure"); !failure.is_null())
    document.push_back(broken_tip_section(suite, failure));
  document.push_back(state_section(suite));
  List flaky;
  for (const auto& check : suite["checks"]) {
    if (check["status"] == "flaky")
      flaky.items.push_back(
          {{{as_code(text_of(check, "name")), ": ", text_of(check, "detail")}}, Tone::doubtful});
  }
  for (const auto& [title, list] : {std::pair("Open regressions", List{regression_items(suite, true)}),
                                    {"Unwatched", unwatched_list(suite)},
                                    {"Flaky", flaky}}) {
    if (!list.items.empty()) document.push_back({{title}, {list}});
  }
  if (const std::string command = text_of(field(suite, "build_failure"), "command"); !command.empty())
    document.push_back({{"To repeat the failed build"}, {CodeBlock{"sh", command}}});
  return document;
}

std::vector<Item> past_regressions(const Report& suite) { return regression_items(suite, false); }

const char* past_title(const Report& suite) {
  const auto is_closed = [](const Report& regression) { return regression["state"] == "closed"; };
  return std::ranges::any_of(suite["regressions"], is_closed) ? "Fixed or closed" : "Fixed";
}

std::string suite_text(const Report& suite, const Screen& screen) {
  Document document = suite_document(suite);
  std::vector<Item> fixed = past_regressions(suite);
  std::string title = past_title(suite);
  if (fixed.size() > fixed_in_status)
    title += fmt::format(", the last {} of {}", fixed_in_status, fixed.size());
  fixed.resize(std::min(fixed.size(), fixed_in_status));
  if (!fixed.empty()) document.push_back({{ours(title)}, {List{fixed}}});
  std::string text = wrapped_text(document, screen);
  if (rows_of(text, screen) < screen.rows) return text;
  std::ranges::reverse(document);
  return wrapped_text(document, screen);
}

}  // namespace bisect
