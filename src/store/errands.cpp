#include "src/store/errands.h"

#include "src/store/json.h"

namespace bisect {

BISECT_STORED(ErrandResult, run, id, revision, setup, host, unbuildable, outcomes, carried, partner, cost)

std::string ErrandResult::to_bytes() const { return to_blob(*this); }
ErrandResult ErrandResult::from_bytes(const std::string& bytes) { return from_blob<ErrandResult>(bytes); }

void ErrandStore::issue(std::int64_t run, const std::string& id, const std::string& setup,
                        const std::string& revision) {
  database_.query("INSERT OR IGNORE INTO errands VALUES (?, ?, ?, ?, NULL)",
                  {std::to_string(run), id, setup, revision});
}

bool ErrandStore::was_issued(const ErrandResult& result) const {
  return !database_
              .query("SELECT 1 FROM errands WHERE run = ? AND id = ? AND setup = ? AND revision = ?",
                     {std::to_string(result.run), result.id, result.setup, result.revision})
              .empty();
}

bool ErrandStore::save(const ErrandResult& result) {
  return !database_
              .query(
                  "UPDATE errands SET result = CAST(? AS BLOB) WHERE run = ? AND id = ? AND result IS NULL "
                  "RETURNING 1",
                  {result.to_bytes(), std::to_string(result.run), result.id})
              .empty();
}

std::vector<ErrandResult> ErrandStore::results(std::int64_t run) const {
  std::vector<ErrandResult> all;
  for (const auto& row :
       database_.query("SELECT result FROM errands WHERE run = ? AND result IS NOT NULL ORDER BY rowid",
                       {std::to_string(run)}))
    all.push_back(ErrandResult::from_bytes(row[0]));
  return all;
}

void ErrandStore::forget(std::int64_t run) {
  database_.query("DELETE FROM errands WHERE run = ?", {std::to_string(run)});
}

}  // namespace bisect
