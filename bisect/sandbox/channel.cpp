#include "bisect/sandbox/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "bisect/base/error.h"

namespace bisect {

Channel::Channel(int socket) : socket_(socket) { fcntl(socket, F_SETFD, FD_CLOEXEC); }

std::pair<Channel, Channel> Channel::open() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw MachineError("cannot make a socket: {}", std::strerror(errno));
  return {Channel(ends[0]), Channel(ends[1])};
}

// A message is its size and then CBOR, whose strings may hold any bytes.
void Channel::send(const nlohmann::json& message) const {
  std::string bytes(sizeof(size_t), '\0');
  nlohmann::json::to_cbor(message, bytes);
  const size_t size = bytes.size() - sizeof size;
  std::memcpy(bytes.data(), &size, sizeof size);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = write(socket_.get(), rest.data(), rest.size());
    if (written < 0) return;  // the next `receive` tells
    rest.remove_prefix(written);
  }
}

bool Channel::read_exactly(void* data, size_t size, const std::function<void()>& on_tick) const {
  for (size_t done = 0; done < size;) {
    pollfd ready{socket_.get(), POLLIN, 0};
    if (poll(&ready, 1, 20) <= 0) {
      if (on_tick) on_tick();
      continue;
    }
    const ssize_t count = read(socket_.get(), static_cast<char*>(data) + done, size - done);
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

nlohmann::json Channel::receive(const std::function<void()>& on_tick) const {
  size_t size = 0;
  if (!read_exactly(&size, sizeof size, on_tick)) return nullptr;
  std::string bytes(size, '\0');
  if (!read_exactly(bytes.data(), size, on_tick)) return nullptr;
  return nlohmann::json::from_cbor(bytes);
}

}  // namespace bisect
