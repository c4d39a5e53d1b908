#pragma once

#include <memory>
#include <vector>

#include "opt/kernel.h"
#include "opt/threads/independence.h"

/// Sharing a loop among threads. The kernel keeps its loop, and offers it to the runtime first if it holds enough
/// work. The runtime then runs an outlined copy of the loop on chunks of its iterations.
namespace lanewise::opt::threads {

enum class Outcome : std::int64_t { Declined, Done, Failed };

/// The runtime's helpers. The kernel passes each reduction's initial value, then each input; then shares the loop
/// with that index; and if that is `Done` takes each reduction's result. Values travel in the low bits.
using Pass = void (*)(void* context, std::uint64_t value);
using Share = Outcome (*)(void* context, std::int64_t loop, std::int64_t iterations, std::int64_t work_of_one);
using Take = std::uint64_t (*)(void* context, std::int64_t reduction);

inline constexpr std::size_t kMostPassed = 128;

struct Protocol {
  int pass_slot = 0;
  int share_slot = 0;
  int take_slot = 0;
  std::int64_t failure_site = 0;  // What the kernel reports when a chunk has failed.
  std::int64_t least_work = 0;    // In scalar operations; a loop with less is not offered.
};

struct SharedLoop {
  std::shared_ptr<const ir::Function> kernel;
  IndependentLoop loop;
  std::vector<ir::ValueId> inputs;  // What the loop reads from before it, and cannot compute from the frame.
  std::int32_t source_loop = -1;
};

/// Makes `kernel` offer its outermost independent loops.
///
/// Needs:   that no later pass moves accesses across the helpers' calls.
/// Keeps:   each loop as it is, so that small calls pay only one test.
/// Cost:    a dependence analysis of each outer loop, and one copy of the function if any is independent.
std::vector<SharedLoop> share_loops(Kernel& kernel, const Protocol& protocol);

/// A chunk's frame is a copy of the kernel's, with these slots after it.
struct ChunkFrame {
  ChunkFrame(const SharedLoop& shared, int kernel_slots)
      : begin(kernel_slots),
        end(begin + 1),
        chunks(end + 1),
        inputs(chunks + 1),
        results(inputs + static_cast<int>(shared.inputs.size())),
        size(results + static_cast<int>(shared.loop.reductions.size())) {}

  int begin;  // The first iteration, counted from 0.
  int end;
  int chunks;  // How many the loop was cut into.
  int inputs;
  int results;  // Each reduction of the chunk's terms alone.
  int size;
};

/// The loop alone, over the iterations that its frame names. It fails at the kernel's sites.
ir::Function outline(const SharedLoop& shared, const ChunkFrame& frame);

}  // namespace lanewise::opt::threads
