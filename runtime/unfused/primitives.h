#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "dsl/tree.h"
#include "frontend/frame_layout.h"
#include "runtime/compile/driver.h"

/// Kernels of one operation, such as the sum of two `f64` vectors or the sine of one. They come from the same compiler
/// as any kernel, so they give the same bits. A process compiles each at most once, and keeps it.
namespace lanewise::runtime {

class Primitive {
 public:
  static constexpr std::size_t kMostOperands = 3;

  /// An operation, a math function or a reduction, with the types that it takes and gives.
  struct Key {
    /// The operands of a scalar `node` count as vectors of one element, so it shares the code of an array's.
    explicit Key(const dsl::Expr& node);
    bool operator==(const Key&) const = default;

    dsl::ExprKind kind;
    dsl::Type type;
    dsl::Op op = {};
    dsl::Bits exponent = 0;  // Of a `Power`, whose code is for one alone.
    const dsl::Function* callee = nullptr;
    dsl::Reduction reduction = {};
    bool skips_nan = false;
    std::int32_t ddof = 0;
    std::array<dsl::Type, kMostOperands> operand_types = {};
    std::array<bool, kMostOperands> is_vector = {};
  };

  /// Whether a primitive can stand for the node, whatever its operands are.
  static bool suits(const dsl::Expr& node);
  /// Null if it has not been compiled.
  static const Primitive* find(const Key& key);
  /// Whether the process keeps so many that it should compile no more.
  static bool are_many();
  /// Compiles it on first use. Throws `Error`.
  static const Primitive& of(const dsl::Expr& node);

  /// Each operand is the address of a scalar or of `count` elements. The result overlaps none of them.
  /// False if the operation fails, or cannot run this way.
  bool run(std::span<const void* const> operands, std::int64_t count, void* result) const;

 private:
  Primitive(const Key& key, Compiled compiled, frontend::FrameLayout layout)
      : key_(key), compiled_(std::move(compiled)), layout_(std::move(layout)) {}

  Key key_;
  Compiled compiled_;
  frontend::FrameLayout layout_;
};

}  // namespace lanewise::runtime
