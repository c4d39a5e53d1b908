#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "dsl/failure.h"
#include "ir/function.h"

/// What the host works out from a call's sizes: which variant suits it, and which shapes a failure names.
namespace lanewise::frontend {

/// Integers that follow from a call's arguments alone, as straight code that the host runs on the frame.
class CallSizes {
 public:
  static constexpr std::int32_t kUnknown = -1;
  using Results = ir::SmallVector<std::int64_t, 32>;
  using Copied = std::unordered_map<ir::ValueId, std::int32_t>;

  /// Gives the place of `value` among the results, or `kUnknown`. `copied` has those of the earlier calls.
  std::int32_t add(const ir::Function& function, ir::ValueId value, Copied& copied, int depth = 0);
  /// Appends the results that are missing.
  void evaluate(const std::uint64_t* frame, Results& results) const;

 private:
  struct Step {
    ir::Op op;
    ir::Type type;
    ir::Type last_operand;
    std::uint8_t arg_count;
    std::array<std::int32_t, 3> args;
    std::int64_t imm;
  };

  std::vector<Step> steps_;
};

/// What a variant assumes of the sizes that follow from the arguments, so that its loops never ask: which axes of size
/// 1 stretch, which sizes are equal, and which sums are short.
struct SizeGuards {
  /// Whether a size lies in a range, while `other` is not 1. Nothing stretches to a size of 1.
  struct Question {
    std::int32_t size;
    std::int32_t other;  // May be `kUnknown`.
    std::int64_t least;
    std::int64_t most;

    bool answer(const CallSizes::Results& sizes) const {
      return sizes[size] >= least && sizes[size] <= most && (other == CallSizes::kUnknown || sizes[other] != 1);
    }
  };
  struct Guard {
    Question question;
    bool answer;
    bool is_usual;  // It is the answer of a variant that has no example.
  };

  /// Whether the variant suits the call. A null `frame` stands for one with the usual answers.
  bool hold(const std::uint64_t* frame) const { return guards.empty() || all_hold(frame); }
  bool all_hold(const std::uint64_t* frame) const;

  CallSizes sizes;
  std::vector<Guard> guards;
};

/// The whole shapes for the message of each `ShapeMismatch`, of which the code reports only two sizes.
struct MismatchedShapes {
  /// Beside places in `sizes`, and `kUnknown`.
  static constexpr std::int32_t kFirstReported = -2;
  static constexpr std::int32_t kSecondReported = -3;

  dsl::FailureShapes at(std::size_t site, const std::uint64_t* frame, const dsl::FailureValues& reported) const;

  CallSizes sizes;
  std::map<std::size_t, std::array<ir::SmallVector<std::int32_t, 4>, 2>> by_site;
};

}  // namespace lanewise::frontend
