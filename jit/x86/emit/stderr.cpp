// Debian's libasmjit.a refers to `stderr` as if it lay in the same module, which does not link into a shared library.
// The linker's --wrap sends that reference to this hidden copy.

#include <cstdio>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker chooses these names
extern "C" {
[[gnu::visibility("default")]] extern FILE* __real_stderr;
FILE* __wrap_stderr = nullptr;
}

// Before the static initialisers of a host that links us statically, which see the copy too.
[[gnu::constructor(101)]] static void copy_stderr() { __wrap_stderr = __real_stderr; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
