#!/usr/bin/env bash
# The action's search. action.yml gives it the inputs and the event's fields as variables.
set -euo pipefail

in_repo() { git -C "$INPUT_REPO" "$@"; }

# Puts its standard input into the summary. It is indented, so that it stays text.
summarise_failure() {
  printf '### bisect could not search\n\n' >>"$GITHUB_STEP_SUMMARY"
  sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
}

give_up() {
  echo "bisect: $1" >&2
  summarise_failure <<<"$1"
  exit 1
}

find_program() {
  local source=$GITHUB_ACTION_PATH/../..
  program=${INPUT_PROGRAM:-bisect}
  if ! command -v "$program" >/dev/null && [[ -z $INPUT_PROGRAM && -d $source/bisect && -x $source/dev ]]; then
    "$source/dev" build
    program=$source/build/bin/bisect
  fi
  command -v "$program" >/dev/null ||
    give_up "there is no program '$program'. Install bisect in an earlier step, or give its path as the input 'program'."
}

# By default actions/checkout fetches one commit, and no other branch or tag.
fetch_history() {
  local is_shallow
  is_shallow=$(in_repo rev-parse --is-shallow-repository) ||
    give_up "'$INPUT_REPO' is no git checkout. Give its folder as the input 'repo'."
  [[ $is_shallow == true ]] || return 0
  in_repo fetch --quiet --unshallow --tags --force --no-recurse-submodules origin '+refs/heads/*:refs/remotes/origin/*' ||
    give_up "the history cannot be fetched. Give actions/checkout 'fetch-depth: 0'."
}

# It stays empty for a new or force-pushed branch and a run by schedule. bisect then looks back by itself.
choose_good_end() {
  good=$INPUT_GOOD
  [[ -z $good ]] || return 0
  if [[ -n $EVENT_BASE_BRANCH ]]; then
    good=$(in_repo merge-base -- "refs/remotes/origin/$EVENT_BASE_BRANCH" "$INPUT_BAD") ||
      give_up "the pull request has no merge base with $EVENT_BASE_BRANCH. Give the input 'good'."
  elif in_repo merge-base --is-ancestor -- "$EVENT_BEFORE" "$INPUT_BAD~" 2>/dev/null; then
    good=$EVENT_BEFORE
  fi
}

search() {
  status=0
  rm -f "$report"
  "$program" run "$@" "${arguments[@]}" 2>&1 | tee "$progress" || status=$?
}

was_already_failing() {
  [[ $status == 4 && $good == "$EVENT_BEFORE" && $("$program" log) == *"git bisect bad $good"* ]]
}

find_program
fetch_history
choose_good_end

# A repository's caches share 10 GB. The job's own ccache is not the one that the action keeps.
unset CCACHE_DIR
export CCACHE_MAXSIZE=2G BISECT_STORE_SIZE=${BISECT_STORE_SIZE:-2G}

mkdir -p "$BISECT_HOME"
report=$BISECT_HOME/report.json
progress=$BISECT_HOME/progress.txt
arguments=("--repo=$INPUT_REPO" "--bad=$INPUT_BAD" "--json=$report")
while read -r option; do
  option=${option%$'\r'}
  [[ -z $option ]] || arguments+=("$option")
done <<<"$INPUT_OPTIONS"
[[ -z $INPUT_RECIPE ]] || arguments+=("$INPUT_RECIPE")
[[ -z $INPUT_COMMAND ]] || arguments+=(-- "$INPUT_COMMAND")

search ${good:+"--good=$good"}
if [[ -n $good ]] && was_already_failing; then search; fi
echo "status=$status" >>"$GITHUB_OUTPUT"
if [[ -s $report ]]; then
  echo "report=$report" >>"$GITHUB_OUTPUT"
  "$program" report "$report" --format=markdown >>"$GITHUB_STEP_SUMMARY"
else
  tail -n 20 "$progress" | summarise_failure
fi

# Several candidates, and a failure that does not come back, are answers too.
[[ $status == [034] ]] || exit "$status"
