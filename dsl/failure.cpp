#include "dsl/failure.h"

#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

std::string as_tuple(const std::vector<std::int64_t>& shape) {
  std::string sizes;
  for (const std::int64_t size : shape) sizes += concat(sizes.empty() ? "" : ", ", size < 0 ? "_" : concat(size));
  return concat("(", sizes, shape.size() == 1 ? ",)" : ")");
}

}  // namespace

std::string describe(const FailureSite& site, const FailureValues& values, const FailureShapes& shapes) {
  const auto [first, second, third] = values;
  const std::string name = site.text.empty() ? "an array" : quoted(site.text);
  switch (site.kind) {
    case FailureKind::IndexOutOfRange:
      return concat("index ", first, " is out of range for ", name, ", whose length there is ", second);
    case FailureKind::SliceOutOfRange:
      return concat("slice ", first, ":", second, " is out of range for ", name, ", whose length there is ", third);
    case FailureKind::ShapeMismatch:
      return concat("the shapes ", as_tuple(shapes[0]), " and ", as_tuple(shapes[1]), " ", site.text, ": the sizes ",
                    first, " and ", second, " differ");
    case FailureKind::WrongDimension: {
      const std::string expected = concat(second);
      const std::string named = site.detail == expected ? expected : concat(quoted(site.detail), " = ", expected);
      return concat(name, " has the wrong shape: dimension ", third + 1, " is ", first, ", but must be ", named);
    }
    case FailureKind::NegativeDimension: return concat("negative dimension ", first, " for ", name);
    case FailureKind::DivisionByZero: return "integer division by zero";
    case FailureKind::ZeroStep: return "the step is zero";
    case FailureKind::AssertFailed: return concat("assertion failed", site.text.empty() ? "" : ": ", site.text);
    case FailureKind::Unreachable: return "reached `unreachable`";
    case FailureKind::EmptyReduction: return "an empty array has no minimum or maximum";
    case FailureKind::OnlyNans: return "every element is NaN, so none is the least or the greatest";
    case FailureKind::OutOfMemory: return concat("out of scratch memory for ", name);
    case FailureKind::Stopped: return "the call was stopped";
  }
  return {};
}

}  // namespace lanewise::dsl
