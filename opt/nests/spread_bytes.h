#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Makes one loop over bits of a nest that builds each byte of a bitmap in an inner loop of eight:
///
///     for k in 0..n {                                          for j in 0..8 * n {
///       var byte: u8 = 0                                         let bit = u8(1) << (j & 7)
///       for b in 0..8 { byte |= u8(x[8 * k + b] > 0) << b }  =>  bits[j >> 3] = bits[j >> 3] & ~bit | (x[j] > 0 ? bit
///       : 0) bits[k] = byte                                         }
///     }
///
/// Its accesses are then contiguous, and a mask is stored as it is. The highest bit may come first, also as in
/// `byte = byte << 1 | bit`. Wider words need no help, since their inner loops are long enough for vectors.
///
/// Only for a target with vectors: as scalar code, the nest is the quicker.
void spread_bytes(Kernel& kernel);

}  // namespace lanewise::opt
