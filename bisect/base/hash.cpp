#include "bisect/base/hash.h"

#include <xxhash.h>

#include <fstream>
#include <vector>

#include "bisect/base/error.h"

namespace bisect {

Hasher::Hasher() : state_(XXH3_createState(), XXH3_freeState) { XXH3_128bits_reset(state_.get()); }

Hasher& Hasher::add(std::string_view part) {
  const std::uint64_t size = part.size();
  XXH3_128bits_update(state_.get(), &size, sizeof size);
  XXH3_128bits_update(state_.get(), part.data(), part.size());
  return *this;
}

Hasher& Hasher::add_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(1 << 16);
  while (file.read(block.data(), std::ssize(block)) || file.gcount() > 0) {
    add({block.data(), static_cast<size_t>(file.gcount())});
  }
  if (!file.eof()) throw MachineError("cannot read {}", path.string());
  return add("");
}

std::string Hasher::hex() const {
  const XXH128_hash_t digest = XXH3_128bits_digest(state_.get());
  return fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
}

}  // namespace bisect
