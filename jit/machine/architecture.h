#pragma once

/// The instruction set of the machine IR, which is chosen when lanewise is built. Code outside the architecture's own
/// folder may use only these of its names, and those in constraints.h:
///
/// - `Opcode`, with `Deleted`, `Jump`, `Return` and `PassArgument`, and `Condition`.
/// - `has(opcode, trait)`, for `kFolds`, `kSetsFlags`, `kReadsFlags` and `kEffect`.
/// - `kRegisterCount`, `kStackPointer`, `kCalleeSaved`, `bank_of(reg)` and `registers_of(bank)`.

#include "jit/x86/opcodes.h"
#include "jit/x86/registers.h"
