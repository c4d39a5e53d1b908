// Every operation at every type and lane count, against the reference.

#include "ir/typing.h"
#include "program.h"

namespace lanewise::jit::testing {
namespace {

constexpr int kRounds = 8;

class Operations : public OnEachTarget {
 protected:
  /// For every scalar and vector of numbers.
  template <class Write>
  void check_each_type(int fewest_lanes, Write write) {
    const Target machine = target();
    for (const Type element : kNumbers) {
      for (const Type type : shapes(element, fewest_lanes)) {
        Program program(machine, random_);
        for (int round = 0; round < kRounds; ++round) write(program, type);
        EXPECT_TRUE(program.agrees());
      }
    }
  }

  static ValueId operand(Program& program, Type type) {
    switch (program.below(6)) {
      case 0: return program.constant(type, program.interesting(type));
      case 1:
        return type.is_vector() ? program.op(Op::Broadcast, type, {program.input(type.element())})
                                : program.input(type);
      default: return program.input(type);
    }
  }

  void check_lanewise(Op op, Type result, Type source, int arity) {
    const Target machine = target();
    if (!machine.supports({op, result, source})) return;
    Program program(machine, random_);
    const ValueId sample = program.constant(source, 0);
    ir::Inst trial{.op = op, .type = result};
    program.function().set_args(trial, std::vector(arity, sample));
    if (!ir::is_well_typed(program.function(), trial)) return;

    for (int round = 0; round < std::max(3, 48 / source.lanes); ++round) {
      std::vector<ValueId> args;
      for (int k = 0; k < arity; ++k) args.push_back(operand(program, source));
      if (program.below(8) == 0) args.back() = args.front();
      ValueId value = program.op(op, result, args);
      if (program.below(3) == 0) {
        value = program.op(Op::Select, result,
                           {program.input(result.with_element(ir::kBool)), value,
                            program.below(2) == 0 ? program.constant(result, 0)
                            : result == source    ? args.back()
                                                  : program.input(result)});
      }
      program.output(value);
    }
    EXPECT_TRUE(program.agrees()) << ir::info(op).text;
    ++checked_;
  }

  int checked_ = 0;
};

TEST_P(Operations, Lanewise) {
  for (std::size_t code = 0; code < std::size(ir::kOps); ++code) {
    const auto op = static_cast<Op>(code);
    const ir::Signature signature = ir::info(op).signature;
    if (!ir::has(op, ir::kLanewise) || signature == ir::Signature::Special) continue;
    checked_ = 0;
    for (const Type element : {ir::kBool, ir::kI8, ir::kI16, ir::kI32, ir::kI64, ir::kF32, ir::kF64}) {
      for (const Type type : shapes(element, 1)) {
        if (signature == ir::Signature::Conversion) {
          for (const Type to : kNumbers) {
            if (to.bytes() * type.lanes <= target().vector_bytes) check_lanewise(op, type.with_element(to), type, 1);
          }
          continue;
        }
        const Type result = ir::is_comparison(op) ? type.with_element(ir::kBool) : type;
        for (int arity = 1; arity <= 3; ++arity) check_lanewise(op, result, type, arity);
      }
    }
    EXPECT_GT(checked_, 0) << ir::info(op).text;
  }
}

TEST_P(Operations, SelectsByAnyCondition) {
  check_each_type(1, [&](Program& program, Type type) {
    const Type compared = kNumbers[program.below(6)];
    const Op comparison =
        compared.is_float() ? Op(int(Op::FEq) + program.below(4)) : Op(int(Op::Eq) + program.below(6));
    ValueId condition = program.op(comparison, ir::kBool, {operand(program, compared), operand(program, compared)});
    if (program.below(3) == 0) condition = program.op(Op::Not, ir::kBool, {condition});
    for (const Type chosen : {type, type.with_element(ir::kBool)}) {
      program.output(program.op(Op::Select, chosen, {condition, operand(program, chosen), operand(program, chosen)}));
    }
  });
}

TEST_P(Operations, FusesSignsIntoMultiplyAdd) {
  check_each_type(1, [&](Program& program, Type type) {
    if (!type.is_float()) return;
    std::vector<ValueId> args;
    for (int k = 0; k < 3; ++k) {
      args.push_back(operand(program, type));
      if (program.below(2) == 0) args.back() = program.op(Op::FNeg, type, {args.back()});
    }
    program.output(program.op(Op::Fma, type, args));
    program.output(args[program.below(3)]);
  });
}

TEST_P(Operations, MergesLogic) {
  check_each_type(1, [&](Program& program, Type type) {
    if (type.is_float()) type = type.with_element(ir::kBool);
    const ValueId inputs[] = {operand(program, type), operand(program, type), operand(program, type),
                              operand(program, type)};
    ValueId value = inputs[0];
    for (int step = 0; step < 4; ++step) {
      ValueId other = inputs[program.below(4)];
      if (program.below(3) == 0) other = program.op(Op::Not, type, {other});
      if (program.below(2) == 0) std::swap(value, other);
      value = program.op(Op(int(Op::And) + program.below(3)), type, {value, other});
    }
    program.output(value);
  });
}

TEST_P(Operations, MergesComparisonsUnderOr) {
  check_each_type(2, [&](Program& program, Type type) {
    if (type.is_float()) return;
    const Type mask = type.with_element(ir::kBool);
    const ValueId bounds[] = {program.constant(type, 0), operand(program, type)};
    const Op comparisons[] = {Op(int(Op::Eq) + program.below(6)), Op(int(Op::Eq) + program.below(6))};
    std::vector<ValueId> masks;
    for (int k = 0; k < 4; ++k) {
      std::vector<ValueId> args{program.input(type), bounds[program.below(2)]};
      if (program.below(4) == 0) std::swap(args[0], args[1]);
      masks.push_back(program.op(comparisons[program.below(2)], mask, args));
    }
    for (int k = 0; k < 6; k += 2) masks.push_back(program.op(Op::Or, mask, {masks[k], masks[k + 1]}));
    program.output(masks.back());
    program.output(masks[program.below(7)]);
  });
}

TEST_P(Operations, AddsUnderAMask) {
  check_each_type(2, [&](Program& program, Type type) {
    if (type.is_float()) return;
    const ValueId mask = program.input(type.with_element(ir::kBool));
    const ValueId addends[] = {program.op(Op::ZExt, type, {mask}),
                               program.op(Op::Select, type, {mask, operand(program, type), program.constant(type, 0)}),
                               program.op(Op::Mul, type, {program.input(type), program.constant(type, 3)})};
    program.output(program.op(Op::Add, type, {addends[program.below(3)], operand(program, type)}));
    program.output(program.op(Op::Add, type, {operand(program, type), addends[program.below(3)]}));
  });
}

TEST_P(Operations, Bitcasts) {
  check_each_type(1, [&](Program& program, Type type) {
    const Type element = kIntegers[program.below(4)];
    if (element.bytes() > type.bytes()) return;
    const Type other = element.with_lanes(type.bytes() / element.bytes());
    program.output(program.op(Op::Bitcast, other, {program.input(type)}));
    program.output(program.op(Op::Bitcast, type, {program.input(other)}));
  });
}

TEST_P(Operations, ExtractsAndInserts) {
  check_each_type(2, [&](Program& program, Type type) {
    program.output(program.op(Op::Extract, type.element(), {operand(program, type), operand(program, ir::kI64)}));
    program.output(program.op(Op::Extract, type.element(), {program.input(type), program.i64(program.below(64))}));
    const ValueId vector = program.below(4) == 0 ? program.op(Op::Poison, type, {}) : operand(program, type);
    program.output(program.op(Op::Insert, type, {vector, operand(program, type.element())}, program.below(type.lanes)));
  });
}

TEST_P(Operations, LooksUp) {
  check_each_type(2, [&](Program& program, Type type) {
    for (const Type table : shapes(type.element())) {
      Type indices = type.with_element(kIntegers[program.below(4)]);
      if (indices.bytes() > target().vector_bytes) indices = type.with_element(ir::kI8);
      std::vector<ValueId> args{program.input(indices), program.input(table)};
      if (program.below(2) == 0) args.push_back(operand(program, table));
      program.output(program.op(Op::Lookup, type, args));
    }
  });
}

TEST_P(Operations, CompressesAndExpands) {
  check_each_type(2, [&](Program& program, Type type) {
    for (const Op op : {Op::Compress, Op::Expand}) {
      if (!target().supports({op, type})) continue;
      program.output(program.op(op, type, {program.input(type), program.input(type.with_element(ir::kBool))}));
    }
  });
}

TEST_P(Operations, Masks) {
  check_each_type(2, [&](Program& program, Type type) {
    const Type mask = type.with_element(ir::kBool);
    const auto use = [&](ValueId value) {
      program.output(value);
      const Type lanes = program.type_of(value).with_element(ir::kI8);
      program.output(program.op(Op::SExt, lanes, {value}));
      program.output(program.op(Op::Any, ir::kBool, {value}));
    };
    use(program.op(Op::Or, mask, {program.input(mask), program.input(mask)}));
    use(program.op(Op::Not, mask, {program.input(mask)}));
    use(program.op(Op::MaskFromBits, mask, {operand(program, ir::kI64)}));
    const int first = std::array{0, 0, int{type.lanes}, 300, 32767}[program.below(5)];
    const int limit =
        program.below(4) == 0 ? program.below(32768) : std::clamp(first + program.below(type.lanes + 3) - 1, 0, 32767);
    use(program.op(Op::LanesBelow, mask, {program.argument(ir::kI64, limit)}, first));
    if (type.lanes == 2) return;
    const Type half = mask.with_lanes(type.lanes / 2);
    use(program.op(Op::MaskJoin, mask, {operand(program, half), operand(program, half)}));
    const Type part = mask.with_lanes(std::max(2, half.lanes >> program.below(3)));
    use(program.op(Op::MaskSlice, part, {operand(program, mask)}, part.lanes * program.below(mask.lanes / part.lanes)));
  });
}

TEST_P(Operations, SumsGroupsOfLanes) {
  check_each_type(2, [&](Program& program, Type type) {
    const auto packed = [&](Type element) {
      return operand(program, element.with_lanes(type.bytes() / element.bytes()));
    };
    if (type.element() == ir::kI64)
      program.output(program.op(Op::SumAbsDiff, type, {packed(ir::kI8), packed(ir::kI8)}));
    if (type.element() != ir::kI32) return;
    program.output(program.op(Op::MulAddPairs, type, {packed(ir::kI16), packed(ir::kI16)}));
    if (!target().supports({Op::DotBytes, type})) return;
    program.output(program.op(Op::DotBytes, type, {operand(program, type), packed(ir::kI8), packed(ir::kI8)}));
  });
}

TEST_P(Operations, AccessesMemory) {
  check_each_type(1, [&](Program& program, Type type) {
    constexpr int kLength = 128;
    const auto new_array = [&] {
      std::vector<std::int64_t> elements(kLength);
      for (std::int64_t& element : elements) element = program.interesting(type);
      return program.op(Op::Add, ir::kI64,
                        {program.array(type.element(), elements), program.i64(32 * type.lane_bytes())});
    };
    const auto access = [&](Op op, ValueId index, bool masked) {
      const bool writes = ir::has(op, ir::kWrites);
      if (!target().supports({op, type, program.type_of(index), masked})) return;
      std::vector<ValueId> args{new_array(), index};
      if (writes) args.push_back(operand(program, type));
      if (masked) args.push_back(program.input(type.with_element(ir::kBool)));
      const ValueId result = program.op(op, writes ? ir::kVoid : type, args);
      if (!writes) program.output(result);
    };
    const bool masked = type.is_vector() && program.below(2) == 0;
    const ValueId scaled = program.op(
        Op::Shl, ir::kI64, {program.argument(ir::kI64, program.below(7) - 3), program.i64(program.below(4))});
    const ValueId index = program.op(Op::Add, ir::kI64, {scaled, program.i64(program.below(9) - 4)});
    access(Op::Load, index, masked);
    access(Op::Store, index, masked);

    const Type index_type = type.with_element(program.below(2) == 0 ? ir::kI32 : ir::kI64);
    if (!type.is_vector() || index_type.bytes() > target().vector_bytes) return;
    std::vector<std::int64_t> indices(type.lanes);
    for (std::int64_t& lane : indices) lane = program.below(24) - 12;
    access(Op::Gather, program.input(index_type, indices), masked);
    access(Op::Scatter, program.input(index_type, indices), masked);
  });
}

/// Random patterns seldom suit one instruction, so most are made by a rule, at some width, and then blurred.
std::vector<std::uint8_t> make_pattern(Program& program, Type source, int count) {
  const int size = program.below(2) == 0 ? 1 : std::min({1 << program.below(5), count, int{source.lanes}});
  const int lanes = source.lanes / size;
  const int block = std::clamp(16 / source.lane_bytes() / size, 1, lanes);
  const int rule = program.below(13);
  const int shift = program.below(lanes);
  const int reach = lanes * (1 + program.below(2));
  std::vector<int> choices(64);
  for (int& choice : choices) choice = program.below(reach);

  const auto pick = [&](int k) {
    const int start = k % lanes / block * block;
    switch (rule) {
      case 0: return k + shift;
      case 1: return k + shift / (count / size) * (count / size);
      case 2: return k < shift ? -1 : k - shift;
      case 3: return k + shift < lanes ? k + shift : -1;
      case 4: return k * (2 << shift % 3) + shift / 3 % 2;
      case 5: return k % 2 * lanes + k / 2 + shift % 2 * lanes / 2;
      case 6: return k % 2 * lanes + start + k % block / 2 + shift % 2 * block / 2;
      case 7: return k % lanes + choices[k] / lanes * lanes;
      case 8: return start + choices[k % block] % block + choices[k % block] / lanes * lanes;
      case 9: return k % 2 == 0 ? k / 2 : -1;
      case 10: return shift % 2 == 0 ? reach - 1 - k % reach : shift;
      default: return choices[k];
    }
  };
  const int blur = program.below(4);
  std::vector<std::uint8_t> pattern(count);
  for (int k = 0; k < count; ++k) {
    const int lane = pick(k / size);
    pattern[k] = lane < 0 ? ir::kZeroLane : lane % (2 * lanes) * size + k % size;
    if (blur < 2 && program.below(4) == 0) pattern[k] = blur == 0 ? ir::kAnyLane : ir::kZeroLane;
  }
  return pattern;
}

TEST_P(Operations, Shuffles) {
  check_each_type(2, [&](Program& program, Type source) {
    for (const Type result : shapes(source.element(), 1)) {
      for (int round = 0; round < (result.bytes() >= 16 && source.bytes() >= 16 ? 4 : 1); ++round) {
        const std::int64_t pattern = program.function().add_data(make_pattern(program, source, result.lanes), 1);
        program.output(program.op(Op::Shuffle, result, {program.input(source), operand(program, source)}, pattern));
      }
    }
  });
}

LW_ON_EACH_TARGET(Operations);

}  // namespace
}  // namespace lanewise::jit::testing
