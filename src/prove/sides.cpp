#include "src/prove/sides.h"

#include <fmt/ranges.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/history/tree_diff.h"
#include "bisect/model/file_kinds.h"
#include "builders/common/remedies.h"

namespace bisect {
namespace {

// Each takes a checkout and a build folder. A metric's search compares three at a time.
constexpr size_t sides_kept = 4;

// An assembler can read a file behind the preprocessor's back, as with `.include`. So objects are shared only
// across edits to the kinds of file that reach an object as source, or not at all.
bool shows_in_preprocessed_input(const std::string& path) {
  return is_source_file(path) || is_header_file(path) || is_table_file(path) || is_build_script(path) ||
         is_test_path(path) || is_prose(path);
}

bool are_neighbours(const Revision& a, const Revision& b) {
  return has(a.parents, b.id) || has(b.parents, a.id);
}

// A side that has gone without a submodule may differ from one that has not for that reason alone.
void require_same_submodules(const std::map<fs::path, std::string>& a,
                             const std::map<fs::path, std::string>& b) {
  for (const auto& one : {a, b}) {
    for (const auto& [folder, complaint] : one) {
      if (!a.contains(folder) || !b.contains(folder))
        throw MachineError("a commit and its parent cannot be built alike: {}", complaint);
    }
  }
}

}  // namespace

// It lasts as long as a side that has used it. A run that is stopped gets to the end by an exception, and
// keeps it.
struct Sides::Cache {
  fs::path folder;
  Revision owner;  // the side that began it
  std::string source;
  Remedies remedies;

  ~Cache() {
    std::error_code ignored;
    if (std::uncaught_exceptions() == 0) fs::remove_all(folder, ignored);
  }
};

std::string Sides::source_of(const Revision& revision) const { return builds_->maker().source_of(revision); }

bool Sides::is_at_hand(const Revision& revision) const {
  return std::any_of(kept_.begin(), kept_.end(),
                     [&](auto& side) { return side.source == source_of(revision); });
}

bool Sides::has_own_cache(const Revision& revision) const {
  return std::any_of(kept_.begin(), kept_.end(),
                     [&](auto& side) { return side.cache->owner.id == revision.id; });
}

// The user's command may build in one folder elsewhere, which then holds only the side that was built last.
bool Sides::keeps_only_last() const {
  return !may_share_ && builds_ != nullptr && builds_->builder().facts().profile == Profile::script;
}

void Sides::share_nothing() {
  may_share_ = false;
  if (keeps_only_last()) kept_.clear();
  kept_.remove_if([](const Kept& side) { return side.cache->source != side.source; });
}

std::optional<Sides::Made> Sides::from_archive(const std::vector<Revision>& revisions) {
  ArchivedToolchains* archive = builds_->archive();
  if (archive == nullptr) return std::nullopt;
  for (const std::string& seal : archive->seals(source_of(revisions[0]))) {
    Made made;
    for (const Revision& revision : revisions) {
      auto entry = archive->fetch(source_of(revision), seal);
      if (!entry) break;
      entry->toolchain.revision = revision.id;
      made.supplies.push_back(
          {.product = entry->toolchain, .origin = Origin::archive, .is_from_nothing = true});
      made.remedies = entry->remedies;
    }
    if (made.supplies.size() == revisions.size()) return made;
  }
  return std::nullopt;
}

// Null if the revision must begin one of its own. What the user's commands compile cannot be checked, so
// only an LLVM under them is shared.
std::shared_ptr<Sides::Cache> Sides::cache_to_read(const Revision& revision, const Remedies& remedies,
                                                   const std::set<std::string>& asked,
                                                   Company company) const {
  const BuilderFacts& builder = builds_->builder().facts();
  if (!may_share_ || !builder.compiles || (builder.runs_user_commands && builder.llvm_instructions.empty()))
    return nullptr;
  for (const Kept& side : kept_) {
    const Cache& cache = *side.cache;
    if (cache.remedies != remedies || (asked.size() > 1 && !asked.contains(cache.source))) continue;
    if (cache.source == source_of(revision)) return side.cache;
    if (company == Company::neighbours && !are_neighbours(cache.owner, revision)) continue;
    const Words edited = changed_paths(builds_->scratch_repository(), cache.owner.tree, revision.tree);
    if (std::all_of(edited.begin(), edited.end(), shows_in_preprocessed_input)) return side.cache;
  }
  return nullptr;
}

Sides::Kept Sides::build(const Revision& revision, const Remedies& remedies, std::shared_ptr<Cache> cache,
                         bool for_script) {
  RevisionBuilder& maker = builds_->maker();
  bool may_read = true;
  if (cache == nullptr) {
    const std::string name = Hasher()
                                 .add(std::to_string(recorder_->run()))
                                 .add(maker.configuration())
                                 .add(source_of(revision))
                                 .add_all(remedies)
                                 .hex();
    const fs::path folder = maker.workspace().pairs_folder() / name;
    may_read = resumes_ && may_share_ && is_folder(folder);
    if (!may_read) {
      remove_tree(folder);
      keep_newest(folder.parent_path(), 2 * sides_kept);  // a run that was stopped may never be resumed
    }
    fs::create_directories(folder);
    cache.reset(new Cache{folder, revision, source_of(revision), remedies});
  }
  const std::shared_ptr<FreshBuild> fresh =
      maker.build_afresh(revision, remedies, {cache->folder, may_read}, for_script);
  Supply supply;
  fresh->in_place([&] { supply = builds_->take_in(fresh->made); });
  supply.is_from_nothing = true;
  auto* toolchain = std::get_if<Toolchain>(&supply.product);
  if (toolchain != nullptr && for_script) toolchain->checkout = fresh->made.site.source;
  const bool is_in_checkout = for_script || (toolchain != nullptr && toolchain->runs_in_checkout);
  supply.in_place = [&maker, fresh, cache, is_in_checkout](const TestRun& test) {
    fresh->in_place([&] {
      const auto* built = std::get_if<Built>(&fresh->made.result.product);
      if (!is_in_checkout && built != nullptr && built->files.empty()) return maker.run_near_checkout(test);
      if (!is_in_checkout) return test({});
      // A script's edits must not reach its next run. Those of the user's build command belong to the side.
      if (maker.builder().facts().profile != Profile::script) maker.check_out(fresh->made.revision);
      maker.run_in_checkout(test);
    });
  };
  return {source_of(revision), cache, supply, fresh->made.done_without};
}

Sides::Made Sides::build_alike(const std::vector<Revision>& revisions, bool for_script, Company company) {
  Made made;
  bool has_built = false;
  std::set<std::string> sources;
  for (const Revision& revision : revisions) {
    const Remedies& needs = needs_[*sources.insert(source_of(revision)).first];
    made.remedies.insert(needs.begin(), needs.end());
  }
  for (const Revision& revision : revisions) {
    const std::string source = source_of(revision);
    const auto found = std::find_if(kept_.begin(), kept_.end(), [&](const Kept& side) {
      return side.source == source && side.cache->remedies == made.remedies &&
             (revisions.size() == 1 || sources.contains(side.cache->source));
    });
    if (found != kept_.end()) {
      kept_.splice(kept_.begin(), kept_, found);
    } else {
      auto cache = cache_to_read(revision, made.remedies, sources, company);
      if (kept_.size() == (keeps_only_last() ? 1 : sides_kept)) kept_.pop_back();
      kept_.push_front(build(revision, made.remedies, std::move(cache), for_script));
    }
    made.supplies.push_back(kept_.front().supply);

    const auto* failure = std::get_if<Unbuildable>(&made.supplies.back().product);
    if (failure == nullptr) {
      if (std::exchange(has_built, true))
        require_same_submodules(made.done_without, kept_.front().done_without);
      made.done_without = kept_.front().done_without;
      continue;
    }
    const Remedies more = builds_->builder().facts().runs_user_commands ? Remedies{} : remedies_for(*failure);
    if (std::includes(made.remedies.begin(), made.remedies.end(), more.begin(), more.end())) {
      if (revisions.size() == 1) builds_->remember(source, made.supplies.back());
      continue;
    }
    needs_[source].insert(more.begin(), more.end());
    recorder_->say(fmt::format("  {} may be too old for this compiler ({}). Trying again with {}.",
                               short_id(revision.id), shorten(failure->first_error, 200),
                               fmt::join(more, ", ")));
    return build_alike(revisions, for_script, company);
  }
  return made;
}

Sides::Made Sides::make(const std::vector<Revision>& revisions, bool for_script, Company company) {
  if (releases_ != nullptr) {
    Made made;
    for (const Revision& release : revisions) made.supplies.push_back(releases_->supply({release}));
    return made;
  }
  // An archive has no checkout for a script to run in.
  if (auto entries = for_script ? std::nullopt : from_archive(revisions)) return std::move(*entries);
  Made made = build_alike(revisions, for_script, company);
  for (size_t i = 0; i < revisions.size() && keeps_only_last(); ++i) {
    made.supplies[i].in_place = [this, revision = revisions[i], for_script](const TestRun& test) {
      build_alike({revision}, for_script, Company::anyone).supplies[0].in_place(test);
    };
  }
  return made;
}

}  // namespace bisect
