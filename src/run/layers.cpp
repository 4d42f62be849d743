#include "src/run/layers.h"

#include "bisect/base/error.h"
#include "bisect/model/names.h"
#include "builders/llvm/llvm_needs.h"
#include "src/search/reproduction.h"

namespace bisect {
namespace {

Request held_at(Request request, const std::string& commit) {
  request.build.layer.good = request.build.layer.bad = commit;
  return request;
}

// The layers change places. What the user said about the first one's commits does not apply to the other.
Request turned_round(Request request) {
  LayerOption& layer = request.build.layer;
  std::swap(request.repository, layer.folder);
  std::swap(request.good, layer.good);
  std::swap(request.bad, layer.bad);
  request.tip.clear();
  request.carries.clear();
  request.imported.clear();
  return request;
}

}  // namespace

Request with_one_moving_layer(const Request& request, const ContextMaker& make_context,
                              RunRecorder& recorder) {
  const LayerOption& layer = request.build.layer;
  if (request.good.empty() || request.bad.empty() || request.recipes.size() > 1 ||
      !request.recipes[0].metric.empty())
    throw UsageError("a range in --layer needs both --good and --bad, one recipe, and no --metric.");
  Reference reference;
  {
    Request both_bad = held_at(request, layer.bad);
    const auto run = make_context(both_bad);
    recorder.set_heading("both layers at their bad ends");
    run->prober(0).observe({run->bad.value()});
    if (!take_failure_at(*run->bad, run->prober(0), run->record(0), recorder))
      return both_bad;  // the search will say why
    reference = run->prober(0).reference();
  }

  // The first pair keeps the LLVM that has just been built.
  const Repository repository(request.repository);
  const Request on_top =
      llvm_folder(repository, repository.commit(request.bad)) ? turned_round(request) : request;
  for (const Request& side : {on_top, turned_round(on_top)}) {
    Request crossed = held_at(side, side.build.layer.bad);
    crossed.build.layer.by_date = false;
    const auto run = make_context(crossed);
    run->prober(0).set_reference(reference);
    recorder.set_heading("which layer it is");
    const Verdict verdict = run->prober(0).probe({run->good.value(), Patience::normal});
    recorder.note(fmt::format("The good end of {} with the bad end of {} is {}.", side.repository,
                              side.build.layer.folder, in_words(verdict)));
    if (!is_decisive(verdict)) continue;
    Request chosen = verdict == Verdict::good ? held_at(side, side.build.layer.bad)
                                              : held_at(turned_round(side), side.good);
    recorder.note(fmt::format("So the search is in {}, with the other layer at {}.", chosen.repository,
                              short_id(chosen.build.layer.bad)));
    return chosen;
  }
  recorder.note(
      "Neither mixed pair can be judged, so LLVM is searched, with the other layer following by date.");
  Request by_date = held_at(turned_round(on_top), on_top.bad);
  by_date.build.layer.by_date = true;
  return by_date;
}

}  // namespace bisect
