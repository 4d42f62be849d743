// The SQLite database, with bisect's own errors.
//
// What programs print is masked before it comes here. What the user typed cannot be, because resuming must
// run it. So whenever a known secret is written, the database notes that it is one, and every later bisect
// masks it whatever its own variables are.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace SQLite {
class Database;
}

namespace bisect {

class Database {
 public:
  explicit Database(fs::path file);

  // One statement. Parameters and columns are bytes; SQLite turns them into numbers where a column is one.
  std::vector<Words> query(const std::string& sql, const Words& parameters = {}) const;

  // All of the work is stored, or none.
  void transaction(const std::function<void()>& work) const;

  // Learns the secrets that have been noted.
  void recall_secrets() const;

  [[nodiscard]] std::string damage_advice() const;

 private:
  std::vector<Words> execute(const std::string& sql, const Words& parameters) const;
  void note_secrets_in(const Words& parameters) const;
  void explaining_errors(const std::function<void()>& work) const;

  fs::path file_;
  std::shared_ptr<SQLite::Database> connection_;
};

}  // namespace bisect
