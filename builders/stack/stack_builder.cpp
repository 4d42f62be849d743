#include "builders/stack/stack_builder.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <numeric>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "builders/common/toolchain_files.h"
#include "builders/stack/built_llvm.h"
#include "builders/stack/llvm_workspaces.h"

namespace bisect {
namespace {

// The project gets every option, because it may call its own variables anything. LLVM gets only these, so
// that the project's do not make it build again.
bool is_option_for_llvm(const std::string& option) {
  return !option.starts_with("-D") ||
         RE2::PartialMatch(option, "^-D(CMAKE|LLVM|CLANG|FLANG|LLD|MLIR|POLLY|PYTHON|Python3)_");
}

// The project builds in one folder whichever commit of the other layer is named.
BuildSite with_key(BuildSite site, const std::string& key) {
  site.area = BuildFolders(site.area.parent_path()).area(key);
  site.notes.replace_filename(site.area.filename());
  return site;
}

// What the search sees of the two builds. To the project, all of LLVM hangs on the file that pins it.
BuildGraph graph_of_stack(BuildGraph project, BuildGraph llvm, const LlvmSource& source) {
  if (source.is_searched) {
    llvm.link_seconds += project.link_seconds;
    return llvm;
  }
  if (source.pin_file.empty()) return project;
  for (BuildGraph::Unit& unit : llvm.units) project.units.push_back({"llvm/" + unit.output, unit.seconds});
  auto& users = project.users[source.pin_file];
  users.resize(project.units.size());
  std::iota(users.begin(), users.end(), 0);
  project.more_seconds_when_clean += llvm.more_seconds_when_clean;
  return project;
}

// Only LLVM's part has holes.
class StackHoles : public Holes {
 public:
  StackHoles(std::shared_ptr<Holes> llvm, BuildWork project_work,
             std::function<BuildGraph(BuildGraph)> with_project)
      : llvm_(std::move(llvm)), project_work_(project_work), with_project_(std::move(with_project)) {}

  std::optional<Unbuildable> fill() override { return llvm_->fill(); }
  [[nodiscard]] BuildWork work() const override { return llvm_->work() + project_work_; }
  [[nodiscard]] BuildGraph graph() const override { return with_project_(llvm_->graph()); }

 private:
  std::shared_ptr<Holes> llvm_;
  BuildWork project_work_;
  std::function<BuildGraph(BuildGraph)> with_project_;
};

class StackBuilder : public Builder {
 public:
  StackBuilder(const BuilderContext& context, UpperLayer kind) : context_(context), kind_(std::move(kind)) {
    BuilderContext project = context;
    if (context.llvm_source) {
      const BuilderContext llvm = llvm_context(context);
      LlvmNeeds needs =
          work_out_llvm_needs(context.needs, llvm_tools_at(llvm.repository, llvm.bad_end, context.needs));
      kind_.add_needs(project, llvm, needs);
      lower_.emplace(source(), context.workspaces);
      built_ = std::make_shared<BuiltLlvm>(context, llvm, needs, kind_.takes_link_flags);
    }
    llvm_ = project.llvm = built_ ? built_ : installed_llvm_layer(context.options.layer.folder);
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
    auto project = upper_->graph(upper_site_);
    const auto llvm = built_ ? built_->graph() : std::nullopt;
    if (!llvm || (!project && !source().is_searched)) return project;
    return graph_of_stack(project.value_or(BuildGraph{}), *llvm, source());
  }

  BuildResult build(const BuildSite& site, Log& log) override {
    upper_site_ = with_key(site, upper_->facts().key);
    if (!built_) return build_upper(log);
    upper_site_.partial.reset();
    const auto lower = lower_.value().open(site, built_->project().key());
    Built lacking;
    const auto failure = built_->configure(lower.site, log, lacking.missing);
    BuildResult result{lacking};
    if (failure) result.product = *failure;
    if (!failure && lacking.missing.empty()) result = build_upper(log);
    if (auto holes = built_->holes()) {
      result.holes = std::make_shared<StackHoles>(std::move(holes), result.work, [this](BuildGraph llvm) {
        return graph_of_stack(upper_->graph(upper_site_).value_or(BuildGraph{}), std::move(llvm), source());
      });
    }
    result.work = result.work + built_->work();
    result.used_other_folders = !lower.was_empty;
    lower_->note(lower, built_->work());
    return result;
  }

 private:
  [[nodiscard]] const LlvmSource& source() const { return context_.llvm_source.value(); }

  [[nodiscard]] BuilderFacts gather_facts() const override {
    const LayerOption& layer = context_.options.layer;
    BuilderFacts facts = upper_->facts();
    facts.key =
        Hasher().add(facts.key).add(layer.bad).add(layer.by_date ? "by date" : "").add_all(llvm_tools_).hex();
    facts.description += fmt::format(
        "{}, over {}", built_ && source().is_searched ? " at " + short_id(context_.bad_end.id) : "",
        llvm_->description());
    if (!built_) {
      facts.instructions.insert(facts.instructions.begin(), llvm_by_hand(shell_quote(layer.folder)));
      return facts;
    }
    const bool is_fixed = !source().is_searched && source().pin_file.empty();
    if (is_fixed) facts.description += " at " + short_id(layer.bad);
    if (source().is_searched) facts.favoured_folders = built_->project().favoured_folders();
    // A fixed LLVM is built only once, and one that the recipe runs itself is copied before its holes are
    // met.
    if (is_fixed || !llvm_tools_.empty()) facts.partial_builds = PartialBuilds::none;
    Words configure = built_->project().plain_configuration(source().repository, source().bad_end);
    append(configure, kind_.llvm_options_by_hand);
    facts.llvm_instructions = {shell_join(configure), "ninja -C build", llvm_by_hand(R"("$PWD/build")")};
    return facts;
  }

  static std::string llvm_by_hand(const std::string& root) {
    return fmt::format("export LLVM_ROOT={0} MLIR_ROOT={0} LLD_ROOT={0} BISECT_LLVM={0}", root);
  }

  BuildResult build_upper(Log& log) {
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
  std::shared_ptr<BuiltLlvm> built_;  // null over an installed LLVM
  std::shared_ptr<LlvmLayer> llvm_;
  std::set<std::string> llvm_tools_;  // those that the recipe runs
  std::unique_ptr<Builder> upper_;
  std::optional<LlvmWorkspaces> lower_;
  BuildSite upper_site_;
};

}  // namespace

BuilderContext llvm_context(const BuilderContext& project) {
  BuilderContext context = project;
  const LlvmSource& source = project.llvm_source.value();
  std::tie(context.repository, context.bad_end, context.good_end) =
      std::tie(source.repository, source.bad_end, source.good_end);
  std::erase_if(context.options.cmake_options, std::not_fn(is_option_for_llvm));
  return context;
}

std::unique_ptr<Builder> make_stack_builder(const BuilderContext& context, const UpperLayer& upper) {
  if (context.options.user_sets("LLVM_(DIR|ROOT)"))
    throw UsageError(
        "-DLLVM_DIR and -DLLVM_ROOT would put another LLVM under the project. Name it with --layer alone.");
  return std::make_unique<StackBuilder>(context, upper);
}

}  // namespace bisect
