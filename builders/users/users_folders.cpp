#include "builders/users/users_folders.h"

#include <re2/re2.h>

#include "bisect/base/error.h"

namespace bisect {
namespace {

std::string cache_entry(const std::string& cache, const std::string& name) {
  std::string value;
  RE2::PartialMatch(cache, RE2("(?m)^" + name + R"(:\w+=(.*)$)", RE2::Latin1), &value);
  return value;
}

bool goes_on_with_name(const std::string& text, size_t at) {
  return at < text.size() && !contains("/ \t\n\"':;,=>)\\$", text.substr(at, 1));
}

// As the second /llvm of -I/llvm/llvm is, and that of ../llvm.
bool is_inside_path(const std::string& text, size_t at) {
  static const RE2 start_of_path(R"([\w.][\w.+-]*|.*/[^/]+)", RE2::Latin1);
  const size_t start = at == 0 ? 0 : text.find_last_of(" \t\n\"':;,=()<>[\\$", at - 1) + 1;
  return RE2::FullMatch(text.substr(start, at - start), start_of_path);
}

}  // namespace

std::optional<fs::path> build_folder_holding(const fs::path& program) {
  for (fs::path folder = program.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_file(folder / "build.ninja") && is_file(folder / "CMakeCache.txt")) return fs::canonical(folder);
  }
  return std::nullopt;
}

UsersFolders::UsersFolders(const fs::path& folder) {
  if (!is_file(folder / "build.ninja") || !is_file(folder / "CMakeCache.txt"))
    throw UnusableBuild("it lacks build.ninja or CMakeCache.txt");
  const std::string cache = read_file(folder / "CMakeCache.txt");
  if (const std::string generator = cache_entry(cache, "CMAKE_GENERATOR"); generator != "Ninja")
    throw UnusableBuild(fmt::format("CMake has written it for {}, not for Ninja", generator));
  build_ = cache_entry(cache, "CMAKE_CACHEFILE_DIR");
  if (!is_folder(build_) || !fs::equivalent(build_, folder))
    throw UnusableBuild("it was moved or copied from " + build_.string());
  source_ = cache_entry(cache, "CMAKE_HOME_DIRECTORY");
  try {
    checkout_.emplace(source_);
  } catch (const UsageError&) {
    throw UnusableBuild(fmt::format("its source, {}, is not in a git checkout", source_.string()));
  }
  const fs::path root = fs::canonical(checkout_->root());
  while (source_.has_relative_path() && !fs::equivalent(source_, root)) source_ = source_.parent_path();
  if (!source_.has_relative_path())
    throw UnusableBuild("its source is reached through a link into the checkout");
  if (fs::equivalent(source_, build_)) throw UnusableBuild("it is mixed with its source");
  spellings_ = {{build_, true}, {fs::canonical(build_), true}, {source_, false}, {root, false}};
  // A command has either quotes round a path, or a backslash before each of its spaces.
  for (const auto& plain : std::vector(spellings_)) {
    // A command whose path we failed to find would work on the user's files, not on ours.
    if (plain.text.find_first_of("$\"'`\\;#") != std::string::npos)
      throw UnusableBuild(fmt::format("CMake escapes a character of {}", plain.text));
    if (contains(plain.text, " "))
      spellings_.push_back({replace_all(plain.text, " ", "\\ "), plain.is_build});
  }
  std::stable_sort(spellings_.begin(), spellings_.end(),
                   [](const Spelling& a, const Spelling& b) { return a.text.size() > b.text.size(); });
}

std::string UsersFolders::moved(const std::string& text, const fs::path& build,
                                const fs::path& source) const {
  std::string result;
  size_t done = 0;
  for (size_t at = text.find('/'); at != std::string::npos; at = text.find('/', std::max(at + 1, done))) {
    const auto found = std::find_if(spellings_.begin(), spellings_.end(), [&](const Spelling& one) {
      return text.compare(at, one.text.size(), one.text) == 0 &&
             !goes_on_with_name(text, at + one.text.size());
    });
    if (found == spellings_.end() || is_inside_path(text, at)) continue;
    result.append(text, done, at - done).append((found->is_build ? build : source).string());
    done = at + found->text.size();
  }
  return result.append(text, done);
}

std::string UsersFolders::normal(const std::string& path) const {
  const fs::path whole = moved((build_ / path).lexically_normal(), build_, source_);
  const bool is_source = is_within(source_, build_) && is_within(whole, source_);
  return is_within(whole, build_) && !is_source ? whole.lexically_relative(build_) : whole;
}

}  // namespace bisect
