#include "jit/x86/select/shuffles.h"

#include "jit/x86/select/arithmetic.h"
#include "jit/x86/select/conversions.h"
#include "jit/x86/select/lanes.h"

namespace lanewise::jit {
namespace {

using ir::kAnyLane;
using ir::kZeroLane;

constexpr int kSecond = Pattern::kSecond;
constexpr Value kNoMatch = Value::none;

/// Two bits for each of four lanes.
int selector(const Pattern& four) {
  int imm = 0;
  for (int k = 0; k < 4; ++k) imm |= (Pattern::is_source(four.lanes[k]) ? four.lanes[k] % 4 : k) << 2 * k;
  return imm;
}

/// Whether the lower half of the lanes comes from the first register, and the upper from the second.
bool takes_halves_in_turn(const Pattern& pattern) {
  return !pattern.has_zeros() && pattern.matches([&](int k) {
    return Pattern::position(pattern.lanes[k]) + (2 * k < pattern.count ? 0 : kSecond);
  });
}

/// If the lanes are consecutive in the first register followed by the second, where they start; otherwise 0.
int window_start(const Pattern& pattern) {
  for (int k = 0; k < pattern.count; ++k) {
    const int lane = pattern.lanes[k];
    if (!Pattern::is_source(lane)) continue;
    const int start = Pattern::position(lane) + (Pattern::is_second(lane) ? pattern.count : 0) - k;
    const auto expected = [&](int n) {
      return start + n < pattern.count ? start + n : kSecond + start + n - pattern.count;
    };
    return start > 0 && start < pattern.count && pattern.matches(expected) ? start : 0;
  }
  return 0;
}

/// With the zeros taken from where a window would find them in the second register.
Pattern zeros_from_second(const Pattern& pattern) {
  int offset = 0;
  for (int k = 0; k < pattern.count; ++k) {
    if (Pattern::is_source(pattern.lanes[k])) offset = pattern.lanes[k] - k;
  }
  Pattern result = pattern;
  for (int k = 0; k < pattern.count; ++k) {
    if (pattern.lanes[k] == kZeroLane) result.lanes[k] = kSecond + ((k + offset) & (pattern.count - 1));
  }
  return result;
}

/// Works on one coarsened pattern that fills a register. With one source, that is both `a_` and `b_`.
class Shuffler {
 public:
  Shuffler(Builder& builder, const Pattern& pattern, Value a, Value b)
      : builder_(builder), pattern_(pattern), a_(a), b_(b), width_(pattern.bytes()) {}

  Value from_one() const {
    const Pattern moved = pattern_.with_zeros_as(kAnyLane);
    if (moved.matches([](int k) { return k; })) return clear_zeros(a_);
    if (pattern_.grain <= 8 && pattern_.matches([](int) { return 0; })) {
      return emit(Inst(for_lanes(Opcode::Vpbroadcastb, pattern_.grain)).a(a_, pattern_.grain));
    }
    if (pattern_.stays_in_blocks()) return within_blocks();
    if (const Value value = as_extension(); value != kNoMatch) return value;
    if (width_ == 32 && pattern_.grain >= 8 && !pattern_.has_zeros()) {
      return emit(Inst(Opcode::Vpermq).a(a_, 32).with_imm(selector(pattern_.refined(8))));
    }
    if (const Value value = as_whole_blocks(); value != kNoMatch) return value;
    if (builder_.is_avx512()) return permute_one();
    if (pattern_.grain >= 4 && (!pattern_.has_zeros() || (!is_shift() && !clears_low_block())))
      return clear_zeros(permute(a_));
    if (const Value value = by_packing_blocks(); value != kNoMatch) return value;
    return by_gathering_blocks();
  }

  Value from_two() const {
    if (!pattern_.has_zeros()) {
      const Shuffler reversed(builder_, pattern_.swapped(), b_, a_);
      for (const auto match : {&Shuffler::as_blend, &Shuffler::as_insertion, &Shuffler::as_block_instruction,
                               &Shuffler::as_whole_blocks, &Shuffler::as_window}) {
        if (const Value value = (this->*match)(); value != kNoMatch) return value;
        if (const Value value = (reversed.*match)(); value != kNoMatch) return value;
      }
    }
    if (builder_.is_avx512() && (pattern_.grain > 1 || builder_.target().has(Feature::Vbmi))) {
      const Pattern fine = pattern_.refined(8);
      const Inst inst =
          Inst(for_lanes(Opcode::Vpermt2b, fine.grain)).tied(a_, width_).a(indices(fine), width_).b(b_, width_);
      return clear_zeros(emit(inst));
    }
    if (width_ == 32 && !builder_.is_avx512() && !pattern_.stays_in_blocks()) {
      for (const auto split :
           {&Shuffler::by_reordering_quarters, &Shuffler::by_halves, &Shuffler::by_gathering_blocks}) {
        if (const Value value = (this->*split)(); value != kNoMatch) return value;
      }
    }
    return by_each_source();
  }

 private:
  Value emit(const Inst& inst) const { return builder_.shared_vector(inst, width_); }
  Inst binary(Opcode opcode, Value x, Value y) const { return Inst(opcode).a(x, width_).b(y, width_); }
  Arithmetic lanes_of(int bytes) const { return {builder_, ir::integer_type(8 * bytes).with_lanes(width_ / bytes)}; }

  Value indices(const Pattern& pattern) const {
    return builder_.lanes_constant(pattern.grain, width_, [&](int k) {
      const int lane = pattern.lanes[k];
      return Pattern::is_source(lane) ? Pattern::position(lane) + (Pattern::is_second(lane) ? pattern.count : 0) : 0;
    });
  }

  Value clear_zeros(Value value) const {
    if (!pattern_.has_zeros()) return value;
    const auto kept = [&](int byte) { return pattern_.lanes[byte / pattern_.grain] == kZeroLane ? 0 : -1; };
    return lanes_of(4).apply(Op::And, value, builder_.lanes_constant(1, width_, kept));
  }

  /// Then moving a block up and shuffling within it takes no more instructions than a permutation, and quicker ones.
  bool clears_low_block() const {
    const auto is_zero = [](int lane) { return lane == kZeroLane; };
    return std::all_of(pattern_.lanes.begin(), pattern_.lanes.begin() + pattern_.per_block(), is_zero);
  }

  bool is_shift() const {
    const Pattern window = zeros_from_second(pattern_);
    return window_start(window) != 0 || window_start(window.swapped()) != 0;
  }

  Value within_blocks() const {
    if (const auto block = pattern_.refined(8).repeated_block()) {
      if (block->grain >= 4 && !block->has_zeros()) {
        return emit(Inst(Opcode::Vpshufd).a(a_, width_).with_imm(selector(block->refined(4))));
      }
      const Pattern window = zeros_from_second(*block);
      if (const int start = window_start(window)) {
        return emit(Inst(Opcode::Vpsrldq).a(a_, width_).with_imm(start * block->grain));
      }
      if (const int start = window_start(window.swapped())) {
        return emit(Inst(Opcode::Vpslldq).a(a_, width_).with_imm(16 - start * block->grain));
      }
    }
    const Pattern bytes = pattern_.refined(1);
    const auto control = [&](int k) { return Pattern::is_source(bytes.lanes[k]) ? bytes.lanes[k] % 16 : 0x80; };
    return emit(binary(Opcode::Vpshufb, a_, builder_.lanes_constant(1, width_, control)));
  }

  Value as_extension() const {
    for (int ratio = 2; ratio * pattern_.grain <= 8; ratio *= 2) {
      if (!pattern_.matches([&](int k) { return k % ratio == 0 ? k / ratio : kZeroLane; })) continue;
      const Type wide = lanes_of(ratio * pattern_.grain).type();
      return extend_lanes(builder_, wide, wide.with_element(ir::integer_type(8 * pattern_.grain)), a_, false);
    }
    return kNoMatch;
  }

  Value permute(Value source) const {
    const Pattern fine = pattern_.refined(4);
    return emit(binary(for_lanes(Opcode::Vpermb, fine.grain), indices(fine), source));
  }

  /// Across blocks, with AVX-512.
  Value permute_one() const {
    const Pattern fine = pattern_.refined(4);
    if (fine.grain == 4 && fine.has_zeros()) {
      const Value zero = lanes_of(4).constant(0);
      const Pattern window = zeros_from_second(fine);
      if (const Value value = Shuffler(builder_, window, a_, zero).as_window(); value != kNoMatch) return value;
      if (const Value value = Shuffler(builder_, window.swapped(), zero, a_).as_window(); value != kNoMatch)
        return value;
    }
    if (fine.grain == 1 && !builder_.target().has(Feature::Vbmi)) return by_moving_words();
    if (!fine.has_zeros()) return permute(a_);
    std::uint64_t kept = 0;
    for (int k = 0; k < fine.count; ++k) kept |= std::uint64_t{fine.lanes[k] != kZeroLane} << k;
    const Value mask = builder_.mask_constant(static_cast<std::int64_t>(kept));
    return emit(binary(for_lanes(Opcode::Vpermb, fine.grain), indices(fine), a_).masked(mask));
  }

  /// Brings the word that holds each even byte to that byte's word, likewise the odd, and then picks the bytes.
  Value by_moving_words() const {
    std::array<Pattern, 2> words;
    words.fill(Pattern{.grain = 2}.padded(width_));
    const Pattern rest = pattern_.mapped([&](int lane, int k) {
      words[k % 2].lanes[k / 2] = static_cast<std::uint8_t>(lane / 2);
      return k % 2 * kSecond + k / 2 * 2 + lane % 2;
    });
    const Value even = shuffle(builder_, words[0], a_, a_);
    return shuffle(builder_, rest, even, shuffle(builder_, words[1], a_, a_));
  }

  Value as_blend() const {
    if (!pattern_.matches([&](int k) { return (pattern_.lanes[k] & kSecond) + k; })) return kNoMatch;
    const Pattern fine = pattern_.refined(4);
    std::uint64_t from_second = 0;
    for (int k = 0; k < fine.count; ++k) from_second |= std::uint64_t{Pattern::is_second(fine.lanes[k])} << k;
    const auto bits = static_cast<std::int64_t>(from_second);
    if (fine.grain == 4 && width_ <= 32) return emit(binary(Opcode::Vpblendd, a_, b_).with_imm(bits));
    if (fine.grain == 2 && width_ <= 32 && fine.repeated_block()) {
      return emit(binary(Opcode::Vpblendw, a_, b_).with_imm((bits | bits >> 8) & 0xFF));
    }
    const auto all_or_none = [&](int k) { return -(bits >> k & 1); };
    const Value mask =
        builder_.is_avx512() ? builder_.mask_constant(bits) : builder_.lanes_constant(fine.grain, width_, all_or_none);
    return lanes_of(fine.grain).blend({mask, fine.count, fine.grain}, b_, a_);
  }

  /// The low part of the second register replaces one part of the first, as in a concatenation.
  Value as_insertion() const {
    for (int part = std::min(pattern_.grain, width_ / 2); part >= 16; part /= 2) {
      const Pattern parts = pattern_.refined(part);
      for (int place = 0; place < parts.count; ++place) {
        if (!parts.matches([&](int k) { return k == place ? kSecond : k; })) continue;
        return emit(
            Inst(part == 16 ? Opcode::Vinserti128 : Opcode::Vinserti64x4).a(a_, width_).b(b_, part).with_imm(place));
      }
    }
    return kNoMatch;
  }

  Value as_block_instruction() const {
    const auto block = pattern_.refined(8).repeated_block();
    if (!block) return kNoMatch;
    for (const int start : {0, block->count / 2}) {
      if (!block->matches([&](int k) { return k % 2 * kSecond + start + k / 2; })) continue;
      return emit(binary(for_lanes(start == 0 ? Opcode::Vpunpcklbw : Opcode::Vpunpckhbw, block->grain), a_, b_));
    }
    if (const int start = window_start(*block))
      return emit(binary(Opcode::Vpalignr, b_, a_).with_imm(start * block->grain));
    if (block->grain < 4 || !takes_halves_in_turn(*block)) return kNoMatch;
    return emit(binary(Opcode::Vshufps, a_, b_).with_imm(selector(block->refined(4))));
  }

  Value as_whole_blocks() const {
    if (pattern_.grain < 16) return kNoMatch;
    const Pattern blocks = pattern_.refined(16);
    if (width_ == 32) {
      constexpr int kZeroBlock = 8;
      const auto code = [](int lane) { return Pattern::is_source(lane) ? lane / kSecond * 2 + lane % 2 : kZeroBlock; };
      return emit(binary(Opcode::Vperm2i128, a_, b_).with_imm(code(blocks.lanes[0]) | code(blocks.lanes[1]) << 4));
    }
    if (blocks.has_zeros() || (a_ != b_ && !takes_halves_in_turn(blocks))) return kNoMatch;
    return emit(binary(Opcode::Vshufi32x4, a_, b_).with_imm(selector(blocks)));
  }

  Value as_window() const {
    if (!builder_.is_avx512() || pattern_.grain < 4) return kNoMatch;
    const int start = window_start(pattern_.refined(4));
    return start == 0 ? kNoMatch : emit(binary(Opcode::Valignd, b_, a_).with_imm(start));
  }

  /// As in narrowing: each block packs the four-byte pieces that it supplies, and one permutation places them.
  Value by_packing_blocks() const {
    if (pattern_.has_zeros()) return kNoMatch;
    const Pattern bytes = pattern_.refined(1);
    Pattern packing = Pattern{.grain = 1}.padded(32);
    Pattern placing = Pattern{.grain = 4}.padded(32);
    std::array<int, 2> filled{};
    for (int k = 0; k < 32; ++k) {
      if (bytes.lanes[k] == kAnyLane) continue;
      const int block = bytes.lanes[k] / 16;
      std::uint8_t& piece = placing.lanes[k / 4];
      if (piece == kAnyLane && filled[block] < 4) piece = static_cast<std::uint8_t>(4 * block + filled[block]++);
      if (piece == kAnyLane || piece / 4 != block) return kNoMatch;
      packing.lanes[4 * piece + k % 4] = bytes.lanes[k];
    }
    const Value packed = shuffle(builder_, packing, a_, a_);
    return shuffle(builder_, placing, packed, packed);
  }

  /// As in taking every other lane: work within blocks, and then exchange the middle quarters.
  Value by_reordering_quarters() const {
    const Pattern fine = pattern_.refined(8);
    const int quarter = fine.count / 4;
    Pattern before = fine;
    std::swap_ranges(&before.lanes[quarter], &before.lanes[2 * quarter], &before.lanes[2 * quarter]);
    if (!before.stays_in_blocks()) return kNoMatch;
    const Value value = shuffle(builder_, before, a_, b_);
    return shuffle(builder_, {.grain = 8, .count = 4, .lanes = {0, 2, 1, 3}}, value, value);
  }

  /// As in interleaving: each half of the result comes from the same block of both registers. Making it in both
  /// blocks at once lets the shuffle that takes the other block share the work.
  Value by_halves() const {
    const Pattern fine = pattern_.refined(8);
    const int per_block = fine.per_block();
    Pattern joining{.grain = 16, .count = 2, .lanes = {kAnyLane, kAnyLane}};
    std::array<Pattern, 2> halves{fine, fine};
    for (int k = 0; k < fine.count; ++k) {
      const int half = k / per_block;
      const int lane = fine.lanes[k];
      const bool is_source = Pattern::is_source(lane);
      halves[half].lanes[k % per_block] = is_source ? lane & ~per_block : lane;
      halves[half].lanes[k % per_block + per_block] = is_source ? lane | per_block : lane;
      if (!is_source) continue;
      const auto block = static_cast<std::uint8_t>(half * kSecond + Pattern::position(lane) / per_block);
      if (joining.lanes[half] != kAnyLane && joining.lanes[half] != block) return kNoMatch;
      joining.lanes[half] = block;
    }
    for (int half = 0; half < 2; ++half) {
      if (joining.lanes[half] == kAnyLane) joining.lanes[half] = static_cast<std::uint8_t>(half * kSecond + half);
    }
    const Value low = shuffle(builder_, halves[0], a_, b_);
    return shuffle(builder_, joining, low, shuffle(builder_, halves[1], a_, b_));
  }

  /// Where each half of the result draws on two blocks at most: brings those into its half of two registers.
  Value by_gathering_blocks() const {
    const bool shifts_zeros_in = a_ == b_ && pattern_.has_zeros() && is_shift();
    const Pattern fine = shifts_zeros_in ? zeros_from_second(pattern_.refined(8)) : pattern_.refined(8);
    const int per_block = fine.per_block();
    std::array<Pattern, 2> gathered;
    gathered.fill(Pattern{.grain = 16}.padded(32));
    bool fits = true;
    const Pattern rest = fine.mapped([&](int lane, int k) {
      const int half = k / per_block;
      const bool is_zero = shifts_zeros_in && Pattern::is_second(lane);
      const auto block =
          static_cast<std::uint8_t>(is_zero ? kZeroLane : (lane & kSecond) + Pattern::position(lane) / per_block);
      const auto accepts = [&](int which) {
        return gathered[which].lanes[half] == kAnyLane || gathered[which].lanes[half] == block;
      };
      const int which = accepts(0) ? 0 : 1;
      fits &= accepts(which);
      gathered[which].lanes[half] = block;
      return which * kSecond + half * per_block + lane % per_block;
    });
    if (!fits) return kNoMatch;
    const Value first = shuffle(builder_, gathered[0], a_, b_);
    return shuffle(builder_, rest, first, shuffle(builder_, gathered[1], a_, b_));
  }

  Value by_each_source() const {
    const bool blends = pattern_.grain >= 4 && !pattern_.has_zeros();
    const auto part = [&](bool second) {
      const int other = blends ? kAnyLane : kZeroLane;
      const Pattern own =
          pattern_.mapped([&](int lane, int) { return Pattern::is_second(lane) == second ? lane : other; });
      return shuffle(builder_, own, a_, b_);
    };
    const Value first = part(false);
    const Value second = part(true);
    if (!blends) return lanes_of(4).apply(Op::Or, first, second);
    return shuffle(builder_, pattern_.mapped([](int lane, int k) { return (lane & kSecond) + k; }), first, second);
  }

  Builder& builder_;
  Pattern pattern_;
  Value a_;
  Value b_;
  int width_;
};

/// The bytes of one register that a pattern reads.
struct Reach {
  int begin = 64;
  int end = 0;

  bool is_empty() const { return end == 0; }
  bool lies_in_one_part(int bytes) const { return is_empty() || begin / bytes == (end - 1) / bytes; }
};

}  // namespace

Value shuffle(Builder& builder, Pattern pattern, Value first, Value second) {
  std::array<Value, 2> sources{first, second};
  std::array<Reach, 2> reaches;
  pattern = pattern.mapped([&](int lane, int) -> int {
    if (first == second) lane = Pattern::position(lane);
    const int which = lane / kSecond;
    if (builder.is_poison(sources[which])) return kAnyLane;
    if (builder.is_constant(sources[which], 0)) return kZeroLane;
    reaches[which].begin = std::min(reaches[which].begin, Pattern::position(lane) * pattern.grain);
    reaches[which].end = std::max(reaches[which].end, (Pattern::position(lane) + 1) * pattern.grain);
    return lane;
  });
  const int result_width = std::max(16, pattern.bytes());
  if (reaches[0].is_empty()) {
    if (reaches[1].is_empty()) return builder.splat(ir::kI8.with_lanes(result_width), 0);
    return shuffle(builder, pattern.swapped(), second, first);
  }
  const int reach = std::max({result_width, reaches[0].end, reaches[1].end});
  const auto width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(reach)));
  const bool has_one_source = reaches[1].is_empty();

  if (result_width < width && reaches[0].lies_in_one_part(result_width) && reaches[1].lies_in_one_part(result_width)) {
    const int lanes = result_width / pattern.grain;
    const Pattern rest = pattern.mapped([&](int lane, int) { return (lane & kSecond) + lane % lanes; });
    if (!builder.is_avx512() || pattern.grain == 1 || (has_one_source && rest.matches([](int k) { return k; }))) {
      for (int which = 0; which < (has_one_source ? 1 : 2); ++which) {
        sources[which] =
            extract_part(builder, sources[which], width, result_width, reaches[which].begin / result_width);
      }
      return shuffle(builder, rest, sources[0], sources[1]);
    }
  }
  const Shuffler shuffler(builder, pattern.padded(width).coarsened(), first, has_one_source ? first : second);
  return has_one_source ? shuffler.from_one() : shuffler.from_two();
}

}  // namespace lanewise::jit
