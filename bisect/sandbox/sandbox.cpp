#include "bisect/sandbox/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <re2/re2.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>
#include <thread>

#include "bisect/base/clock.h"
#include "bisect/base/disk_space.h"
#include "bisect/base/host.h"
#include "bisect/base/interrupt.h"
#include "bisect/sandbox/back_end.h"
#include "bisect/sandbox/mirror.h"

namespace bisect {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessLimits, seconds, memory_bytes, output_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Command, argv, environment, input, output_file, error_file, limits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessResult, ending, code, output, errors, seconds, cpu_seconds)

namespace {

using Message = nlohmann::json;

// The process in the sandbox and bisect outside it talk in CBOR, whose strings may hold any bytes.
void send_message(int socket, const Message& message) {
  std::string bytes;
  Message::to_cbor(message, bytes);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = write(socket, rest.data(), rest.size());
    if (written < 0) return;  // the next `receive_message` tells
    rest.remove_prefix(written);
  }
}

// The two sides take turns, so the stream cannot read ahead into another message. The message has no fields
// if the other side has gone.
Message receive_message(int socket) {
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(fdopen(dup(socket), "rb"), fclose);
  if (!stream) throw MachineError("cannot read from the sandbox: {}", std::strerror(errno));
  return Message::from_cbor(stream.get(), /*strict=*/false, /*allow_exceptions=*/false);
}

// Those that exist, under their real names.
std::vector<fs::path> real_folders(const std::vector<fs::path>& folders) {
  std::vector<fs::path> real;
  for (const auto& folder : folders) {
    if (is_folder(folder)) real.push_back(fs::canonical(folder));
  }
  return real;
}

fs::path repository_round(fs::path folder) {
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_folder(folder / ".git") || is_file(folder / ".git")) return folder;
  }
  return {};
}

Message error_message() {
  try {
    throw;
  } catch (const UsageError& error) {
    return {{"usage", error.what()}};
  } catch (const DiskFull& error) {
    return {{"disk", error.what()}};
  } catch (const std::exception& error) {
    return {{"machine", error.what()}};
  }
}

Message result_in(Message reply) {
  if (reply.contains("result")) return std::move(reply["result"]);
  if (reply.contains("usage")) throw UsageError("{}", reply["usage"].get<std::string>());
  if (reply.contains("disk")) throw DiskFull("{}", reply["disk"].get<std::string>());
  if (reply.contains("machine")) throw MachineError("{}", reply["machine"].get<std::string>());
  throw MachineError("the sandbox was ended from outside. The machine may have run out of memory.");
}

// It stops what it has started before it ends, so it is asked to stop and then waited for.
class SandboxProcess {
 public:
  SandboxProcess(pid_t pid, Descriptor socket) : pid_(pid), socket_(std::move(socket)) {}
  SandboxProcess(const SandboxProcess&) = delete;
  SandboxProcess& operator=(const SandboxProcess&) = delete;
  ~SandboxProcess() {
    kill(pid_, SIGTERM);
    socket_ = Descriptor();
    waitpid(pid_, nullptr, 0);
  }

  Message reply(const std::function<void()>& on_tick) {
    while (true) {
      const Stopwatch watch;
      for (pollfd ready{socket_.get(), POLLIN, 0}; poll(&ready, 1, 20) <= 0;) {
        throw_if_interrupted();
        if (on_tick) on_tick();
      }
      count_as_waited(watch.seconds());
      Message message = receive_message(socket_.get());
      if (!message.contains("run")) return message;
      send_message(socket_.get(), {{"result", run_process(message["run"].get<Command>())}});
    }
  }

 private:
  pid_t pid_;
  Descriptor socket_;
};

}  // namespace

fs::path Inside::original_of(const fs::path& path) const {
  if (mirror.empty() || !path.string().starts_with(mirror.string() + "/")) return path;
  return path.string().substr(mirror.string().size());
}

ProcessResult Inside::run_outside(const Command& command) const {
  send_message(socket, {{"run", command}});
  return result_in(receive_message(socket));
}

bool Inside::is_kept(const fs::path& path) const {
  std::error_code loops;
  const fs::path real = fs::weakly_canonical(path.parent_path(), loops);
  return lies_in(real, kept) && !is_within(real, own.parent_path());
}

// The error's text ends a message or stands before a path, and is not just quoted in a line of source.
void Inside::throw_if_refused(std::string_view output) const {
  static const RE2 refused(
      fmt::format(R"((?m)^(.*(?:: '?|\] )(?:{})(?:'?|: .*| \[.*| \(os error \d+\))\r?)$)",
                  chosen_back_end().refusal),
      RE2::Latin1);
  if (std::string line; RE2::PartialMatch(output, refused, &line)) throw_refusal(line);
}

void Inside::throw_refusal(const std::string& what) const {
  throw MachineError(
      "the test wrote where its sandbox does not let it: {}\nHave it write to a file of your own in the "
      "current folder, or under $TMPDIR. To allow a folder, and keep what is written there, add --writable "
      "DIR.{}",
      shorten(trim(printable(mirror.empty() ? what : replace_all(what, mirror.string(), ""))), 300),
      contains(what, "/") ? "" : " Shared memory is in /dev/shm.");
}

Sandbox::Sandbox(SandboxPlan plan, const fs::path& scratch)
    : plan_(std::move(plan)), scratch_(fs::canonical(scratch)) {
  if (!plan_.folder.empty()) plan_.folder = fs::canonical(plan_.folder);
  plan_.thrown_away.insert(plan_.thrown_away.end(),
                           {plan_.folder, repository_round(plan_.folder), "/tmp", "/var/tmp", "/dev/shm"});
  for (const char* name : {"HOME", "TMPDIR", "XDG_CACHE_HOME"})
    plan_.thrown_away.emplace_back(environment_variable(name));
  plan_.thrown_away.emplace_back(with_home("~/.cache"));
  plan_.thrown_away = real_folders(plan_.thrown_away);
  plan_.kept.push_back(scratch_);
  plan_.kept = real_folders(plan_.kept);
}

void Sandbox::enter(Inside& inside) const {
  const fs::path changes = scratch_ / "changes";
  inside.shared = changes / "work";
  inside.own = scratch_ / "own";
  inside.kept = plan_.kept;
  inside.is_prepared = plan_.goes_on || is_folder(scratch_ / "prepared");
  inside.folder = plan_.folder.empty() ? inside.shared : plan_.folder;
  for (const auto& folder : {inside.shared, inside.own / "tmp"}) fs::create_directories(folder);
  const auto set = [](const char* name, const fs::path& value) { setenv(name, value.c_str(), 1); };
  set("TMPDIR", inside.own / "tmp");
  if (plan_.is_open) return;

  // Git would otherwise climb from here into a repository that happens to hold bisect's cache.
  set("GIT_CEILING_DIRECTORIES", scratch_.string() + ":" + environment_variable("GIT_CEILING_DIRECTORIES"));
  const BackEnd& back_end = chosen_back_end();
  const bool is_in_place = back_end.confine({plan_.folder, plan_.thrown_away, plan_.kept, changes});
  if (back_end.misses_attributes) inside.calls.guard_attributes_outside(plan_.kept);
  if (is_in_place) return;

  inside.mirror = changes / "root";
  const std::vector<fs::path> home = real_folders({environment_variable("HOME")});
  if (!is_folder(inside.mirror))
    make_mirror(inside.mirror, plan_.folder, home.empty() ? fs::path() : home[0], plan_.kept);
  if (!plan_.folder.empty()) inside.folder = inside.mirror / plan_.folder.relative_path();
  if (!home.empty()) set("HOME", inside.mirror / home[0].relative_path());
  if (!environment_variable("XDG_CACHE_HOME").empty()) set("XDG_CACHE_HOME", inside.own / "tmp");
  set("CLANG_MODULE_CACHE_PATH", inside.own / "tmp");
}

void Sandbox::serve(const Work& work, int socket, pid_t parent) const {
  Inside inside{.socket = socket};
  try {
    adopt_orphans();
    enter(inside);
    fs::current_path(inside.folder);
    // The watchdog, which ends the programs of a bisect that was killed, waits until this process has gone.
    std::thread([parent] {
      while (getppid() == parent) std::this_thread::sleep_for(std::chrono::milliseconds(10));
      _exit(1);
    }).detach();
    try {
      send_message(socket, {{"result", work(inside)}});
    } catch (const std::exception& error) {
      if (!plan_.is_open && !contains(error.what(), "--writable")) inside.throw_if_refused(error.what());
      throw;
    }
  } catch (const std::exception&) {
    send_message(socket, error_message());
  }
  _exit(0);
}

Message Sandbox::run(const Work& work, const std::function<void()>& on_tick) {
  chosen_back_end();  // here, so that the choice is made only once
  require_room({scratch_});
  remove_tree(scratch_ / "own");
  if (!plan_.goes_on) remove_tree(scratch_ / "changes");
  // An overlay notes what was deleted in special files and attributes, which cp keeps.
  if (is_folder(scratch_ / "prepared")) output_of({"cp", "-a", "prepared", "changes"}, scratch_);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw MachineError("cannot make a socket: {}", std::strerror(errno));
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  Descriptor ours(ends[0]);
  Descriptor theirs(ends[1]);
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) throw MachineError("cannot start the sandbox: {}", std::strerror(errno));
  if (pid == 0) {
    ours = Descriptor();
    serve(work, theirs.get(), parent);
  }
  theirs = Descriptor();
  Message reply = SandboxProcess(pid, std::move(ours)).reply(on_tick);
  throw_if_interrupted();
  return result_in(std::move(reply));
}

void Sandbox::keep_as_preparation() {
  make_writable(scratch_ / "changes");
  fs::rename(scratch_ / "changes", scratch_ / "prepared");
}

ProcessResult run_in_sandbox(const Command& command, const SandboxPlan& plan, const fs::path& scratch) {
  const ScratchFolder folder(scratch);
  const auto work = [&](Inside& inside) -> Message {
    Command confined = command;
    if (confined.folder.empty()) confined.folder = inside.folder;
    confined.on_tick = nullptr;
    confined.end_strays = true;
    inside.calls.start(nullptr);
    return run_process(confined);
  };
  return Sandbox(plan, folder.path()).run(work, command.on_tick);
}

fs::path writable_folder(const std::string& name) {
  if (!is_folder(with_home(name)))
    throw UsageError("{} is to be writable, but there is no such folder. Make it first.", name);
  return fs::canonical(with_home(name));
}

std::vector<fs::path> writable_folders() {
  std::vector<fs::path> folders;
  for (const auto& name : split(environment_variable("BISECT_WRITABLE"), ':'))
    folders.push_back(writable_folder(name));
  return folders;
}

}  // namespace bisect
