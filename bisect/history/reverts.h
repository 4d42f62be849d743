// Commits that say they undo or redo another.
//
// A message names a commit by its hash, its pull request, its Subversion number or its subject. Only
// `references_among` reads that; the other functions here are views of what it finds.
#pragma once

#include <optional>

#include "bisect/model/revision.h"

namespace bisect {

// The number of the pull request that the commit has merged, as GitHub writes it in the subject; or "".
std::string pull_request_of(const Revision& commit);

// False if `references_among` would find no reference in it, unless it repeats an earlier subject.
bool may_refer_to_another(const Revision& commit);

// Whether the subjects differ in no more than the numbers of pull requests.
bool have_same_title(const Revision& a, const Revision& b);

// Places among some commits.
struct CommitReference {
  size_t by = 0;
  size_t to = 0;
  bool undoes = false;  // `to` may be a revert. If false, `by` lands `to` again.
};

// The commits come oldest first, and so do the references.
std::vector<CommitReference> references_among(const std::vector<const Revision*>& commits);

// Whether either commit's message says that it reverts or relands the other.
bool reverts_or_relands(const Revision& a, const Revision& b);

struct Revert {
  size_t of = 0;
  size_t by = 0;
  std::optional<size_t> relanded_by;
};

// The commits are a line, oldest first.
std::vector<Revert> reverts_among(const std::vector<const Revision*>& commits);

}  // namespace bisect
