#include "src/store/database.h"

#include <sqlite3.h>

#include "bisect/base/error.h"

namespace bisect {

Database::Database(fs::path file) : file_(std::move(file)) {
  fs::create_directories(file_.parent_path());
  sqlite3* connection = nullptr;
  const int status = sqlite3_open(file_.c_str(), &connection);
  connection_.reset(connection, sqlite3_close);
  if (status != SQLITE_OK) throw MachineError("cannot open {}: {}", file_.string(), sqlite3_errstr(status));
  sqlite3_busy_timeout(connection, 60000);
}

std::vector<Words> Database::query(const std::string& sql, const Words& parameters) const {
  sqlite3_stmt* raw = nullptr;
  int status = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &raw, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(raw, sqlite3_finalize);
  for (size_t i = 0; i < parameters.size() && status == SQLITE_OK; ++i) {
    status = sqlite3_bind_text64(raw, static_cast<int>(i + 1), parameters[i].data(), parameters[i].size(),
                                 nullptr, SQLITE_UTF8);
  }
  std::vector<Words> rows;
  for (status = status == SQLITE_OK ? sqlite3_step(raw) : status; status == SQLITE_ROW;
       status = sqlite3_step(raw)) {
    Words& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(raw); ++column) {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(raw, column));
      row.emplace_back(bytes, bytes + sqlite3_column_bytes(raw, column));
    }
  }
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) throw MachineError("{}", damage_advice());
  if (status != SQLITE_DONE)
    throw MachineError("cannot use {}: {}", file_.string(), sqlite3_errmsg(connection_.get()));
  return rows;
}

std::string Database::damage_advice() const {
  return fmt::format(
      "{0} is damaged. Put a backup in its place, or start anew with the toolchains that are kept: "
      "mv {1} {1}.damaged && rm -f {1}-wal {1}-shm",
      file_.string(), shell_quote(file_.string()));
}

void Database::transaction(const std::function<void()>& work) const {
  query("BEGIN IMMEDIATE");
  try {
    work();
    query("COMMIT");
  } catch (const std::exception&) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace bisect
