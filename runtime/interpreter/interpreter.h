#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "dsl/failure.h"
#include "dsl/tree.h"
#include "lanewise/lanewise.h"
#include "runtime/call/scratch.h"
#include "runtime/call/stop.h"
#include "runtime/compile/unit.h"

/// The sequential reading of the typed tree. It shares no lowering or folding with the compiler, so it can judge it.
namespace lanewise::runtime::interpreter {

/// Thrown where the program fails.
struct Failure {
  dsl::FailureSite site;
  dsl::FailureValues values{};
  dsl::FailureShapes shapes;
};

/// The value that a specialised kernel requires of a bound dimension.
struct FixedDimension {
  const dsl::Symbol* symbol;
  std::int64_t value;
};

/// A call whose arguments have the right types and ranks, and describe valid memory.
struct Call {
  const dsl::Function& kernel;
  std::span<const lw_value> args;
  std::span<const FixedDimension> fixed;
  const Unit& unit;
  Scratch& scratch;
  const StopFlag& stop;
};

/// Gives the kernel's results.
std::vector<dsl::Bits> run(const Call& call);

/// Thrown where only an array that is missing could give a dimension.
struct UnknownDimension {
  const dsl::Parameter* parameter;
  const dsl::Dimension* dimension;
};

/// Gives the number of true elements in the mask of a `Filter`.
using MaskCounter = std::function<std::int64_t(const dsl::Expr& mask)>;

/// Of an array that is yet to be made.
struct Outline {
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  // Of an operand whose order of axes suits it. Zeros where there is none.
};

/// These two take arrays with a null `shape` to be missing, and bind only the first parameters. The first gives the
/// shape that the signature demands of a parameter, and the second that of an array expression over the parameters,
/// without computing its elements.
Outline declared_shape(const Call& call, std::size_t parameter_count, std::size_t parameter);
Outline shape_of(const Call& call, std::size_t parameter_count, const dsl::Expr& array, const MaskCounter& count_of);

}  // namespace lanewise::runtime::interpreter
