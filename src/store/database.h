// A thin, owning wrapper round SQLite.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

struct sqlite3;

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
  fs::path file_;
  std::shared_ptr<sqlite3> connection_;
};

}  // namespace bisect
