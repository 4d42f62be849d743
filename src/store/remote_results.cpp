#include "src/store/remote_results.h"

#include "src/store/json.h"

namespace bisect {

BISECT_STORED(RemoteResult, run, id, revision, setup, host, unbuildable, outcomes, carried, partner, cost,
              is_clean, remedies, sides)

std::vector<Outcome> RemoteResult::all_outcomes() const {
  std::vector<Outcome> all = outcomes;
  for (const SideRuns& side : sides) all.insert(all.end(), side.runs.begin(), side.runs.end());
  return all;
}

std::string RemoteResult::to_bytes() const { return to_blob(*this); }
RemoteResult RemoteResult::from_bytes(const std::string& bytes) { return from_blob<RemoteResult>(bytes); }

void RemoteResults::issue(std::int64_t run, const std::string& id, const std::string& setup,
                          const std::string& revision) {
  database_.query("INSERT OR IGNORE INTO errands VALUES (?, ?, ?, ?, NULL)",
                  {std::to_string(run), id, setup, revision});
}

bool RemoteResults::was_issued(const RemoteResult& result) const {
  return !database_
              .query("SELECT 1 FROM errands WHERE run = ? AND id = ? AND setup = ? AND revision = ?",
                     {std::to_string(result.run), result.id, result.setup, result.revision})
              .empty();
}

bool RemoteResults::save(const RemoteResult& result) {
  return !database_
              .query(
                  "UPDATE errands SET result = CAST(? AS BLOB) WHERE run = ? AND id = ? AND result IS NULL "
                  "RETURNING 1",
                  {result.to_bytes(), std::to_string(result.run), result.id})
              .empty();
}

std::vector<RemoteResult> RemoteResults::results(std::int64_t run) const {
  std::vector<RemoteResult> all;
  for (const auto& row :
       database_.query("SELECT result FROM errands WHERE run = ? AND result IS NOT NULL ORDER BY rowid",
                       {std::to_string(run)}))
    all.push_back(RemoteResult::from_bytes(row[0]));
  return all;
}

void RemoteResults::forget(std::int64_t run, bool only_clean) {
  database_.query("DELETE FROM errands WHERE run = ? AND id LIKE ?",
                  {std::to_string(run), std::string(only_clean ? clean_prefix : "") + "%"});
}

}  // namespace bisect
