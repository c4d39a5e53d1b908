#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/lower.h"
#include "jit/code.h"
#include "jit/relays.h"
#include "runtime/compile/growing_list.h"
#include "runtime/compile/phases.h"
#include "runtime/compile/shared_loops.h"
#include "runtime/compile/short_sizes.h"
#include "runtime/compile/unit.h"
#include "vplan/report/remark.h"

/// Runs the stages of the compiler, in the default floating-point mode. Everything here throws `Error`.
namespace lanewise::runtime {

struct Compiled;

/// The same variant with loops whose stores bypass the cache. Few calls are large enough, so the first one compiles it.
struct DeferredStreaming {
  std::int64_t fewest_bytes;  // In an array that is written.
  frontend::Variant variant;
  mutable GrowingList<Compiled> compiled;
};

/// One variant of a kernel, ready to run.
struct Compiled {
  jit::Code code;  // Empty where the kernel is to be interpreted.
  std::vector<dsl::FailureSite> failures;
  frontend::MismatchedShapes mismatched_shapes;
  frontend::SizeGuards guards;
  bool needs_context = false;   // For its helpers, or for its large frame.
  bool uses_workspace = false;  // Then so may the chunks of its shared loops.
  SharedLoops shared_loops;
  jit::Relays relays;                     // To the unit's `extern fn`s.
  std::optional<std::int64_t> stop_site;  // In `failures`, if the code is interruptible.
  ShortSizes short_sizes;                 // Those that another variant could fix.
  std::unique_ptr<const DeferredStreaming> streaming;
};

/// Refuses a generic kernel.
void require_types(const dsl::Function& kernel);

/// Code that is `interruptible` polls the stop flag in its loops.
Compiled compile(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant, bool interruptible,
                 Phases& phases);
/// For a variant that has deferred `streaming`, and a call that it suits. Compiles on first use.
const Compiled& streaming_code(const Unit& unit, const dsl::Function& kernel, const Compiled& compiled,
                               const std::uint64_t* frame);
/// For one of `compiled.shared_loops`. Compiles on first use.
const ChunkCode& chunk_code(const Unit& unit, const dsl::Function& kernel, const Compiled& compiled, std::size_t loop);

struct Listing {
  std::string text;
  std::vector<std::uint32_t> source_lines;
};

/// `stage` is as for `lw_kernel_emit`.
Listing emit(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant, std::string_view stage);

std::vector<vplan::Remark> explain(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant);

/// The indices of the arrays that every call which succeeds writes in full, each element before it is read.
std::vector<std::size_t> overwritten_parameters(const Unit& unit, const dsl::Function& kernel,
                                                const frontend::Variant& variant);

}  // namespace lanewise::runtime
