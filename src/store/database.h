// The SQLite database, with bisect's own errors.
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

  [[nodiscard]] std::string damage_advice() const;

 private:
  void explaining_errors(const std::function<void()>& work) const;

  fs::path file_;
  std::shared_ptr<SQLite::Database> connection_;
};

}  // namespace bisect
