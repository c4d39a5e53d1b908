#include "analysis/known_bits.h"

#include <algorithm>
#include <bit>

#include "ir/evaluate.h"

namespace lanewise::analysis {

using ir::Op;
using ir::Type;

namespace {

/// The operation with every unknown bit taken as 0.
std::uint64_t on_bits(Op op, Type type, Type operand, std::span<const KnownBits> args) {
  std::array<std::int64_t, ir::Inst::kInlineArgs> constants{};
  for (std::size_t k = 0; k < args.size(); ++k) {
    constants[k] = ir::canonical(operand, static_cast<std::int64_t>(args[k].bits));
  }
  return ir::as_unsigned(type, ir::evaluate(op, type, operand, std::span(constants).first(args.size())));
}

/// For an operation that only moves the bits of its first operand. The unknown ones move in the same way.
std::uint64_t known_after_moving(Op op, Type type, Type operand, std::span<const KnownBits> args) {
  const std::array unknown{KnownBits::of(operand, static_cast<std::int64_t>(~args[0].known)), args.back()};
  return ~on_bits(op, type, operand, std::span(unknown).first(args.size()));
}

std::uint64_t known_in_result(Op op, Type type, Type operand, std::span<const KnownBits> args) {
  const KnownBits a = args[0];
  const KnownBits b = args.back();
  const std::uint64_t both = a.known & b.known;
  switch (op) {
    case Op::And: return both | (a.known & ~a.bits) | (b.known & ~b.bits);
    case Op::Or: return both | a.bits | b.bits;
    case Op::Xor:
    case Op::Not: return both;
    // Up to the lowest bit that is not known.
    case Op::Add:
    case Op::Sub:
    case Op::Mul: return both & ~(both + 1);
    case Op::Shl:
    case Op::LShr:
    case Op::AShr: {
      const auto count_bits = static_cast<std::uint64_t>(type.bits() - 1);
      return (b.known & count_bits) == count_bits ? known_after_moving(op, type, operand, args) : 0;
    }
    case Op::Narrow:
    case Op::SExt:
    case Op::ZExt: return known_after_moving(op, type, operand, args);
    default: break;
  }
  const auto is_constant = [&](KnownBits arg) { return arg.is_constant(operand); };
  return std::ranges::all_of(args, is_constant) ? ~std::uint64_t{0} : 0;
}

}  // namespace

KnownBits known_bits(Op op, Type type, Type operand, std::span<const KnownBits> args) {
  if (op == Op::Select) return args[0].known != 0 ? args[args[0].bits != 0 ? 1 : 2] : KnownBits{};
  if (type.is_float() || operand.is_float()) return {};
  const std::uint64_t known = known_in_result(op, type, operand, args) & ir::as_unsigned(type, -1);
  return {known, on_bits(op, type, operand, args) & known};
}

}  // namespace lanewise::analysis
