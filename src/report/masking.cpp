#include "src/report/masking.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <set>

#include "bisect/base/host.h"
#include "bisect/base/secrets.h"
#include "bisect/base/text.h"

namespace bisect {
namespace {

// Its groups are what stands before the folder, and what follows it.
std::string folder_pattern(const std::string& folders) {
  return R"((^|[^\w./~-]|-[A-Za-z])(?:)" + folders + R"()(/|$|[^\w.-]))";
}

// It matches nothing if there is none.
std::string own_home_pattern() {
  const std::string own = environment_variable("HOME");
  return own.size() > 1 ? RE2::QuoteMeta(own.ends_with('/') ? own.substr(0, own.size() - 1) : own)
                        : R"([^\x00-\xff])";
}

// A list of texts may be a command, in which an option's value is the next word.
void mask_words(Report& list) {
  if (std::ranges::all_of(list, [](const Report& item) { return item.is_string(); }))
    list = masked(list.get<Words>());
}

void clean(Report& value) {
  static const RE2 any_home(folder_pattern(own_home_pattern() + R"(|/(?:home|Users)/[\w.-]+)"), RE2::Latin1);
  // These hold whole files.
  static const std::set<std::string> inputs{"text", "hex", "content", "patch", "expected_output"};
  if (value.is_array()) {
    mask_words(value);
    for (auto& item : value) clean(item);
  } else if (value.is_object()) {
    for (auto& [key, item] : value.get_ref<Report::object_t&>()) {
      if (item.is_string() && inputs.contains(key) && why_private(item).empty()) continue;
      if (item.is_string() && is_secret(key, item)) item = secret_mask;
      clean(item);
    }
  } else if (value.is_string()) {
    auto& text = value.get_ref<std::string&>();
    text = masked(std::move(text));
    if (contains(text, "/")) RE2::GlobalReplace(&text, any_home, "\\1~\\2");
  }
}

void leave_out_of_build(Report& holder) {
  if (!field(holder, "build").is_object()) return;
  Report& build = holder["build"];
  build["command"] = nullptr;
  build["command_left_out"] = true;
  if (!build.contains("instructions")) return;
  for (Report& line : build["instructions"]) {
    // This is the line that UserCommand::by_hand has written in every release.
    if (line.get<std::string>().starts_with("sh -c "))
      line = fmt::format(R"(sh -c "${{{}:?}}")", build_command_variable);
  }
}

void leave_out_of_failure(Report& holder) {
  if (field(holder, "build_failure").is_object()) holder["build_failure"]["command"] = nullptr;
}

}  // namespace

Report without_secrets(Report report) {
  clean(report);
  return report;
}

std::string with_homes(std::string text, const std::string& home) {
  static const RE2 masked(R"((^|[^\w./~-]|-[A-Za-z])~/)", RE2::Latin1);
  RE2::GlobalReplace(&text, masked, "\\1" + replace_all(home, "\\", "\\\\") + "/");
  return text;
}

std::string why_private(const std::string& content) {
  static const RE2 own_home(folder_pattern(own_home_pattern()), RE2::Latin1);
  if (masked(content) != content) return "it seems to hold a secret";
  return RE2::PartialMatch(content, own_home) ? "it names a home folder" : "";
}

Report for_publishing(Report report, BuildCommand command) {
  if (command == BuildCommand::published) return report;
  leave_out_of_failure(report);  // of a suite's tip
  if (!has(Words{"script", "prebuilt"}, text_of(field(report, "build"), "builder"))) return report;
  leave_out_of_build(report);
  for (Report& outermost : report["findings"]) {
    for (Report* finding : with_those_inside(outermost)) leave_out_of_build(*finding);
  }
  for (Report& probe : report["probes"]) leave_out_of_failure(probe);
  return report;
}

}  // namespace bisect
