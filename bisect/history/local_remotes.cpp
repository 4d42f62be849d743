#include "bisect/history/local_remotes.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/host.h"

namespace bisect {
namespace {

std::string config_string(const std::string& text) {
  return '"' + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

// A build may use another protocol than the user did.
Words spellings_of(const std::string& address) {
  static const RE2 hosted(R"((?:(?:https?|ssh|git)://(?:[^/]*@)?([\w.-]+)/|\w+@([\w.-]+):)(.+))");
  std::string host;
  std::string ssh_host;
  std::string path;
  if (!RE2::FullMatch(address, hosted, &host, &ssh_host, &path))
    return {address, address.starts_with('/') ? "file://" + address : replace_all(address, "file://", "")};
  host += ssh_host;
  return {address, fmt::format("https://{}/{}", host, path), fmt::format("ssh://git@{}/{}", host, path),
          fmt::format("git@{}:{}", host, path)};
}

// git goes by the start of an address, and takes the longest rule. So "re2c" is kept from becoming "re2".
void add_rules(const std::string& address, const std::string& target,
               std::map<std::string, std::string>& rules) {
  rules[address] = rules[address + "/.git"] = target;
  for (const char next : std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"))
    rules.emplace(address + next, address + next);
}

std::map<std::string, std::string> references_of(const Clone& clone) {
  static const RE2 remote_branch("refs/remotes/[^/]+/(.+)");
  std::map<std::string, std::string> references = clone.tags;
  for (const auto& name : clone.repository.references()) {
    std::string branch;
    const auto id = name.starts_with("refs/tags/") ? std::nullopt : clone.repository.rev_parse(name);
    if (id && name.starts_with("refs/heads/")) references[name] = *id;
    if (id && RE2::FullMatch(name, remote_branch, &branch) && branch != "HEAD")
      references.emplace("refs/heads/" + branch, *id);
  }
  return references;
}

void write_remote(const Clone& clone, const fs::path& folder, const fs::path& objects,
                  const std::string& wanted) {
  auto references = references_of(clone);
  const std::string head = wanted.empty() ? clone.repository.rev_parse("HEAD").value_or("") : wanted;
  if (!head.empty()) references["refs/heads/bisect-pin"] = head;
  if (!wanted.empty()) references["refs/tags/" + tag_for(wanted)] = wanted;
  std::string packed;
  for (const auto& [name, id] : references) packed += fmt::format("{} {}\n", id, name);
  const fs::path users = clone.repository.common_folder();
  fs::create_directories(folder / "refs");
  write_file(folder / "packed-refs", packed);
  write_file(folder / "HEAD", "ref: refs/heads/bisect-pin\n");
  write_file(folder / "config", "[core]\n\tbare = true\n[uploadpack]\n\tallowAnySHA1InWant = true\n");
  write_file(folder / "objects/info/alternates",
             fmt::format("{}\n{}\n", (users / "objects").string(), objects.string()));
  fs::remove(folder / "shallow");
  if (clone.repository.is_shallow()) fs::copy(users / "shallow", folder);
}

}  // namespace

Environment serve_locally(const std::vector<LocalRemote>& remotes, const fs::path& folder,
                          const fs::path& objects, const std::map<std::string, std::string>& wanted) {
  std::map<std::string, std::string> rules;
  for (const auto& [clone, more] : remotes) {
    // It could not give the files that it lacks, so the build must go to the real remote.
    if (clone.repository.partial() != nullptr) continue;
    const fs::path root = clone.repository.root();
    const std::string stem = folder / blob_id_of(root.string()).substr(0, 12) / "remote";
    write_remote(clone, stem + ".git", objects, wanted.contains(root) ? wanted.at(root) : "");
    std::set<std::string> addresses = more;
    addresses.insert(clone.addresses.begin(), clone.addresses.end());
    for (const auto& address : addresses) {
      for (const auto& spelling : spellings_of(address)) add_rules(spelling, stem, rules);
    }
  }
  if (rules.empty()) return {};
  std::string config;
  for (const auto& [address, target] : rules)
    config += fmt::format("[url {}]\n\tinsteadOf = {}\n", config_string(target), config_string(address));
  write_file(folder / "config", config);
  size_t count = 0;
  RE2::FullMatch(environment_variable("GIT_CONFIG_COUNT"), R"((\d+))", &count);
  return {{"GIT_CONFIG_COUNT", std::to_string(count + 1)},
          {fmt::format("GIT_CONFIG_KEY_{}", count), "include.path"},
          {fmt::format("GIT_CONFIG_VALUE_{}", count), folder / "config"}};
}

}  // namespace bisect
