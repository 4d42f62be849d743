// What is checked out and built for a revision that is searched.
//
// Mostly that is the revision itself. For a dependency's commit it is a project that pins the dependency,
// with the pin moved there, and perhaps a project that pins that one in turn. `--layer` is the same without a
// pin to move. Where bisect builds LLVM for the project, a pairing also says which commit of LLVM.
//
// So builders, workspaces and proofs only ever see a project, and its search and the search inside it share
// their build folders.
#pragma once

#include "bisect/history/checkout.h"
#include "bisect/history/fork.h"
#include "bisect/history/local_remotes.h"
#include "bisect/model/builder.h"
#include "builders/common/options.h"

namespace bisect {

struct Pairing {
  Revision project;
  std::optional<Revision> llvm;
  std::string partner;                        // as in Built
  std::map<std::string, std::string> wanted;  // by clone: the commit that the project now pins

  // Shell lines that lead from a checkout of the searched revision to one of the project. They have the
  // builder's lines for LLVM, if it makes one, in the place of `llvm_build_mark`.
  Words steps;
  size_t git_settings = 0;  // that those have made
};

inline constexpr const char* llvm_build_mark = "# LLVM";

class Pairings {
 public:
  // Throws UsageError if a clone lacks what the ends pin.
  explicit Pairings(const BuilderContext& searched);

  [[nodiscard]] const Repository& searched() const { return searched_; }
  [[nodiscard]] const Revision& searched_bad_end() const { return searched_bad_end_; }

  // What the builder is made from. Its repository is the project.
  [[nodiscard]] const BuilderContext& context() const { return context_; }

  // The folders with other repositories' objects, which the project's workspace must see.
  [[nodiscard]] std::vector<fs::path> lenders() const;

  // Covers all that a pairing depends on beside the revision. "" unless a pin is moved.
  [[nodiscard]] const std::string& key() const { return key_; }

  // They are tried in turn, until one builds.
  [[nodiscard]] size_t choices() const;

  // Nothing for a choice that is the same as an earlier one. `workspace` gives the project's checkout, and is
  // called only if a tree must be read or written there.
  [[nodiscard]] std::optional<Pairing> pair(const Revision& revision, size_t choice,
                                            const std::function<const Checkout&()>& workspace) const;

  // For every program that may fetch a dependency.
  [[nodiscard]] Environment variables(const Pairing& pairing, const Checkout& checkout) const;

  // Whether a build names the searched repository's files by paths that are known.
  [[nodiscard]] bool sees_searched_files() const { return prefix_.has_value(); }

  // These two turn the project's paths into those of the searched repository.
  [[nodiscard]] BuildGraph for_search(BuildGraph graph) const;
  void for_search(Unbuildable& failure) const;

  // The searched repository's files and submodules that pin a known dependency.
  [[nodiscard]] const Words& pin_files() const { return pin_files_; }

 private:
  struct Link {
    Repository dependency;
    Repository project;
    std::vector<Host> hosts;
    std::optional<Fork> fork;
  };

  void add_layer();
  void find_pins(const BuilderContext& searched, const std::vector<Clone>& clones);
  void find_remotes(const std::vector<Clone>& clones, const Words& texts);
  void find_llvm(const std::vector<Clone>& clones);
  void find_prefix();
  [[nodiscard]] PinPlace llvm_pin(const Repository& project, const Revision& revision) const;
  [[nodiscard]] Revision llvm_at(const PinPlace& place) const;
  void lift(const Link& link, const Host& host, const std::function<const Checkout&()>& workspace,
            Pairing& pairing, Words& remarks) const;

  Repository searched_;
  Revision searched_bad_end_;
  BuilderContext context_;
  std::vector<Link> links_;      // from the searched repository outward
  std::vector<MovedPin> moved_;  // between its ends
  std::vector<LocalRemote> remotes_;
  std::optional<Clone> llvm_clone_;    // if the project pins it
  std::optional<std::string> prefix_;  // of the searched files, in the paths that the builder gives
  Words pin_files_;
  std::string key_;
};

}  // namespace bisect
