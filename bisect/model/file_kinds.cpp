#include "bisect/model/file_kinds.h"

#include <re2/re2.h>

namespace bisect {

bool is_source_file(const std::string& path) {
  static const RE2 suffix(R"(\.(c|cc|cpp|cxx|m|mm)$)", RE2::Latin1);
  return RE2::PartialMatch(path, suffix);
}

bool is_header_file(const std::string& path) {
  static const RE2 suffix(R"(\.(h|hh|hpp|hxx)$)", RE2::Latin1);
  return RE2::PartialMatch(path, suffix);
}

bool is_table_file(const std::string& path) { return path.ends_with(".td") || path.ends_with(".def"); }

bool is_build_script(const std::string& path) {
  static const RE2 name(R"((^|/)(CMakeLists\.txt|LLVMBuild\.txt|BUILD\.gn|\w*\.bazel)$|\.cmake$)",
                        RE2::Latin1);
  return RE2::PartialMatch(path, name);
}

bool is_test_path(const std::string& path) {
  static const RE2 folder("(^|/)(tests?|unittests|testsuite)/", RE2::Latin1);
  return RE2::PartialMatch(path, folder);
}

bool is_prose(const std::string& path) {
  static const RE2 prose(R"((^|/)docs?/|\.(md|rst)$|(^|/)ChangeLog$)", RE2::Latin1);
  return RE2::PartialMatch(path, prose);
}

bool is_hidden(const std::string& path) {
  static const RE2 dotted(R"((^|/)\.([^./]|\.[^/]))", RE2::Latin1);
  return RE2::PartialMatch(path, dotted);
}

}  // namespace bisect
