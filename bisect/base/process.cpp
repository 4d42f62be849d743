#include "bisect/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "bisect/base/clock.h"
#include "bisect/base/disk_space.h"
#include "bisect/base/error.h"
#include "bisect/base/host.h"
#include "bisect/base/interrupt.h"
#include "bisect/base/watchdog.h"

namespace bisect {
namespace {

constexpr size_t kept_bytes = 1 << 20;  // at each end of a stream
constexpr double tick_seconds = 0.1;
constexpr double grace_seconds = 0.7;

double seconds_waited = 0;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw MachineError("cannot make a pipe: {}", std::strerror(errno));
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
  Descriptor reader;
  Descriptor writer;
};

// One output stream of the child.
class Capture {
 public:
  Capture(Descriptor source, const fs::path& copy, std::function<void(std::string_view)> on_line)
      : source_(std::move(source)), on_line_(std::move(on_line)) {
    if (!copy.empty()) copy_ = Descriptor::open(copy, O_WRONLY | O_CREAT | O_APPEND);
    fcntl(source_.get(), F_SETFL, O_NONBLOCK);
  }

  [[nodiscard]] int descriptor() const { return source_.get(); }
  [[nodiscard]] std::uintmax_t total() const { return total_; }

  // Where the middle is left out, so are the two lines that were cut, which would read as other messages.
  [[nodiscard]] std::string text() const {
    if (total_ <= 2 * kept_bytes) return head_ + tail_;
    const size_t resumes = std::min(tail_.find('\n', tail_.size() - kept_bytes), tail_.size());
    return head_.substr(0, head_.rfind('\n') + 1) + "[...]" + tail_.substr(resumes);
  }

  // False when there was nothing to read.
  bool pump() {
    if (source_.get() < 0) return false;
    const ssize_t size = read(source_.get(), block_.data(), block_.size());
    if (size == 0) source_ = Descriptor();
    if (size <= 0) return false;
    const std::string_view data(block_.data(), size);
    keep(data);
    if (copy_.get() >= 0) copy(data);
    if (on_line_) announce(data);
    return true;
  }

 private:
  void keep(std::string_view data) {
    total_ += data.size();
    const size_t for_head = std::min(data.size(), kept_bytes - head_.size());
    head_ += data.substr(0, for_head);
    tail_ += data.substr(for_head);
    if (tail_.size() > 2 * kept_bytes) tail_.erase(0, tail_.size() - kept_bytes);
  }

  void copy(std::string_view data) {
    while (!data.empty()) {
      const ssize_t written = write(copy_.get(), data.data(), data.size());
      if (written < 0) throw MachineError("cannot save a program's output: {}", std::strerror(errno));
      data.remove_prefix(written);
    }
  }

  void announce(std::string_view data) {
    for (size_t end = data.find('\n'); end != std::string_view::npos; end = data.find('\n')) {
      on_line_(line_.append(data.substr(0, end)));
      line_.clear();
      data.remove_prefix(end + 1);
    }
    if (line_.size() < kept_bytes) line_ += data;
  }

  Descriptor source_;
  Descriptor copy_;
  std::function<void(std::string_view)> on_line_;
  std::vector<char> block_ = std::vector<char>(1 << 16);
  std::string head_;
  std::string tail_;
  std::string line_;
  std::uintmax_t total_ = 0;
};

// The child leads a session. It is reaped last, which keeps its id from being reused while signals are sent.
class Child {
 public:
  Child(std::vector<pid_t> elders, pid_t pid) : elders_(std::move(elders)), pid_(pid) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ < 0) return;
    stop();
    reap();
  }

  [[nodiscard]] bool finished() const {
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return true;
    return info.si_pid != 0 && info.si_code != CLD_TRAPPED;  // the sandbox may be tracing it for a moment
  }

  [[nodiscard]] std::uintmax_t memory_in_use() const {
    std::uintmax_t sum = 0;
    for (const pid_t member : session_members(pid_)) sum += resident_bytes(member).value_or(0);
    return sum;
  }

  // SIGTERM first: Ninja and Make then stop their compilers and remove the partial outputs.
  void stop() const {
    kill(-pid_, SIGTERM);
    for (const Stopwatch watch; !session_members(pid_).empty() && watch.seconds() < grace_seconds;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    kill_all();
  }

  // What has left the session is found among the orphans that this process has adopted meanwhile.
  void kill_all() const {
    kill_session(pid_);
    for (int round = 0, ended = 1; ended > 0 && round < 100; ++round) {
      ended = 0;
      for (const pid_t stray : orphans()) {
        kill(stray, SIGKILL);
        ended += waitpid(stray, nullptr, 0) == stray ? 1 : 0;
      }
    }
  }

  // Each link by mold leaves one, and until it is reaped it counts against the limit on processes.
  void reap_orphans() const {
    for (const pid_t orphan : orphans()) waitpid(orphan, nullptr, WNOHANG);
  }

  int reap() {
    int status = 0;
    watch_session(0);
    waitpid(std::exchange(pid_, -1), &status, 0);
    return status;
  }

 private:
  [[nodiscard]] std::vector<pid_t> orphans() const {
    std::vector<pid_t> children = own_children();
    std::erase_if(children, [&](pid_t child) { return child == pid_ || has(elders_, child); });
    return children;
  }

  std::vector<pid_t> elders_;  // children from before it, such as a daemon that a build started
  pid_t pid_;
};

[[noreturn]] void become(const Command& command, std::array<int, 3> streams, int failure_pipe) {
  setsid();
  watch_session(getpid());
  bear_watchdogs_mark();
  stop_with_parent();
  for (const int signal : {SIGPIPE, SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  for (int target = 0; target < 3; ++target) dup2(streams.at(target), target);
  for (const auto& name : command.unset) unsetenv(name.c_str());
  for (const auto& [name, value] : command.environment) setenv(name.c_str(), value.c_str(), 1);
  if (!command.folder.empty()) setenv("PWD", command.folder.c_str(), 1);

  std::vector<char*> argv;
  for (const auto& word : command.argv) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  if (command.folder.empty() || chdir(command.folder.c_str()) == 0) execvp(argv[0], argv.data());
  const int error = errno;
  _exit(write(failure_pipe, &error, sizeof error) > 0 ? 127 : 126);
}

pid_t spawn(const Command& command, Descriptor output, Descriptor errors) {
  const Descriptor input = Descriptor::open(command.input, O_RDONLY);
  Pipe failure;
  const pid_t pid = fork();
  if (pid < 0) throw MachineError("cannot start {}: {}", command.argv.at(0), std::strerror(errno));
  if (pid == 0) {
    become(command, {input.get(), output.get(), command.merge_errors ? output.get() : errors.get()},
           failure.writer.get());
  }
  failure.writer = Descriptor();
  int error = 0;
  if (read(failure.reader.get(), &error, sizeof error) > 0) {
    watch_session(0);
    waitpid(pid, nullptr, 0);
    throw MachineError("cannot start {}: {}", command.argv.at(0), std::strerror(error));
  }
  return pid;
}

// Returns when the child has ended (as `exited`) or has passed a limit.
Ending watch(const Command& command, const Child& child, Capture& output, Capture& errors) {
  const ProcessLimits& limits = command.limits;
  const Stopwatch watch;
  double next_tick = tick_seconds;
  while (!child.finished()) {
    throw_if_interrupted();
    std::array<pollfd, 2> streams{{{output.descriptor(), POLLIN, 0}, {errors.descriptor(), POLLIN, 0}}};
    poll(streams.data(), streams.size(), output.descriptor() < 0 && errors.descriptor() < 0 ? 1 : 20);
    output.pump();
    errors.pump();
    if (limits.output_bytes > 0 && output.total() + errors.total() > limits.output_bytes) {
      return Ending::too_much_output;
    }
    const double granted = command.seconds_granted ? command.seconds_granted() : 0;
    if (limits.seconds > 0 && watch.seconds() > limits.seconds + granted && !child.finished())
      return Ending::out_of_time;
    if (watch.seconds() < next_tick) continue;
    next_tick = watch.seconds() + tick_seconds;
    child.reap_orphans();
    require_room(command.writes_to);
    if (command.on_tick) command.on_tick();
    if (limits.memory_bytes > 0 && child.memory_in_use() > limits.memory_bytes) return Ending::out_of_memory;
  }
  return Ending::exited;
}

}  // namespace

ProcessResult run_process(const Command& command) {
  throw_if_interrupted();
  require_room(command.writes_to);
  Pipe output_pipe;
  Pipe error_pipe;
  Capture output(std::move(output_pipe.reader), command.output_file, command.on_line);
  Capture errors(std::move(error_pipe.reader), command.error_file, nullptr);
  const Stopwatch stopwatch;
  std::vector<pid_t> elders = own_children();
  std::erase_if(elders, [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) == pid; });
  Child child(std::move(elders), spawn(command, std::move(output_pipe.writer), std::move(error_pipe.writer)));

  ProcessResult result;
  result.ending = watch(command, child, output, errors);
  result.seconds = stopwatch.seconds();
  count_as_waited(result.seconds);
  if (result.ending == Ending::out_of_time) {
    child.stop();
  } else if (result.ending != Ending::exited || command.end_strays) {
    child.kill_all();
  }
  // Bounded, because a process that left the session may still be writing.
  for (Capture* stream : {&output, &errors}) {
    for (int blocks = 0; blocks < 32 && stream->pump();) ++blocks;
  }
  const double cpu_before = children_cpu_seconds();
  const int status = child.reap();
  result.cpu_seconds = children_cpu_seconds() - cpu_before;
  throw_if_interrupted();
  require_room(command.writes_to);

  if (result.ending == Ending::exited) {
    if (WIFSIGNALED(status)) result.ending = Ending::signalled;
    result.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  }
  result.output = output.text();
  result.errors = errors.text();
  return result;
}

std::string output_of(const Words& argv, const fs::path& folder) {
  std::string output;
  const ProcessResult result =
      run_process({.argv = argv, .folder = folder, .on_line = [&](std::string_view line) {
                     output.append(line) += '\n';
                   }});
  if (!result.ok()) {
    throw MachineError("{} failed: {}", shorten(shell_join(argv), 200), shorten(trim(result.errors), 2000));
  }
  return output;
}

double children_wall_seconds() { return seconds_waited; }
void count_as_waited(double seconds) { seconds_waited += seconds; }

std::string signal_name(int signal) {
  static const std::map<int, std::string> names = {
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGILL, "SIGILL"},
      {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"}, {SIGTERM, "SIGTERM"}, {SIGTRAP, "SIGTRAP"},
      {SIGINT, "SIGINT"},   {SIGHUP, "SIGHUP"},   {SIGPIPE, "SIGPIPE"}, {SIGXFSZ, "SIGXFSZ"}};
  const auto found = names.find(signal);
  return found == names.end() ? fmt::format("signal {}", signal) : found->second;
}

}  // namespace bisect
