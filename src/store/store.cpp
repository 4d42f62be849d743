#include "src/store/store.h"

#include "src/store/json.h"

namespace bisect {
namespace {

// Formats differ only in which tables they have, so the same statements make a new store and bring an older
// one up to date. Release 0.1.0 wrote format 3.
constexpr size_t store_format = 4;
constexpr const char* store_tables = R"(
  CREATE TABLE IF NOT EXISTS runs (id INTEGER PRIMARY KEY, key TEXT UNIQUE, request BLOB, summary BLOB,
    started INTEGER, updated REAL);
  CREATE TABLE IF NOT EXISTS probes (run INTEGER, recipe INTEGER, revision TEXT, probe BLOB,
    UNIQUE (run, recipe, revision));
  CREATE TABLE IF NOT EXISTS builds (configuration TEXT, source TEXT, build BLOB,
    PRIMARY KEY (configuration, source));
  CREATE TABLE IF NOT EXISTS outcomes (recipe TEXT, toolchain TEXT, outcome BLOB,
    PRIMARY KEY (recipe, toolchain));
  CREATE TABLE IF NOT EXISTS graphs (configuration TEXT PRIMARY KEY, graph BLOB);
  CREATE TABLE IF NOT EXISTS marks (run INTEGER, revision TEXT, verdict TEXT, PRIMARY KEY (run, revision));
  CREATE TABLE IF NOT EXISTS samples (recipe TEXT, toolchains TEXT, samples BLOB,
    PRIMARY KEY (recipe, toolchains));
  CREATE TABLE IF NOT EXISTS reductions (recipe TEXT, toolchains TEXT, reduction BLOB,
    PRIMARY KEY (recipe, toolchains));
  CREATE TABLE IF NOT EXISTS suites (name TEXT UNIQUE, state BLOB);
  CREATE TABLE IF NOT EXISTS tips (suite TEXT, number INTEGER, tip BLOB, PRIMARY KEY (suite, number));
  CREATE TABLE IF NOT EXISTS series (suite TEXT, name TEXT, machine TEXT, series BLOB,
    PRIMARY KEY (suite, name, machine));
  CREATE TABLE IF NOT EXISTS annotations (suite TEXT, regression INTEGER, annotation BLOB,
    PRIMARY KEY (suite, regression));
  CREATE TABLE IF NOT EXISTS errands (run INTEGER, id TEXT, setup TEXT, revision TEXT, result BLOB,
    PRIMARY KEY (run, id));
  CREATE TABLE IF NOT EXISTS secrets (value BLOB PRIMARY KEY))";

constexpr const char* now_in_sql = "((julianday('now') - 2440587.5) * 86400)";

RunRecord run_from(const Words& row) {
  const RunSummary damaged{.outcome = RunOutcome::error,
                           .message = "Its record is damaged. Resume it to make it again."};
  return {std::stoll(row[0]),
          std::stoll(row[1]),
          std::stoll(row[2]),
          unless_damaged<RunSummary>(row[3]).value_or(damaged),
          {}};
}

}  // namespace

Store::Store(const fs::path& file) : database_(file) {
  const FileLock opening = FileLock::wait_for(file.string() + ".lock");
  const size_t format = std::stoul(database_.query("PRAGMA user_version").at(0).at(0));
  if (format > store_format) {
    throw MachineError(
        "{} has format {}, and this bisect reads up to {}. Upgrade bisect, or set BISECT_HOME to another "
        "folder.",
        file.string(), format, store_format);
  }
  database_.query("PRAGMA journal_mode = WAL");
  database_.query("PRAGMA synchronous = NORMAL");
  if (format < store_format) {
    database_.transaction([&] {
      for (const auto& statement : split(store_tables, ';')) database_.query(statement);
      database_.query(fmt::format("PRAGMA user_version = {}", store_format));
    });
  }
  database_.recall_secrets();
}

std::int64_t Store::open_run(const std::string& key, const std::string& request) {
  const auto rows =
      database_.query(fmt::format("INSERT INTO runs (key, request, summary, started, updated) VALUES (?1, "
                                  "CAST(?2 AS BLOB), CAST(?3 AS BLOB), {0}, {0}) "
                                  "ON CONFLICT (key) DO UPDATE SET request = excluded.request RETURNING id",
                                  now_in_sql),
                      {key, request, to_blob(RunSummary{})});
  return std::stoll(rows.at(0).at(0));
}

std::string Store::request_of(std::int64_t run) const {
  return database_.query("SELECT request FROM runs WHERE id = ?", {std::to_string(run)}).at(0).at(0);
}

void Store::save_request(std::int64_t run, const std::string& request) {
  database_.query("UPDATE runs SET request = CAST(? AS BLOB) WHERE id = ?", {request, std::to_string(run)});
}

void Store::save_summary(std::int64_t run, const RunSummary& summary) {
  database_.query(
      fmt::format("UPDATE runs SET summary = CAST(? AS BLOB), updated = {} WHERE id = ?", now_in_sql),
      {to_blob(summary), std::to_string(run)});
}

void Store::save_probe(std::int64_t run, const ProbeRecord& probe) {
  database_.query(
      "INSERT INTO probes VALUES (?, ?, ?, CAST(? AS BLOB)) ON CONFLICT DO UPDATE SET probe = excluded.probe",
      {std::to_string(run), std::to_string(probe.recipe), probe.revision, to_blob(probe)});
}

void Store::forget_probes(std::int64_t run, std::optional<size_t> recipe) {
  database_.query("DELETE FROM probes WHERE run = ?1 AND (?2 = '' OR recipe = ?2)",
                  {std::to_string(run), recipe ? std::to_string(*recipe) : ""});
}

void Store::restore_run(const RunRecord& run) {
  database_.transaction([&] {
    forget_probes(run.id);
    for (const auto& probe : run.probes) save_probe(run.id, probe);
    save_summary(run.id, run.summary);
  });
}

void Store::drop_empty_run(std::int64_t run) {
  database_.query(
      "DELETE FROM runs WHERE id = ? AND id NOT IN "
      "(SELECT run FROM probes UNION SELECT run FROM marks UNION SELECT run FROM errands)",
      {std::to_string(run)});
}

std::optional<RunRecord> Store::run(std::int64_t id) const {
  const auto rows =
      database_.query("SELECT id, started, updated, summary FROM runs WHERE id = ?", {std::to_string(id)});
  if (rows.empty()) return std::nullopt;
  RunRecord run = run_from(rows[0]);
  for (const auto& row :
       database_.query("SELECT probe FROM probes WHERE run = ? ORDER BY rowid", {std::to_string(id)})) {
    if (auto probe = unless_damaged<ProbeRecord>(row[0])) run.probes.push_back(std::move(*probe));
  }
  return run;
}

std::vector<RunRecord> Store::runs() const {
  std::vector<RunRecord> runs;
  for (const auto& row : database_.query("SELECT id, started, updated, summary FROM runs WHERE request != "
                                         "x'' ORDER BY updated DESC, id DESC")) {
    runs.push_back(run_from(row));
  }
  return runs;
}

std::map<std::string, BuildRecord> Store::builds(const std::string& configuration) const {
  std::map<std::string, BuildRecord> builds;
  for (const auto& row :
       database_.query("SELECT source, build FROM builds WHERE configuration = ?", {configuration})) {
    if (auto build = unless_damaged<BuildRecord>(row[1])) builds[row[0]] = std::move(*build);
  }
  return builds;
}

void Store::save_build(const std::string& configuration, const std::string& source,
                       const BuildRecord& build) {
  database_.query("REPLACE INTO builds VALUES (?, ?, CAST(? AS BLOB))",
                  {configuration, source, to_blob(build)});
}

std::optional<Outcome> Store::outcome(const std::string& recipe, const std::string& toolchain) const {
  return cached_blob<Outcome>(database_.query(
      "SELECT outcome FROM outcomes WHERE recipe = ? AND toolchain = ?", {recipe, toolchain}));
}

void Store::save_outcome(const std::string& recipe, const std::string& toolchain, const Outcome& outcome) {
  database_.query("REPLACE INTO outcomes VALUES (?, ?, CAST(? AS BLOB))",
                  {recipe, toolchain, to_blob(outcome)});
}

std::optional<BuildGraph> Store::graph(const std::string& configuration) const {
  return cached_blob<BuildGraph>(
      database_.query("SELECT graph FROM graphs WHERE configuration = ?", {configuration}));
}

void Store::save_graph(const std::string& configuration, const BuildGraph& graph) {
  database_.query("REPLACE INTO graphs VALUES (?, CAST(? AS BLOB))", {configuration, to_blob(graph)});
}

std::map<std::string, Verdict> Store::marks(std::int64_t run) const {
  std::map<std::string, Verdict> marks;
  for (const auto& row :
       database_.query("SELECT revision, verdict FROM marks WHERE run = ?", {std::to_string(run)}))
    marks[row[0]] = Json(row[1]).get<Verdict>();
  return marks;
}

void Store::save_mark(std::int64_t run, const std::string& revision, std::optional<Verdict> verdict) {
  if (verdict) {
    database_.query("REPLACE INTO marks VALUES (?, ?, ?)",
                    {std::to_string(run), revision, name_of(*verdict)});
  } else {
    database_.query("DELETE FROM marks WHERE run = ? AND revision = ?", {std::to_string(run), revision});
  }
}

std::vector<std::vector<double>> Store::samples(const std::string& recipe,
                                                const std::string& toolchains) const {
  using Series = std::vector<std::vector<double>>;
  return cached_blob<Series>(
             database_.query("SELECT samples FROM samples WHERE recipe = ? AND toolchains = ?",
                             {recipe, toolchains}))
      .value_or(Series{});
}

void Store::save_samples(const std::string& recipe, const std::string& toolchains,
                         const std::vector<std::vector<double>>& samples) {
  database_.query("REPLACE INTO samples VALUES (?, ?, CAST(? AS BLOB))",
                  {recipe, toolchains, to_blob(samples)});
}

std::optional<ReductionRecord> Store::reduction(const std::string& recipe,
                                                const std::string& toolchains) const {
  return cached_blob<ReductionRecord>(database_.query(
      "SELECT reduction FROM reductions WHERE recipe = ? AND toolchains = ?", {recipe, toolchains}));
}

void Store::save_reduction(const std::string& recipe, const std::string& toolchains,
                           const ReductionRecord& reduction) {
  database_.query("REPLACE INTO reductions VALUES (?, ?, CAST(? AS BLOB))",
                  {recipe, toolchains, to_blob(reduction)});
}

void Store::forget_outcomes(const std::string& recipe) {
  for (const char* table : {"outcomes", "samples", "reductions"})
    database_.query(fmt::format("DELETE FROM {} WHERE recipe = ?", table), {recipe});
}

void Store::forget_builds(const std::string& configuration) {
  database_.query("DELETE FROM builds WHERE configuration = ?", {configuration});
}

}  // namespace bisect
