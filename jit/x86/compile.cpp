#include "jit/compile.h"

#include "jit/allocate/allocate.h"
#include "jit/allocate/checker.h"
#include "jit/improve/hoist.h"
#include "jit/improve/sink.h"
#include "jit/x86/combine.h"
#include "jit/x86/emit/emit.h"
#include "jit/x86/select/select.h"

namespace lanewise::jit {
namespace {

Function prepare(const ir::Function& function, const Target& target, const Options& options) {
  Function machine = select_instructions(function, target);
  combine(machine);
  hoist_invariants(machine);
  sink_updates(machine);
  allocate_registers(machine);
  if (options.verify) check_allocation(machine);
  return machine;
}

}  // namespace

Code compile(const ir::Function& function, const Target& target, const Options& options) {
  Assembler assembler(target.is_avx512(), options.verify, nullptr);
  const Function machine = prepare(function, target, options);
  return Code(emit_function(machine, assembler), machine.stack_bytes);
}

std::vector<AssemblyLine> assembly(const ir::Function& function, const Target& target, const Options& options) {
  std::vector<AssemblyLine> lines;
  Assembler assembler(target.is_avx512(), options.verify, &lines);
  emit_function(prepare(function, target, options), assembler);
  return lines;
}

}  // namespace lanewise::jit
