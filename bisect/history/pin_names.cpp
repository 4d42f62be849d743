#include "bisect/history/pin_names.h"

#include <re2/re2.h>

#include "bisect/history/libgit2.h"
#include "bisect/history/tree_diff.h"
#include "bisect/model/file_kinds.h"

namespace bisect {
namespace {

constexpr std::ptrdiff_t deepest_setup_folder = 3;

std::string bare_address(std::string address) {
  static const RE2 ending(R"((/?\.git)?/*$)", RE2::Latin1);
  RE2::Replace(&address, ending, "");
  return address;
}

std::string last_part_of(const std::string& address) {
  return lower_case(address.substr(address.find_last_of("/:") + 1));
}

// "refs/tags/release/1.2" holds the tag "release/1.2".
size_t start_of_name(std::string_view word, const std::vector<Clone>& clones) {
  size_t start = 0;
  const auto is_tag = [&](const Clone& clone) {
    return clone.tags.contains("refs/tags/" + std::string(word.substr(start)));
  };
  while (std::none_of(clones.begin(), clones.end(), is_tag)) {
    const size_t slash = word.find('/', start);
    if (slash == std::string_view::npos)
      return word.find_first_of("0123456789", start) == std::string_view::npos ? word.size() : start;
    start = slash + 1;
  }
  return start;
}

}  // namespace

Clone::Clone(Repository its) : repository(std::move(its)), tags(repository.tags()) {
  addresses = repository.remotes();
  addresses.push_back(repository.root());
  for (auto& address : addresses) {
    address = bare_address(address);
    names.insert(last_part_of(address));
  }
}

std::string Clone::commit_named(const std::string& name) const {
  if (tags.contains("refs/tags/" + name)) return repository.rev_parse("refs/tags/" + name).value_or("");
  git_oid start;
  git::Commit commit;
  if (!is_hash(name) || git_oid_fromstrn(&start, name.data(), name.size()) != 0 ||
      git_commit_lookup_prefix(commit.out(), repository.handle(), &start, name.size()) != 0)
    return "";
  return git::hex_of(git_commit_id(commit.get()));
}

bool Clone::is_named_in(const std::string& text) const {
  const std::string plain = replace_all(lower_case(text), "_", "-");
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    // The project llvm-project is just "llvm" to those who pin it.
    const std::string word = replace_all(replace_all(name, "_", "-"), "-project", "");
    return RE2::PartialMatch(plain,
                             RE2("(^|[^a-z0-9])" + RE2::QuoteMeta(word) + "($|[^a-z0-9])", RE2::Latin1));
  });
}

bool Clone::is_at(const std::string& address) const { return names.contains(last_part_of(address)); }

bool is_hash(const std::string& name) {
  static const RE2 hash("[0-9a-f]{7,40}", RE2::Latin1);
  return RE2::FullMatch(name, hash);
}

bool may_hold_pins(const std::string& path) {
  return !is_source_file(path) && !is_header_file(path) && !is_table_file(path) && !is_test_path(path) &&
         !is_prose(path);
}

std::vector<PinPlace> names_on_line(const std::string& file, size_t number, std::string_view line,
                                    const std::vector<Clone>& clones) {
  static const RE2 word_pattern(R"((\w(?:[\w.+/-]*\w)?))", RE2::Latin1);
  static const RE2 hash_pattern(R"((?:^|[^[:alnum:]])([0-9a-f]{7,40})(?:$|[^[:alnum:]]))", RE2::Latin1);
  std::vector<PinPlace> places;
  re2::StringPiece rest(line.data(), line.size());
  for (re2::StringPiece word; RE2::FindAndConsume(&rest, word_pattern, &word);) {
    re2::StringPiece name = word.substr(start_of_name({word.data(), word.size()}, clones));
    const auto is_tag = [&](const Clone& clone) {
      return clone.tags.contains("refs/tags/" + std::string(name));
    };
    if (std::none_of(clones.begin(), clones.end(), is_tag)) RE2::PartialMatch(word, hash_pattern, &name);
    if (!name.empty())
      places.push_back({file, std::string(name), number, std::string(line.data(), name.data())});
  }
  return places;
}

Words addresses_in(std::string_view text) {
  static const RE2 pattern(R"(((?:\w+://(?:\w+@)?|\w+@[\w.-]+:|\B/)[\w.~:/+-]+))", RE2::Latin1);
  Words addresses;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string address; RE2::FindAndConsume(&rest, pattern, &address);)
    addresses.push_back(bare_address(address));
  return addresses;
}

std::string address_near(const PinPlace& place, const std::string& text) {
  const auto lines = lines_of(text);
  static const RE2 hash(R"(\b[0-9a-f]{7,40}\b)", RE2::Latin1);
  static const RE2 only_a_host(R"(\w+://[^/]*)", RE2::Latin1);
  for (const size_t number : {place.line, place.line - 1, place.line + 1}) {
    // A line with a pin of its own is about another dependency.
    if (number - 1 >= lines.size() || (number != place.line && RE2::PartialMatch(lines[number - 1], hash)))
      continue;
    for (const auto& address : addresses_in(lines[number - 1])) {
      if (!RE2::FullMatch(address, only_a_host)) return address;
    }
  }
  return "";
}

Words setup_files(const Repository& repository, const std::string& tree) {
  Words files = changed_paths(repository.handle(), empty_tree, tree, [](const std::string& folder) {
    return may_hold_pins(folder + "/") &&
           std::count(folder.begin(), folder.end(), '/') < deepest_setup_folder;
  });
  std::erase_if(files, [](const std::string& path) { return path.ends_with('/') || !may_hold_pins(path); });
  return files;
}

}  // namespace bisect
