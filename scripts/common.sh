# shellcheck shell=bash
# Sourced by the other scripts: moves to the checkout, and installs packages.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the given Debian packages that are missing. PACKAGE:COMMAND
# counts as present if COMMAND is on the PATH, wherever it came from.
install_packages() {
  local wanted missing=() sudo=()
  for wanted in "$@"; do
    if [[ $wanted == *:* ]] && command -v "${wanted#*:}" >/dev/null; then
      continue
    fi
    if [[ $(dpkg-query -W -f '${Status}' "${wanted%:*}" 2>/dev/null) != *' installed' ]]; then
      missing+=("${wanted%:*}")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Install the like of ${missing[*]}; see docs/building.md." >&2
    return 1
  fi
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
  install_packages g++ cmake:cmake ninja-build:ninja flatbuffers-compiler \
    libflatbuffers-dev libcpuinfo-dev libxxhash-dev libcli11-dev libfmt-dev \
    nlohmann-json3-dev libprotozero-dev zlib1g-dev libcurl4-openssl-dev
}

# Runs each argument as a command, and says how long each took.
run_steps() {
  local step start times=()
  for step in "$@"; do
    start=$SECONDS
    eval "$step"
    times+=("$(printf '%5d s  %s' $((SECONDS - start)) "$step")")
    echo "${times[-1]}"
  done
  printf '%s\n' '' "${times[@]}"
  printf '%5d s  in all\n' "$SECONDS"
}

# Usage: environment NAME REQUIREMENTS
environment() {
  cmp -s "$2" ".deps/$1/requirements.txt" && return
  python3 -m venv --clear ".deps/$1"
  ".deps/$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2" >&2
  cp "$2" ".deps/$1/requirements.txt"
}

# Usage: conda_environment NAME PACKAGE...
conda_environment() {
  local prefix=$PWD/.deps/$1
  shift
  [[ $(cat "$prefix/wanted" 2>/dev/null) != "$*" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "Getting $* needs micromamba on the PATH." >&2
    return 1
  fi
  micromamba create --yes --quiet --prefix "$prefix" --override-channels \
    --channel conda-forge "$@" >&2
  echo "$*" >"$prefix/wanted"
}

# Usage: [TARGET=NAME] build FOLDER [CMAKE_OPTION...]
build() {
  local folder=$1 generator=(-G Ninja)
  shift
  [[ ! -e $folder/CMakeCache.txt ]] || generator=()
  cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING "$@" >&2
  cmake --build "$folder" --target "${TARGET:-all}" --parallel "$(nproc)" >&2
}
