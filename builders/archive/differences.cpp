#include "builders/archive/differences.h"

#include <zstd.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "bisect/base/error.h"

namespace bisect {
namespace {

// The first level whose parser finds the short runs between the addresses that a link has shifted. Its
// differences are a third smaller than those of level 9.
constexpr int zstd_level = 16;

constexpr int smallest_window = 10;
constexpr int largest_window = 31;

}  // namespace

std::string pack_file(const std::string& content, const std::string& base) {
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> packer(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_compressionLevel, zstd_level);
  if (!base.empty()) {
    const int window = int(std::bit_width(base.size() + content.size()));
    ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_windowLog,
                           std::clamp(window, smallest_window, largest_window));
    ZSTD_CCtx_setParameter(packer.get(), ZSTD_c_enableLongDistanceMatching, 1);
    ZSTD_CCtx_refPrefix(packer.get(), base.data(), base.size());
  }
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  const size_t size =
      ZSTD_compress2(packer.get(), frame.data(), frame.size(), content.data(), content.size());
  if (ZSTD_isError(size) != 0) throw MachineError("cannot compress a file: {}", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

size_t largest_frame_for(size_t bytes) { return ZSTD_compressBound(bytes); }

std::optional<std::string> unpack_file(const std::string& frame, const std::string& base, size_t most_bytes) {
  // Both of its error codes are larger than any file.
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > most_bytes) return std::nullopt;
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> unpacker(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_refPrefix(unpacker.get(), base.data(), base.size());
  std::string content(size, '\0');
  const size_t made =
      ZSTD_decompressDCtx(unpacker.get(), content.data(), content.size(), frame.data(), frame.size());
  return made == size ? std::optional(std::move(content)) : std::nullopt;
}

}  // namespace bisect
