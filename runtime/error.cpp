#include "runtime/error.h"

#include <algorithm>
#include <exception>
#include <new>

#include "dsl/text.h"

namespace lanewise::runtime {
namespace {

/// Made while there is still memory, and never freed.
lw_error out_of_memory{{LW_ERROR_MEMORY, "out of memory"}};

Error current_error() {
  try {
    throw;
  } catch (Error& error) {
    return std::move(error);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& exception) {
    return {LW_ERROR_INTERNAL, dsl::concat("internal error: ", exception.what())};
  } catch (...) {
    return {LW_ERROR_INTERNAL, "internal error: an unknown exception"};
  }
}

}  // namespace

Diagnostics::Diagnostics(std::vector<dsl::Diagnostic> diagnostics, const Source& source)
    : diagnostics_(std::move(diagnostics)) {
  reports_.reserve(diagnostics_.size());
  for (const dsl::Diagnostic& each : diagnostics_) {
    reports_.push_back(dsl::render(each, source.text, source.file_name) + "\n");
    list_.push_back({each.severity == dsl::Severity::Warning ? 1 : 0, each.position.line, each.position.column,
                     each.message.c_str(), each.hint.c_str(), reports_.back().c_str()});
  }
}

Error::Error(lw_error_kind kind, std::string message)
    : Error(kind, dsl::Diagnostic{.message = std::move(message)}, {}) {}

Error::Error(lw_error_kind kind, dsl::Diagnostic diagnostic, const Source& source)
    : Error(kind, std::vector{std::move(diagnostic)}, source) {}

Error::Error(lw_error_kind kind, std::vector<dsl::Diagnostic> diagnostics, const Source& source)
    : kind(kind), diagnostics(std::move(diagnostics), source) {
  for (const lw_diagnostic& each : this->diagnostics.list()) {
    report += each.report;
    if (each.is_warning != 0) continue;
    if (message.empty()) {
      position = {each.line, each.column};
    } else {
      message += '\n';
    }
    if (each.line != 0) {
      message += dsl::concat(source.file_name, source.file_name.empty() ? "" : ":", each.line, ":", each.column, ": ");
    }
    message += each.message;
    if (*each.hint != '\0') message += dsl::concat(" (", each.hint, ")");
  }
}

lw_error* capture_exception() noexcept {
  try {
    return new lw_error{current_error()};
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  }
}

void refuse_null(const char* name) { throw Error(LW_ERROR_USAGE, std::string(name) + " is NULL"); }

void free_error(lw_error* error) {
  if (error != &out_of_memory) delete error;
}

}  // namespace lanewise::runtime
