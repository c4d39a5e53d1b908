// Accesses to the bits of a bitmap, a lane word at a time. Their first operands are (address, position): the first
// lane has the bit `position`, counted from the address. Words are little-endian, so only the bytes matter here.
//
// A step may start anywhere in a byte, at its *phase*. It touches just the bytes that hold the bit of an active lane:
//
//     bytes     |       0       |       1       |       2       |
//     lanes      . . . 0 1 2 3 4 5 6 7 8 9 a b c d e f . . . . .       phase 3, 16 lanes

#include <bit>

#include "vplan/recipes/arithmetic.h"
#include "vplan/recipes/lane_words.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;
using ir::Values;

namespace {

constexpr float kInstructionsToReverse = 15;

/// The bytes that a whole step touches at phase 0. At another it may touch one more.
int whole_bytes(int lanes) { return (lanes + 7) / 8; }
/// Whether those are the bytes of one integer.
bool is_one_integer(bool is_masked, int lanes) {
  return !is_masked && std::has_single_bit(static_cast<unsigned>(lanes));
}

/// The bytes of one step's access.
class Bytes {
 public:
  Bytes(Step& step, const Recipe& recipe)
      : out_(step.out), recipe_(recipe), base_(step.scalar(recipe.base())), count_(whole_bytes(step.lanes)) {
    const ValueId position = step.scalar(recipe.index());
    phase = out_.binary(Op::And, position, 7);
    first_ = out_.binary(Op::LShr, position, 3);
    last_ = out_.binary(Op::LShr, out_.binary(Op::Add, position, out_.binary(Op::Add, step.count(), -1)), 3);
  }

  /// Turns bits as they lie in memory into the order of the lanes, or back.
  ValueId in_order(ValueId word) const {
    if (recipe_.imm != kHighBitFirst) return word;
    for (const auto& [distance, low] : {std::pair{1, 0x55}, {2, 0x33}, {4, 0x0F}}) {
      const std::int64_t lows = low * 0x0101010101010101;
      const ValueId raised = out_.binary(Op::Shl, out_.binary(Op::And, word, lows), distance);
      word = out_.binary(Op::Or, raised, out_.binary(Op::And, out_.binary(Op::LShr, word, distance), lows));
    }
    return word;
  }

  // These two need `is_one_integer`.
  ValueId load_all() const { return load(type_of_all(), out_.address(base_, first_, 1), out_.i64(0)); }
  void store_all(ValueId word) const {
    out_.store(recipe_.array, out_.address(base_, first_, 1), out_.i64(0), out_.resize(type_of_all(), word, false));
  }

  ValueId load_last() const { return load(ir::kI8, base_, last_); }
  /// Past the last, it gives that.
  ValueId load_one(int k) const {
    return load(ir::kI8, base_, k == 0 ? first_ : out_.binary(Op::UMin, out_.binary(Op::Add, first_, k), last_));
  }
  /// Only if some bit of the low byte of `written` is set, since no other byte may be touched.
  void store_one(int k, ValueId value, ValueId written) const {
    const ValueId is_written = out_.binary(Op::Ne, out_.resize(ir::kI8, written, false), 0);
    out_.store(recipe_.array, base_, out_.binary(Op::Add, first_, k), out_.resize(ir::kI8, value, false), is_written);
  }

  int count() const { return count_; }
  ValueId phase;

 private:
  Type type_of_all() const { return ir::integer_type(8 * count_); }
  ValueId load(Type type, ValueId base, ValueId index) const {
    return out_.resize(ir::kI64, out_.load(type, recipe_.array, base, index), false);
  }

  Emitter& out_;
  const Recipe& recipe_;
  ValueId base_;
  int count_;
  ValueId first_;
  ValueId last_;
};

}  // namespace

// BitLoad (address, position). The last byte is read on its own. Where it is one of the others again, it lands past the
// lanes.
namespace {

void price_bit_load(Bill& bill, const Recipe& recipe) {
  const bool is_one_load = is_one_integer(bill.is_masked, bill.lanes);
  const int loads = 1 + (is_one_load ? 1 : whole_bytes(bill.lanes));
  bill.latency = bill.emit({Op::Load, ir::kI64}, loads) + 3;
  bill.scalar(static_cast<float>(is_one_load ? 5 : 4 * loads));
  if (recipe.imm == kHighBitFirst) bill.scalar(kInstructionsToReverse);
}

void execute_bit_load(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Bytes bytes(step, step.plan[id]);
  const bool is_one_load = is_one_integer(step.is_masked(), step.lanes);
  ValueId word = is_one_load ? bytes.load_all() : out.i64(0);
  for (int k = 0; !is_one_load && k < bytes.count(); ++k) {
    word = out.binary(Op::Or, word, out.binary(Op::Shl, bytes.load_one(k), 8 * k));
  }
  if (8 * bytes.count() < kLanesInWord) {
    word = out.binary(Op::Or, word, out.binary(Op::Shl, bytes.load_last(), 8 * bytes.count()));
    step.set_scalar(id, out.binary(Op::LShr, bytes.in_order(word), bytes.phase));
    return;
  }
  // In two shifts, since one by 64 would do nothing.
  const ValueId last = out.binary(Op::Shl, bytes.in_order(bytes.load_last()), 1);
  const ValueId top = out.binary(Op::Shl, last, out.binary(Op::Xor, bytes.phase, kLanesInWord - 1));
  step.set_scalar(id, out.binary(Op::Or, out.binary(Op::LShr, bytes.in_order(word), bytes.phase), top));
}

}  // namespace
const Behavior behaviors::kBitLoad{"us", price_bit_load, execute_bit_load};

// BitStore (address, position, word, [the word of the lanes that store]). Whole bytes at phase 0 are the usual case.
// Otherwise each byte is read, changed and written alone, so that the next step's read of it is forwarded.
namespace {

bool has_own_lanes(const Recipe& store) { return store.operands.size() == 4; }
bool may_fill_bytes(bool is_masked, int lanes) { return is_one_integer(is_masked, lanes) && lanes >= 8; }

void price_bit_store(Bill& bill, const Recipe& recipe) {
  constexpr float kInstructionsToRedirect = 4;
  constexpr float kInstructionsToMerge = 3;
  const bool fills_bytes = may_fill_bytes(bill.is_masked, bill.lanes);
  const int bytes = whole_bytes(bill.lanes) + (fills_bytes ? 0 : 1);
  const bool is_one_store = fills_bytes && !has_own_lanes(recipe);
  const int loads = is_one_store ? 0 : fills_bytes ? 1 : bytes;
  bill.emit({Op::Load, ir::kI64}, loads);
  bill.emit({Op::Store, ir::kI64}, is_one_store ? 1 : bytes);
  bill.scalar(2 + kInstructionsToMerge * static_cast<float>(loads));
  if (!is_one_store) bill.scalar(kInstructionsToRedirect * static_cast<float>(bytes));
  if (recipe.imm == kHighBitFirst) bill.scalar(kInstructionsToReverse);
  if (fills_bytes) bill.branch();
}

ValueId merged(Emitter& out, ValueId old, ValueId value, ValueId written) {
  const ValueId kept =
      out.builder.function().constant(value) == -1 ? old : out.binary(Op::And, old, out.unary(Op::Not, written));
  return out.binary(Op::Or, kept, out.binary(Op::And, value, written));
}

void store_at_phase_zero(Emitter& out, const Bytes& bytes, ValueId value, ValueId written) {
  const ValueId word = merged(out, bytes.load_all(), value, written);
  for (int k = 0; k < bytes.count(); ++k) {
    bytes.store_one(k, out.binary(Op::LShr, word, 8 * k), out.binary(Op::LShr, written, 8 * k));
  }
}

void store_at_any_phase(Emitter& out, const Bytes& bytes, ValueId value, ValueId written) {
  const auto byte_of = [&](ValueId word, int k) {
    if (k < kLanesInWord / 8)
      return out.binary(Op::LShr, bytes.in_order(out.binary(Op::Shl, word, bytes.phase)), 8 * k);
    const ValueId top = out.binary(Op::LShr, word, kLanesInWord - 8);
    return bytes.in_order(out.binary(Op::LShr, top, out.binary(Op::Sub, out.i64(8), bytes.phase)));
  };
  for (int k = 0; k <= bytes.count(); ++k) {
    const ValueId own_bits = byte_of(written, k);
    const ValueId own_value = byte_of(value, k);
    bytes.store_one(k, merged(out, bytes.load_one(k), own_value, own_bits), own_bits);
  }
}

void execute_bit_store(Step& step, RecipeId id) {
  Emitter& out = step.out;
  const Recipe& recipe = step.plan[id];
  const Bytes bytes(step, recipe);
  const ValueId value = step.scalar(recipe.stored());
  const ValueId written = has_own_lanes(recipe) ? step.scalar(recipe.operands[3]) : out.i64(-1);
  const auto store = [&](bool fills_bytes) {
    if (!fills_bytes) {
      store_at_any_phase(out, bytes, value, out.binary(Op::And, written, active_bits(step)));
    } else if (has_own_lanes(recipe)) {
      const ValueId ordered = bytes.in_order(value);
      store_at_phase_zero(out, bytes, ordered, bytes.in_order(written));
    } else {
      bytes.store_all(bytes.in_order(value));
    }
    return Values{};
  };
  if (may_fill_bytes(step.is_masked(), step.lanes)) {
    unless_rare(out, out.binary(Op::Ne, bytes.phase, 0), store);
  } else {
    store(false);
  }
}

}  // namespace
const Behavior behaviors::kBitStore{"usuu*", price_bit_store, execute_bit_store};

}  // namespace lanewise::vplan
