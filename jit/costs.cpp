// What each operation costs on each family of CPUs.

#include <algorithm>

#include "jit/target.h"

namespace lanewise::jit {
namespace {

using ir::Op;
using ir::Type;
using vplan::Cost;
using vplan::Operation;

/// Classes of instructions that cost alike.
enum Unit : std::uint8_t {
  kGpAlu,
  kGpMultiply,
  kGpDivide,
  kGpLoad,
  kGpStore,
  kAlu,
  kShift,
  kMultiply,
  kMultiply32,
  kMultiply64,
  kFloatAdd,
  kFloatMultiply,
  kFloatMin,
  kDivide32,
  kDivide64,
  kSqrt32,
  kSqrt64,
  kConvert,
  kCompareToMask,
  kMaskLogic,
  kPermute,
  kToGp,
  kFromGp,
  kLoad,
  kStore,
  kMaskMoveStore,
  kCompress,
  kGatherLane,
  kScatterLane,
  kUnitCount
};

struct Timing {
  float up_to_256;  // Reciprocal throughput, by register width.
  float at_512;
  float latency;
};

// Intel's column follows the published figures for Ice Lake and Sapphire Rapids servers.
// clang-format off
constexpr Timing kTimings[kUnitCount][3] = {
    //                     Intel               Zen 4               Zen 5
    /* kGpAlu         */ {{0.25, 0.25, 1},    {0.25, 0.25, 1},    {0.2, 0.2, 1}},
    /* kGpMultiply    */ {{1, 1, 3},          {1, 1, 3},          {0.35, 0.35, 3}},
    /* kGpDivide      */ {{10, 10, 15},       {7, 7, 14},         {7, 7, 14}},
    /* kGpLoad        */ {{0.5, 0.5, 5},      {0.35, 0.35, 4},    {0.25, 0.25, 4}},
    /* kGpStore       */ {{0.5, 0.5, 1},      {0.5, 0.5, 1},      {0.5, 0.5, 1}},
    /* kAlu           */ {{0.35, 0.5, 1},     {0.25, 0.5, 1},     {0.25, 0.25, 2}},
    /* kShift         */ {{0.5, 1, 1},        {0.5, 1, 1},        {0.5, 0.5, 2}},
    /* kMultiply      */ {{0.5, 1, 5},        {0.5, 1, 3},        {0.5, 0.5, 3}},
    /* kMultiply32    */ {{1, 2, 10},         {0.5, 1, 3},        {0.5, 0.5, 3}},
    /* kMultiply64    */ {{1.5, 3, 15},       {0.5, 1, 3},        {0.5, 0.5, 3}},
    /* kFloatAdd      */ {{0.5, 0.5, 4},      {0.5, 1, 3},        {0.5, 0.5, 2}},
    /* kFloatMultiply */ {{0.5, 0.5, 4},      {0.5, 1, 4},        {0.5, 0.5, 4}},
    /* kFloatMin      */ {{0.5, 0.5, 4},      {0.5, 1, 2},        {0.5, 0.5, 2}},
    /* kDivide32      */ {{5, 11, 13},        {3, 6, 11},         {3, 3, 10}},
    /* kDivide64      */ {{8, 16, 17},        {5, 10, 13},        {5, 5, 13}},
    /* kSqrt32        */ {{6, 12, 15},        {5, 9, 15},         {4.5, 4.5, 15}},
    /* kSqrt64        */ {{9, 18, 22},        {8.5, 17, 21},      {9, 9, 21}},
    /* kConvert       */ {{0.5, 1, 5},        {0.5, 1, 4},        {0.5, 0.5, 4}},
    /* kCompareToMask */ {{1, 1, 3},          {0.5, 1, 4},        {0.5, 0.5, 4}},
    /* kMaskLogic     */ {{1, 1, 1},          {0.5, 0.5, 1},      {0.25, 0.25, 2}},
    /* kPermute       */ {{1, 1, 3},          {0.75, 1, 4},       {0.5, 0.5, 5}},
    /* kToGp          */ {{1, 1, 4},          {1, 1, 5},          {1, 1, 6}},
    /* kFromGp        */ {{1, 1, 4},          {1, 1, 5},          {1, 1, 6}},
    /* kLoad          */ {{0.5, 0.5, 7},      {0.5, 1, 8},        {0.5, 0.5, 8}},
    /* kStore         */ {{0.5, 1, 1},        {1, 2, 1},          {0.5, 1, 1}},
    /* kMaskMoveStore */ {{1, 1, 8},          {12, 12, 12},       {12, 12, 12}},
    /* kCompress      */ {{2, 2, 4},          {1, 2, 5},          {1, 1, 5}},
    /* kGatherLane    */ {{0.65, 0.6, 22},    {1.4, 1.4, 30},     {1.4, 1.4, 30}},
    /* kScatterLane   */ {{1, 0.8, 12},       {1.6, 1.6, 30},     {1.6, 1.6, 30}},
};
// clang-format on

/// An estimate, of eight times the usual cost: the microcode against Downfall slows gathers, and nothing else here.
constexpr Timing kDownfallGatherLane{5.2F, 4.8F, 60};

const Timing& timing_of(Unit unit, Family family) {
  if (family != Family::IntelDownfall) return kTimings[unit][static_cast<int>(family)];
  return unit == kGatherLane ? kDownfallGatherLane : timing_of(unit, Family::Intel);
}

Cost operator+(Cost a, Cost b) { return {a.throughput + b.throughput, a.latency + b.latency}; }

/// Prices the instruction sequence that selection makes of one operation.
class Pricer {
 public:
  Pricer(const Target& target, const Operation& operation)
      : target_(target),
        operation_(operation),
        type_(operation.type),
        bits_(operation.type.bits()),
        is_avx512_(target.is_avx512()),
        is_512_(std::max(operation.type.bytes(), operation.operand.bytes()) > 32) {}

  Cost price() const {
    if (ir::has(operation_.op, ir::kFloating) || operation_.op == Op::Phi) return {};
    if (ir::is_comparison(operation_.op)) return comparison();
    switch (ir::info(operation_.op).signature) {
      case ir::Signature::FloatUnary:
      case ir::Signature::FloatBinary:
      case ir::Signature::FloatTernary: return floating();
      case ir::Signature::Conversion: return type_.is_vector() ? vector_conversion() : scalar_conversion();
      case ir::Signature::Leaf:
      case ir::Signature::Special: return special();
      default: return type_.is_vector() ? vector_integer() : scalar_integer();
    }
  }

 private:
  /// `count` instructions, of which about two run side by side.
  Cost of(Unit unit, int count = 1) const {
    const Timing& timing = timing_of(unit, target_.family());
    const float throughput = is_512_ ? timing.at_512 : timing.up_to_256;
    const int depth = count <= 2 ? count : count / 2 + 1;
    return {throughput * static_cast<float>(count), timing.latency * static_cast<float>(depth)};
  }
  Cost per_lane(Unit unit) const { return {of(unit, type_.lanes).throughput, of(unit).latency}; }

  Cost comparison() const {
    const bool is_float = ir::info(operation_.op).signature == ir::Signature::FloatCompare;
    if (!type_.is_vector()) return of(is_float ? kToGp : kGpAlu);
    if (is_avx512_) return of(kCompareToMask);
    if (is_float) return of(kFloatMin);
    return of(kAlu, operation_.op == Op::Eq || operation_.op == Op::SLt ? 1 : 2);
  }

  Cost floating() const {
    switch (operation_.op) {
      case Op::FAdd:
      case Op::FSub: return of(kFloatAdd);
      case Op::FMul:
      case Op::Fma: return of(kFloatMultiply);
      case Op::FDiv: return of(bits_ == 32 ? kDivide32 : kDivide64);
      case Op::Sqrt: return of(bits_ == 32 ? kSqrt32 : kSqrt64);
      case Op::FMin:
      case Op::FMax: return of(kFloatMin);
      case Op::FNeg:
      case Op::FAbs: return of(kAlu);
      case Op::CopySign: return of(kAlu, is_avx512_ ? 1 : 3);
      default: return of(kConvert);
    }
  }

  Cost scalar_integer() const {
    switch (operation_.op) {
      case Op::Mul:
      case Op::SMulLow32:
      case Op::UMulLow32: return of(kGpMultiply);
      case Op::SMulHi:
      case Op::UMulHi:
      case Op::MulRound15: return of(kGpMultiply) + of(kGpAlu, 2);
      case Op::SDiv:
      case Op::UDiv:
      case Op::SRem:
      case Op::URem: return of(kGpDivide);
      case Op::SMin:
      case Op::SMax:
      case Op::UMin:
      case Op::UMax:
      case Op::Abs: return of(kGpAlu, 2);
      case Op::SAddSat:
      case Op::UAddSat:
      case Op::SSubSat:
      case Op::USubSat:
      case Op::UAvg: return of(kGpAlu, 4);
      default: return of(kGpAlu);
    }
  }

  Cost vector_integer() const {
    if (type_.is_mask()) return of(is_avx512_ ? kMaskLogic : kAlu);
    const bool lacks_64 = bits_ == 64 && !is_avx512_;
    switch (operation_.op) {
      case Op::Mul: return multiplication();
      case Op::MulRound15:
      case Op::SMulLow32:
      case Op::UMulLow32: return of(kMultiply);
      case Op::SMulHi:
      case Op::UMulHi:
        if (bits_ == 16) return of(kMultiply);
        return bits_ == 64 ? of(kMultiply, 4) + of(kAlu, 12) : of(kMultiply, 2) + of(kAlu, 4);
      case Op::Shl:
      case Op::LShr: return bits_ == 8 ? of(kShift) + of(kAlu) : of(kShift);
      case Op::AShr: return bits_ == 8 || lacks_64 ? of(kShift) + of(kAlu, 3) : of(kShift);
      case Op::Rotl: return is_avx512_ && bits_ >= 32 ? of(kShift) : of(kShift, 2) + of(kAlu);
      case Op::SMin:
      case Op::SMax:
      case Op::UMin:
      case Op::UMax:
      case Op::Abs: return of(kAlu, lacks_64 ? 4 : 1);
      case Op::Popcount: return population_count();
      case Op::Clz: return is_avx512_ && bits_ >= 32 ? of(kConvert) : population_count() + of(kShift, 8);
      case Op::Ctz: return population_count() + of(kAlu, 2);
      case Op::SAddSat:
      case Op::SSubSat: return of(kAlu, bits_ <= 16 ? 1 : 7);
      case Op::UAddSat:
      case Op::USubSat:
      case Op::UAvg: return of(kAlu, bits_ <= 16 ? 1 : lacks_64 ? 6 : 3);
      default: return of(kAlu);
    }
  }

  Cost multiplication() const {
    if (bits_ == 8) return of(kMultiply, 2) + of(kAlu, 4);
    if (bits_ == 16) return of(kMultiply);
    if (bits_ == 32) return of(kMultiply32);
    return is_avx512_ ? of(kMultiply64) : of(kMultiply, 3) + of(kAlu, 5);
  }

  Cost population_count() const {
    if (target_.has(bits_ >= 32 ? Feature::Vpopcntdq : Feature::Bitalg)) return of(kShift);
    return of(kShift, bits_ == 8 ? 3 : 4) + of(kAlu, 3);
  }

  Cost scalar_conversion() const {
    if (operation_.op == Op::FToS || operation_.op == Op::FToU) return of(kConvert) + of(kToGp, 2);
    if (operation_.op == Op::FConvert) return of(kConvert);
    if (type_.is_float() || operation_.operand.is_float()) return of(kConvert) + of(kToGp);
    return of(kGpAlu, operation_.op == Op::NarrowSat || operation_.op == Op::NarrowUSat ? 4 : 1);
  }

  Cost vector_conversion() const {
    const Type source = operation_.operand;
    const int integer_bits = type_.is_float() ? source.bits() : bits_;
    const Cost resizing = source.bits() == bits_ ? Cost{} : of(kPermute);
    if (integer_bits == 64 && type_.is_float() != source.is_float() && !is_avx512_) {
      if (operation_.op == Op::SToF || operation_.op == Op::UToF) return of(kAlu, 5) + of(kFloatAdd, 2) + resizing;
      return of(kAlu, 12) + of(kShift, 3) + resizing;
    }
    switch (operation_.op) {
      case Op::SExt:
      case Op::ZExt: return of(source.is_bool() ? kAlu : kPermute);
      case Op::Narrow:
      case Op::NarrowSat:
      case Op::NarrowUSat: return of(kPermute, is_avx512_ ? 1 : 2);
      case Op::FToS:
      case Op::FToU: return of(kConvert) + of(kFloatMin, 2) + of(kAlu) + resizing;
      case Op::UToF: return of(kConvert, is_avx512_ || integer_bits < 32 ? 1 : 4) + resizing;
      default: return of(kConvert) + resizing;
    }
  }

  Cost gather() const {
    if (operation_.masked || !target_.gathers_by_scalar_loads(type_)) return per_lane(kGatherLane);
    Cost lanes = per_lane(kGpLoad) + per_lane(kGpLoad);
    if (bits_ < 32) lanes.throughput += per_lane(kPermute).throughput;
    return {lanes.throughput + of(kStore).throughput, lanes.latency + of(kPermute, 4).latency};
  }

  Cost special() const {
    const bool is_vector = type_.is_vector();
    const bool is_general = !is_vector && !type_.is_float();
    switch (operation_.op) {
      case Op::Bitcast: return is_vector ? Cost{} : of(kToGp);
      case Op::Select: return is_general ? of(kGpAlu) : of(kAlu, is_avx512_ && is_vector ? 1 : 2);
      case Op::Load: return of(is_general ? kGpLoad : kLoad);
      case Op::Store: return of(is_general ? kGpStore : operation_.masked && !is_avx512_ ? kMaskMoveStore : kStore);
      case Op::Gather: return gather();
      case Op::Scatter: return operation_.masked ? per_lane(kScatterLane) : per_lane(kGpStore) + per_lane(kGpLoad);
      case Op::Call: return {20, 20};
      case Op::Broadcast: return of(type_.is_float() ? kPermute : kFromGp);
      case Op::Insert:
      case Op::MaskFromBits:
      case Op::LanesBelow: return of(kFromGp) + of(kPermute);
      case Op::Extract: return of(kPermute) + of(kToGp);
      case Op::Any:
      case Op::MaskBits: return of(kToGp);
      case Op::Shuffle:
      case Op::Lookup: return of(kPermute, permute_count());
      case Op::Compress:
      case Op::Expand: return is_avx512_ ? of(kCompress) : of(kToGp) + of(kLoad) + of(kPermute, 2);
      case Op::SumAbsDiff:
      case Op::MulAddPairs:
      case Op::DotBytes: return of(kMultiply);
      default: return of(kGpAlu);
    }
  }

  int permute_count() const {
    if (is_avx512_ && (bits_ > 8 || target_.has(Feature::Vbmi))) return 1;
    if (type_.bytes() <= 16) return 1;
    return bits_ >= 32 ? 2 : 4;
  }

  const Target& target_;
  const Operation& operation_;
  Type type_;
  int bits_;
  bool is_avx512_;
  bool is_512_;
};

}  // namespace

Cost Target::cost(const Operation& operation) const { return Pricer(*this, operation).price(); }

}  // namespace lanewise::jit
