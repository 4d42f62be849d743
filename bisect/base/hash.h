#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace bisect {

// Builds a 128-bit cache key. Parts are length-prefixed, so ("ab", "c") differs from ("a", "bc").
class Hasher {
 public:
  Hasher();
  Hasher& add(std::string_view part);
  Hasher& add_file(const std::filesystem::path& path);

  template <typename Range>
  Hasher& add_all(const Range& parts) {
    add(std::to_string(std::size(parts)));
    for (const auto& part : parts) add(part);
    return *this;
  }

  [[nodiscard]] std::string hex() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

}  // namespace bisect
