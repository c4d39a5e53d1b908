#include "dsl/failure.h"

#include "dsl/text.h"

namespace lanewise::dsl {

std::string describe(const FailureSite& site, const FailureValues& values) {
  const auto [first, second, third] = values;
  const std::string name = site.text.empty() ? "an array" : quoted(site.text);
  switch (site.kind) {
    case FailureKind::IndexOutOfRange:
      return concat("index ", first, " is out of range for ", name, ", whose length there is ", second);
    case FailureKind::SliceOutOfRange:
      return concat("slice ", first, ":", second, " is out of range for ", name, ", whose length there is ", third);
    case FailureKind::ShapeMismatch:
      return concat("the shapes differ: dimension ", third + 1, " is ", first, " in one array and ", second,
                    " in the other");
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
    case FailureKind::OutOfMemory: return concat("out of scratch memory for ", name);
    case FailureKind::Stopped: return "the call was stopped";
  }
  return {};
}

}  // namespace lanewise::dsl
