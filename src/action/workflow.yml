# An example for .github/workflows. It expects this folder to be copied to .github/actions/bisect, and bisect on PATH.
name: check-llvm
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  check:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v6
      - name: Build and test
        shell: bash # with pipefail
        run: |
          cmake -G Ninja -S llvm -B build -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON
          ninja -C build check-llvm 2>&1 | tee check.log
      - if: failure()
        uses: ./.github/actions/bisect
        with:
          recipe: check.log
          options: --build-dir=build
