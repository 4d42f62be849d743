#include "builders/stack/pairing_steps.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

namespace bisect {
namespace {

constexpr const char* git_as_anyone = "git -c user.name=bisect -c user.email=bisect@localhost";

std::string for_sed(std::string text) {
  static const RE2 special(R"([][\\/.*^$&])", RE2::Latin1);
  RE2::GlobalReplace(&text, special, R"(\\\0)");
  return text;
}

// `name` is a shell word.
std::string edit_by_hand(const PinPlace& place, const std::string& name) {
  const std::string file = shell_quote(place.file);
  if (place.is_submodule()) return fmt::format("git update-index --cacheinfo 160000 {} {}", name, file);
  const std::string start =
      fmt::format(R"({}s/^\({}\){}/\1)", place.line, for_sed(place.before), for_sed(place.name));
  return fmt::format("sed -i.orig {}{}/ {}", shell_quote(start), name, file);
}

}  // namespace

std::string enter_clone(const Repository& repository, const std::string& commit) {
  const std::string address = repository.web_address();
  return fmt::format(R"sh(cd "$(mktemp -d)" && git clone -q --no-checkout {} . && git checkout -q {})sh",
                     shell_quote(address.empty() ? repository.root().string() : address), commit);
}

std::string carry_by_hand(const Words& commits) {
  return fmt::format("{} cherry-pick {}", git_as_anyone, fmt::join(commits, " "));
}

Words pin_by_hand(const Repository& project, const Host& host, const std::set<std::string>& addresses,
                  size_t& git_settings) {
  if (host.places.empty()) return {enter_clone(project, host.commit)};
  Words lines{R"sh(dependency="$PWD" pinned="$(git rev-parse HEAD)")sh", enter_clone(project, host.commit)};
  for (const auto& [place, name] : host.others)
    lines.push_back(edit_by_hand(place, shell_quote(for_sed(name))));
  for (const PinPlace& place : host.places) {
    lines.push_back(edit_by_hand(place, R"("$pinned")"));
    if (!place.is_submodule()) continue;
    lines.push_back(fmt::format(R"(git clone -q "$dependency" {0} && git -C {0} checkout -q "$pinned")",
                                shell_quote(place.file)));
    return lines;
  }
  for (const auto& address : addresses) {
    for (const char* ending : {"", ".git"}) {
      const size_t number = git_settings++;
      lines.push_back(fmt::format(
          R"(export GIT_CONFIG_COUNT={} GIT_CONFIG_KEY_{}="url.$dependency.insteadOf" GIT_CONFIG_VALUE_{}={})",
          git_settings, number, number, shell_quote(address + ending)));
    }
  }
  return lines;
}

std::string commit_by_hand() { return fmt::format("{} commit -qam 'Move the pin'", git_as_anyone); }

std::string read_pin_by_hand(const PinPlace& place) {
  if (place.is_submodule()) return fmt::format("\"$(git rev-parse {})\"", shell_quote(":" + place.file));
  const char* name = is_hash(place.name) ? R"([0-9a-f]\{7,\})" : "[[:alnum:]][[:alnum:]._+/-]*";
  return fmt::format("\"$(sed -n {} {} | head -n 1)\"",
                     shell_quote(fmt::format(R"(s/^{}\({}\).*/\1/p)", for_sed(place.before), name)),
                     shell_quote(place.file));
}

}  // namespace bisect
