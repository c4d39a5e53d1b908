#include "runtime/call/execute.h"

#include <algorithm>
#include <cmath>

#include "dsl/text.h"
#include "runtime/call/context.h"
#include "runtime/call/team.h"

namespace lanewise::runtime {
namespace {

namespace helper = frontend::helper;

void* allocate(void* context, std::int64_t bytes, std::int64_t zeroed) {
  return Context::of(context).scratch.allocate(bytes, zeroed != 0);
}

void release(void* context, void* memory) { Context::of(context).scratch.release(memory); }

void* workspace(void* context) { return Context::of(context).workspace.memory(); }

template <class Float>
Float remainder_of(Float a, Float b) {
  return std::fmod(a, b);
}

template <class Pointer>
std::uint64_t address_of(Pointer pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

bool in_signature(const dsl::Function& kernel, dsl::Position position) {
  const auto reaches = [&](const dsl::Parameter& parameter) {
    return !parameter.dimensions.empty() && position <= parameter.dimensions.back().position;
  };
  return position >= kernel.position && std::ranges::any_of(kernel.parameters, reaches);
}

}  // namespace

std::uint32_t execute_with_helpers(const Kernel& kernel, const Compiled& compiled, std::uint64_t* frame) {
  SharedContext shared{kernel.unit, ScratchBudget(kernel.unit.options.scratch_limit)};
  Team team(kernel, compiled, frame);
  Context context(shared, &team);
  frame[helper::kAllocate] = address_of<helper::Allocate>(allocate);
  frame[helper::kRelease] = address_of<helper::Release>(release);
  frame[helper::kWorkspace] = address_of<opt::nests::Workspace::Helper>(workspace);
  frame[helper::kFmodF32] = address_of(remainder_of<float>);
  frame[helper::kFmodF64] = address_of(remainder_of<double>);
  for (std::size_t index = 0; index < kernel.unit.externs.size(); ++index) {
    frame[kernel.externs_slot + index] = compiled.relays.address(index);
  }
  const std::uint32_t status = team.status(context.run(compiled.code, frame));
  if (status == Context::kThrew) std::rethrow_exception(context.exception);
  return status;
}

void report(const Kernel& kernel, const dsl::FailureSite& site, const dsl::FailureValues& values, StopReason stop,
            const dsl::FailureShapes& shapes) {
  const Options& options = kernel.unit.options;
  lw_error_kind kind = in_signature(kernel.function, site.position) ? LW_ERROR_ARGUMENT : LW_ERROR_RUN;
  dsl::Diagnostic diagnostic{.position = site.position, .message = dsl::describe(site, values, shapes)};
  if (site.kind == dsl::FailureKind::ShapeMismatch && kernel.unit.is_formula) kind = LW_ERROR_ARGUMENT;
  // The user wrote no `assert` in a formula, so its text is the whole message.
  if (site.kind == dsl::FailureKind::AssertFailed && kernel.unit.is_formula) diagnostic.message = site.text;
  if (site.kind == dsl::FailureKind::OutOfMemory) {
    kind = LW_ERROR_MEMORY;
    if (options.scratch_limit != 0)
      diagnostic.hint = dsl::concat("`scratch-limit` is ", options.scratch_limit, " bytes");
  } else if (site.kind == dsl::FailureKind::Stopped && stop == StopReason::TimedOut) {
    kind = LW_ERROR_TIMEOUT;
    diagnostic.message = dsl::concat("the call ran past its timeout of ", options.timeout.count(), " ms");
  } else if (site.kind == dsl::FailureKind::Stopped) {
    kind = LW_ERROR_CANCELLED;
    diagnostic.message = "the call was cancelled";
  }
  throw Error(kind, std::move(diagnostic), kernel.unit.source);
}

void report(const Kernel& kernel, const Compiled& compiled, std::uint32_t status, const std::uint64_t* frame,
            StopReason stop) {
  dsl::FailureValues values;
  std::copy_n(frame + ir::frame::kFailureValues, values.size(), values.begin());
  const bool varies = status - 1 == ir::frame::kVaryingSite;
  const std::size_t index = varies ? values[ir::frame::kSiteAmongValues] : status - 1;
  dsl::FailureSite site = compiled.failures[index];
  // All polls share one site, and report where their loop is.
  if (site.kind == dsl::FailureKind::Stopped && values[0] != 0) {
    site.position = {static_cast<std::uint32_t>(values[0]), static_cast<std::uint32_t>(values[1])};
  }
  report(kernel, site, values, stop, compiled.mismatched_shapes.at(index, frame, values));
}

}  // namespace lanewise::runtime
