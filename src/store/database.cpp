#include "src/store/database.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include "bisect/base/error.h"
#include "bisect/base/secrets.h"
#include "src/store/blob.h"

namespace bisect {

void Database::explaining_errors(const std::function<void()>& work) const try {
  work();
} catch (const SQLite::Exception& error) {
  if (error.getErrorCode() == SQLITE_CORRUPT || error.getErrorCode() == SQLITE_NOTADB)
    throw MachineError("{}", damage_advice());
  throw MachineError("cannot {} {}: {}", connection_ ? "use" : "open", file_.string(), error.what());
}

Database::Database(fs::path file) : file_(std::move(file)) {
  constexpr int busy_milliseconds = 60000;
  fs::create_directories(file_.parent_path());
  explaining_errors([&] {
    connection_ = std::make_shared<SQLite::Database>(
        file_.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, busy_milliseconds);
  });
}

void Database::note_secrets_in(const Words& parameters) const {
  for (const auto& secret : known_secrets()) {
    // A record spells each byte beyond ASCII as two.
    const std::string blob = to_blob(secret);
    const auto wide = std::ranges::count_if(secret, [](char c) { return (c & 0x80) != 0; });
    const std::string spelling = blob.substr(blob.size() - secret.size() - wide);
    if (std::ranges::any_of(parameters, [&](auto& one) { return contains(one, spelling); }))
      execute("INSERT OR IGNORE INTO secrets VALUES (CAST(? AS BLOB))", {secret});
  }
}

void Database::recall_secrets() const {
  for (const auto& row : execute("SELECT value FROM secrets", {})) learn_secret(row[0]);
}

std::vector<Words> Database::query(const std::string& sql, const Words& parameters) const {
  if (!sql.starts_with("SELECT")) note_secrets_in(parameters);
  return execute(sql, parameters);
}

std::vector<Words> Database::execute(const std::string& sql, const Words& parameters) const {
  std::vector<Words> rows;
  explaining_errors([&] {
    SQLite::Statement statement(*connection_, sql);
    for (int i = 0; i < std::ssize(parameters); ++i) statement.bindNoCopy(i + 1, parameters[i]);
    while (statement.executeStep()) {
      Words& row = rows.emplace_back();
      for (int i = 0; i < statement.getColumnCount(); ++i) row.push_back(statement.getColumn(i).getString());
    }
  });
  return rows;
}

std::string Database::damage_advice() const {
  return fmt::format(
      "{0} is damaged. Put a backup in its place, or start anew with the toolchains that are kept: "
      "mv {1} {1}.damaged && rm -f {1}-wal {1}-shm",
      file_.string(), shell_quote(file_.string()));
}

void Database::transaction(const std::function<void()>& work) const {
  explaining_errors([&] {
    SQLite::Transaction transaction(*connection_, SQLite::TransactionBehavior::IMMEDIATE);
    work();
    transaction.commit();
  });
}

}  // namespace bisect
