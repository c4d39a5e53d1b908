#pragma once

#include "jit/machine/function.h"

/// The inline part of jit/machine/constraints.h, which describes it.
namespace lanewise::jit {

inline Register frame_register(const Function& function) { return function.has_calls ? kRbx : kRdi; }

inline RegisterSet encodable(const Inst& inst) { return has(inst.opcode, kVexOnly) ? ~kHighVectors : ~RegisterSet{0}; }
inline RegisterSet hard_to_encode() { return kHighVectors; }
/// qemu 7.2 takes a gather's index register 4 to mean no index, and people test AVX2 code with it.
inline RegisterSet index_registers() { return ~only(kFirstVector + 4); }

inline RegisterSet clobbers(const Inst& inst) {
  if (inst.opcode == Opcode::Call) return ~kCalleeSaved;
  return has(inst.opcode, kUsesRaxRdx) ? only(kRax) | only(kRdx) : 0;
}

inline bool can_untie(const Inst& inst) { return inst.opcode == Opcode::Add && !inst.has_memory(); }

/// Whether the function is for AVX-512.
inline bool has_evex(const Function& function) { return (function.registers & kHighVectors) != 0; }

}  // namespace lanewise::jit
