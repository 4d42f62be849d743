#include "src/hints/recording.h"

#include "src/store/json.h"

namespace bisect {

BISECT_STORED(Clues, relevance, changes_tests, says_nfc, undone_on_route, reverted_later, in_back_end,
              against_releases, trace_file, trace_function, trace_depth, pass, shared_word, gain_from_word,
              named_code, gain_from_name, functions_run, functions_idle, edits_beyond_functions, moves_pin)
BISECT_STORED(CostModel, unit_seconds, file_users, step_files, build_overhead, test_seconds,
              more_seconds_when_clean)
BISECT_STORED(Move, files, fit, along, more_seconds)
BISECT_STORED(Landing, step, revert, again)
BISECT_STORED(Problem, prior, costs, moves, fitted, oldest, patience, sequels, taken_back, likely_broken)
BISECT_STORED(Experiment, base, steps, result, builds, alters_failure, asked, chance_expected, seconds)
BISECT_STORED(Recording, commits, clues, problem, verdicts, experiments)

Recording Recording::load(const fs::path& file) {
  return nlohmann::json::parse(read_file(file)).get<Recording>();
}

void Recording::save(const fs::path& file) const {
  write_file(file, nlohmann::json(*this).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace bisect
