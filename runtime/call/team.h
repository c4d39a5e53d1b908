#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "runtime/call/context.h"
#include "runtime/kernel.h"

namespace lanewise::runtime {

/// The runtime's side of opt/threads/sharing.h, for one call: cuts a loop into chunks, has threads run them, and
/// joins their reductions in order. The chunks never depend on the number of threads, so neither does a result.
class Team {
 public:
  /// Puts its helpers in the frame.
  Team(const Kernel& kernel, const Compiled& compiled, std::uint64_t* frame);

  /// What the call returns, given what its code did: a chunk's failure takes the place of the kernel's.
  std::uint32_t status(std::uint32_t returned) const { return chunk_status_ != 0 ? chunk_status_ : returned; }

 private:
  using Outcome = opt::threads::Outcome;

  static void pass(void* context, std::uint64_t value) noexcept;
  static Outcome share(void* context, std::int64_t loop, std::int64_t iterations, std::int64_t work_of_one) noexcept;
  static std::uint64_t take(void* context, std::int64_t reduction) noexcept;

  Outcome run(Context& caller, std::size_t loop, std::int64_t iterations, std::int64_t work_of_one);
  /// As a prepared call does: on this thread, and in the memory of its reserve.
  Outcome run_in_order(Context& caller, const opt::threads::SharedLoop& shared, const jit::Code& code,
                       std::int64_t iterations, std::int64_t size);
  /// `results` are those of one chunk or more.
  void join_results(const opt::threads::SharedLoop& shared, std::span<const std::uint64_t> results);

  const Kernel& kernel_;
  const Compiled& compiled_;
  std::uint64_t* frame_;
  std::uint32_t chunk_status_ = 0;
  std::size_t passed_ = 0;
  std::array<std::uint64_t, opt::threads::kMostPassed> values_;  // The reductions, then the inputs.
};

}  // namespace lanewise::runtime
