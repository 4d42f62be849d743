#include "src/driver/request.h"

#include <re2/re2.h>

#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/history/resolve.h"
#include "builders/ccache.h"
#include "builders/registry.h"
#include "src/store/json.h"

namespace bisect {

BISECT_STORED(Step, argv, environment, input, output, errors, append, merge_errors, piped, validator, expect)
BISECT_STORED(CellSpec, name, steps, checks_output, expected_output)
BISECT_STORED(RecipeSpec, name, description, cells, script, inputs, executable_inputs, outputs, outside_files,
              inner_commands, timeout, memory_limit, output_limit)
BISECT_STORED(BuildOptions, builder, profile, cmake_options, targets, command, launcher, jobs)
BISECT_STORED(Request, check_only, repository, good, bad, tip, find, strategy, releases, toolchains, build,
              recipes, timeout, match, any_failure, folder, environment)

namespace {

// The first of the main line and what is checked out that descends from the revision.
std::string tip_beyond(const Repository& repository, const std::string& revision) {
  Words tips{main_line(repository)};
  if (const auto head = repository.rev_parse("HEAD")) tips.push_back(*head);
  for (const auto& tip : tips) {
    if (tip != revision && repository.merge_base(tip, revision) == revision) return tip;
  }
  return tips[0];
}

// Returns what the checkout provides to a recipe that runs in it.
InCheckout pin_to_repository(Request& request, bool is_script) {
  const Repository repository(request.repository);
  request.repository = repository.root();
  const std::string typed_good = request.good;
  const std::string typed_bad = request.bad;
  for (std::string* end : {&request.good, &request.bad}) {
    if (!end->empty()) *end = resolve_revision(repository, *end);
  }
  if (!request.check_only && request.good == request.bad) {
    throw UsageError("--good {} and --bad {} are the same commit, {}. Give two that behave differently.",
                     typed_good, typed_bad, short_id(request.bad));
  }
  const bool looks_outward = request.good.empty() || request.bad.empty() || request.find != Find::implied;
  if (looks_outward) request.tip = tip_beyond(repository, request.bad.empty() ? request.good : request.bad);
  const Revision bad = repository.commit(request.bad.empty() ? request.tip : request.bad);
  request.build.builder = choose_builder(request.build, repository, bad, is_script);
  if (!tests_the_checkout(request.build.builder)) return nullptr;
  return [repository, bad](const std::string& path) {
    return !path.starts_with("..") && repository.has_path(bad.tree, path);
  };
}

}  // namespace

std::string Request::to_bytes() const { return to_blob(*this); }
Request Request::from_bytes(const std::string& bytes) { return from_blob<Request>(bytes); }

std::string Request::key() const {
  Request identity = *this;
  identity.build.jobs = 0;
  identity.build.launcher.clear();
  identity.environment.erase("CCACHE_DIR");
  if (build.command.empty()) identity.folder.clear();
  return Hasher().add(identity.to_bytes()).hex();
}

Request complete_request(Request typed, const std::vector<RecipeSource>& sources) {
  Request request = std::move(typed);
  if (request.good.empty() && request.bad.empty() && !(request.check_only && request.uses_releases())) {
    throw UsageError("give --bad REV, a revision that shows the failure{}.",
                     request.check_only ? ", or --releases" : ", and if you know one, --good REV");
  }
  if (const RE2 pattern(request.match, RE2::Quiet); !pattern.ok())
    throw UsageError("--match {}: {}", request.match, pattern.error());
  for (auto& prefix : request.toolchains) prefix = fs::absolute(prefix).lexically_normal();
  const bool is_script = !sources.at(0).script.empty();
  if (request.repository.empty() && !request.uses_releases()) request.repository = fs::current_path();
  const InCheckout in_checkout = request.repository.empty() ? nullptr : pin_to_repository(request, is_script);

  for (const auto& source : sources) {
    RecipeSpec& recipe = request.recipes.emplace_back(load_recipe(source, in_checkout));
    if (request.timeout > 0) recipe.timeout = 0;
  }
  request.folder = fs::current_path();
  for (const auto& setting : compiler_variables()) {
    request.environment[setting.substr(0, setting.find('='))] = setting.substr(setting.find('=') + 1);
  }
  request.environment["CCACHE_DIR"] = environment_variable("CCACHE_DIR");
  return request;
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
}

}  // namespace bisect
