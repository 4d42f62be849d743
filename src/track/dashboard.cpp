#include "src/track/dashboard.h"

#include "bisect/base/error.h"
#include "src/report/html.h"
#include "src/report/plot.h"
#include "src/report/secrets.h"
#include "src/report/suite.h"

namespace bisect {
namespace {

constexpr size_t tips_on_a_page = 200;
constexpr size_t plots_on_a_page = 24;
constexpr size_t fixed_on_first_page = 10;
constexpr std::string_view dashboard_mark = "<nav id=\"bisect-dashboard\">";

class Dashboard {
 public:
  Dashboard(const Store& store, const SuiteState& state, fs::path folder)
      : store_(store),
        tracked_(store.database()),
        state_(state),
        folder_(std::move(folder)),
        suite_(without_secrets(make_suite_report(state, tracked_.annotations(state.name)))),
        tips_(tracked_.tips(state.name)) {
    // What needs attention comes first.
    for (size_t i = 0; i < state.checks.size(); ++i) order_.push_back(i);
    std::stable_partition(order_.begin(), order_.end(),
                          [&](size_t i) { return state.checks[i].health != Health::passing; });
  }

  void write() {
    std::string body = fmt::format(
        "<h1>{} at {} {}</h1><p>{}. <span class=dim>As of {}, after {}.</span></p>\n", escaped(state_.branch),
        commit_html(state_.project_url, state_.tip), escaped(state_.tip_subject),
        escaped(suite_headline(suite_)), format_time(state_.updated), counted(tips_.size(), "revision"));
    for (const auto& note : suite_["notes"]) body += "<p>" + escaped(note.get<std::string>()) + "</p>\n";
    const std::string open = groups_html("open", SIZE_MAX);
    body += "<h2>Open regressions</h2>" + (open.empty() ? "<p class=dim>None.</p>" : open) + idle_html();
    body += write_plots() + write_grids();
    if (const std::string fixed = groups_html("fixed", fixed_on_first_page); !fixed.empty()) {
      write_page("fixed.html", "<h1>Fixed regressions</h1>" + groups_html("fixed", SIZE_MAX));
      body += "<h2>Fixed</h2>" + fixed + "<a href=\"fixed.html\">All fixed regressions</a>";
    }
    for (const auto id : runs_) {
      if (const auto run = store_.run(id))
        write_file(folder_ / fmt::format("run-{}.html", id),
                   report_html(without_secrets(make_report(*run)), navigation(true)));
    }
    write_file(folder_ / "index.html", page_html(state_.branch + ": regressions", navigation(false) + body));
  }

 private:
  static std::string navigation(bool with_link) {
    return fmt::format("{}{}</nav>", dashboard_mark,
                       with_link ? "<a href=\"index.html\">Overview</a>" : "bisect");
  }

  void write_page(const std::string& name, const std::string& body) const {
    write_file(folder_ / name,
               page_html(state_.branch + ": " + fs::path(name).stem().string(), navigation(true) + body));
  }

  std::string boundary_html(const Report& regression, const std::string& which) {
    const Report& details = field(regression, which + "_details");
    const std::string id = text_of(regression, which);
    std::string html =
        id.empty() ? escaped(boundary_phrase(regression, which))
                   : fmt::format("{} {} <span class=dim>by {}</span>", commit_html(state_.project_url, id),
                                 escaped(text_of(details, "subject")), escaped(text_of(details, "author")));
    if (const Report& run = field(details, "run"); !run.is_null())
      html += fmt::format(" <a class=whole href=\"run-{}.html\">the search</a>",
                          *runs_.insert(run.get<std::int64_t>()).first);
    return html;
  }

  std::string groups_html(const std::string& which, size_t most) {
    std::string html;
    for (const auto& group : regression_groups(suite_, which)) {
      if (most-- == 0) break;
      const Report& first = *group[0];
      const bool expected = std::all_of(group.begin(), group.end(),
                                        [](const Report* one) { return (*one)["expected"] == true; });
      html += fmt::format("<div class=\"card {}\"><div><b>Cause</b> {}</div>", expected ? "expected" : which,
                          boundary_html(first, "cause"));
      if (which == "fixed") html += "<div><b>Fix</b> " + boundary_html(first, "fix") + "</div>";
      html += "<ul>";
      for (const Report* one : group) {
        const std::string issue = text_of(*one, "issue");
        const Report& history = (*one)["history"];
        html +=
            fmt::format("<li><span class=dim>#{}</span> <b>{}</b>: {}{}{} {}", (*one)["id"].dump(),
                        escaped(text_of(*one, "check")), escaped(text_of(*one, "summary")),
                        (*one)["expected"] == true ? " <i>expected</i>" : "",
                        !history.empty() && history.back()["event"] == "reopened" ? " <i>reopened</i>" : "",
                        link_html(issue, issue));
      }
      html += "</ul></div>\n";
    }
    return html;
  }

  [[nodiscard]] std::string idle_html() const {
    std::string rows;
    for (const auto& idle : suite_["unwatched"]) {
      const std::string last = text_of(idle, "last_ran");
      rows += fmt::format("<tr><td><b>{}</b> {}<td class=whole>{}<td>{}\n", escaped(text_of(idle, "check")),
                          escaped(text_of(idle, "cell")),
                          last.empty() ? "never" : commit_html(state_.project_url, last),
                          escaped(text_of(idle, "reason")));
    }
    std::string html =
        rows.empty() ? ""
                     : "<h2>Unwatched</h2><table><tr><th>Check<th>Last ran at<th>Why" + rows + "</table>";
    rows.clear();
    for (const auto& check : state_.checks) {
      if (check.health == Health::flaky)
        rows += fmt::format("<li><b>{}</b>: {}\n", escaped(check.name), escaped(check.detail));
    }
    return html + (rows.empty() ? "" : "<h2>Flaky</h2><ul>" + rows + "</ul>");
  }

  // Equal neighbours are one element, so a quiet check costs one however many revisions there are.
  [[nodiscard]] std::string grid_html(size_t first, size_t end) const {
    std::string html = fmt::format(
        "<p class=\"key dim\">Oldest on the left.<i class=p></i>passing<i class=f></i>failing<i "
        "class=r></i>metric regressed<i "
        "class=k></i>flaky<i class=u></i>unwatched</p>"
        "<div class=\"row axis\"><b></b><span><code>{}</code><code>{}</code></span></div>\n",
        escaped(short_id(tips_[first].revision)), escaped(short_id(tips_[end - 1].revision)));
    for (const size_t check : order_) {
      const auto letter_at = [&](size_t i) {
        return check < tips_[i].healths.size() ? tips_[i].healths[check] : 'n';
      };
      html += fmt::format("<div class=row><b title=\"{0}\">{0}</b>", escaped(state_.checks[check].name));
      for (size_t from = first, to = first; from < end; from = to) {
        while (to < end && letter_at(to) == letter_at(from)) ++to;
        html +=
            fmt::format(R"(<i class={} style="flex:{}" title="{} from {} {}"></i>)", letter_at(from),
                        to - from, counted(to - from, "revision"), escaped(short_id(tips_[from].revision)),
                        escaped(shorten(tips_[from].subject, 80)));
      }
      html += "</div>\n";
    }
    return html;
  }

  // Page 0 goes on the first page, and each links to the next.
  std::string write_paged(const std::string& stem, const std::string& title, const std::string& more,
                          size_t pages, const std::function<std::string(size_t)>& content) const {
    const auto page = [&](size_t number) {
      const std::string next =
          number + 1 < pages ? fmt::format("<p><a href=\"{}-{}.html\">{}</a></p>", stem, number + 2, more)
                             : "";
      return fmt::format("<h2>{}</h2>{}{}", title, next, content(number));
    };
    for (size_t number = 1; number < pages; ++number)
      write_page(fmt::format("{}-{}.html", stem, number + 1), page(number));
    return pages == 0 ? "" : page(0);
  }

  [[nodiscard]] std::string write_grids() const {
    return write_paged("grid", "Checks by revision", "Older revisions",
                       (tips_.size() + tips_on_a_page - 1) / tips_on_a_page, [&](size_t page) {
                         const size_t end = tips_.size() - page * tips_on_a_page;
                         return grid_html(end - std::min(end, tips_on_a_page), end);
                       });
  }

  [[nodiscard]] std::string write_plots() const {
    std::multimap<std::int64_t, std::string, std::greater<>> by_last_change;
    for (const auto& check : state_.checks) {
      const std::string name = series_name(check.name, check.metric);
      for (const auto& machine : check.metric.empty() ? Words{} : tracked_.machines(state_.name, name)) {
        Series series = tracked_.series(state_.name, name, machine);
        // A pass may have added a point since the tips were read.
        series.values.resize(
            size_t(std::upper_bound(series.tips.begin(), series.tips.end(), std::ssize(tips_)) -
                   series.tips.begin()));
        std::erase_if(series.changes, [&](size_t change) { return change >= series.values.size(); });
        if (!series.values.empty())
          by_last_change.emplace(series.changes.empty() ? 0 : series.tips[series.changes.back()],
                                 plot_html(series, tips_));
      }
    }
    Words pages;
    size_t count = 0;
    for (const auto& [change, plot] : by_last_change)
      (count++ % plots_on_a_page == 0 ? pages.emplace_back() : pages.back()) += plot + "\n";
    return write_paged("metrics", "Metrics", "More metrics", pages.size(),
                       [&](size_t page) { return "<div class=plots>" + pages[page] + "</div>"; });
  }

  const Store& store_;
  TrackingStore tracked_;
  const SuiteState& state_;
  fs::path folder_;
  Report suite_;
  std::vector<TipRow> tips_;
  std::vector<size_t> order_;
  std::set<std::int64_t> runs_;
};

}  // namespace

fs::path write_dashboard(const Store& store, const SuiteState& state, const fs::path& folder) {
  fs::path index = fs::absolute(folder) / "index.html";
  if (fs::exists(folder) && !is_folder(folder))
    throw UsageError("{} is a file. Give a folder.", folder.string());
  if (is_file(index) && !contains(read_file(index), dashboard_mark))
    throw UsageError("{} is not a dashboard's, and would be overwritten. Give another folder.",
                     index.string());
  Dashboard(store, state, index.parent_path()).write();
  return index;
}

}  // namespace bisect
