#include "runtime/compile/driver.h"

#include <charconv>
#include <stdexcept>

#include "analysis/coverage.h"
#include "dsl/text.h"
#include "frontend/frame_layout.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "jit/compile.h"
#include "opt/scalar/sink_stores.h"
#include "runtime/call/context.h"
#include "runtime/compile/perf_map.h"
#include "runtime/compile/scope.h"
#include "vplan/pipeline.h"

namespace lanewise::runtime {
namespace {

/// Runs `stages`, and turns the ways in which they refuse a kernel into errors.
template <class Stages>
auto drive(const Unit& unit, const dsl::Function& kernel, Stages stages) {
  require_types(kernel);
  const CompileScope scope;
  const ir::TimeLimit limit(unit.end_of_compiling(ir::TimeLimit::Clock::now()));
  const auto too_large = [&](dsl::Position position, const char* message) {
    return Error(LW_ERROR_PROGRAM, dsl::Diagnostic{.position = position, .message = message}, unit.source);
  };
  try {
    return stages();
  } catch (const frontend::LimitError& error) {
    throw too_large(error.position, error.what());
  } catch (const std::length_error& error) {
    throw too_large(kernel.position, error.what());
  } catch (const ir::TimeLimit::Exceeded&) {
    const std::string message = dsl::concat("compiling ran past the timeout of ", unit.options.timeout.count(), " ms");
    throw Error(LW_ERROR_TIMEOUT, dsl::Diagnostic{.position = kernel.position, .message = message}, unit.source);
  }
}

frontend::LoweredKernel lower(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant) {
  frontend::LoweredKernel lowered = frontend::lower(kernel, variant);
  if (unit.options.planning.verify) ir::verify(lowered.function, ir::Form::Ssa);
  return lowered;
}

jit::Code generate(const Unit& unit, const vplan::PlannedKernel& plan, std::string_view name) {
  jit::Code code = jit::compile(plan.code, unit.machine(), {.verify = unit.options.planning.verify});
  if (unit.options.perf_map) name_for_perf(code.bytes(), dsl::concat("lanewise::", name));
  if (unit.options.emulator) return unit.options.emulator(plan.code, code);
  return code;
}

/// Chunks round differently in a `fast` kernel, so one thread must run the same chunks as several.
bool cuts_chunks(const Unit& unit, const dsl::Function& kernel) {
  return unit.options.threads > 1 || unit.options.force_split || kernel.fast;
}

/// The planner's options for `lowered`, to which this adds the planner's own failure sites.
vplan::Options planning_for(const Unit& unit, const dsl::Function& kernel, frontend::LoweredKernel& lowered,
                            bool interruptible, bool shares) {
  // Below this many scalar operations, waking threads takes about as long as the vector loop.
  constexpr std::int64_t kLeastWorkToShare = 1 << 21;
  vplan::Options options = unit.options.planning;
  options.workspace = {.slot = frontend::helper::kWorkspace, .failure_site = std::ssize(lowered.failures)};
  lowered.failures.push_back({dsl::FailureKind::OutOfMemory, kernel.position});
  if (interruptible) {
    options.stop_site = std::ssize(lowered.failures);
    lowered.failures.push_back({dsl::FailureKind::Stopped, kernel.position});
  }
  if (shares) {
    options.sharing = {.pass_slot = frontend::helper::kPass,
                       .share_slot = frontend::helper::kShare,
                       .take_slot = frontend::helper::kTake,
                       .failure_site = std::ssize(lowered.failures),
                       .least_work = unit.options.force_split ? 1 : kLeastWorkToShare};
  }
  return options;
}

ChunkCode compile_chunk(const Unit& unit, const dsl::Function& kernel, const opt::threads::SharedLoop& shared,
                        std::optional<std::int64_t> stop_site) {
  const int kernel_slots = frontend::lay_out_frame(kernel).externs + static_cast<int>(unit.externs.size());
  const opt::threads::ChunkFrame frame(shared, kernel_slots);
  ir::Function ssa = opt::threads::outline(shared, frame);
  if (unit.options.planning.verify) ir::verify(ssa, ir::Form::Ssa);
  vplan::Options options = unit.options.planning;
  options.chunks_slot = frame.chunks;
  options.stop_site = stop_site;
  const vplan::PlannedKernel plan = vplan::plan_chunk(std::move(ssa), unit.machine(), options);
  return {generate(unit, plan, kernel.name), plan.grain};
}

void note_shared_loops(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant,
                       std::vector<vplan::Remark>& remarks) {
  const std::string note = "threads share its iterations when there are enough";
  const vplan::PlannedKernel plan = drive(unit, kernel, [&] {
    frontend::LoweredKernel lowered = lower(unit, kernel, variant);
    const vplan::Options options = planning_for(unit, kernel, lowered, /*interruptible=*/false, /*shares=*/true);
    return vplan::plan_kernel(std::move(lowered.function), unit.machine(), options);
  });
  for (const opt::threads::SharedLoop& shared : plan.shared_loops) {
    if (shared.source_loop < 0) continue;
    std::vector<std::string>& details = remarks[shared.source_loop].details;
    if (details.empty() || details.back() != note) details.push_back(note);
  }
}

std::string describe_fusion(const ir::SourceLoop& host) {
  return dsl::concat("needs no array of its own: its elements are computed along with line ", host.line);
}

/// Returns only if the unit may be interpreted instead.
void fall_back(const Unit& unit, const jit::MapError& error) {
  const std::string message = "cannot map executable memory: " + error.code().message();
  if (error.code() == std::errc::not_enough_memory) throw Error(LW_ERROR_MEMORY, message);
  if (unit.options.target != TargetName::Auto) throw Error(LW_ERROR_TARGET, message);
  unit.target = TargetName::Interp;
}

/// The printers end an instruction with a comment that gives its source line.
Listing listing_of(std::string text) {
  constexpr std::string_view kMark = "; line ";
  Listing listing{std::move(text)};
  for (std::string_view rest = listing.text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    std::uint32_t source_line = 0;
    if (const std::size_t mark = line.rfind(kMark); mark != std::string_view::npos) {
      std::from_chars(line.data() + mark + kMark.size(), line.data() + line.size(), source_line);
    }
    listing.source_lines.push_back(source_line);
  }
  return listing;
}

Listing list_assembly(const Unit& unit, const dsl::Function& kernel, frontend::LoweredKernel lowered) {
  if (unit.target == TargetName::Interp) {
    throw Error(LW_ERROR_USAGE, "the interpreter has no assembly; choose the target " + machine_targets());
  }
  const jit::Target machine = unit.machine();
  const vplan::Options options = planning_for(unit, kernel, lowered, unit.is_interruptible(), /*shares=*/false);
  const vplan::PlannedKernel plan = vplan::plan_kernel(std::move(lowered.function), machine, options);
  Listing listing;
  for (const jit::AssemblyLine& line : jit::assembly(plan.code, machine, {.verify = unit.options.planning.verify})) {
    listing.text.append(line.text).push_back('\n');
    listing.source_lines.push_back(line.source_line);
  }
  return listing;
}

Listing list_after(std::string_view pass, const Unit& unit, const dsl::Function& kernel,
                   frontend::LoweredKernel lowered) {
  const std::vector<std::string_view> names = vplan::pass_names();
  if (std::ranges::find(names, pass) == names.end()) {
    std::string list;
    for (const std::string_view name : names) list += dsl::concat(list.empty() ? "" : ", ", name);
    throw Error(LW_ERROR_USAGE, dsl::concat("there is no pass ", dsl::quoted(pass), "; there are ", list));
  }
  const vplan::Options options =
      planning_for(unit, kernel, lowered, unit.is_interruptible(), cuts_chunks(unit, kernel));
  return listing_of(vplan::print_after(pass, std::move(lowered.function), unit.machine(), options));
}

enum class Streaming : std::uint8_t { Deferred, Included };

std::unique_ptr<const DeferredStreaming> defer_streaming(const vplan::PlannedKernel& plan,
                                                         const frontend::Variant& variant) {
  if (plan.streaming_bytes == 0) return nullptr;
  auto deferred = std::make_unique<DeferredStreaming>();
  deferred->fewest_bytes = plan.streaming_bytes;
  deferred->variant = variant;
  deferred->variant.example = nullptr;  // That frame is about to go.
  return deferred;
}

Compiled compile_variant(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant,
                         bool interruptible, Streaming streaming, Phases& phases) {
  unit.require_runnable();
  if (unit.target == TargetName::Interp) return {};
  try {
    return drive(unit, kernel, [&] {
      frontend::LoweredKernel lowered = lower(unit, kernel, variant);
      phases.lap("lower");
      vplan::Options options = planning_for(unit, kernel, lowered, interruptible, cuts_chunks(unit, kernel));
      options.defers_streaming = streaming == Streaming::Deferred;
      vplan::PlannedKernel plan = vplan::plan_kernel(std::move(lowered.function), unit.machine(), options);
      phases.lap("plan");
      jit::Code code = generate(unit, plan, kernel.name);
      phases.lap("emit");
      if (unit.options.planning.verify) {
        // A call that cannot compile a chunk quietly does without, which would hide a verifier's complaint.
        for (const opt::threads::SharedLoop& shared : plan.shared_loops) {
          compile_chunk(unit, kernel, shared, options.stop_site);
        }
      }
      const bool needs_context =
          lowered.calls_helpers || plan.uses_workspace || !plan.shared_loops.empty() || !fits_any_stack(code);
      const ShortSizes short_sizes(kernel, plan.shaping_slots, lowered.window_slots);
      return Compiled{.code = std::move(code),
                      .failures = std::move(lowered.failures),
                      .mismatched_shapes = std::move(lowered.mismatched_shapes),
                      .guards = std::move(lowered.guards),
                      .needs_context = needs_context,
                      .uses_workspace = plan.uses_workspace,
                      .shared_loops = SharedLoops(std::move(plan.shared_loops)),
                      .relays = make_relays(unit),
                      .stop_site = options.stop_site,
                      .short_sizes = unit.options.short_sizes ? short_sizes : ShortSizes(),
                      .streaming = defer_streaming(plan, variant)};
    });
  } catch (const jit::MapError& error) {
    fall_back(unit, error);
    return {};
  }
}

}  // namespace

void require_types(const dsl::Function& kernel) {
  if (kernel.type_variables.empty()) return;
  throw Error(LW_ERROR_USAGE, dsl::concat(dsl::quoted(kernel.name), " is generic, so this needs a type for ",
                                          dsl::quoted(kernel.type_variables[0]), " first"));
}

Compiled compile(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant, bool interruptible,
                 Phases& phases) {
  // Without `short-sizes`, a dense call must never compile.
  const Streaming streaming = unit.options.short_sizes ? Streaming::Deferred : Streaming::Included;
  Compiled compiled = compile_variant(unit, kernel, variant, interruptible, streaming, phases);
  if (unit.options.planning.verify && compiled.streaming) streaming_code(unit, kernel, compiled, variant.example);
  return compiled;
}

const Compiled& streaming_code(const Unit& unit, const dsl::Function& kernel, const Compiled& compiled,
                               const std::uint64_t* frame) {
  const auto is_it = [](const Compiled&) { return true; };
  const Compiled* found = compiled.streaming->compiled.find(is_it);
  if (found == nullptr) {
    frontend::Variant variant = compiled.streaming->variant;
    variant.example = frame;
    Phases unreported;
    found = &compiled.streaming->compiled.add(
        compile_variant(unit, kernel, variant, compiled.stop_site.has_value(), Streaming::Included, unreported), is_it);
  }
  // It has no code if the process has forbidden executable memory meanwhile.
  return found->code.entry() != nullptr ? *found : compiled;
}

const ChunkCode& chunk_code(const Unit& unit, const dsl::Function& kernel, const Compiled& compiled, std::size_t loop) {
  return compiled.shared_loops.code(loop, [&] {
    return drive(unit, kernel,
                 [&] { return compile_chunk(unit, kernel, compiled.shared_loops[loop], compiled.stop_site); });
  });
}

std::vector<std::size_t> overwritten_parameters(const Unit& unit, const dsl::Function& kernel,
                                                const frontend::Variant& variant) {
  return drive(unit, kernel, [&] {
    opt::Kernel lowered(lower(unit, kernel, variant).function);
    opt::sink_stores(lowered);
    std::vector<std::size_t> overwritten;
    std::uint16_t arrays = 0;  // The parameters' come first.
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
      if (kernel.parameters[index].symbol->rank == 0) continue;
      if (analysis::is_overwritten(lowered.analyses(), ir::ArrayId{arrays++})) overwritten.push_back(index);
    }
    return overwritten;
  });
}

Listing emit(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant, std::string_view stage) {
  return drive(unit, kernel, [&] {
    constexpr std::string_view kAfter = "after:";
    frontend::LoweredKernel lowered = lower(unit, kernel, variant);
    ir::Function& ssa = lowered.function;
    if (stage == "ssa") return listing_of(ir::print(ssa));
    if (stage == "analysis") return listing_of(vplan::print_analyses(std::move(ssa)));
    if (stage == "vplan" || stage == "dot") {
      const vplan::Options options = planning_for(unit, kernel, lowered, /*interruptible=*/false, /*shares=*/false);
      return listing_of(stage == "dot" ? vplan::print_dot(std::move(ssa), unit.machine(), options)
                                       : vplan::print_plans(std::move(ssa), unit.machine(), options));
    }
    if (stage == "asm") return list_assembly(unit, kernel, std::move(lowered));
    if (stage.starts_with(kAfter)) return list_after(stage.substr(kAfter.size()), unit, kernel, std::move(lowered));
    throw Error(LW_ERROR_USAGE, "there is no stage " + dsl::quoted(stage) +
                                    "; there are ssa, analysis, vplan, dot, asm and after:PASS");
  });
}

std::vector<vplan::Remark> explain(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant) {
  std::vector<vplan::Remark> remarks = drive(unit, kernel, [&] {
    frontend::LoweredKernel lowered = lower(unit, kernel, variant);
    const vplan::Options options = planning_for(unit, kernel, lowered, /*interruptible=*/false, /*shares=*/false);
    return vplan::explain(std::move(lowered.function), unit.machine(), options);
  });
  note_shared_loops(unit, kernel, variant, remarks);
  for (vplan::Remark& remark : remarks) {
    if (remark.loop.fused_into >= 0) {
      const vplan::Remark& host = remarks[remark.loop.fused_into];
      remark = {remark.loop, host.vectorized, host.lanes, host.unroll, describe_fusion(host.loop), {}, host.trip_count};
    }
    if (unit.target == TargetName::Interp) {
      remark = {.loop = remark.loop, .reason = "the interpreter runs it", .trip_count = remark.trip_count};
    }
  }
  return remarks;
}

}  // namespace lanewise::runtime
