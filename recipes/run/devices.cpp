#include "recipes/run/devices.h"

#include "bisect/base/error.h"
#include "bisect/base/host.h"

namespace bisect {
namespace {

constexpr std::string_view arrival_mark = "bisect: the step has arrived\n";
constexpr int connection_lost_status = 255;  // ssh's

bool lists_a_device(const Words& argv, const std::string& sign) {
  if (!find_program(argv[0])) return false;
  const ProcessResult result = run_process({.argv = argv, .limits = {.seconds = 60}});
  return result.ok() && contains(result.output, sign);
}

bool detect(const std::string& device) {
  if (device == "metal") return !host_uses_elf();
  if (device == "cuda") return lists_a_device({"nvidia-smi", "-L"}, "GPU ");
  if (device == "amdgpu") return lists_a_device({"rocminfo"}, "gfx");
  if (device == "vulkan") return lists_a_device({"vulkaninfo", "--summary"}, "deviceName");
  if (find_program("clinfo")) return lists_a_device({"clinfo", "-l"}, "Device #");
  return !host_uses_elf() || !list_folder("/etc/OpenCL/vendors").empty();
}

}  // namespace

const Words& device_names() {
  static const Words names{"metal", "cuda", "opencl", "amdgpu", "vulkan"};
  return names;
}

bool has_device(const std::string& device) {
  if (const std::string listed = environment_variable("BISECT_DEVICES"); !listed.empty())
    return has(split(replace_all(listed, " ", ","), ','), device);
  static std::map<std::string, bool> detected;
  if (!detected.contains(device)) detected[device] = detect(device);
  return detected.at(device);
}

void send_through(const Words& via, const Step& step, const fs::path& archive, Command& command) {
  Step bare{.argv = step.argv, .environment = step.environment};
  if (command.input != "/dev/null") {
    bare.input = ".bisect-input";
    fs::copy_file(command.input, command.folder / bare.input, fs::copy_options::overwrite_existing);
  }
  output_of({"tar", "-chf", archive, "."}, command.folder);
  const std::string script = fmt::format(
      R"(d=$(mktemp -d) && cd "$d" && tar -xf - && printf {} >&2 && {}{}; s=$?; cd /; rm -rf "$d"; exit $s)",
      shell_quote(replace_all(std::string(arrival_mark), "\n", "\\n")), steps_text({bare}),
      step.merge_errors ? " 2>&1" : "");
  command.argv = via;
  command.argv.push_back("sh -c " + shell_quote(script));  // the login shell may be any
  command.input = archive;
  command.merge_errors = false;
}

void check_arrival(const Words& via, ProcessResult& result) {
  const size_t mark = result.errors.find(arrival_mark);
  if (mark == std::string::npos ||
      (result.ending == Ending::exited && result.code == connection_lost_status)) {
    throw MachineError("--run-via {} did not run the step to its end: {}", shell_quote(shell_join(via)),
                       shorten(trim(replace_all(result.errors, arrival_mark, "")), 500));
  }
  result.errors.erase(0, mark + arrival_mark.size());
}

}  // namespace bisect
