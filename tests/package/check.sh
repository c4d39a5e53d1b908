#!/bin/bash
# Checks each way that a C or C++ user can get the library.
# Usage: tests/package/check.sh BUILD_DIR [--embedded]
# With --embedded it also builds the library inside a host project.
# It takes minutes more unless BUILD_DIR lies directly in the checkout and was built with scripts/use-ccache.
set -euo pipefail

checks=(installed dependencies thread_free)
[[ ${2:-} != --embedded ]] || checks+=(embedded)
for check in "${checks[@]}"; do
  "$(dirname "$0")/$check.sh" "$1"
done
echo "all passed"
