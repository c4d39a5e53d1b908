#include "runtime/compile/expression.h"

#include <algorithm>
#include <unordered_set>

#include "dsl/text.h"
#include "runtime/error.h"

namespace lanewise::runtime {
namespace {

bool is_name(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto belongs = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c) || !dsl::is_ascii(c);
  };
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, belongs);
}

[[noreturn]] void refuse(const lw_operand& operand, const char* problem) {
  throw Error(LW_ERROR_USAGE, dsl::concat("the operand ", dsl::quoted(operand.name), " ", problem));
}

dsl::formula::Operand read_operand(const lw_operand& operand) {
  require(operand.name, "an operand's name");
  if (operand.literal != nullptr) {
    if (!dsl::formula::is_literal(operand.literal)) {
      refuse(operand, "has a literal that is not a number, `true` or `false`");
    }
    return {.name = operand.name, .literal = operand.literal};
  }
  if (!is_name(operand.name)) refuse(operand, "needs a name of letters, digits and `_`, with no digit first");
  if (lw_type_size(operand.type) == 0) refuse(operand, "has a type that is not an lw_type");
  const auto type = static_cast<dsl::Type>(operand.type);
  if (operand.rank == LW_WEAK_SCALAR) {
    const bool is_pythons = type == dsl::Type::F64 || type == dsl::Type::I64 || type == dsl::Type::Bool;
    if (!is_pythons) refuse(operand, "is a weak scalar, so it needs the type f64, i64 or bool");
    return {.name = operand.name, .type = type, .is_weak = true};
  }
  if (operand.rank < 0 || operand.rank > LW_MAX_RANK) refuse(operand, "needs a rank from 0 to 8");
  if (type == dsl::Type::Bit && operand.rank != 1) refuse(operand, "holds bits, so it needs the rank 1");
  return {.name = operand.name, .type = type, .rank = operand.rank};
}

}  // namespace

std::vector<dsl::formula::Operand> read_operands(std::span<const lw_operand> operands) {
  std::vector<dsl::formula::Operand> list;
  std::unordered_set<std::string_view> names;
  for (const lw_operand& operand : operands) {
    list.push_back(read_operand(operand));
    if (!names.insert(operand.name).second) refuse(operand, "is given twice");
  }
  return list;
}

}  // namespace lanewise::runtime
