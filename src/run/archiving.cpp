#include "src/run/archiving.h"

#include <fmt/ranges.h>

#include "bisect/base/error.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/base/secrets.h"
#include "builders/archive/archive_writer.h"

namespace bisect {

bool add_to_archive(RunContext& run, const Revision& revision, const ArchiveTarget& target) {
  BuiltToolchains& toolchains = *run.own_builds();
  const Builder& builder = toolchains.builder();
  const auto say = [&](const std::string& what) {
    run.recorder.say(fmt::format("  {}  {}", short_id(revision.id), what));
  };
  const ArchiveWriter archive(target.folder);
  // The user's own command picks its compiler, so only one machine's builds are known to be alike.
  const BuilderFacts& facts = builder.facts();
  const std::string compiler = facts.compiler.empty() ? "the tools of " + host_name() : facts.compiler;
  ArchiveListing listing{.commit = revision.id,
                         .source = toolchains.maker().source_of(revision),
                         .time = revision.time,
                         .settings = archive_settings(builder, run.request.build),
                         .compiler = compiler,
                         .seal = Hasher().add(facts.key).add_all(facts.features).add(compiler).hex(),
                         .batch = target.batch};
  if (archive.holds(listing, builder)) {
    say("is in the archive already");
    return true;
  }
  // It is built as a side of a proof is, which is what the seal records. Neighbouring entries share one
  // cache.
  const Sides::Made made = run.sides().make({revision}, false);
  const Supply& supply = made.supplies[0];
  const auto* toolchain = std::get_if<Toolchain>(&supply.product);
  if (toolchain == nullptr || !toolchain->missing.empty()) {
    say(toolchain == nullptr ? "does not build: " + std::get<Unbuildable>(supply.product).first_error
                             : fmt::format("has no {}", fmt::join(toolchain->missing, " and no ")));
    return false;
  }
  // Nothing in an entry would tell it from one that is whole.
  if (!made.done_without.empty()) throw MachineError("{}", made.done_without.begin()->second);
  const auto kept = toolchains.store().find(builder, listing.source, toolchain->fingerprint);
  if (!kept)
    throw UsageError(
        "this toolchain cannot go into an archive, because it works only where it was built. It names its "
        "build folder or checkout, or its command does not install into $BISECT_PREFIX.");
  listing.features = kept->built.features;
  listing.remedies = made.remedies;
  listing.fingerprint = kept->toolchain.fingerprint;
  run.recorder.show({.what = "compressing"});
  Words instructions;
  if (target.gets_build_commands) instructions = masked(toolchains.maker().instructions(revision));
  say("added to the archive, " + format_size(archive.add(listing, instructions, kept->built)));
  return true;
}

size_t add_range_to_archive(const Request& request, size_t every, const ArchiveTarget& target,
                            const Home& home, Log& log) {
  const Repository repository(request.repository);
  const std::string& first = request.good.empty() ? request.bad : request.good;
  if (!repository.is_ancestor(first, request.bad))
    throw UsageError("{} is not an ancestor of {}. Give the range as OLD..NEW.", short_id(first),
                     short_id(request.bad));
  const auto line = repository.line_between(first, request.bad);
  Store store(home.database());
  // The recorder needs a run; this one is neither saved nor listed.
  RunRecorder recorder(store, store.open_run("adding to an archive", ""), log);
  RunContext run(request, {}, home, recorder);
  recorder.say("Build: " + run.builder()->facts().description + ".");
  size_t gaps = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (i % every != 0 && i + 1 != line.size()) continue;
    recorder.set_heading(short_id(line[i].id));
    gaps += add_to_archive(run, line[i], target) ? 0 : 1;
  }
  return gaps;
}

}  // namespace bisect
