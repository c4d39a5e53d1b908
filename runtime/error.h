#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/diagnostic.h"
#include "lanewise/lanewise.h"

namespace lanewise::runtime {

/// The text that the user wrote.
struct Source {
  std::string_view text;
  std::string_view file_name;
};

/// Diagnostics in the form that the C API hands out.
class Diagnostics {
 public:
  Diagnostics() = default;
  Diagnostics(std::vector<dsl::Diagnostic> diagnostics, const Source& source);
  Diagnostics(Diagnostics&&) = default;
  Diagnostics& operator=(Diagnostics&&) = default;

  const std::vector<lw_diagnostic>& list() const { return list_; }

 private:
  std::vector<dsl::Diagnostic> diagnostics_;
  std::vector<std::string> reports_;
  std::vector<lw_diagnostic> list_;  // Points into the others.
};

/// All that can go wrong. It is thrown inside the runtime, and returned from the C API.
struct Error {
  struct FreeCause {
    void (*function)(void*);
    void operator()(void* cause) const {
      if (function != nullptr) function(cause);
    }
  };
  using Cause = std::unique_ptr<void, FreeCause>;

  Error(lw_error_kind kind, std::string message);
  Error(lw_error_kind kind, dsl::Diagnostic diagnostic, const Source& source);
  /// At least one of `diagnostics` is an error.
  Error(lw_error_kind kind, std::vector<dsl::Diagnostic> diagnostics, const Source& source);

  lw_error_kind kind;
  Diagnostics diagnostics;
  dsl::Position position;
  std::string message;
  std::string report;
  Cause cause;  // What the host gave to `lw_fail_call`.
};

/// In a handler: the exception, as an error that the host frees with `free_error`.
lw_error* capture_exception() noexcept;
void free_error(lw_error* error);

/// The boundary that no exception crosses.
template <class Action>
lw_error* guard(Action action) noexcept {
  try {
    action();
    return nullptr;
  } catch (...) {
    return capture_exception();
  }
}

[[noreturn, gnu::cold]] void refuse_null(const char* name);

/// Refuses a null pointer that the host passed as `name`.
inline void require(const void* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
}

/// A list from the host, which may be null only if it is empty.
template <class Item>
std::span<const Item> list_of(const Item* items, std::size_t count, const char* name) {
  if (count != 0) require(items, name);
  return {items, count};
}

/// A list for the host.
template <class List>
auto* hand_out(const List& list, std::size_t* count) {
  *count = list.size();
  return list.data();
}

}  // namespace lanewise::runtime

struct lw_error : lanewise::runtime::Error {};  // NOLINT(readability-identifier-naming): named by the C API
