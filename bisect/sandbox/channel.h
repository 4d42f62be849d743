// How the process in a sandbox and bisect outside it talk.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "bisect/base/files.h"

namespace bisect {

class Channel {
 public:
  // The two ends. Throws MachineError.
  static std::pair<Channel, Channel> open();

  void send(const nlohmann::json& message) const;

  // Null once the other end has gone. `on_tick` is called many times a second meanwhile.
  [[nodiscard]] nlohmann::json receive(const std::function<void()>& on_tick = nullptr) const;

  void close() { socket_ = Descriptor(); }

 private:
  explicit Channel(int socket);
  bool read_exactly(void* data, size_t size, const std::function<void()>& on_tick) const;

  Descriptor socket_;
};

}  // namespace bisect
