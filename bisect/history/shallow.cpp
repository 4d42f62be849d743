#include "bisect/history/shallow.h"

#include <git2/sys/odb_backend.h>
#include <re2/re2.h>

#include <cstring>
#include <map>

#include "bisect/base/files.h"
#include "bisect/base/text.h"
#include "bisect/history/libgit2.h"

namespace bisect {
namespace {

constexpr int before_other_backends = 100;

struct BoundaryBackend : git_odb_backend {
  std::map<std::string, std::string> commits;
};

int read_boundary_commit(void** data, size_t* size, git_object_t* type, git_odb_backend* backend,
                         const git_oid* id) {
  const auto& commits = static_cast<BoundaryBackend*>(backend)->commits;
  const auto found = commits.find(git::hex_of(id));
  if (found == commits.end()) return GIT_ENOTFOUND;
  *type = GIT_OBJECT_COMMIT;
  *size = found->second.size();
  *data = std::memcpy(git_odb_backend_data_alloc(backend, *size + 1), found->second.c_str(), *size + 1);
  return 0;
}

}  // namespace

void end_history_at_shallow_boundary(git_repository* repo) {
  const fs::path list = fs::path(git_repository_commondir(repo)) / "shallow";
  if (!is_file(list)) return;
  git::Handle<git_odb, git_odb_free> database;
  // A handle of its own, because this one caches the commits as they really are.
  git::check(git_odb_open(database.out(), (list.parent_path() / "objects").c_str()), "open the objects");
  auto backend = std::make_unique<BoundaryBackend>();
  git_odb_init_backend(backend.get(), GIT_ODB_BACKEND_VERSION);
  backend->read = read_boundary_commit;
  backend->free = [](git_odb_backend* done) { delete static_cast<BoundaryBackend*>(done); };
  static const RE2 parents(R"(^(tree \w+\n)(parent \w+\n)+)", RE2::Latin1);
  for (const auto& hash : split(read_file(list), '\n')) {
    const git_oid id = git::oid_of(hash);
    git::Handle<git_odb_object, git_odb_object_free> object;
    if (git_odb_read(object.out(), database.get(), &id) < 0) continue;
    std::string& text = backend->commits[hash];
    text.assign(static_cast<const char*>(git_odb_object_data(object.get())),
                git_odb_object_size(object.get()));
    RE2::Replace(&text, parents, "\\1");
  }
  git::Handle<git_odb, git_odb_free> in_use;
  git::check(git_repository_odb(in_use.out(), repo), "open the objects");
  git::check(git_odb_add_backend(in_use.get(), backend.release(), before_other_backends), "open the objects");
}

}  // namespace bisect
