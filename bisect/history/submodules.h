// The submodules of a private checkout.
//
// Many hold only tests or benchmarks. So one that the user has not fetched stays an empty folder, as it is in
// their own checkout, until `fetch` is called for it. From then on it counts as fetched, also in later runs.
#pragma once

#include "bisect/history/repository.h"

namespace bisect {

struct Submodule {
  std::string name;
  fs::path folder;  // in the checkout
  std::string commit;
  std::string url;
  std::string remedy;  // the command that gives it another URL

  // Either may be absent.
  fs::path users_git_folder;
  fs::path users_files;

  bool is_at_hand = false;  // a clone that the workspace borrows from has the commit
  fs::path own_copy;        // a bare repository, which borrows the user's objects and takes what is fetched
};

Words submodule_paths(const Repository& repository, const std::string& tree);

// The user's own copy, if they have fetched it.
std::optional<Repository> users_submodule(const Repository& repository, const std::string& tree,
                                          const std::string& path);

class Submodules {
 public:
  // What is fetched is kept in `folder`. A commit that is among the workspace's `objects` needs no fetching.
  Submodules(Repository origin, fs::path folder, fs::path objects)
      : origin_(std::move(origin)), folder_(std::move(folder)), objects_(std::move(objects)) {}

  // Brings each submodule under `source` to the commit that the tree records. Returns those that it leaves
  // out.
  std::vector<Submodule> check_out(git_repository* workspace, const std::string& tree,
                                   const fs::path& source);

  // The same for one of them, and for those inside it.
  std::vector<Submodule> check_out(const Submodule& submodule);

  // False if its commit cannot be had. That is not tried twice.
  bool fetch(const Submodule& submodule);

  // Why `fetch` has failed, and the remedy.
  [[nodiscard]] std::string complaint_about(const Submodule& submodule) const;

 private:
  std::vector<Submodule> check_out_inside(const Submodule& parent, git_repository* repo,
                                          const std::string& tree);

  Repository origin_;
  fs::path folder_;
  fs::path objects_;
  std::map<std::string, std::string> refusals_;  // commit -> what git said
};

}  // namespace bisect
