#include "builders/stack/stack_builder.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/history/resolve.h"
#include "builders/common/toolchain_files.h"
#include "builders/common/workspace.h"
#include "builders/stack/built_llvm.h"

namespace bisect {
namespace {

// The project gets every option, because it may call its own variables anything. LLVM gets only these, so
// that the project's do not make it build again.
bool is_option_for_llvm(const std::string& option) {
  return !option.starts_with("-D") ||
         RE2::PartialMatch(option, "^-D(CMAKE|LLVM|CLANG|FLANG|LLD|MLIR|POLLY|PYTHON|Python3)_");
}

// Each layer builds in the folder that it would have alone, so that runs share it whichever layer they
// search.
BuildSite with_key(BuildSite site, const std::string& key) {
  site.area = BuildFolders(site.area.parent_path()).area(key);
  site.notes.replace_filename(site.area.filename());
  return site;
}

// The other layer's site, with the settings of the build that it is a part of.
BuildSite site_like(BuildSite site, const BuildSite& searched) {
  site.clean = searched.clean;
  site.environment = searched.environment;
  site.remedies = searched.remedies;
  site.log = searched.log;
  return site;
}

class StackBuilder : public Builder {
 public:
  StackBuilder(const BuilderContext& context, UpperLayer kind)
      : context_(context),
        kind_(std::move(kind)),
        searches_llvm_(llvm_folder(context.repository, context.bad_end).has_value()) {
    BuilderContext project = layer_context(false);
    const LayerOption& layer = context.options.layer;
    if (has_commits(layer)) {
      const BuilderContext llvm = layer_context(true);
      LlvmNeeds needs =
          work_out_llvm_needs(context.needs, llvm_tools_at(llvm.repository, llvm.bad_end, context.needs));
      kind_.add_needs(project, llvm, needs);
      built_ = std::make_shared<BuiltLlvm>(llvm, needs, context.options.profile.value_or(Profile::fast),
                                           kind_.takes_link_flags);
    }
    llvm_ = project.llvm = built_ ? built_ : installed_llvm_layer(layer.folder);
    for (const auto& [name, tool] : work_out_llvm_needs(context.needs, well_known_llvm_tools()).tools) {
      llvm_tools_.insert(name);
      std::erase_if(project.needs.programs,
                    [&](const std::string& word) { return match_tool(word, llvm_tools_); });
    }
    upper_ = kind_.make(project);
  }

  [[nodiscard]] bool accepts(const std::set<std::string>& built) const override {
    return upper_->accepts(built);
  }

  [[nodiscard]] std::unique_ptr<Builder> optimised() const override {
    if (facts().profile != Profile::fast || context_.options.profile) return nullptr;
    BuilderContext context = context_;
    context.options.profile = Profile::optimised;
    return std::make_unique<StackBuilder>(context, kind_);
  }

  [[nodiscard]] std::optional<BuildGraph> graph(const BuildSite& /*site*/) const override {
    if (!searches_llvm_) return upper_->graph(upper_site_);
    auto graph = built_->graph();
    if (graph) graph->link_seconds += upper_->graph(upper_site_).value_or(BuildGraph{}).link_seconds;
    return graph;
  }

  BuildResult build(const BuildSite& site, Log& log) override {
    const LayerOption& layer = context_.options.layer;
    BuildResult result = build_pair(site, layer.bad, log);
    if (!layer.by_date || !built_ || built_->has_failed() || std::holds_alternative<Built>(result.product))
      return result;
    const std::string partner = main_line_at(Repository(layer.folder), site.revision.time).id;
    if (partner == layer.bad) return result;
    const BuildWork before = result.work;
    if (site.clean) remove_tree(upper_site_.area);
    result = build_pair(site, partner, log);
    result.work = result.work + before;
    if (auto* built = std::get_if<Built>(&result.product)) built->partner = partner;
    return result;
  }

 private:
  [[nodiscard]] BuilderFacts gather_facts() const override {
    const LayerOption& layer = context_.options.layer;
    BuilderFacts facts = upper_->facts();
    facts.key =
        Hasher().add(facts.key).add(layer.bad).add(layer.by_date ? "by date" : "").add_all(llvm_tools_).hex();
    facts.instructions = instructions();
    // Most of the work is then the layer below, which the project needs whole.
    if (!llvm_->is_installed()) facts.partial_builds = PartialBuilds::none;
    const std::string fixed = built_ ? " at " + short_id(layer.bad) : "";
    if (searches_llvm_) {
      facts.description += fmt::format("{}, over {}", fixed, llvm_->description());
      facts.favoured_folders = built_->project().favoured_folders();
    } else {
      facts.description += fmt::format(", over {}{}", llvm_->description(), fixed);
    }
    return facts;
  }

  [[nodiscard]] Words instructions() const {
    const LayerOption& layer = context_.options.layer;
    const std::string enter_other =
        fmt::format("git clone -q --no-checkout {} layer && cd layer && git checkout -q {}",
                    shell_quote(layer.folder), layer.bad);
    Words lines{"export LLVM_ROOT=" + shell_quote(layer.folder)};
    if (built_) {
      const BuilderContext llvm = layer_context(true);
      Words configure = built_->project().plain_configuration(llvm.repository, llvm.bad_end);
      append(configure, kind_.llvm_options_by_hand);
      lines = {shell_join(configure), "ninja -C build", R"(export LLVM_ROOT="$PWD/build")"};
      append(lines, {searches_llvm_ ? enter_other : "cd .."});
      if (!searches_llvm_) lines.insert(lines.begin(), enter_other);
    }
    append(lines, upper_->facts().instructions);
    return lines;
  }

  [[nodiscard]] BuilderContext layer_context(bool for_llvm) const {
    BuilderContext context = context_;
    if (for_llvm) std::erase_if(context.options.cmake_options, std::not_fn(is_option_for_llvm));
    if (for_llvm == searches_llvm_) return context;
    context.repository = Repository(context.options.layer.folder);
    context.bad_end = context.repository.commit(context.options.layer.bad);
    context.good_end.reset();
    return context;
  }

  // Where the workspace of the layer that is not searched lies. In a fresh build, a project above a moving
  // LLVM is a part of its side. An LLVM below is the same for both sides, so the first builds it for the
  // pair.
  [[nodiscard]] fs::path parent_for_other_layer(const BuildSite& searched, const std::string& commit) const {
    if (!searched.clean) return context_.workspaces;
    const fs::path owner = searches_llvm_ ? searched.source.parent_path() : searched.clean->folder;
    fs::path parent = owner / "layer" / short_id(commit);
    if (!searched.clean->may_read) remove_tree(parent);
    return parent;
  }

  BuildResult build_pair(const BuildSite& site, const std::string& other_commit, Log& log) {
    const std::string& upper_key = upper_->facts().key;
    if (!built_) return build_upper(with_key(site, upper_key), log);

    const Repository repository(context_.options.layer.folder);
    std::optional<Workspace> fresh;
    std::optional<Workspace>& other = site.clean ? fresh : other_;
    if (!other) other.emplace(repository, parent_for_other_layer(site, other_commit));
    const bool was_empty = other->is_empty();
    const Revision revision = repository.commit(other_commit);
    other->check_out(revision);
    // Both sides of a proof must get the same layer, and its build is not watched, so it is checked out
    // whole.
    for (const auto& left_out = other->checkout().left_out(); !left_out.empty();) {
      const Submodule submodule = left_out.front();
      if (!other->add(submodule)) throw MachineError("{}", other->submodules().complaint_about(submodule));
    }
    const auto site_of = [&](bool is_searched, const std::string& key) {
      if (is_searched) return with_key(site, key);
      return site_like(other->site_for(revision, key), site);
    };

    Built lacking;
    if (auto failure =
            built_->configure(site_of(searches_llvm_, built_->project().key()), log, lacking.missing))
      return {.product = *failure, .used_other_folders = !was_empty};
    if (!lacking.missing.empty()) return {lacking, {}};
    BuildResult result = build_upper(site_of(!searches_llvm_, upper_key), log);
    result.work = result.work + built_->work();
    result.used_other_folders = !was_empty;
    return result;
  }

  BuildResult build_upper(BuildSite site, Log& log) {
    upper_site_ = std::move(site);
    BuildResult result = upper_->build(upper_site_, log);
    if (auto* built = std::get_if<Built>(&result.product); built != nullptr && built->missing.empty())
      add_llvm_tools(*built);
    return result;
  }

  // A recipe may pipe the project's output into llc, which must then be this layer's.
  void add_llvm_tools(Built& built) const {
    if (built_ && !kind_.takes_link_flags && mentions_path(built, llvm_->root())) built.files.clear();
    for (const auto& name : llvm_tools_) {
      const fs::path original = llvm_->root() / "bin" / name;
      const fs::path link = fs::path("llvm-bin") / name;
      if (!is_file(original)) {
        built.missing.insert(name);
        continue;
      }
      fs::create_directories(built.root / link.parent_path());
      fs::remove(built.root / link);
      if (built_) {
        fs::copy_file(original, built.root / link);
      } else {
        fs::create_symlink(original, built.root / link);
      }
      built.tools[name] = link;
      if (!built.files.empty() && !has(built.files, link)) built.files.push_back(link);
      if (!has(built.search_path, link.parent_path())) built.search_path.push_back(link.parent_path());
    }
    std::sort(built.files.begin(), built.files.end());
  }

  BuilderContext context_;
  UpperLayer kind_;
  bool searches_llvm_;
  std::shared_ptr<BuiltLlvm> built_;  // null over an installed LLVM
  std::shared_ptr<LlvmLayer> llvm_;
  std::set<std::string> llvm_tools_;  // those that the recipe runs
  std::unique_ptr<Builder> upper_;
  std::optional<Workspace> other_;  // for quick builds
  BuildSite upper_site_;
};

}  // namespace

std::unique_ptr<Builder> make_stack_builder(const BuilderContext& context, const UpperLayer& upper) {
  if (context.options.user_sets("LLVM_(DIR|ROOT)"))
    throw UsageError(
        "-DLLVM_DIR and -DLLVM_ROOT would put another LLVM under the project. Name it with --layer alone.");
  return std::make_unique<StackBuilder>(context, upper);
}

}  // namespace bisect
