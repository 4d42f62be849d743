#include "bisect/history/resolve.h"

#include <re2/re2.h>

#include <ctime>

#include "bisect/base/error.h"
#include "bisect/base/interrupt.h"
#include "bisect/history/pull_requests.h"

namespace bisect {
namespace {

std::vector<int> numbers_of(const std::string& dotted) {
  std::vector<int> numbers;
  for (const auto& part : split(dotted, '.')) numbers.push_back(std::stoi(part));
  return numbers;
}

// A fresh clone has most branches only as origin/NAME.
std::optional<std::string> find_branch(const Repository& repository, const std::string& name) {
  for (const char* prefix : {"", "origin/", "upstream/"}) {
    if (auto id = repository.rev_parse(prefix + name)) return id;
  }
  const RE2 on_any_remote("refs/remotes/[^/]+/" + RE2::QuoteMeta(name));
  for (const auto& reference : repository.references()) {
    if (RE2::FullMatch(reference, on_any_remote)) return repository.rev_parse(reference);
  }
  return std::nullopt;
}

// Strips a URL or a version line down to the hash or name in it.
std::string unwrap(const std::string& text) {
  static const RE2 commit_url(R"(^\S+(?:/commits?/|/rG|/\+/|[?&]id=)([0-9a-fA-F]{7,40})(?:[/#?.&]\S*)?$)");
  static const RE2 name_url(R"(^https?://\S+?/(?:releases/tag|tree|commits)/([^#?\s]+?)/?(?:[#?]\S*)?$)");
  static const RE2 version_line(R"(version [^\n]*[( ]([0-9a-f]{7,40})\))");
  static const RE2 snapshot(R"(version [^\n]*\+\+\d{8,14}\+([0-9a-f]{7,40})-)");
  static const RE2 phabricator(R"(^rG([0-9a-f]{7,40})$)");
  std::string inner;
  for (const RE2* pattern : {&commit_url, &name_url, &version_line, &snapshot, &phabricator}) {
    if (RE2::PartialMatch(text, *pattern, &inner)) return inner;
  }
  return text;
}

// A day alone means its end. Without an offset the time is UTC, so that it means the same everywhere.
std::optional<std::int64_t> parse_date(const std::string& text) {
  static const RE2 date(
      R"((\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d):(\d\d)(?::(\d\d))?)? ?(?:Z|UTC|([-+]\d\d):?(\d\d))?)");
  std::tm time{};
  std::string hour;
  std::string minute;
  std::string second;
  std::string zone_hours;
  std::string zone_minutes;
  if (!RE2::FullMatch(text, date, &time.tm_year, &time.tm_mon, &time.tm_mday, &hour, &minute, &second,
                      &zone_hours, &zone_minutes)) {
    return std::nullopt;
  }
  const auto number = [](const std::string& digits, int otherwise) {
    return digits.empty() ? otherwise : std::stoi(digits);
  };
  time.tm_year -= 1900;
  const int month = --time.tm_mon;
  time.tm_hour = number(hour, 23);
  time.tm_min = number(minute, 59);
  time.tm_sec = number(second, 59);
  const std::int64_t local = timegm(&time);
  if (time.tm_mon != month) throw UsageError("'{}' is not a date. Write it as YYYY-MM-DD.", text);
  const int offset =
      number(zone_hours, 0) * 60 + (zone_hours.starts_with('-') ? -1 : 1) * number(zone_minutes, 0);
  return local - std::int64_t{offset} * 60;
}

std::string shallow_remedy(const Repository& repository) {
  return "The clone is shallow. Run: " + repository.git_command("fetch --unshallow --tags");
}

std::string commit_at(const Repository& repository, std::int64_t time, const std::string& typed) {
  const Revision revision = main_line_at(repository, time);
  if (revision.time > time) {
    throw UsageError("the history starts at {}, after '{}'. {}", format_time(revision.time), typed,
                     repository.is_shallow() ? shallow_remedy(repository) : "Give a later date.");
  }
  return revision.id;
}

[[noreturn]] void refuse_revision(const Repository& repository, const std::string& text) {
  static const RE2 prefix("^refs/(heads|tags|remotes)/");
  static const RE2 development_version(R"(\d+\.\d+\.\d+(git|svn))");
  static const RE2 local_date(R"(\d\d?[/.]\d\d?[/.]\d{4})");
  if (RE2::PartialMatch(text, development_version)) {
    throw UsageError("'{}' is a development version, which many commits share. Give its hash or a date.",
                     text);
  }
  if (RE2::FullMatch(text, local_date))
    throw UsageError("the date '{}' is ambiguous. Write it as YYYY-MM-DD.", text);
  Words names = repository.references();
  for (auto& name : names) RE2::Replace(&name, prefix, "");
  throw UsageError("there is no revision '{}' in {}.{}", text, repository.root().string(),
                   repository.is_shallow()
                       ? " " + shallow_remedy(repository)
                       : suggestion(text, names) + " If it is newer than this clone, run: " +
                             repository.git_command("fetch --tags"));
}

}  // namespace

std::string main_line(const Repository& repository) {
  for (const char* name : {"main", "master"}) {
    if (auto id = find_branch(repository, name)) return *id;
  }
  if (auto id = repository.rev_parse("HEAD")) return *id;
  throw UsageError("{} has no commits.", repository.root().string());
}

bool is_apples_version(const std::string& text) {
  static const RE2 apples(R"((?i)\bApple ?(clang|LLVM)( version)? \d|\(clang-\d{3,4}\.)", RE2::Latin1);
  return RE2::PartialMatch(text, apples);
}

std::optional<std::vector<int>> parse_version(const std::string& typed) {
  if (is_apples_version(typed))
    throw UsageError(
        "Apple's Clang has version numbers of its own, which name no release or commit of LLVM. Give one of "
        "LLVM's, or a date; `bisect check --toolchain PREFIX` tests Apple's Clang itself.");
  static const RE2 bare(
      R"((?i)\s*(?:llvmorg-|(?:llvm|clang|flang(?:-new)?)[- ]?|v|release/)?(\d{1,3}(?:\.\d{1,4}){0,2})(?:\.x)?\s*)");
  static const RE2 line(
      R"((?:clang|flang(?:-new)?|LLVM|LLD) (?:version )?(\d{1,3}\.\d{1,4}\.\d{1,4})(?:$|\s|-\d))");
  std::string dotted;
  if (RE2::FullMatch(typed, bare, &dotted) || RE2::PartialMatch(typed, line, &dotted))
    return numbers_of(dotted);
  return std::nullopt;
}

std::optional<std::string> find_release(const Repository& repository, const std::vector<int>& version) {
  static const RE2 tag(
      R"(refs/tags/(?:llvmorg-|v|releases/[a-z]+-)?(\d{1,3}(?:\.\d{1,4}){0,3})(?:-rc(\d{1,3}))?)");
  std::map<std::pair<std::vector<int>, int>, std::string> matches;
  for (const auto& reference : repository.references()) {
    std::string dotted;
    std::string candidate;
    if (!RE2::FullMatch(reference, tag, &dotted, &candidate)) continue;
    const std::vector<int> numbers = numbers_of(dotted);
    if (numbers.size() >= version.size() && std::equal(version.begin(), version.end(), numbers.begin())) {
      // A release candidate stands in only for a series, never for the release that was named.
      if (!candidate.empty() && version.size() > 2) continue;
      matches[{numbers, candidate.empty() ? 1000 : std::stoi(candidate)}] = reference;
    }
  }
  return matches.empty() ? std::nullopt : repository.rev_parse(matches.rbegin()->second);
}

Revision main_line_at(const Repository& repository, std::int64_t time) {
  Revision revision = repository.commit(main_line(repository));
  while (revision.time > time && !revision.parents.empty()) {
    throw_if_interrupted();
    revision = repository.commit(revision.parents[0]);
  }
  return revision;
}

std::string resolve_revision(const Repository& repository, const std::string& typed) {
  const std::string text = unwrap(std::string(trim(as_typed(typed))));
  if (text.empty())
    throw UsageError("a revision is empty. Give a hash, a tag, a branch, a version or a date.");
  if (auto id = find_branch(repository, text)) return *id;
  if (auto id = find_pull_request(repository, text)) return *id;
  if (has(Words{"trunk", "main", "master", "tip", "tot"}, lower_case(text))) return main_line(repository);
  if (const auto time = parse_date(text)) return commit_at(repository, *time, text);
  if (auto id = repository.rev_parse("llvmorg-" + text)) return *id;
  if (const auto version = parse_version(text)) {
    if (auto id = find_release(repository, *version)) return *id;
    if (version->size() == 1) {
      if (auto id = find_branch(repository, fmt::format("release/{}.x", version->front()))) return *id;
    }
  }
  refuse_revision(repository, text);
}

}  // namespace bisect
