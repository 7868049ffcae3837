name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      # A cache would keep a second copy of the CUDA libraries on the disk.
      PIP_NO_CACHE_DIR: "1"
      UV_NO_CACHE: "1"
    steps:
      # .ci/run makes two environments, and a CUDA build of torch takes about 7 GB.
      - name: Free disk space
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run
