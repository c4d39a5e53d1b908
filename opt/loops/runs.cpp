#include "opt/loops/runs.h"

#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using analysis::Polynomial;
using ir::Op;
using Piece = Runs::Piece;
using Kind = Piece::Kind;

constexpr std::int64_t kLargestStride = 8;
constexpr int kDeepestInRun = 16;
constexpr std::size_t kMostPieces = 200;

class RunFinder {
 public:
  RunFinder(const analysis::Analyses& analyses, LoopId loop)
      : analyses_(analyses), function_(analyses.function), runs_{.loop = loop} {}

  std::optional<Runs> run() {
    for (BlockId block : analyses_.loops[runs_.loop].blocks) {
      if (!analyses_.dominators.reachable(block) || function_[block].cold) continue;
      for (ValueId value : function_.insts_of(block)) {
        if (function_[value].op == Op::Subscript) add_subscript(function_[value].args[1]);
      }
    }
    return runs_.pieces.empty() ? std::nullopt : std::optional(std::move(runs_));
  }

 private:
  /// Keeps the pieces of a subscript only if it is piecewise linear, and wraps.
  void add_subscript(ValueId subscript) {
    const std::size_t pieces = runs_.pieces.size();
    const std::size_t periods = runs_.cursor_periods.size();
    const bool is_linear = add(subscript, kDeepestInRun) && runs_.stride_of(subscript) != 0;
    const auto wraps = [](const Piece& piece) { return piece.kind == Kind::Cursor || piece.kind == Kind::Modulo; };
    if (is_linear && std::ranges::any_of(std::span(runs_.pieces).subspan(pieces), wraps)) return;
    for (; runs_.pieces.size() > pieces; runs_.pieces.pop_back()) runs_.positions.erase(runs_.pieces.back().value);
    runs_.cursor_periods.resize(periods);
  }

  bool is_invariant(ValueId value) const { return analyses_.evolution.is_invariant(value, runs_.loop); }

  /// Says whether the value is linear within a run.
  bool add(ValueId value, int depth) {
    if (is_invariant(value) || runs_.positions.contains(value)) return true;
    if (depth == 0 || runs_.pieces.size() > kMostPieces) return false;
    if (analyses_.evolution.carrier(value) == runs_.loop) return add_phi(value, depth);

    const ir::Inst& inst = function_[value];
    std::optional<Modulo> modulo = as_modulo(function_, value);
    if (modulo && modulo->kind == Modulo::Kind::Mask && is_invariant(modulo->dividend)) {
      std::swap(modulo->dividend, modulo->divisor);
    }
    Piece piece{value, Kind::Modulo, 0};
    if (modulo) {
      piece.operands = {modulo->dividend, modulo->divisor};
    } else if (piece.operands = as_select(analyses_, value); !piece.operands.empty()) {
      piece.kind = Kind::Choice;
    } else if (ir::has(inst.op, ir::kLanewise)) {
      piece.operands = ir::Values(function_.args(inst));
      piece.kind = ir::is_extension(inst.op) ? Kind::Extension : Kind::Linear;
      if (ir::is_comparison(inst.op)) piece.kind = Kind::Test;
    } else {
      return false;
    }
    if (!std::ranges::all_of(piece.operands, [&](ValueId operand) { return add(operand, depth - 1); })) return false;
    if (runs_.positions.contains(value)) return true;  // By way of a cursor's next value.
    return keep(piece, stride_of(piece));
  }

  bool keep(Piece piece, std::optional<std::int64_t> stride) {
    if (!stride || *stride < -kLargestStride || *stride > kLargestStride) return false;
    piece.stride = *stride;
    runs_.positions[piece.value] = runs_.pieces.size();
    runs_.pieces.push_back(std::move(piece));
    return true;
  }

  bool add_phi(ValueId phi, int depth) {
    if (const auto induction = analyses_.evolution.induction(phi)) {
      return keep({phi, Kind::Linear}, induction->step.as_constant());
    }
    if (!function_[phi].type.is_integer()) return false;
    // The stride is a guess, which each run tests.
    const ValueId next = function_[phi].args[1];
    const std::optional<std::int64_t> stride = usual_step(phi, next, 4);
    if (stride == 0 || !keep({phi, Kind::Cursor}, stride)) return false;
    return add(next, depth) && runs_.stride_of(next) == *stride && add_period(next);
  }

  std::optional<std::int64_t> usual_step(ValueId cursor, ValueId next, int depth) const {
    if (is_invariant(next) || depth == 0) return std::nullopt;
    if (const auto modulo = as_modulo(function_, next)) {
      const bool is_swapped = is_invariant(modulo->dividend);
      const auto step = usual_step(cursor, is_swapped ? modulo->divisor : modulo->dividend, depth - 1);
      // Adding all but one of a period steps back.
      const auto divisor = function_.constant(modulo->divisor);
      return divisor && *divisor > kLargestStride && step == *divisor - (modulo->kind == Modulo::Kind::Mask ? 0 : 1)
                 ? -1
                 : step;
    }
    if (const ir::Values choice = as_select(analyses_, next); !choice.empty()) {
      const auto step = usual_step(cursor, choice[1], depth - 1);
      return step ? step : usual_step(cursor, choice[2], depth - 1);
    }
    // A whole period may be added first, as in `(at + size - 1) % size`.
    const Polynomial step = analyses_.evolution.polynomial(next) - Polynomial::atom(cursor);
    return analyses_.evolution.is_invariant(step, runs_.loop) ? std::optional(step.constant) : std::nullopt;
  }

  /// Notes how far a choice makes a cursor jump, and says whether that may be far enough.
  bool add_period(ValueId next) {
    const Piece& piece = runs_.piece(next);
    if (piece.kind != Kind::Choice) return true;
    const auto difference = [&](ValueId a, ValueId b) {
      return analyses_.evolution.polynomial(a) - analyses_.evolution.polynomial(b);
    };
    const Polynomial jump = difference(piece.operands[1], piece.operands[2]);
    const ir::Inst& test = function_[piece.operands[0]];
    // In `at + 1 == size ? 0 : at + 1`, the test says where the cursor is when it jumps.
    for (const std::int64_t scale : {0, 1, -1}) {
      Polynomial period = jump;
      if (ir::is_comparison(test.op)) period.add(difference(test.args[0], test.args[1]), scale);
      if (!analyses_.evolution.is_invariant(period, runs_.loop)) continue;
      if (period.as_constant()) return period.constant >= kShortestRing || period.constant <= -kShortestRing;
      runs_.cursor_periods.push_back(period);
      break;
    }
    return true;
  }

  /// Makes a piece `Linear` if it can never end a run.
  std::optional<std::int64_t> stride_of(Piece& piece) const {
    const ir::Inst& inst = function_[piece.value];
    const auto stride = [&](std::size_t k) { return runs_.stride_of(piece.operands[k]); };
    const auto moves = [&](ValueId operand) { return runs_.stride_of(operand) != 0; };
    if (std::ranges::none_of(piece.operands, moves)) {
      if (piece.kind == Kind::Choice) return 0;
      if (inst.op == Op::Select) return std::nullopt;
      piece.kind = Kind::Linear;
      piece.operands = ir::Values(function_.args(inst));
      return 0;
    }
    switch (piece.kind) {
      case Kind::Modulo: return is_long_ring(piece) ? std::optional(stride(0)) : std::nullopt;
      case Kind::Extension: return stride(0);
      case Kind::Test: return stride(0) == 0 || stride(1) == 0 ? std::optional(0) : std::nullopt;
      case Kind::Choice:
        if (stride(1) == stride(2)) return stride(1);
        return resets_cursor(piece) ? std::optional(stride(1) + stride(2)) : std::nullopt;
      default: break;
    }
    const std::int64_t factor = inst.arg_count == 2 ? function_.constant(inst.args[1]).value_or(0) : 0;
    const bool is_small = factor != 0 && -kLargestStride <= factor && factor <= kLargestStride;
    if (inst.op == Op::Mul && is_small) return stride(0) * factor;
    if (inst.op == Op::Shl && is_small && factor > 0 && factor < 4) return stride(0) * (1 << factor);
    if (inst.op == Op::Add) return stride(0) + stride(1);
    if (inst.op == Op::Sub) return stride(0) - stride(1);
    return inst.op == Op::Narrow ? std::optional(stride(0)) : std::nullopt;
  }

  bool is_long_ring(const Piece& piece) const {
    const ValueId divisor = piece.operands[1];
    if (!is_invariant(divisor)) return false;
    const std::optional<std::int64_t> constant = function_.constant(divisor);
    if (!constant) return true;
    const bool is_mask = function_[piece.value].op == Op::And;
    const std::int64_t least = 2 * kShortestRing * std::abs(runs_.stride_of(piece.operands[0]));
    return is_mask ? *constant >= least - 1 && (*constant & 31) == 31 : *constant >= least;
  }

  bool resets_cursor(const Piece& choice) const {
    if (runs_.stride_of(choice.operands[1]) != 0 && runs_.stride_of(choice.operands[2]) != 0) return false;
    return std::ranges::any_of(runs_.pieces, [&](const Piece& piece) {
      return piece.kind == Kind::Cursor && function_[piece.value].args[1] == choice.value;
    });
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  Runs runs_;
};

}  // namespace

std::optional<Runs> find_runs(const analysis::Analyses& analyses, LoopId loop) {
  return RunFinder(analyses, loop).run();
}

}  // namespace lanewise::opt
