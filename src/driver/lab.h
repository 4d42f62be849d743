// What one invocation works with: its recipes, its timelines, and a prober for each recipe.
#pragma once

#include "src/driver/bench.h"
#include "src/driver/errand.h"
#include "src/driver/release_timeline.h"

namespace bisect {

class Lab {
 public:
  // Throws UsageError for whatever can be seen to be wrong before a build.
  Lab(const Request& request, const Home& home, fs::path scratch, Journal& journal, bool fresh);

  [[nodiscard]] size_t recipe_count() const { return recipes_.size(); }
  [[nodiscard]] Journal& journal() const { return journal_; }
  [[nodiscard]] RecipeRecord& record(size_t recipe) const { return journal_.summary().recipes[recipe]; }
  [[nodiscard]] const std::optional<Revision>& good() const { return good_; }
  [[nodiscard]] const std::optional<Revision>& bad() const { return bad_; }

  [[nodiscard]] const RecipeSpec& spec(size_t recipe) const { return specs_[recipe]; }
  [[nodiscard]] Revision revision(const std::string& id) const {
    return workshop_ ? workshop_->repository().commit(id) : releases_->pick(id);
  }

  [[nodiscard]] size_t fleet_size() const { return fleet_size_; }
  void set_fleet_size(size_t size) { fleet_size_ = size; }
  [[nodiscard]] Errand errand(size_t recipe) const {
    return errand_for(request_, specs_[recipe], timeline().profile());
  }

  // Each is null if the request has none. The search runs on commits if there are any.
  [[nodiscard]] Workshop* workshop() const { return workshop_.get(); }
  [[nodiscard]] ReleaseTimeline* releases() const { return releases_.get(); }
  [[nodiscard]] Timeline& timeline() const;

  // Valid until the recipe or the builder is replaced.
  [[nodiscard]] Prober& prober(size_t recipe) const { return *probers_[recipe]; }
  [[nodiscard]] Bench bench(size_t recipe) const;

  [[nodiscard]] std::unique_ptr<Prober> prober_on(Timeline& timeline, size_t recipe) const;
  void replace_recipe(size_t recipe, RecipeSpec replacement);
  void replace_builder(std::unique_ptr<Builder> builder);
  void restore_builder();

 private:
  void set_up_workshop(const Needs& needs, const Home& home);
  void find_ends();
  void make_probers();

  const Request& request_;
  fs::path scratch_;
  Journal& journal_;
  std::vector<RecipeSpec> specs_;
  std::vector<std::shared_ptr<const Recipe>> recipes_;
  std::optional<BuilderContext> builder_context_;
  bool builder_replaced_ = false;
  size_t fleet_size_ = 1;
  std::unique_ptr<Workshop> workshop_;
  std::unique_ptr<ReleaseTimeline> releases_;
  std::vector<std::unique_ptr<Prober>> probers_;
  std::optional<Revision> good_;
  std::optional<Revision> bad_;
};

}  // namespace bisect
