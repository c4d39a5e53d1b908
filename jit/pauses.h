#pragma once

/// How compiled code pauses for its host.
///
/// A poll compares the 32-bit stop flag with 0. Above 0 the call must stop. Below 0 the code calls the pause routine,
/// which calls the handler with the flag's address, and then the code carries on. Their addresses follow the flag.
namespace lanewise::jit {

inline constexpr int kPauseRoutineOffset = 8;
inline constexpr int kPauseHandlerOffset = 16;

}  // namespace lanewise::jit

/// Keeps every register, so a loop that may pause is allocated as if it held no call. Only machine code calls it.
extern "C" void lanewise_pause_routine();
