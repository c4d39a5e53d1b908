# What the scripts of this folder share.
set -euo pipefail
shopt -s inherit_errexit

here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# prepare_variant BUILD_DIR sets `variant` to a folder, and `like_build` to options, with which another build of the
# library finds the objects of BUILD_DIR in ccache.
prepare_variant() {
  mapfile -t like_build < <(sed -nE 's/^(CMAKE_BUILD_TYPE|LANEWISE_WERROR):/-D&/p' "$1/CMakeCache.txt")
  cd "$root"
  source scripts/use-ccache
  variant=$(mktemp -d "$root/build-variant.XXXX")
  trap 'rm -rf "$work" "$variant"' EXIT
}

fail() {
  echo "$*" >&2
  exit 1
}

# expect TEXT COMMAND...
expect() {
  local output
  output=$("${@:2}")
  [[ $output == *"$1"* ]] || fail "expected '$1' from ${*:2}, but got: $output"
}

# expect_no PATTERN COMMAND...
expect_no() {
  local output
  output=$("${@:2}")
  if grep -E -- "$1" <<<"$output" >&2; then fail "expected no '$1' from ${*:2}"; fi
}

# quietly COMMAND... shows the output only if it fails.
quietly() { "$@" >"$work/log" 2>&1 || fail "$* failed: $(<"$work/log")"; }

# The price is the textbook one; the other figures are NumPy's for the same formulas.
price='strike 100, 1 year: 10.4506'
run_examples() {
  expect "$price" "$1/option_pricing"
  expect '29968 orders, revenue 21063186.50' "$1/query_filter" '(region == 3) & (price * quantity > 500)'
  expect '3456 pixels lie on an edge' "$1/image_pipeline" "$work/edges.pgm"
  expect ' 441 frames, peak 0.7616' "$1/audio_callback"
  expect 'prepared for at most 512' "$1/audio_callback"
  expect '4199 rows pass; 769 ids are null, and the others add up to 17147357' "$1/arrow_filter"
}

# run_plugin LOADER PLUGIN
run_plugin() {
  expect "$price" "$1" "$2"
  expect NODELETE readelf --dynamic "$2"
  expect_no 'TEXTREL|liblanewise' readelf --dynamic "$2"
}

run_c_host() {
  expect "$price" "$1/program"
  run_plugin "$1/load" "$1/libplugin.so"
}
