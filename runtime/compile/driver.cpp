#include "runtime/compile/driver.h"

#include <charconv>
#include <stdexcept>

#include "dsl/text.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "jit/compile.h"
#include "runtime/call/float_mode.h"
#include "runtime/compile/perf_map.h"
#include "vplan/planner.h"

namespace lanewise::runtime {
namespace {

/// Runs `stages`, and turns the ways in which they refuse a kernel into errors.
template <class Stages>
auto drive(const Unit& unit, const dsl::Function& kernel, Stages stages) {
  const DefaultFloatScope mode;
  const auto too_large = [&](dsl::Position position, const char* message) {
    return Error(LW_ERROR_PROGRAM, dsl::Diagnostic{.position = position, .message = message}, unit.source);
  };
  try {
    return stages();
  } catch (const frontend::LimitError& error) {
    throw too_large(error.position, error.what());
  } catch (const std::length_error& error) {
    throw too_large(kernel.position, error.what());
  }
}

frontend::LoweredKernel lower(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant) {
  frontend::LoweredKernel lowered = frontend::lower(kernel, variant);
  if (unit.options.planning.verify) ir::verify(lowered.function, ir::Form::Ssa);
  return lowered;
}

vplan::Plan plan_with_remarks(const Unit& unit, ir::Function ssa) {
  vplan::Options options = unit.options.planning;
  options.explain = true;
  return vplan::plan_kernel(std::move(ssa), unit.machine(), options);
}

jit::Code generate(const Unit& unit, ir::Function ssa, std::string_view name, Phases& phases) {
  const jit::Target machine = unit.machine();
  const vplan::Plan plan = vplan::plan_kernel(std::move(ssa), machine, unit.options.planning);
  phases.lap("plan");
  jit::Code code = jit::compile(plan.code, machine, {.verify = unit.options.planning.verify});
  if (unit.options.perf_map) name_for_perf(code.bytes(), dsl::concat("lanewise::", name));
  phases.lap("emit");
  return code;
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

Listing list_assembly(const Unit& unit, ir::Function ssa) {
  if (unit.target == TargetName::Interp) {
    throw Error(LW_ERROR_USAGE, "the interpreter has no assembly; choose the target avx512, avx2 or scalar");
  }
  const jit::Target machine = unit.machine();
  const vplan::Plan plan = vplan::plan_kernel(std::move(ssa), machine, unit.options.planning);
  Listing listing;
  for (const jit::AssemblyLine& line : jit::assembly(plan.code, machine, {.verify = unit.options.planning.verify})) {
    listing.text.append(line.text).push_back('\n');
    listing.source_lines.push_back(line.source_line);
  }
  return listing;
}

}  // namespace

Compiled compile(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant, Phases& phases) {
  unit.require_runnable();
  if (unit.target == TargetName::Interp) return {};
  try {
    return drive(unit, kernel, [&] {
      frontend::LoweredKernel lowered = lower(unit, kernel, variant);
      phases.lap("lower");
      return Compiled{generate(unit, std::move(lowered.function), kernel.name, phases), std::move(lowered.failures),
                      lowered.calls_helpers};
    });
  } catch (const jit::MapError& error) {
    fall_back(unit, error);
    return {};
  }
}

Listing emit(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant, std::string_view stage) {
  return drive(unit, kernel, [&] {
    ir::Function ssa = lower(unit, kernel, variant).function;
    if (stage == "ssa") return listing_of(ir::print(ssa));
    if (stage == "analysis") return listing_of(vplan::print_analyses(std::move(ssa)));
    if (stage == "vplan") return listing_of(vplan::print(plan_with_remarks(unit, std::move(ssa))));
    if (stage == "dot") return listing_of(vplan::print_dot(plan_with_remarks(unit, std::move(ssa))));
    if (stage == "asm") return list_assembly(unit, std::move(ssa));
    throw Error(LW_ERROR_USAGE,
                "there is no stage " + dsl::quoted(stage) + "; there are ssa, analysis, vplan, dot and asm");
  });
}

std::vector<vplan::Remark> explain(const Unit& unit, const dsl::Function& kernel, const frontend::Variant& variant) {
  std::vector<vplan::Remark> remarks =
      drive(unit, kernel, [&] { return plan_with_remarks(unit, lower(unit, kernel, variant).function).remarks; });
  for (vplan::Remark& remark : remarks) {
    remark.loop.column = std::max(1U, unit.source.locate({remark.loop.line, remark.loop.column}).column);
    if (unit.target == TargetName::Interp) {
      remark = {.loop = remark.loop, .reason = "the interpreter runs it", .trip_count = remark.trip_count};
    }
  }
  return remarks;
}

}  // namespace lanewise::runtime
