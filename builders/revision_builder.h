// Checks a revision out in a workspace and builds it: quickly for a search, or afresh for a proof.
//
// While a submodule is left out, builds and tests are watched. One that looks into it does not count: the
// submodule is fetched, and the work is done again. If it cannot be fetched, a test is no verdict, and a
// build counts only if it has done without.
#pragma once

#include "bisect/base/read_trace.h"
#include "builders/common/workspace.h"
#include "builders/stack/pairings.h"

namespace bisect {

struct BuildPlaces {
  fs::path workspaces;
  fs::path libraries;  // for those that are preloaded
};

class RevisionBuilder {
 public:
  // The builder must have been made from the pairings' context.
  RevisionBuilder(Pairings pairings, std::unique_ptr<Builder> builder, BuildPlaces places, Log& log);

  [[nodiscard]] const Builder& builder() const { return *builder_; }

  [[nodiscard]] const Pairings& pairings() const { return pairings_; }

  // Both cover the repository. The first leaves out the tools and back ends that are asked for.
  [[nodiscard]] std::string settings() const {
    return facts().key + pairings_.searched().common_folder().string();
  }
  [[nodiscard]] const std::string& configuration() const { return configuration_; }

  // The user's commands can see the commit; our own builds see only the tree.
  [[nodiscard]] std::string source_of(const Revision& revision) const;

  // It is made on first use, so that a run which builds nothing checks nothing out.
  Workspace& workspace();

  // Moves the checkout that is in place, and undoes what a test has edited there.
  fs::path check_out(const Revision& revision);

  // What a revision was last built with. Its pairings are tried from that one on.
  std::function<std::string(const Revision&)> partner_of = [](const Revision&) { return ""; };

  // That of the pairing which would be tried next, if there is one.
  std::optional<std::string> partner_after(const Revision& revision);

  // Shell lines that give someone without bisect a like toolchain, from the top of a checkout of the
  // revision. Without one they suit any that is built in the first way.
  Words instructions(const std::optional<Revision>& revision = std::nullopt);

  // Even those that the builder does not read.
  void check_out_all_folders() { needs_all_folders_ = true; }

  // Checkouts that write or look at every file go through this, so that they can be timed apart.
  std::function<void(const std::function<void()>&)> around_whole_checkout = [](const auto& work) { work(); };

  // For BuildSite::edited_nearby.
  std::function<Words(const Revision&)> edited_near = [](const Revision&) { return Words{}; };

  struct Made {
    BuildSite site;     // it has the project's revision
    Revision revision;  // the one that is searched
    std::string partner;
    BuildResult result;

    // Submodules that the build has looked into, that cannot be fetched, and that it has done without: why,
    // by folder.
    std::map<fs::path, std::string> done_without;
    bool has_brought_submodules = false;  // it did not have them, and so must be made again

    size_t attempts = 1;
    double seconds = 0;
    bool is_from_nothing =
        false;  // the checkout and the build folder were new, and nothing came from a cache
  };

  // An incremental build with ccache. More remedies are tried if it fails; the site says which it was given.
  Made build(const Revision& revision, bool is_transplant, const Remedies& remedies,
             const std::optional<PartialOrder>& partial = std::nullopt);

  // A build in a new checkout and empty folders, which go when it goes.
  class FreshBuild {
   public:
    explicit FreshBuild(std::shared_ptr<Workspace> workspace)
        : workspace_(std::move(workspace)), side_(*workspace_) {}

    Made made;

    // The paths in `made` lead to this build only while `work` runs.
    void in_place(const std::function<void()>& work) { workspace_->with_side(side_, work); }

   private:
    std::shared_ptr<Workspace> workspace_;
    Workspace::Side side_;
  };

  // With exactly these remedies.
  std::shared_ptr<FreshBuild> build_afresh(const Revision& revision, const Remedies& remedies,
                                           PairCache cache, bool with_checkout = false);

  // A test that runs in the checkout that is in place goes through this, and gives its programs the variables
  // that it gets. It throws if what they did cannot be believed.
  void run_in_checkout(const std::function<void(const Environment&)>& test);

  // The same for one that runs elsewhere, on a toolchain that may read its source.
  void run_near_checkout(const std::function<void(const Environment&)>& test);

 private:
  [[nodiscard]] const BuilderFacts& facts() const { return builder_->facts(); }
  void require_quick_folders();
  void lend_checkout(const std::function<void()>& work);
  std::vector<Pairing> pairings_for(const Revision& revision, size_t most);
  void check_out(const Pairing& pairing);
  [[nodiscard]] Words instructions_for(const Pairing& pairing, const Words& build) const;
  Made build_paired(const Revision& revision, const Pairing& pairing, bool is_transplant, Remedies remedies,
                    const std::optional<PartialOrder>& partial);
  Made attempt(const Revision& revision, const Pairing& pairing, bool is_transplant, const Remedies& remedies,
               const std::optional<PairCache>& cache,
               const std::optional<PartialOrder>& partial = std::nullopt);
  void run_builder(Made& made);
  void bring_submodules(Made& made, const ReadTrace& trace);
  bool add_for_test(const std::vector<Submodule>& wanted);
  bool turn_to_more_source(const Made& made);
  void conclude(Made& made, const Pairing& pairing) const;

  Pairings pairings_;
  std::unique_ptr<Builder> builder_;
  BuildPlaces places_;
  Log& log_;
  std::string configuration_;
  std::shared_ptr<Workspace> workspace_;
  Pairing last_checked_out_;
  Environment remotes_;                     // sends its build and its test to the user's clones
  std::vector<Submodule> left_out_;         // of that checkout
  std::set<fs::path> optional_submodules_;  // a build has done without them
  bool has_checked_out_ = false;            // the quick checkout, in this process
  bool lacks_folders_ = false;  // the last checkout left out some that the builder should not need
  bool needs_all_folders_ = false;
};

using Made = RevisionBuilder::Made;
using FreshBuild = RevisionBuilder::FreshBuild;

}  // namespace bisect
