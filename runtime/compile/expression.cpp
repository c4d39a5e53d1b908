#include "runtime/compile/expression.h"

#include <algorithm>

#include "dsl/text.h"

namespace lanewise::runtime {
namespace {

using dsl::concat;

/// Whether `text` has only the characters of names, and those in `extra`.
bool is_word(std::string_view text, std::string_view extra) {
  const auto belongs = [&](char c) {
    const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    return is_letter || (c >= '0' && c <= '9') || c == '_' || extra.find(c) != std::string_view::npos;
  };
  return !text.empty() && std::ranges::all_of(text, belongs);
}

void validate(const lw_operand& operand) {
  require(operand.name, "an operand's name");
  const auto refuse = [&](const char* problem) {
    throw Error(LW_ERROR_USAGE, concat("the operand ", dsl::quoted(operand.name), " ", problem));
  };
  if (!is_word(operand.name, "") || (*operand.name >= '0' && *operand.name <= '9')) {
    refuse("needs a name of ASCII letters, digits and `_`, with no digit first");
  }
  if (operand.literal != nullptr) {
    if (!is_word(operand.literal, "+-.")) refuse("has a literal that is not a number, `true` or `false`");
  } else if (lw_type_size(operand.type) == 0) {
    refuse("has a type that is not an lw_type");
  } else if (operand.rank < 0 || operand.rank > LW_MAX_RANK) {
    refuse("needs a rank from 0 to 8");
  }
}

/// The whole arrays that `expr` combines element by element. They must have its shape, and loops are simpler for
/// knowing so.
void collect_alike(const dsl::Expr& expr, std::vector<std::string_view>& names) {
  if (expr.rank == 0) return;
  if (expr.kind == dsl::ExprKind::Variable) names.push_back(expr.symbol->name);
  if (expr.kind != dsl::ExprKind::Operation && expr.kind != dsl::ExprKind::Call) return;
  for (const dsl::Expr* arg : expr.args) collect_alike(*arg, names);
}

}  // namespace

ExpressionProgram::ExpressionProgram(std::string_view expression, std::span<const lw_operand> operands,
                                     const Options& options)
    : expression_(expression), operands_(operands) {
  if (expression_.starts_with(dsl::kByteOrderMark)) expression_.remove_prefix(dsl::kByteOrderMark.size());
  std::ranges::for_each(operands, validate);

  const std::string result = fresh("result");
  write(concat(parameters({}), ") { let ", result, " = "));
  const dsl::Program probe = check_program(text(), options);
  if (probe.kernels.size() != 1 || probe.kernels[0]->body.size() != 1) {
    throw Error(LW_ERROR_PROGRAM, "expected one expression, not several statements");
  }

  const dsl::Expr& value = *probe.kernels[0]->body[0].values[0];
  const char* element = lw_type_name(static_cast<std::int32_t>(value.type));
  std::vector<std::string_view> alike;
  collect_alike(value, alike);
  const std::string inputs = parameters(alike);
  if (value.rank == 0) {
    write(concat(inputs, ") -> ", element, " { return "));
  } else {
    const std::string type = array_type(element, value.rank, "size");
    write(concat(inputs, inputs.empty() ? "" : ", ", result, ": out ", type, ") { ", result, " = "));
  }
}

std::string ExpressionProgram::fresh(std::string name) const {
  const auto is_named = [&](const lw_operand& operand) { return operand.name == name; };
  while (expression_.find(name) != std::string_view::npos || std::ranges::any_of(operands_, is_named)) name += '_';
  return name;
}

std::string ExpressionProgram::array_type(const char* element, int rank, const std::string& dimension) const {
  std::string type = element;
  for (int axis = 0; axis < rank; ++axis) type += concat(axis == 0 ? "[" : ", ", fresh(concat(dimension, axis)));
  return rank == 0 ? type : type + "]";
}

std::string ExpressionProgram::parameters(std::span<const std::string_view> alike) const {
  std::string list;
  for (const lw_operand& operand : operands_) {
    if (operand.literal != nullptr) continue;
    const bool is_alike = std::ranges::find(alike, operand.name) != alike.end();
    const std::string dimension = is_alike ? "size" : concat(operand.name, "_size");
    list += concat(list.empty() ? "" : ", ", operand.name, ": ",
                   array_type(lw_type_name(operand.type), operand.rank, dimension));
  }
  return list;
}

void ExpressionProgram::write(const std::string& header) {
  text_.clear();
  for (const lw_operand& operand : operands_) {
    if (operand.literal != nullptr) text_ += concat("const ", operand.name, " = ", operand.literal, "; ");
  }
  text_ += concat("kernel ", fresh("expression"), "(", header);
  start_ = text_.size();
  text_ += concat(expression_, "\n}");
}

}  // namespace lanewise::runtime
