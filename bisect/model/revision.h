#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bisect {

// A commit, or an installed release. A release has only an id, such as "16.0.6".
struct Revision {
  std::string id;
  std::string tree;
  std::vector<std::string> parents;
  std::string subject;
  std::string message;
  std::string author;
  std::string email;
  std::int64_t time = 0;  // when it was committed

  [[nodiscard]] bool is_commit() const { return !tree.empty(); }
};

// Abbreviates a commit's hash; a release's name stays whole.
inline std::string short_id(const std::string& id) {
  return id.size() == 40 && id.find_first_not_of("0123456789abcdef") == std::string::npos ? id.substr(0, 12)
                                                                                          : id;
}

}  // namespace bisect
