#include "bisect/history/reverts.h"

#include <re2/re2.h>

#include "bisect/base/text.h"

namespace bisect {
namespace {

bool refers_to(const Revision& later, const Revision& earlier) {
  static const RE2 verb(R"(^(?i:revert|re-?land|re-?apply|re-?commit))", RE2::Latin1);
  const std::string hash = reverted_by(later);
  return (!hash.empty() && earlier.id.starts_with(hash)) ||
         (!earlier.subject.empty() && RE2::PartialMatch(later.subject, verb) &&
          contains(later.subject, earlier.subject));
}

}  // namespace

std::string reverted_by(const Revision& commit) {
  static const RE2 revert(R"(This reverts commit\s+([0-9a-f]{7,40}))", RE2::Latin1);
  std::string hash;
  RE2::PartialMatch(commit.message, revert, &hash);
  return hash;
}

bool reverts_or_relands(const Revision& a, const Revision& b) {
  return a.id != b.id && (refers_to(a, b) || refers_to(b, a));
}

}  // namespace bisect
