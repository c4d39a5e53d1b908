#include "runtime/call/refusal.h"

#include <algorithm>

#include "dsl/text.h"
#include "ir/kernel_info.h"

namespace lanewise::runtime {
namespace {

using dsl::concat;

/// In place of the rank of a result that has no data.
constexpr std::int64_t kNoData = INT64_MIN;

std::string describe_value(const Refusal& refusal) {
  const auto [type, rank] = refusal.details;
  if (rank == kNoData) return "NULL data";
  const char* name = lw_type_name(static_cast<std::int32_t>(type));
  const std::string element = name != nullptr ? name : concat("unknown type ", type);
  return rank == 0 ? "a scalar of " + element : concat("an array of ", element, " with rank ", rank);
}

std::string problem_of_argument(const Kernel& kernel, const Refusal& refusal) {
  const std::int64_t size = refusal.details[0];
  const auto other = [&] { return dsl::quoted(kernel.function.parameters[refusal.details[0]].symbol->name); };
  switch (refusal.flaw) {
    case Flaw::WrongType: return "is " + describe_value(refusal);
    case Flaw::NullShape: return "has a NULL shape";
    case Flaw::WrongSize:
      if (size < 0) return concat("has a negative dimension, ", size);
      return concat("has a dimension of ", size, ", past the limit of 2^48");
    case Flaw::StridedBits: return "has a stride, but bits must lie side by side";
    case Flaw::TooLarge: return "holds or spans more elements than the limit of 2^48";
    case Flaw::Misaligned:
      return concat("is not aligned to its element size of ", kernel.parameters[refusal.index].size, " bytes");
    case Flaw::OverlapsItself: return "is written, but its strides make its own elements overlap";
    case Flaw::NotAsSpecialised: return "is not the value that the kernel was specialised for";
    case Flaw::LargerThanPrepared:
      return concat("has a dimension of ", size, ", but the call was prepared for at most ", refusal.details[1]);
    case Flaw::LayoutNotPrepared: return "has strides that the call was not prepared for";
    case Flaw::OverlapNotPrepared: return concat("overlaps ", other(), ", which the call was not prepared for");
    case Flaw::NotIdentical: return concat("is not the same array as ", other(), ", as it was when prepared");
    default: return "has NULL data";
  }
}

dsl::Diagnostic diagnose(const Kernel& kernel, const Refusal& refusal) {
  const dsl::Function& function = kernel.function;
  const auto of_kernel = [&](std::string message, std::string hint = {}) {
    return dsl::Diagnostic{.position = function.position, .message = std::move(message), .hint = std::move(hint)};
  };
  const auto wrong_count = [&](std::size_t expected, const char* noun) {
    return of_kernel(concat(dsl::quoted(kernel.signature.get().text), " needs ", dsl::counted(expected, noun), ", not ",
                            refusal.index));
  };
  switch (refusal.flaw) {
    case Flaw::NullArguments: return {.message = "the list of arguments is NULL"};
    case Flaw::NullResults: return {.message = "the list of results is NULL"};
    case Flaw::NoShapes: return {.message = "there are no shapes to run on, since the last ones given were refused"};
    case Flaw::ArgumentCount: return wrong_count(kernel.parameters.size(), "argument");
    case Flaw::ResultCount: return wrong_count(kernel.results.size(), "result");
    case Flaw::WrongResult:
      return of_kernel(concat("result ", refusal.index + 1, " of ", dsl::quoted(function.name), " needs a scalar of ",
                              function.results[refusal.index], ", not ", describe_value(refusal)));
    case Flaw::VariantNotPrepared:
      return of_kernel(concat(dsl::quoted(function.name),
                              " is `fast`, and its bits for these arguments need a variant that was not prepared"),
                       "prepare the call for them too, or set `short-sizes` to `false`");
    default: break;
  }
  const dsl::Parameter& parameter = function.parameters[refusal.index];
  return {.position = parameter.symbol->position,
          .message = concat("the argument for ", dsl::quoted(declaration_of(function, parameter)), " ",
                            problem_of_argument(kernel, refusal))};
}

}  // namespace

Refusal Refusal::of(Flaw flaw, std::size_t index, const lw_value& value) {
  if (flaw == Flaw::WrongSize) {
    const auto is_wrong = [](std::int64_t size) { return size < 0 || size > ir::kMaxExtent; };
    return {flaw, index, {*std::find_if(value.shape, value.shape + value.rank, is_wrong)}};
  }
  return {flaw, index, {value.type, flaw == Flaw::WrongResult && value.data == nullptr ? kNoData : value.rank}};
}

lw_error_kind Refusal::kind() const {
  const bool is_misuse = flaw == Flaw::NullArguments || flaw == Flaw::NullResults || flaw == Flaw::NoShapes;
  return is_misuse ? LW_ERROR_USAGE : LW_ERROR_ARGUMENT;
}

void refuse(const Kernel& kernel, const Refusal& refusal) {
  const lw_error_kind kind = refusal.kind();
  throw Error(kind, diagnose(kernel, refusal), kind == LW_ERROR_USAGE ? Source{} : kernel.unit.source);
}

}  // namespace lanewise::runtime
