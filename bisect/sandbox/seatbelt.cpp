// macOS: the sandbox of `sandbox-exec` refuses writes outside the kept folders.
//
// The profile has the form that Bazel gives to `sandbox-exec`. It is applied as Nix applies its own, by the
// call behind that program, because the work is a function of this process.
#include "bisect/sandbox/back_end.h"

#ifdef __APPLE__
#include "bisect/base/error.h"
#include "bisect/base/text.h"

extern "C" int sandbox_init_with_parameters(const char* profile, std::uint64_t flags,
                                            const char* const* parameters, char** error);

namespace bisect {
namespace {

// The last rule that matches wins. Apple's compilers complain unless xcrun can note where they are.
constexpr const char* profile_start = R"((version 1)
(allow default)
(deny file-write*)
(allow file-write-data (subpath "/dev"))
(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db"))
)";

bool confine_by_seatbelt(const Walls& walls) {
  // Paths go in as parameters, so that none is read as part of the profile.
  std::string profile = profile_start;
  Words parameters;
  for (const auto& folder : walls.kept) {
    const std::string name = fmt::format("KEPT_{}", parameters.size() / 2);
    profile += fmt::format("(allow file-write* (subpath (param \"{}\")))\n", name);
    append(parameters, {name, folder});
  }
  std::vector<const char*> list;
  for (const auto& word : parameters) list.push_back(word.c_str());
  list.push_back(nullptr);
  if (char* error = nullptr; sandbox_init_with_parameters(profile.c_str(), 0, list.data(), &error) != 0) {
    throw MachineError("macOS refused the sandbox: {}. Inside another sandbox, set BISECT_SANDBOX=copy.",
                       error == nullptr ? "it gave no reason" : error);
  }
  return false;
}

}  // namespace

BackEnd seatbelt_back_end() {
  return {"seatbelt", "a clone of the current folder, with the sandbox of macOS refusing writes elsewhere",
          "Read-only file system|Operation not permitted", [] { return true; }, confine_by_seatbelt};
}

}  // namespace bisect
#endif
