#!/bin/bash
# Installs a wheel, and then the last commit by its git URL, in an environment of their own, and runs them there.
# Usage: python.sh WHEEL
source "$(dirname "$0")/common.sh"
wheel=$(realpath "$1")
tools=$root/.venv/bin
cd "$work"

check_installed() {
  expect "5.0 $work/venv/" venv/bin/python -I -c '
import lanewise, numpy
module = lanewise.compile("kernel norm(x: f64[n]) -> f64 { return sqrt(sum(x * x)) }")
print(module.norm(numpy.array([3.0, 4.0])), lanewise.__file__)'
  local licences=(venv/lib/*/site-packages/lanewise-*.dist-info/licenses)
  for file in LICENSE notices/{asmjit,nanobind,numpy,robin-map}.txt; do
    cmp "$root/$file" "${licences[0]}/$file"
  done
}

echo "the wheel needs only what every manylinux system has"
expect '"overall_tag": "manylinux_2_34_x86_64"' "$tools/auditwheel" show --json "$wheel"
expect_no '\.libs/' "$tools/python" -m zipfile --list "$wheel"  # Where auditwheel puts any other library.

echo "the wheel"
"$tools/python" -m venv --without-pip venv
pip=("$tools/pip" --python venv/bin/python)
quietly "${pip[@]}" install --no-compile "$wheel"
check_installed
quietly "${pip[@]}" uninstall --yes lanewise

echo "a git URL"
# pip clones into TMPDIR, where ccache is to see the same relative paths as in the checkout.
TMPDIR=$work CCACHE_BASEDIR=$work quietly "${pip[@]}" install "git+file://$root"
check_installed
