# shellcheck shell=bash
# Shared by the scripts: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${LIGASE_BUILD_DIR:-$root/build}

# What the tests and the examples include and link, beyond OpenBLAS.
# shellcheck disable=SC2034 # Other scripts use it.
test_libraries=(liblapacke-dev libeigen3-dev libarmadillo-dev libboost-dev libgsl-dev libfftw3-dev
  libsuitesparse-dev libnlopt-dev libnlopt-cxx-dev)
# shellcheck disable=SC2034 # Other scripts use it.
parallel_libraries=(libomp-22-dev libopenmpi-dev openmpi-bin libmpich-dev mpich)

# need_debian PACKAGE...
need_debian() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_conda PACKAGE [VERSION]: puts it in .deps/PACKAGE. Fails if there is no micromamba.
need_conda() {
  local prefix=$root/.deps/$1
  [[ -f $prefix/.complete ]] && return 0
  command -v micromamba >/dev/null || return 1
  echo "Installing $1 from conda-forge"
  rm -rf "$prefix"
  micromamba create -y -q -p "$prefix" -c conda-forge "$1${2:+=$2}" >/dev/null && touch "$prefix/.complete"
}

# need_library VARIABLE PACKAGE: unless it is set, points VARIABLE at the libraries of a package.
need_library() {
  [[ -n ${!1:-} ]] && return 0
  if need_conda "$2"; then
    export "$1=$root/.deps/$2/lib"
  else
    echo "Skipping the tests on $2: install micromamba, or set $1 to the folder of its libraries"
  fi
}

# need_llvm VERSION: all that a build for it needs, but for flang.
need_llvm() {
  need_debian cmake ninja-build g++ "clang-$1" "lld-$1" "llvm-$1-dev" "llvm-$1-tools" "libclang-$1-dev" \
    libzstd-dev zlib1g-dev libopenblas-dev python3
}

# configure [CMAKE-OPTION...]
# shellcheck disable=SC2120 # Other scripts pass options.
configure() {
  need_llvm 22
  # A package that has come since the last time may allow more to be built.
  if (($#)) || [[ ! -f $build/build.ninja || /var/lib/dpkg/status -nt $build/build.ninja ]]; then
    cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING "$@"
  fi
}

# build_targets TARGET...
build_targets() {
  # shellcheck disable=SC2119 # No options are meant.
  configure
  ninja -C "$build" "$@"
}

# run_lit ARGUMENT...: prints the failures and the totals.
run_lit() {
  local report=$build/test/report.json
  rm -f "$report"
  /usr/lib/llvm-22/bin/lit --quiet --verbose --output "$report" "$@" || true
  python3 "$root/test/harness/summary.py" "$report"
}
