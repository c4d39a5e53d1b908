#include "program.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "ir/printer.h"
#include "ir/verifier.h"
#include "jit/compile.h"
#include "reference.h"

namespace lanewise::jit::testing {
namespace {

constexpr int kBaseSlot = ir::frame::kFirstFree;

std::int64_t float_bits(Type type, double value) {
  return type.bits() == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<std::int64_t>(value);
}

template <class Float>
bool is_nan_at(const std::uint8_t* bytes) {
  Float value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return std::isnan(value);
}

bool meets(Expect expectation, std::uint8_t wanted, const std::uint8_t* found) {
  if (expectation == Expect::FloatNaN) return is_nan_at<float>(found);
  if (expectation == Expect::DoubleNaN) return is_nan_at<double>(found);
  return expectation == Expect::Anything || wanted == *found;
}

}  // namespace

void OnEachTarget::SetUp() {
  if (!runs(host_cpu(), target().isa())) GTEST_SKIP() << "this CPU lacks the instruction set";
  if (GetParam() == "avx2_vnni" && !host_cpu().has(Feature::AvxVnni)) GTEST_SKIP() << "this CPU lacks AVX-VNNI";
  random_.seed(::testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle) + 1);
}

Target OnEachTarget::target() const {
  // The families differ in whether they gather in hardware.
  Cpu cpu = host_cpu();
  const bool is_plain = GetParam() == "avx2" || GetParam() == "avx512_plain";
  cpu.family = GetParam() == "avx2" || GetParam() == "avx512" ? Family::Intel : Family::Zen4;
  if (is_plain) cpu.features = 0;
  return Target(GetParam().starts_with("avx2") ? Isa::Avx2 : Isa::Avx512, cpu);
}

std::vector<Type> OnEachTarget::shapes(Type element, int fewest) const {
  std::vector<Type> types;
  for (int lanes = fewest; lanes * std::max(1, element.bytes()) <= target().vector_bytes; lanes *= 2) {
    types.push_back(element.with_lanes(lanes));
  }
  return types;
}

Program::Program(const Target& target, std::mt19937_64& random) : target_(target), random_(random), frame_(kBaseSlot) {
  start(new_block());
  base_ = argument(ir::kI64, 0);
}

std::int64_t Program::interesting(Type type) {
  const auto bits = static_cast<std::int64_t>(random_());
  if (type.is_bool()) return bits & 1;
  if (type.is_integer()) {
    const std::uint64_t power = std::uint64_t{1} << below(type.bits());
    const std::uint64_t near_power = (power | power >> (23 + below(2) * 29 + below(2))) + below(3) - 1;
    const std::uint64_t choices[] = {random_(),
                                     random_(),
                                     random_() >> below(64),
                                     near_power,
                                     -near_power,
                                     std::uint64_t(below(5) - 2),
                                     std::uint64_t(ir::signed_max(type)) + below(2)};
    return ir::canonical(type, static_cast<std::int64_t>(choices[below(std::size(choices))]));
  }
  constexpr int kWidths[] = {7, 8, 15, 16, 31, 32, 63, 64};
  const double edge = std::ldexp(1, kWidths[below(std::size(kWidths))]);
  const double specials[] = {0, INFINITY, NAN, 0.5, 1e-42};
  const double choices[] = {specials[below(std::size(specials))], below(40) / 4.0, edge + (below(7) - 3) / 2.0,
                            edge * (1 + (below(3) - 1) * 0x1p-23), std::ldexp(static_cast<double>(bits), -below(64))};
  return float_bits(type, choices[below(std::size(choices))] * (below(2) == 0 ? 1 : -1));
}

ValueId Program::op(Op op, Type type, const std::vector<ValueId>& args, std::int64_t imm) {
  ir::Inst inst{.op = op, .type = type, .imm = imm};
  function_.set_args(inst, args);
  return ir::has(op, ir::kFloating) ? function_.insts.add(inst) : function_.append(current_, inst);
}

ValueId Program::argument(Type type, std::int64_t bits) {
  const int used = std::max(8, type.bits());
  const std::uint64_t unused = used == 64 ? 0 : random_() << used;
  frame_.push_back(unused | ir::as_unsigned(type, bits));
  return op(Op::Argument, type, {}, std::ssize(frame_) - 1);
}

ValueId Program::array(Type element, const std::vector<std::int64_t>& lanes) {
  const std::size_t offset = memory_.size();
  memory_.resize(offset + lanes.size() * element.bytes() + 1, 0xA5);  // The extra byte shows a store that is too wide.
  for (std::size_t k = 0; k < lanes.size(); ++k)
    std::memcpy(&memory_[offset + k * element.bytes()], &lanes[k], element.bytes());
  return op(Op::Add, ir::kI64, {base_, i64(static_cast<std::int64_t>(offset))});
}

ValueId Program::input(Type type, const std::vector<std::int64_t>& lanes) {
  if (!type.is_vector() && below(2) == 0) return argument(type, lanes[0]);
  // Lanes past a short vector's own must not matter, so they are filled too.
  if (type.is_vector() && type.bytes() < 16 && below(2) == 0) {
    std::vector<std::int64_t> more = lanes;
    while (std::ssize(more) * type.lane_bytes() < 16) more.push_back(interesting(type));
    const ValueId whole = input(type.with_lanes(static_cast<int>(more.size())), more);
    constexpr std::uint8_t kFirstLanes[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return op(Op::Shuffle, type, {whole, whole}, function_.add_data(kFirstLanes, 1));
  }
  return op(Op::Load, type, {array(type.element(), lanes), i64(0)});
}

ValueId Program::input(Type type) {
  if (type == ir::kBool) return argument(type, below(2));
  if (type.is_mask()) {
    const Type source =
        ir::integer_type(std::min(8 << below(4), 8 * target_.vector_bytes / type.lanes)).with_lanes(type.lanes);
    const int eighths_on = std::array{0, 1, 4, 4, 7, 8}[below(6)];
    std::vector<std::int64_t> lanes(type.lanes);
    for (std::int64_t& lane : lanes) lane = below(8) < eighths_on ? -1 : 1;
    const ValueId numbers = input(source, lanes);
    if (below(3) == 0) return op(Op::Not, type, {op(Op::SLe, type, {constant(source, 0), numbers})});
    return op(Op::SLt, type, {numbers, constant(source, 0)});
  }
  std::vector<std::int64_t> lanes(type.lanes);
  for (std::int64_t& lane : lanes) lane = interesting(type);
  return input(type, lanes);
}

void Program::output(ValueId value) {
  if (type_of(value).is_mask()) {
    value = op(Op::MaskBits, ir::kI64, {value});
  } else if (type_of(value).is_bool()) {
    value = op(Op::ZExt, ir::kI64, {value});
  }
  const Type type = type_of(value);
  op(Op::Store, ir::kVoid, {array(type.element(), std::vector<std::int64_t>(type.lanes, 0x5A)), i64(0), value});
}

ir::BlockId Program::new_block(bool cold) { return function_.blocks.add({.cold = cold}); }

void Program::start(ir::BlockId block) {
  function_.order.push_back(block);
  current_ = block;
}

void Program::jump(ir::BlockId to) {
  function_[current_].terminator = ir::Terminator::Jump;
  function_[current_].targets[0] = to;
  function_[to].predecessors.push_back(current_);
}

void Program::branch(ValueId condition, ir::BlockId if_true, ir::BlockId if_false) {
  function_[current_].terminator = ir::Terminator::Branch;
  function_[current_].condition = condition;
  function_[current_].targets = {if_true, if_false};
  function_[if_true].predecessors.push_back(current_);
  function_[if_false].predecessors.push_back(current_);
}

::testing::AssertionResult Program::agrees() {
  function_[current_].terminator = ir::Terminator::Return;
  const auto failure = [&](const std::string& what) {
    auto result = ::testing::AssertionFailure() << what << "\n" << ir::print(function_);
    try {
      for (const AssemblyLine& line : assembly(function_, target_)) result << line.text << "\n";
    } catch (const ir::VerifyError&) {
      result << "(no assembly)";
    }
    return result;
  };
  Memory expected{memory_, std::vector(memory_.size(), Expect::Same)};
  std::vector<std::uint64_t> expected_frame = frame_;
  expected_frame[kBaseSlot] = std::bit_cast<std::uint64_t>(expected.bytes.data());
  const std::uint32_t status = interpret(function_, expected_frame.data(), expected);

  memory_.reserve(memory_.size() + 64);  // qemu reads even the lanes that are masked off.
  expected_frame[kBaseSlot] = frame_[kBaseSlot] = std::bit_cast<std::uint64_t>(memory_.data());
  try {
    const Code code = compile(function_, target_, {.verify = true});
    if (code.entry()(frame_.data()) != status) return failure("the status differs");
  } catch (const ir::VerifyError& error) {
    return failure(error.what());
  }
  if (frame_ != expected_frame) return failure("the frame differs");
  for (std::size_t k = 0; k < memory_.size(); ++k) {
    if (meets(expected.expectations[k], expected.bytes[k], &memory_[k])) continue;
    return failure("byte " + std::to_string(k) + " is " + std::to_string(memory_[k]) + ", not " +
                   std::to_string(expected.bytes[k]));
  }
  return ::testing::AssertionSuccess();
}

}  // namespace lanewise::jit::testing
