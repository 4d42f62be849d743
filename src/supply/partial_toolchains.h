// Partial builds as a source of toolchains, for one test. All else is left to the whole builds behind it.
//
// A partial toolchain is good only for what has run on it without reaching a hole. So it is supplied together
// with that run, and it is never mixed with whole ones: it has records of its own, and is kept only for as
// long as the invocation lasts.
#pragma once

#include "bisect/model/recipe.h"
#include "src/supply/built_toolchains.h"

namespace bisect {

class PartialToolchains : public ToolchainSource {
 public:
  PartialToolchains(BuiltToolchains& whole, const Recipe& recipe, bool is_fresh, const Home& home,
                    RunRecorder& recorder);

  // False once they have been given up, or if the project is known to be too small for them.
  [[nodiscard]] bool are_made() const;

  // How much is built. A level that has been kept is stored, so that no later invocation tries again.
  enum class Level { without_back_ends, with_back_ends, whole };
  [[nodiscard]] bool has_level() const { return has_level_; }
  void keep_level();

  // The next build starts with the files that define these functions, named as in PartialOrder.
  void try_level(Level level, Words functions = {});

  // All builds are whole from now on. The reason is a sentence for the user.
  void give_up(const std::string& reason);

  // Drops what they have shown. Later builds have the back ends, or else are whole. False if there were none
  // to blame.
  bool take_in_more(const std::string& reason);

  Supply supply(const ToolchainRequest& request) override;
  [[nodiscard]] SupplyFacts facts() const override;
  [[nodiscard]] Stock stock(const Revision& revision) const override;
  void discard() override;
  Altered with_carries(const Revision& revision) override { return whole_.with_carries(revision); }
  git_repository* scratch_repository() override { return whole_.scratch_repository(); }

 private:
  void forget();
  [[nodiscard]] std::string source_of(const Revision& revision) const;
  [[nodiscard]] Supply supply_of(Toolchain toolchain, const Revision& revision) const;
  [[nodiscard]] bool reaches_hole(const Supply& supply, const ToolchainRequest& request) const;
  Supply find_or_build(const ToolchainRequest& request);
  Supply take_in(const Made& made, const ToolchainRequest& request);

  BuiltToolchains& whole_;
  RunRecorder& recorder_;
  std::string configuration_;
  PartialOrder order_;
  ToolchainStore toolchains_;
  std::map<std::string, BuildRecord> builds_;  // by source, as is the next
  std::set<std::string> stored_;
  std::optional<BuildGraph> graph_;
  bool graph_is_current_ = false;
  Level level_ = Level::with_back_ends;
  bool has_level_ = false;
};

}  // namespace bisect
