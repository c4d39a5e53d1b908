#pragma once

#include <cstdint>

/// A compiled function's one parameter is its frame: 64-bit slots that hold the hidden context, then whatever
/// the frontend lays out. Code holds no absolute address, so helpers' addresses arrive in slots too.
namespace lanewise::ir::frame {

/// Returns 0, or 1 + the index of the failure site.
using Entry = std::uint32_t (*)(std::uint64_t* frame);

inline constexpr int kContext = 0;        // The runtime's own pointer, passed on to its helpers.
inline constexpr int kStopFlag = 1;       // The address of a 32-bit flag; read only by `stopped`.
inline constexpr int kFailureValues = 2;  // Three slots that `fail` fills.
inline constexpr int kFirstFree = 5;

/// A `fail` that stands for several sites has this one, and gives the true one as its value number `kSiteAmongValues`.
inline constexpr std::uint32_t kVaryingSite = (1U << 30) - 1;
inline constexpr int kSiteAmongValues = 2;

}  // namespace lanewise::ir::frame
