#include "jit/x86/target.h"

namespace lanewise::jit {

using ir::Op;

bool runs(const Cpu& cpu, Isa isa) { return cpu.level >= (isa == Isa::Avx512 ? 4 : 3); }

Target::Target(Isa isa, const Cpu& cpu) : isa_(isa), cpu_(cpu), timings_(&timings_of(cpu.family)) {
  name = kIsaNames[static_cast<int>(isa)];
  vectorizes = isa != Isa::Scalar;
  vector_bytes = is_avx512() ? 64 : 32;
  vector_registers = is_avx512() ? 32 : 16;
  mask_registers = is_avx512() ? 7 : 0;
  pipeline = timings_->pipeline;
  cache_bytes = cpu.cache_bytes;
  l1_bytes = cpu.l1_bytes;
  l2_bytes = cpu.l2_bytes;
}

bool Target::supports(const vplan::Operation& operation) const {
  const ir::Type type = operation.type;
  if (!type.is_vector()) return true;
  if (type.bytes() > vector_bytes || operation.operand.bytes() > vector_bytes) return false;
  const bool has_wide_lanes = type.bits() >= 32;
  switch (operation.op) {
    case Op::SDiv:
    case Op::UDiv:
    case Op::SRem:
    case Op::URem: return false;
    case Op::Load:
    case Op::Store: return !operation.masked || has_wide_lanes || is_avx512();
    case Op::Gather: return has_wide_lanes;
    case Op::Scatter: return has_wide_lanes && is_avx512();
    case Op::Compress:
    case Op::Expand: return has_wide_lanes || has(Feature::Vbmi2) || (is_avx512() && type.lanes <= 16);
    case Op::RoughRsqrt: return is_avx512() || type.bits() == 32;
    case Op::DotBytes: return has(Feature::Vnni) || has(Feature::AvxVnni);
    default: return true;
  }
}

}  // namespace lanewise::jit
