#include "src/search/restarts.h"

namespace bisect {

void trust_less(const Contradiction& contradiction, Prober& prober, RunRecorder& recorder) {
  Trust& trust = prober.runner().trust;
  if (contradiction.may_be_memory && trust == Trust::everything) {
    recorder.note(contradiction.what +
                  " Something has changed since an earlier run, so what is remembered is dropped.");
    trust = Trust::this_invocation;
    prober.forget(!contradiction.binaries_agree);
  } else {
    recorder.note(contradiction.what +
                  " So the search's builds cannot be trusted, and it goes on with clean ones only.");
    trust = Trust::only_sides;
    prober.forget(true);
  }
}

}  // namespace bisect
