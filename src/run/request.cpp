#include "src/run/request.h"

#include <re2/re2.h>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/history/resolve.h"
#include "builders/archive/archive.h"
#include "builders/common/ccache.h"
#include "builders/registry.h"
#include "builders/stack/stack_builder.h"
#include "recipes/load/failed_tests.h"
#include "recipes/run/metrics.h"
#include "src/manual/git_log.h"
#include "src/run/logged_tests.h"
#include "src/run/request_json.h"
#include "src/store/large_inputs.h"

namespace bisect {

namespace {

// The first of the main line and what is checked out that descends from the revision.
std::string tip_beyond(const Repository& repository, const std::string& revision) {
  Words tips{main_line(repository)};
  if (const auto head = repository.rev_parse("HEAD")) tips.push_back(*head);
  for (const auto& tip : tips) {
    if (tip != revision && repository.is_ancestor(revision, tip)) return tip;
  }
  return tips[0];
}

// The log's first verdicts are the ends, unless the user has given others.
void import_log(Request& request, const Repository& repository, const fs::path& file) {
  for (const auto& [revision, verdict] : read_git_log(repository, file)) {
    request.imported[revision] = verdict;
    std::string& end = verdict == Verdict::good ? request.good : request.bad;
    if (is_decisive(verdict) && end.empty()) end = revision;
  }
}

void refuse_options_for_commits(const Request& request, const RequestSources& sources) {
  if (!sources.carries.empty() || !sources.git_log.empty() || !sources.layer.empty())
    throw UsageError("--carry, --log and --layer are about commits. Give --repo too.");
  const BuildOptions& build = request.build;
  for (const auto& [option, is_given] : {std::pair("--builder", !build.builder.empty()),
                                         {"--build-command", !build.command.empty()},
                                         {"-D or --cmake-option", !build.cmake_options.empty()},
                                         {"--configure-option", !build.configure_options.empty()},
                                         {"--target", !build.targets.empty()},
                                         {"--dependency", !build.dependencies.empty()},
                                         {"--profile", build.profile.has_value()},
                                         {"--launcher", !build.launcher.empty()},
                                         {"--build-dir", !request.build_dir.empty()},
                                         {"--archive", !request.archive.empty()}}) {
    if (is_given)
      throw UsageError(
          "installed releases are not built, so {} would do nothing. Leave it out, or give --repo too.",
          option);
  }
}

// A folder that is only inside some other repository is a mistake.
std::string dependency_in(const std::string& typed, const Repository& project) try {
  const std::string folder = with_home(typed);
  if (!is_folder(folder)) throw UsageError("there is no such folder. Clone the dependency, and give that.");
  const Repository clone(folder);
  if (clone.common_folder() == project.common_folder())
    throw UsageError("that is in the project's own repository. Give a clone of what it pins.");
  return clone.root();
} catch (const UsageError& error) {
  throw UsageError("--dependency {}: {}", typed,
                   replace_all(error.what(), " Name one with --repo, or use --releases.", ""));
}

void check_ends(const Request& request, const RequestSources& sources) {
  const bool tries_each_release =
      request.uses_releases() &&
      (request.task == Task::check || (request.task == Task::search && request.repository.empty()));
  const bool needs_bad = request.task == Task::pass || request.task == Task::reduce;
  if (request.bad.empty() && (request.good.empty() || needs_bad) && !tries_each_release &&
      sources.git_log.empty()) {
    throw UsageError("give --bad REV, a revision that shows the failure{}.",
                     request.task == Task::check ? ", or --releases" : ", and if you know one, --good REV");
  }
  if (request.repository.empty() && request.uses_releases()) refuse_options_for_commits(request, sources);
  if (sources.recipes.at(0).metric.empty()) return;
  if (request.task == Task::reduce) throw UsageError("only a failure can be reduced, not a --metric.");
  if (request.task != Task::check && (request.good.empty() || request.bad.empty()))
    throw UsageError("--metric compares two revisions. Give both --good and --bad.");
  if (request.any_failure || !request.match.empty() || !sources.git_log.empty())
    throw UsageError("--match, --any-failure and --log are about failures, and do not go with --metric.");
}

void pin_starting_points(Request& request) {
  if (!request.archive.empty() && !is_web_address(request.archive)) {
    if (!is_folder(request.archive))
      throw UsageError("--archive {}: there is no such folder. Give one, or an http or https address.",
                       request.archive);
    request.archive = fs::canonical(request.archive);
  }
  if (!request.build_dir.empty()) {
    if (!is_file(fs::path(request.build_dir) / "build.ninja"))
      throw UsageError("--build-dir {}: {}. Give the folder that CMake has written for Ninja.",
                       request.build_dir,
                       is_folder(request.build_dir) ? "it has no build.ninja" : "there is no such folder");
    request.build_dir = fs::canonical(request.build_dir);
  }
}

}  // namespace

std::string Request::to_bytes() const { return to_blob(*this); }
Request Request::from_bytes(const std::string& bytes) { return from_blob<Request>(bytes); }

std::string Request::key() const {
  Request identity = *this;
  identity.build.jobs = 0;
  identity.explain = false;
  identity.until.reset();
  identity.build_dir.clear();
  identity.archive.clear();
  identity.confirm_with.reset();
  identity.companions.clear();
  identity.notes.clear();
  identity.build.launcher.clear();
  for (RecipeSpec& recipe : identity.recipes) {
    // Without inputs, as for `make check`, only the folder tells one project's test from another's.
    if (!recipe.inputs.empty()) recipe.folder.clear();
    recipe.files_opened.clear();
  }
  identity.environment.erase("CCACHE_DIR");
  if (build.command.empty()) identity.folder.clear();
  return Hasher().add(to_blob(without_blanks(identity))).hex();
}

void choose_profile_for(const std::string& metric, BuildOptions& build) {
  if (measures_speed(metric) && has_profiles(build.builder) && !build.profile)
    build.profile = Profile::release;
}

InCheckout pin_to_repository(Request& request, const RequestSources& sources) {
  const Repository repository(request.repository);
  request.repository = repository.root();
  for (const auto& typed : sources.carries)
    request.carries.push_back(read_carry(repository, typed, find_revision));
  if (!sources.git_log.empty()) import_log(request, repository, sources.git_log);
  const bool is_script = !sources.recipes.at(0).script.empty();
  const std::string typed_good = request.good;
  const std::string typed_bad = request.bad;
  for (std::string* end : {&request.good, &request.bad}) {
    if (!end->empty()) *end = find_revision(repository, *end);
  }
  if (request.task == Task::search && request.good == request.bad) {
    throw UsageError("--good {} and --bad {} are the same commit, {}. Give two that behave differently.",
                     typed_good, typed_bad, short_id(request.bad));
  }
  const bool looks_outward = request.good.empty() || request.bad.empty() || request.find != Find::implied;
  if (looks_outward) request.tip = tip_beyond(repository, request.bad.empty() ? request.good : request.bad);
  const Revision bad = repository.commit(request.bad.empty() ? request.tip : request.bad);
  if (LayerOption& layer = request.build.layer; !sources.layer.empty()) {
    const bool by_date = layer.by_date;
    layer = read_layer_option(sources.layer, repository, bad);
    layer.by_date = by_date;
    if (by_date && !has_commits(layer))
      throw UsageError("--pair-by-date needs a --layer that is a repository, not an installed LLVM.");
  }
  for (auto& folder : request.build.dependencies) folder = dependency_in(folder, repository);
  request.build.builder = choose_builder(request.build, repository, bad, is_script);
  choose_profile_for(sources.recipes.at(0).metric, request.build);
  if (!tests_the_checkout(request.build.builder)) return nullptr;
  const LayerOption& layer = request.build.layer;
  const bool is_below = has_commits(layer) && llvm_folder(repository, bad);
  const Repository project = is_below ? Repository(layer.folder) : repository;
  return [project, tree = project.commit(is_below ? layer.bad : bad.id).tree](const std::string& path) {
    return !path.starts_with("..") && project.has_path(tree, path);
  };
}

Request complete_request(Request typed, const RequestSources& sources) {
  Request request = std::move(typed);
  check_ends(request, sources);
  if (request.build.profile && request.build.user_sets("CMAKE_BUILD_TYPE"))
    throw UsageError("--profile and -DCMAKE_BUILD_TYPE both choose the compiler's flags. Give one of them.");
  if (const RE2 pattern(request.match, RE2::Quiet); !pattern.ok())
    throw UsageError("--match {}: {}", request.match, pattern.error());
  for (auto& prefix : request.toolchains) prefix = fs::absolute(prefix).lexically_normal();
  pin_starting_points(request);
  if (request.repository.empty() && !request.uses_releases()) request.repository = fs::current_path();
  const InCheckout in_checkout = request.repository.empty() ? nullptr : pin_to_repository(request, sources);

  if (request.confirm_with && (request.repository.empty() || !has_profiles(request.build.builder) ||
                               request.build.user_sets("CMAKE_BUILD_TYPE")))
    throw UsageError(
        "--confirm-with needs a build whose profile bisect chooses: --repo with the llvm, halide, gcc or "
        "cmake "
        "builder, and no CMAKE_BUILD_TYPE.");

  for (const auto& source : sources.recipes) {
    if (const auto failed = failed_tests_named_by(source); !failed.empty()) {
      add_logged_tests(request, failed, source, in_checkout);
    } else {
      request.recipes.push_back(load_recipe(source, in_checkout));
    }
  }
  for (RecipeSpec& recipe : request.recipes) {
    if (request.timeout > 0) recipe.timeout = 0;
    set_large_inputs_aside(recipe, Home::from_environment());
  }
  note_surroundings(request);
  return request;
}

void restore_script(RecipeSpec& recipe, const std::string& text, const Home& home) {
  if (recipe.script.empty()) return;
  const fs::path path = home.cache / "scripts" / Hasher().add(text).hex() / "test.sh";
  write_if_changed(path, text);
  make_executable(path);
  recipe.script = path;
}

void note_surroundings(Request& request) {
  request.folder = fs::current_path();
  for (const auto& setting : compiler_variables()) {
    request.environment[setting.substr(0, setting.find('='))] = setting.substr(setting.find('=') + 1);
  }
  request.environment["CCACHE_DIR"] = environment_variable("CCACHE_DIR");
}

void restore_surroundings(const Request& request) {
  if (is_folder(request.folder)) fs::current_path(request.folder);
  for (const auto& [name, value] : request.environment) {
    if (value.empty()) {
      unsetenv(name.c_str());
    } else {
      setenv(name.c_str(), value.c_str(), 1);
    }
  }
  restore_logged_tests(request);
}

}  // namespace bisect
