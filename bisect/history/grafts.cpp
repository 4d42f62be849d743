#include "bisect/history/grafts.h"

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

struct GraftBackend : git_odb_backend {
  std::map<std::string, std::string> commits;
};

int read_grafted_commit(void** data, size_t* size, git_object_t* type, git_odb_backend* backend,
                        const git_oid* id) {
  const auto& commits = static_cast<GraftBackend*>(backend)->commits;
  const auto found = commits.find(git::hex_of(id));
  if (found == commits.end()) return GIT_ENOTFOUND;
  *type = GIT_OBJECT_COMMIT;
  *size = found->second.size();
  *data = std::memcpy(git_odb_backend_data_alloc(backend, *size + 1), found->second.c_str(), *size + 1);
  return 0;
}

// By the commit that is replaced.
std::map<std::string, git_oid> replacements_in(git_repository* repo) {
  struct Listing {
    git_repository* repo;
    std::map<std::string, git_oid> found;
  } listing{repo, {}};
  const auto visit = [](const char* name, void* payload) {
    auto& [repository, found] = *static_cast<Listing*>(payload);
    if (git_oid id; git_reference_name_to_id(&id, repository, name) == 0)
      found[fs::path(name).filename()] = id;
    return 0;
  };
  git::check(git_reference_foreach_glob(repo, "refs/replace/*", visit, &listing), "list the references");
  return listing.found;
}

}  // namespace

void apply_grafts(git_repository* repo) {
  const fs::path folder = git_repository_commondir(repo);
  const Words boundary = is_file(folder / "shallow") ? split(read_file(folder / "shallow"), '\n') : Words{};
  std::map<std::string, git_oid> stand_ins = replacements_in(repo);
  for (const auto& hash : boundary) stand_ins.emplace(hash, git::oid_of(hash));
  if (stand_ins.empty()) return;
  git::Handle<git_odb, git_odb_free> database;
  // A handle of its own, because this one caches the commits as they really are.
  git::check(git_odb_open(database.out(), (folder / "objects").c_str()), "open the objects");
  auto backend = std::make_unique<GraftBackend>();
  git_odb_init_backend(backend.get(), GIT_ODB_BACKEND_VERSION);
  backend->read = read_grafted_commit;
  backend->free = [](git_odb_backend* done) { delete static_cast<GraftBackend*>(done); };
  for (const auto& [hash, id] : stand_ins) {
    git::Handle<git_odb_object, git_odb_object_free> object;
    if (git_odb_read(object.out(), database.get(), &id) < 0 ||
        git_odb_object_type(object.get()) != GIT_OBJECT_COMMIT)
      continue;
    backend->commits[hash].assign(static_cast<const char*>(git_odb_object_data(object.get())),
                                  git_odb_object_size(object.get()));
  }
  static const RE2 parents(R"(^(tree \w+\n)(parent \w+\n)+)", RE2::Latin1);
  for (const auto& hash : boundary) {
    if (backend->commits.contains(hash)) RE2::Replace(&backend->commits[hash], parents, "\\1");
  }
  git::Handle<git_odb, git_odb_free> in_use;
  git::check(git_repository_odb(in_use.out(), repo), "open the objects");
  git::check(git_odb_add_backend(in_use.get(), backend.release(), before_other_backends), "open the objects");
}

}  // namespace bisect
