#include "recipes/judge/failure_hints.h"

#include <re2/re2.h>

#include "bisect/base/files.h"

namespace bisect {
namespace {

// Further out, every trace has the same pass managers.
constexpr size_t frames_that_hint = 6;

}  // namespace

FailureHints::FailureHints(const std::optional<Failure>& failure) {
  if (!failure) return;
  static const RE2 source_path(R"(([\w./+-]+\.(?:c|cc|cpp|cxx|h|hpp|td|inc))\b)", RE2::Latin1);
  re2::StringPiece output(failure->output);
  for (std::string path;
       paths_.size() < frames_that_hint && RE2::FindAndConsume(&output, source_path, &path);)
    paths_.insert("/" + path);

  const Signature& signature = failure->signature;
  if (!signature.function.empty()) functions_.push_back(signature.function);
  for (const auto& frame : signature.frames) {
    // Overloads and recursion repeat a name, which takes it no further from the failure.
    if (!frame.empty() && !has(functions_, frame) && functions_.size() < frames_that_hint)
      functions_.push_back(frame);
  }
  for (const auto& function : functions_) {
    const Words parts = split(function, ':');
    if (parts.size() > 1) classes_.insert(parts[parts.size() - 2]);
  }

  static const RE2 word("([a-z0-9]{2,})");
  const std::string pass = lower_case(signature.pass);
  re2::StringPiece title(pass);
  for (std::string found; RE2::FindAndConsume(&title, word, &found);) {
    if (found != "pass") pass_words_.push_back(found.substr(0, 7));
  }
}

bool FailureHints::points_to_file(const std::string& path) const {
  const std::string rooted = "/" + path;
  return classes_.contains(fs::path(path).stem()) ||
         std::any_of(paths_.begin(), paths_.end(), [&](const std::string& printed) {
           return printed.ends_with(rooted) || rooted.ends_with(printed);
         });
}

std::optional<size_t> FailureHints::depth_of_function(const std::string& name) const {
  const auto found = std::find_if(functions_.begin(), functions_.end(), [&](const std::string& function) {
    return function == name || function.ends_with("::" + name);
  });
  return found == functions_.end() ? std::nullopt : std::optional<size_t>(found - functions_.begin());
}

bool FailureHints::shows_caller_of(const std::string& name) const {
  const auto depth = depth_of_function(name);
  return depth && *depth + 1 < functions_.size();
}

// "Machine Copy Propagation Pass" is in MachineCopyPropagation.cpp, and "slp-vectorizer" in
// SLPVectorizer.cpp.
bool FailureHints::is_failing_pass(const std::string& path) const {
  const std::string stem = lower_case(fs::path(path).stem().string());
  const auto found = std::count_if(pass_words_.begin(), pass_words_.end(),
                                   [&](const std::string& word) { return contains(stem, word); });
  return found > 0 && found >= std::min<std::ptrdiff_t>(std::ssize(pass_words_), 2);
}

}  // namespace bisect
