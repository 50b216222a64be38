# The checks of .ci/run. The tests that need local copies of the datasets skip here, and say so.
name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 60
    env:
      PIP_FIND_LINKS: https://download.pytorch.org/whl/cpu/torch/ # PyPI's torch brings gigabytes of CUDA
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('nshot/models/known.toml') }}
      - run: apt-get update && apt-get install -y --no-install-recommends chromium texlive-latex-base texlive-latex-recommended
      - run: make lint
      - run: make test
      - run: make test-slow
