#pragma once

/// What the runtime needs of the CPU that it runs on, besides its code. The architecture defines:
///
/// - `FloatMode`, `float_mode()`, `set_float_mode(mode)`, `kDefaultFloatMode` and `is_default(mode)`.
/// - `AnyFunction`, one signature through which every `extern fn` can be called, and its `ResultRegisters`.

#include "jit/x86/host.h"
