name: bisect
description: After a failure, finds the commit that caused it.

inputs:
  recipe:
    description: "A lit log, a test with RUN: lines, or a recipe. Give this or command."
  command:
    description: The command that fails, as a line of shell text.
  good:
    description: A revision without the failure. By default a pull request's merge base, or the tip before a push.
  bad:
    description: A revision with the failure.
    default: HEAD
  repo:
    description: The folder of the checkout.
    default: .
  options:
    description: More options of `bisect run`, one on each line, as in --build-dir=build.
  program:
    description: The bisect program. By default the one on PATH, or else it is built from the source round this action.
  name:
    description: Names the cache and the artifact. Each job needs its own.
    default: bisect-${{ github.job }}-${{ strategy.job-index }}

outputs:
  status:
    description: The exit status of `bisect run`.
    value: ${{ steps.search.outputs.status }}
  report:
    description: The path of the JSON report, or empty if there is none.
    value: ${{ steps.search.outputs.report }}

runs:
  using: composite
  steps:
    # Any pull request can read a cache, so the database stays out: it holds commands as they were given.
    - uses: actions/cache/restore@v5
      id: cache
      with:
        path: |
          ${{ runner.temp }}/bisect/ccache
          ${{ runner.temp }}/bisect/toolchains
        key: ${{ inputs.name }}-${{ runner.os }}-${{ runner.arch }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}-${{ runner.os }}-${{ runner.arch }}-

    # Everything reaches the script as a variable, so that no input or field of an event is read as shell text.
    - id: search
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/search.sh"
      env:
        BISECT_HOME: ${{ runner.temp }}/bisect
        INPUT_RECIPE: ${{ inputs.recipe }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_GOOD: ${{ inputs.good }}
        INPUT_BAD: ${{ inputs.bad }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_PROGRAM: ${{ inputs.program }}
        EVENT_BASE_BRANCH: ${{ github.base_ref }}
        EVENT_BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}

    - if: always() && steps.search.outputs.report != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.search.outputs.report }}
        overwrite: true

    # The builds of a search that ran out of time serve the next attempt.
    - if: always()
      uses: actions/cache/save@v5
      with:
        path: |
          ${{ runner.temp }}/bisect/ccache
          ${{ runner.temp }}/bisect/toolchains
        key: ${{ steps.cache.outputs.cache-primary-key }}
