#include "src/share/dashboard.h"

#include <re2/re2.h>

#include <atomic>
#include <future>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "src/report/content.h"
#include "src/report/fields.h"
#include "src/report/formats.h"
#include "src/report/grid.h"
#include "src/report/masking.h"
#include "src/report/plot.h"
#include "src/report/suite.h"
#include "src/report/suite_content.h"
#include "src/share/portable.h"
#include "src/store/blob.h"

namespace bisect {
namespace {

constexpr size_t tips_on_a_page = 200;
constexpr size_t plots_on_a_page = 24;
constexpr size_t fixed_on_a_page = 200;
constexpr size_t fixed_on_first_page = 5;

// By the mark that templates/page.html has had in every release.
bool is_dashboard_page(const fs::path& file) {
  if (!fs::is_regular_file(fs::symlink_status(file))) return false;
  const std::string text = read_file(file);
  return text.starts_with("<!doctype html>") && contains(text, "</style>\n<nav id=\"bisect-dashboard\">");
}

void require_own_page(const fs::path& file) {
  if (fs::exists(fs::symlink_status(file)) && !is_dashboard_page(file))
    throw UsageError("{} is not a dashboard's, and would be overwritten. Move it, or give another folder.",
                     file.string());
}

std::string page_name(const std::string& stem, size_t page) {
  return stem == "fixed" && page == 0 ? "fixed.html" : fmt::format("{}-{}.html", stem, page + 1);
}

size_t pages_for(size_t count, size_t on_a_page) { return (count + on_a_page - 1) / on_a_page; }

Line link_to(const char* words, const std::string& page) { return {linked(words, page)}; }

void write_page_to(const fs::path& file, const Document& document, Report parts = Report::object()) {
  require_own_page(file);
  Report& links = parts["navigation"]["links"] = Report::array();
  if (file.filename() != "index.html") links.push_back(line_view(link_to("Overview", "index.html")));
  write_file(file, document_html(document, std::move(parts)));
}

std::vector<std::int64_t> runs_of(const SuiteState& state) {
  std::set<std::int64_t> runs;
  for (const auto& regression : state.regressions) {
    for (const auto& episode : regression.all_episodes()) runs.insert({episode.cause.run, episode.fix.run});
  }
  for (const auto& check : state.checks) {
    for (const auto& step : check.steps) runs.insert(step.commit.run);
  }
  return {runs.begin(), runs.end()};
}

// One run's damaged request must not cost the whole dashboard.
Report report_of(const Store& store, const RunRecord& run) try {
  return shared_report(store, run);
} catch (const DamagedRecord&) {
  return without_secrets(make_report(run));
}

// A long history has thousands of them, and they are most of the work. So all cores write them.
class RunPages {
 public:
  RunPages(const Home& home, const SuiteState& state, const fs::path& folder, BuildCommand build_command)
      : runs_(runs_of(state)), build_command_(build_command) {
    for (size_t i = 0; i < std::min<size_t>(usable_cores(), runs_.size()); ++i)
      writers_.push_back(std::async(
          std::launch::async, [this, &home, &folder] { return write_some(Store(home.database()), folder); }));
  }

  // Returns their names.
  Words wait() {
    Words names;
    for (auto& writer : writers_) append(names, writer.get());
    return names;
  }

 private:
  Words write_some(const Store& store, const fs::path& folder) {
    Words names;
    for (size_t i = next_++; i < runs_.size(); i = next_++) {
      if (const auto run = store.run(runs_[i]))
        write_page_to(folder / names.emplace_back(run_page(run->id)),
                      report_document(for_publishing(report_of(store, *run), build_command_), {}));
    }
    return names;
  }

  std::vector<std::int64_t> runs_;
  BuildCommand build_command_;
  std::atomic<size_t> next_ = 0;
  std::vector<std::future<Words>> writers_;
};

class Dashboard {
 public:
  Dashboard(const Store& store, const SuiteState& state, fs::path folder)
      : tracked_(store.database()),
        state_(state),
        folder_(std::move(folder)),
        tips_(tracked_.tips(state.name)) {}

  // The first page comes last, so that a reader never follows a link to a page that is not there yet.
  void write(RunPages& runs, BuildCommand build_command) {
    Report suite = make_suite_report(state_, tracked_.annotations(state_.name));
    Report parts;
    parts["metrics"] = write_plots(suite);
    parts["grid"] = write_grids();
    const Report shown = for_publishing(without_secrets(std::move(suite)), build_command);
    Document document = suite_document(shown);
    write_fixed(shown, document);
    for (const auto& name : runs.wait()) written_.insert(name);
    write_page("index.html", document, std::move(parts));
    remove_old_pages();
  }

 private:
  void write_page(const std::string& name, const Document& document, Report parts = Report::object()) {
    write_page_to(folder_ / name, document, std::move(parts));
    written_.insert(name);
  }

  // Returns the first, which goes on the first page. Each links to the next.
  Report write_paged(const std::string& stem, const char* more, size_t pages,
                     const std::function<Report(size_t)>& view_of) {
    const auto page = [&](size_t number) {
      Report view = view_of(number);
      if (number + 1 < pages) view["more"] = line_view(link_to(more, page_name(stem, number + 1)));
      return view;
    };
    for (size_t number = 1; number < pages; ++number) {
      Report parts;
      parts[stem] = page(number);
      write_page(page_name(stem, number),
                 {{{state_.branch, ours(fmt::format(": page {} of {}", number + 1, pages))}}},
                 std::move(parts));
    }
    return pages == 0 ? Report() : page(0);
  }

  Report write_grids() {
    return write_paged("grid", "Older revisions", pages_for(tips_.size(), tips_on_a_page), [&](size_t page) {
      const size_t end = tips_.size() - page * tips_on_a_page;
      return without_secrets(
          grid_view(state_.checks, std::span(tips_).first(end).last(std::min(end, tips_on_a_page))));
    });
  }

  // `suite` is not masked yet, because a series is looked up by its check's name.
  Report write_plots(const Report& suite) {
    const Plotter plotter(suite, tips_);
    std::multimap<std::int64_t, Report, std::greater<>> by_last_change;
    for (const auto& check : suite["checks"]) {
      if (check["metric"].is_null()) continue;
      const std::string name = series_name(check["name"], check["metric"]);
      for (const auto& machine : tracked_.machines(state_.name, name)) {
        Series series = tracked_.series(state_.name, name, machine);
        // A pass may have added a point since the tips were read.
        series.values.resize(
            size_t(std::upper_bound(series.tips.begin(), series.tips.end(), std::ssize(tips_)) -
                   series.tips.begin()));
        series.tips.resize(series.values.size());
        std::erase_if(series.changes, [&](size_t change) { return change >= series.values.size(); });
        if (!series.values.empty())
          by_last_change.emplace(series.changes.empty() ? 0 : series.tips[series.changes.back()],
                                 without_secrets(plotter.view(series, check)));
      }
    }
    std::vector<Report> pages;
    size_t count = 0;
    for (auto& [change, plot] : by_last_change)
      (count++ % plots_on_a_page == 0 ? pages.emplace_back() : pages.back())["plots"].push_back(
          std::move(plot));
    return write_paged("metrics", "More metrics", pages.size(), [&](size_t page) { return pages[page]; });
  }

  void write_fixed(const Report& suite, Document& first_page) {
    const std::vector<Item> all = fixed_regressions(suite);
    const auto section = [&](size_t from, size_t count, const Line& more) {
      const auto items = std::span(all).subspan(from, std::min(count, all.size() - from));
      return Section{{"Fixed regressions"}, {List{{items.begin(), items.end()}}, Paragraph{more}}};
    };
    const size_t pages = pages_for(all.size(), fixed_on_a_page);
    for (size_t page = 0; page < pages; ++page) {
      write_page(page_name("fixed", page),
                 {section(page * fixed_on_a_page, fixed_on_a_page,
                          page + 1 < pages ? link_to("Older ones", page_name("fixed", page + 1)) : Line{})});
    }
    if (pages > 0)
      first_page.push_back(
          section(0, fixed_on_first_page, link_to("All fixed regressions", page_name("fixed", 0))));
  }

  void remove_old_pages() const {
    static const RE2 page(R"((fixed|(fixed|grid|metrics|run)-\d+)\.html)");
    for (const auto& file : list_folder(folder_)) {
      const std::string name = file.filename();
      if (!written_.contains(name) && RE2::FullMatch(name, page) && is_dashboard_page(file)) fs::remove(file);
    }
  }

  TrackingStore tracked_;
  const SuiteState& state_;
  fs::path folder_;
  std::vector<TipRow> tips_;
  std::set<std::string> written_;
};

}  // namespace

fs::path write_dashboard(const Home& home, const SuiteState& state, const fs::path& folder,
                         BuildCommand build_command) {
  fs::path index = fs::absolute(folder) / "index.html";
  if (fs::exists(folder) && !is_folder(folder))
    throw UsageError("{} is a file. Give a folder.", folder.string());
  require_own_page(index);
  const fs::path site = index.parent_path();
  const Store store(home.database());
  fs::create_directories(site);
  RunPages runs(home, state, site, build_command);
  Dashboard(store, state, site).write(runs, build_command);
  return index;
}

}  // namespace bisect
