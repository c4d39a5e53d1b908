#include "runtime/prepared/prepared.h"

#include <algorithm>

#include "runtime/call/arguments.h"
#include "runtime/call/context.h"
#include "runtime/call/execute.h"
#include "runtime/call/float_mode.h"
#include "runtime/call/overlaps.h"

namespace lanewise::runtime {

Prepared::Prepared(const Kernel& kernel, std::span<const lw_value> example, const lw_prepare_options& options)
    : kernel_(kernel),
      stop_(options.cancel != nullptr ? options.cancel->flag : kNeverStops),
      ties_(kernel),
      room_(kernel),
      placement_(room_.get()),
      shapes_(kernel.frame_slots),
      repertoire_(kernel, options.cancel != nullptr, options.scratch_bytes),
      failure_(kernel) {
  if (kernel.unit.options.timeout.count() != 0) {
    const dsl::Diagnostic diagnostic{.message = "a prepared call cannot keep `timeout-ms`, which needs another thread",
                                     .hint = "compile without it, and stop the call with an lw_cancel"};
    throw Error(LW_ERROR_USAGE, diagnostic, {});
  }
  place_example(example, placement_);
  repertoire_.add(placement_);
  placement_.frame[ir::frame::kStopFlag] = reinterpret_cast<std::uintptr_t>(&stop_);
  keep_shapes();
  list_scalars();
  for (const Port& port : kernel.parameters) {
    const PlacedArray array(port, shapes_.data());
    values_.push_back({nullptr, port.type, port.rank, array.sizes(), port.type == LW_BIT ? nullptr : array.strides()});
  }
  for (const Port& port : kernel.results) values_.push_back({nullptr, port.type});
}

void Prepared::add_example(std::span<const lw_value> example) {
  PlacementOnHeap room(kernel_);
  Placement placement = room.get();
  place_example(example, placement);
  repertoire_.add(placement);
  tied_code_ = nullptr;
  list_scalars();
}

/// An array without data stands for one that overlaps nothing.
void Prepared::place_example(std::span<const lw_value> example, Placement& placement) const {
  static std::max_align_t somewhere;
  std::vector<lw_value> args(example.begin(), example.end());
  for (lw_value& arg : args) {
    if (arg.rank != 0 && arg.data == nullptr) arg.data = &somewhere;
  }
  if (Refusal refusal; !place_arguments(kernel_, args, placement, refusal)) refuse(kernel_, refusal);
  for (const std::size_t index : kernel_.arrays) {
    if (example[index].data == nullptr) placement.ranges[kernel_.parameters[index].array] = {};
  }
  group_overlaps(kernel_, placement);
}

void Prepared::list_scalars() {
  scalars_.clear();
  for (std::size_t index = 0; index < kernel_.parameters.size(); ++index) {
    const Port& port = kernel_.parameters[index];
    if (port.rank != 0) continue;
    const bool is_fixed = std::ranges::count(kernel_.fixed_scalars, index, &FixedScalar::parameter) != 0;
    const bool is_integer = port.type != LW_F32 && port.type != LW_F64;
    scalars_.push_back(
        {index, port.slot, static_cast<int>(port.size), is_fixed || (is_integer && repertoire_.reads_integers())});
  }
}

void Prepared::keep_shapes() { std::copy_n(placement_.frame, shapes_.size(), shapes_.begin()); }

const Compiled* Prepared::admit(std::span<const lw_value> args, std::span<const lw_value> results,
                                Refusal& refusal) noexcept {
  if (!place_arguments(kernel_, args, placement_, refusal) || !check_results(kernel_, results, refusal)) return nullptr;
  group_overlaps(kernel_, placement_);
  return repertoire_.choose(placement_, refusal);
}

[[gnu::noinline]] lw_status Prepared::execute_with_reserve(const Compiled& compiled) noexcept {
  std::exception_ptr exception;
  const std::uint32_t status =
      execute_with_helpers(kernel_, compiled, placement_.frame, &repertoire_.reserve(), exception);
  if (status == Context::kThrew) return failure_.note_exception(std::move(exception));
  return status == 0 ? LW_OK : failure_.note_status(compiled, status, placement_.frame);
}

[[gnu::always_inline]] inline lw_status Prepared::execute(const Compiled& compiled) noexcept {
  if (stop_.must_stop()) return failure_.note_stop_at_entry();
  const DefaultFloatMode mode;
  if (compiled.needs_context) return execute_with_reserve(compiled);
  const std::uint32_t status = compiled.code.entry()(placement_.frame);
  return status == 0 ? LW_OK : failure_.note_status(compiled, status, placement_.frame);
}

void Prepared::deliver_results(std::span<const lw_value> results) const noexcept {
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Port& port = kernel_.results[index];
    write_bytes(results[index].data, port.size, placement_.frame[port.slot]);
  }
}

lw_status Prepared::call(const lw_value* args, std::size_t arg_count, const lw_value* results,
                         std::size_t result_count) noexcept {
  tied_code_ = nullptr;
  // The host's next addresses would be those of arrays with the refused shapes.
  has_shapes_ = false;
  if (args == nullptr && arg_count != 0) return failure_.note_refusal({Flaw::NullArguments});
  if (results == nullptr && result_count != 0) return failure_.note_refusal({Flaw::NullResults});
  Refusal refusal;
  const Compiled* compiled = admit({args, arg_count}, {results, result_count}, refusal);
  if (compiled == nullptr) return failure_.note_refusal(refusal);
  keep_shapes();
  has_shapes_ = true;
  const lw_status status = execute(*compiled);
  if (status == LW_OK) deliver_results({results, result_count});
  return status;
}

[[gnu::noinline]] lw_status Prepared::run_untied(void* const* data) noexcept {
  tied_code_ = nullptr;
  if (!has_shapes_) return failure_.note_refusal({Flaw::NoShapes});
  if (data == nullptr && !values_.empty()) return failure_.note_refusal({Flaw::NullArguments});
  for (std::size_t index = 0; index < values_.size(); ++index) values_[index].data = data[index];
  const std::span<const lw_value> args = std::span(values_).first(kernel_.parameters.size());
  const std::span<const lw_value> results = std::span(values_).subspan(args.size());
  Refusal refusal;
  tied_code_ = admit(args, results, refusal);
  if (tied_code_ == nullptr) return failure_.note_refusal(refusal);
  ties_.tie(kernel_, placement_);
  is_bare_ = !tied_code_->needs_context && results.empty() && &stop_ == &kNeverStops;
  const lw_status status = execute(*tied_code_);
  if (status == LW_OK) deliver_results(results);
  return status;
}

lw_status Prepared::run_tied(void* const* data) noexcept {
  const std::span<void* const> results(data + kernel_.parameters.size(), kernel_.results.size());
  for (const void* result : results) {
    if (result == nullptr) return run_untied(data);
  }
  const lw_status status = execute(*tied_code_);
  for (std::size_t index = 0; status == LW_OK && index < results.size(); ++index) {
    const Port& port = kernel_.results[index];
    write_bytes(results[index], port.size, placement_.frame[port.slot]);
  }
  return status;
}

}  // namespace lanewise::runtime
