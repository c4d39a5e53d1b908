#pragma once

#include <cstddef>
#include <cstdint>

/// A program past one of these is refused, so every later stage may rely on them.
namespace lanewise::dsl {

inline constexpr std::size_t kMaxSourceBytes = std::size_t{4} << 20;
inline constexpr std::size_t kMaxTreeBytes = std::size_t{256} << 20;
inline constexpr int kMaxRank = 8;
inline constexpr std::size_t kMaxParameters = 1024;
inline constexpr std::size_t kMaxTypeVariables = 8;

/// Brackets and blocks inside one another, as written.
inline constexpr int kMaxNesting = 128;

/// The depth of the tree with calls and constants expanded: an expression counts 1, a block `kBlockDepth`, a call
/// `kCallDepth` and a matrix product `kProductDepth`. All the links of a chain (chain.h) count 1 together. A recursive
/// walk that takes up to 400 bytes of stack for each unit fits a 512 KB stack.
inline constexpr std::uint32_t kMaxDepth = 1024;
inline constexpr std::uint32_t kBlockDepth = 4;
inline constexpr std::uint32_t kCallDepth = 8;
inline constexpr std::uint32_t kProductDepth = 4;

/// Expressions and statements in all the kernels of a program, with calls and constants expanded.
inline constexpr std::uint32_t kMaxExpandedSize = 250'000;

/// Operations spent on working out a program's tables and constant exponents.
inline constexpr std::int64_t kMaxConstantSteps = 10'000'000;

/// Checking stops at this many errors, and further warnings are dropped.
inline constexpr std::size_t kMaxDiagnostics = 30;

/// An `extern fn` takes its arguments in registers.
inline constexpr int kMaxExternIntegers = 6;
inline constexpr int kMaxExternFloats = 8;

}  // namespace lanewise::dsl
