#include "src/share/dashboard.h"

#include <re2/re2.h>

#include <atomic>
#include <future>
#include <mutex>
#include <span>

#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "src/report/charts.h"
#include "src/report/content.h"
#include "src/report/grid.h"
#include "src/report/masking.h"
#include "src/report/suite.h"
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

class Dashboard {
 public:
  Dashboard(const Home& home, const SuiteState& state, fs::path folder, BuildCommand build_command)
      : home_(home), state_(state), folder_(std::move(folder)), build_command_(build_command) {}

  // The first page comes last, so that a reader never follows a link to a page that is not there yet.
  void write() {
    const Store store(home_.database());
    const TrackingStore tracked(store.database());
    const std::vector<TipRow> tips = tracked.tips(state_.name);
    const Report suite = make_suite_report(state_, tracked.annotations(state_.name));
    const Report shown = for_publishing(without_secrets(suite), build_command_);
    const Episodes episodes(shown);
    // A long history has thousands of runs, and they are most of the work. So all cores write their pages.
    std::vector<std::future<void>> writers;
    for (size_t i = 0; i < std::min<size_t>(usable_cores(), runs_.size()); ++i)
      writers.push_back(std::async(std::launch::async, [&] { write_runs(episodes); }));
    Report parts;
    parts["metrics"] = write_plots(plot_views(suite, tips, tracked));
    parts["grid"] = write_grids(Grid(suite, state_.checks, tips), tips.size());
    Document document = suite_document(shown);
    write_fixed(shown, document);
    for (auto& writer : writers) writer.get();
    write_page("index.html", document, std::move(parts));
    remove_old_pages();
  }

 private:
  void write_page(const std::string& name, const Document& document, Report parts = Report::object()) {
    require_own_page(folder_ / name);
    Report& links = parts["navigation"]["links"] = Report::array();
    if (name != "index.html") links.push_back(line_view(link_to("Overview", "index.html")));
    write_file(folder_ / name, document_html(document, std::move(parts)));
    const std::scoped_lock lock(written_mutex_);
    written_.insert(name);
  }

  void write_runs(const Episodes& episodes) {
    const Store store(home_.database());
    for (size_t i = next_run_++; i < runs_.size(); i = next_run_++) {
      const auto run = store.run(runs_[i]);
      if (!run) continue;
      Document page = report_document(for_publishing(report_of(store, *run), build_command_), {});
      episodes.add_to_page(run->id, page);
      write_page(run_page(run->id), page);
    }
  }

  // Returns the first, which goes on the first page. Each links to the next.
  Report write_paged(const std::string& stem, const char* more, size_t count, size_t on_a_page,
                     const std::function<Report(size_t from, size_t length)>& view_of) {
    const size_t pages = pages_for(count, on_a_page);
    const auto page = [&](size_t number) {
      Report view =
          without_secrets(view_of(number * on_a_page, std::min(on_a_page, count - number * on_a_page)));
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

  Report write_grids(const Grid& grid, size_t tips) {
    return write_paged("grid", "Older revisions", tips, tips_on_a_page, [&](size_t from, size_t length) {
      return grid.view(tips - from - length, tips - from);
    });
  }

  Report write_plots(const std::vector<Report>& plots) {
    return write_paged("metrics", "More metrics", plots.size(), plots_on_a_page,
                       [&](size_t from, size_t length) {
                         Report view;
                         for (const auto& plot : std::span(plots).subspan(from, length))
                           view["plots"].push_back(plot);
                         return view;
                       });
  }

  void write_fixed(const Report& suite, Document& first_page) {
    const std::vector<Item> all = past_regressions(suite);
    const std::string title = fmt::format("{} regressions", past_title(suite));
    const auto section = [&](size_t from, size_t count, const Line& more) {
      const auto items = std::span(all).subspan(from, std::min(count, all.size() - from));
      return Section{{ours(title)}, {List{{items.begin(), items.end()}}, Paragraph{more}}};
    };
    const size_t pages = pages_for(all.size(), fixed_on_a_page);
    for (size_t page = 0; page < pages; ++page) {
      write_page(page_name("fixed", page),
                 {section(page * fixed_on_a_page, fixed_on_a_page,
                          page + 1 < pages ? link_to("Older ones", page_name("fixed", page + 1)) : Line{})});
    }
    if (pages > 0)
      first_page.push_back(section(0, fixed_on_first_page, link_to("All of them", page_name("fixed", 0))));
  }

  void remove_old_pages() const {
    static const RE2 page(R"((fixed|(fixed|grid|metrics|run)-\d+)\.html)");
    for (const auto& file : list_folder(folder_)) {
      const std::string name = file.filename();
      if (!written_.contains(name) && RE2::FullMatch(name, page) && is_dashboard_page(file)) fs::remove(file);
    }
  }

  const Home& home_;
  const SuiteState& state_;
  fs::path folder_;
  BuildCommand build_command_;
  std::vector<std::int64_t> runs_ = runs_of(state_);
  std::atomic<size_t> next_run_ = 0;
  std::mutex written_mutex_;
  std::set<std::string> written_;
};

}  // namespace

fs::path write_dashboard(const Home& home, const SuiteState& state, const fs::path& folder,
                         BuildCommand build_command) {
  fs::path index = fs::absolute(folder) / "index.html";
  if (fs::exists(folder) && !is_folder(folder))
    throw UsageError("{} is a file. Give a folder.", folder.string());
  require_own_page(index);
  fs::create_directories(index.parent_path());
  Dashboard(home, state, index.parent_path(), build_command).write();
  return index;
}

}  // namespace bisect
