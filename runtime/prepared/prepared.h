#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jit/host.h"
#include "runtime/call/placement.h"
#include "runtime/call/stop.h"
#include "runtime/prepared/failure_note.h"
#include "runtime/prepared/repertoire.h"
#include "runtime/prepared/ties.h"
#include "runtime/scalar.h"

namespace lanewise::runtime {

/// A call that never compiles, allocates, locks or enters the system. See `lw_prepare`.
///
/// `call` checks its arguments as an ordinary call does, and then asks the repertoire for code. `run` keeps the frame
/// and the code of the call before it, as long as the new addresses pass the ties and no scalar that chose the code has
/// changed. Otherwise it does as `call` would, and ties the arrays afresh.
class Prepared {
 public:
  /// These three throw `Error`.
  Prepared(const Kernel& kernel, std::span<const lw_value> example, const lw_prepare_options& options);
  void add_example(std::span<const lw_value> example);
  void throw_failure() { failure_.take(repertoire_.memory_hint()); }

  lw_status call(const lw_value* args, std::size_t arg_count, const lw_value* results,
                 std::size_t result_count) noexcept;

  [[gnu::always_inline]] lw_status run(void* const* data) noexcept {
    std::uint64_t* const frame = placement_.frame;
    if (tied_code_ == nullptr || data == nullptr || !ties_.follow(data, frame) || !follow_scalars(data, frame))
        [[unlikely]] {
      return run_untied(data);
    }
    if (!is_bare_ || !jit::is_default(jit::float_mode())) [[unlikely]] {
      return run_tied(data);
    }
    const std::uint32_t status = tied_code_->code.entry()(frame);
    return status == 0 ? LW_OK : failure_.note_status(*tied_code_, status, placement_.frame);
  }

 private:
  struct Scalar {
    std::size_t parameter;
    int slot;
    int size;
    bool chooses_code;
  };

  void place_example(std::span<const lw_value> example, Placement& placement) const;
  void list_scalars();
  void keep_shapes();

  /// Fills the frame. Null, with the `refusal`, if the arguments are refused.
  const Compiled* admit(std::span<const lw_value> args, std::span<const lw_value> results, Refusal& refusal) noexcept;
  [[gnu::always_inline]] bool follow_scalars(void* const* data, std::uint64_t* frame) const noexcept {
    for (const Scalar& scalar : scalars_) {
      if (data[scalar.parameter] == nullptr) return false;
      const std::uint64_t bytes = read_bytes(data[scalar.parameter], scalar.size);
      if (scalar.chooses_code && bytes != frame[scalar.slot]) return false;
      frame[scalar.slot] = bytes;
    }
    return true;
  }
  lw_status run_tied(void* const* data) noexcept;
  lw_status run_untied(void* const* data) noexcept;

  /// These leave the results in the frame.
  lw_status execute(const Compiled& compiled) noexcept;
  lw_status execute_with_reserve(const Compiled& compiled) noexcept;
  void deliver_results(std::span<const lw_value> results) const noexcept;

  const Kernel& kernel_;
  const StopFlag& stop_;
  const Compiled* tied_code_ = nullptr;  // Null unless the ties and the frame stand for the kept shapes.
  bool is_bare_ = false;  // That code needs no helper and gives no result, and there is no flag to watch.
  Ties ties_;
  std::vector<Scalar> scalars_;
  PlacementOnHeap room_;
  Placement placement_;

  bool has_shapes_ = true;
  std::vector<std::uint64_t> shapes_;  // The frame of the last call.
  std::vector<lw_value> values_;       // The arguments and then the results, with those shapes.
  Repertoire repertoire_;
  FailureNote failure_;
};

}  // namespace lanewise::runtime

struct lw_prepared : lanewise::runtime::Prepared {  // NOLINT(readability-identifier-naming): named by the C API
  using Prepared::Prepared;
};
