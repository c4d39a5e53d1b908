#include "runtime/call/failures.h"

#include <algorithm>

#include "dsl/text.h"

namespace lanewise::runtime {
namespace {

bool in_signature(const dsl::Function& kernel, dsl::Position position) {
  const auto reaches = [&](const dsl::Parameter& parameter) {
    return !parameter.dimensions.empty() && position <= parameter.dimensions.back().position;
  };
  return position >= kernel.position && std::ranges::any_of(kernel.parameters, reaches);
}

dsl::FailureValues values_in(const std::uint64_t* frame) {
  dsl::FailureValues values;
  std::copy_n(frame + ir::frame::kFailureValues, values.size(), values.begin());
  return values;
}

std::size_t index_of_site(std::uint32_t status, const dsl::FailureValues& values) {
  return status - 1 == ir::frame::kVaryingSite ? values[ir::frame::kSiteAmongValues] : status - 1;
}

}  // namespace

dsl::FailureSite site_of(const Compiled& compiled, std::uint32_t status, const std::uint64_t* frame) {
  const dsl::FailureValues values = values_in(frame);
  dsl::FailureSite site = compiled.failures[index_of_site(status, values)];
  // All polls share one site, and report where their loop is.
  if (site.kind == dsl::FailureKind::Stopped && values[0] != 0) {
    site.position = {static_cast<std::uint32_t>(values[0]), static_cast<std::uint32_t>(values[1])};
  }
  return site;
}

lw_error_kind kind_of(const Kernel& kernel, const dsl::FailureSite& site, StopReason stop) {
  if (site.kind == dsl::FailureKind::OutOfMemory) return LW_ERROR_MEMORY;
  if (site.kind == dsl::FailureKind::Stopped) {
    return stop == StopReason::TimedOut ? LW_ERROR_TIMEOUT : LW_ERROR_CANCELLED;
  }
  if (site.kind == dsl::FailureKind::ShapeMismatch && kernel.unit.is_formula) return LW_ERROR_ARGUMENT;
  return in_signature(kernel.function, site.position) ? LW_ERROR_ARGUMENT : LW_ERROR_RUN;
}

void report(const Kernel& kernel, const dsl::FailureSite& site, const dsl::FailureValues& values, StopReason stop,
            const dsl::FailureShapes& shapes, const std::string& memory_hint) {
  const Options& options = kernel.unit.options;
  const lw_error_kind kind = kind_of(kernel, site, stop);
  dsl::Diagnostic diagnostic{.position = site.position, .message = dsl::describe(site, values, shapes)};
  // The user wrote no `assert` in a formula, so its text is the whole message.
  if (site.kind == dsl::FailureKind::AssertFailed && kernel.unit.is_formula) diagnostic.message = site.text;
  if (kind == LW_ERROR_MEMORY && !memory_hint.empty()) {
    diagnostic.hint = memory_hint;
  } else if (kind == LW_ERROR_MEMORY && options.scratch_limit != 0) {
    diagnostic.hint = dsl::concat("`scratch-limit` is ", options.scratch_limit, " bytes");
  } else if (kind == LW_ERROR_TIMEOUT) {
    diagnostic.message = dsl::concat("the call ran past its timeout of ", options.timeout.count(), " ms");
  } else if (kind == LW_ERROR_CANCELLED) {
    diagnostic.message = "the call was cancelled";
  }
  throw Error(kind, std::move(diagnostic), kernel.unit.source);
}

void report(const Kernel& kernel, const Compiled& compiled, std::uint32_t status, const std::uint64_t* frame,
            StopReason stop, const std::string& memory_hint) {
  const dsl::FailureValues values = values_in(frame);
  report(kernel, site_of(compiled, status, frame), values, stop,
         compiled.mismatched_shapes.at(index_of_site(status, values), frame, values), memory_hint);
}

}  // namespace lanewise::runtime
