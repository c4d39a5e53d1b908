// Reductions along axes, running sums and matrix products.

#include <algorithm>

#include "differential/generator/expressions.h"
#include "differential/generator/shaped_values.h"
#include "differential/generator/shapes.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

/// An operand's shape, and the axes along which a reduction turns it into the shape wanted.
struct Reduced {
  Shape shape;
  std::vector<int> axes;
  bool keeps_dimensions = false;
};

/// Lengthens some axes that are 1 in the result.
Reduced by_keeping_dimensions(Draft& draft, const Shape& result, std::size_t most_axes) {
  Reduced operand{result, {}, true};
  for (int axis = 0; axis < std::ssize(result) && operand.axes.size() < most_axes; ++axis) {
    if (!is_one(result[axis]) || draft.percent(15)) continue;
    operand.shape[axis] = new_extent(draft, operand.shape);
    operand.axes.push_back(axis);
  }
  return operand;
}

Reduced by_dropping_dimensions(Draft& draft, const Shape& result, std::size_t most_axes) {
  Reduced operand{result};
  do {
    const int axis = draft.between(0, static_cast<int>(operand.shape.size()));
    operand.shape.insert(operand.shape.begin() + axis, new_extent(draft, operand.shape));
    for (int& other : operand.axes) other += other >= axis ? 1 : 0;
    operand.axes.push_back(axis);
  } while (operand.axes.size() < most_axes && operand.shape.size() < kHighestRank && draft.percent(35));
  return operand;
}

Text axis_number(Draft& draft, int axis, const Shape& shape) {
  return std::to_string(draft.percent(35) ? axis - std::ssize(shape) : axis);
}

/// The arguments after the operand, each with its comma.
Text reduction_arguments(Draft& draft, const Text& function, const Reduced& operand) {
  std::vector<Text> axes;
  for (const int axis : operand.axes) axes.push_back(axis_number(draft, axis, operand.shape));
  const bool takes_one_axis = function.find("arg") != Text::npos;
  const bool may_be_positional = function != "min" && function != "max";

  Text text;
  if (axes.size() == operand.shape.size() && (draft.percent(60) || (takes_one_axis && axes.size() > 1))) {
    text = draft.percent(75) ? "" : ", axis=None";
  } else if (axes.size() > 1) {
    text = format(", axis=({})", {differential::join(axes, ", ")});
  } else {
    text = (may_be_positional && draft.percent(20) ? ", " : ", axis=") + axes[0];
  }
  if (operand.keeps_dimensions) text += ", keepdims=true";
  if ((function.ends_with("var") || function.ends_with("std")) && draft.percent(55)) {
    text += ", ddof=" + draft.one_of({"0", "1", "1", "2", "5"});
  }
  return text;
}

/// A `fast` kernel may divide inexactly, so it takes no means.
Text reduction_name(Draft& draft, const Type& result, const Type& operand) {
  if (is_bool(result)) return draft.one_of({"any", "all"});
  const Text prefix = draft.percent(is_float(operand) ? 35 : 8) ? "nan" : "";
  if (!draft.is_fast && draft.percent(is_float(result) ? 35 : 10)) return prefix + draft.one_of({"mean", "var", "std"});
  if (is_bool(operand) || draft.percent(50)) return prefix + draft.one_of({"sum", "sum", "sum", "prod"});
  if (draft.percent(40)) return prefix + draft.one_of({"argmin", "argmax"});
  return (prefix.empty() && draft.percent(20) ? "a" : prefix) + draft.one_of({"min", "max"});
}

/// The operand of `function`: with more NaNs than most data has if it skips them, and exact in a `fast` product.
Text operand_of(Draft& draft, const Text& function, const Type& type, const Shape& shape, int depth) {
  const Text value = shaped_value(draft, type, shape, depth);
  if (!is_float(type)) return value;
  if (draft.is_fast) return function.ends_with("prod") ? format("sign({})", {value}) : value;
  if (!draft.percent(function.starts_with("nan") ? 45 : 5)) return value;
  return format("where({}, nan, {})", {shaped_value(draft, "bool", shape, 0), value});
}

/// Converts a result whose type may differ from `type`.
Text converted(const Draft& draft, const Type& type, const Type& operand, const Text& function, const Text& call) {
  const bool keeps_type = is_bool(type) || (is_float(operand) && function.find("arg") == Text::npos);
  if (keeps_type && operand == type) return call;
  return kept_exact(draft, type, format("{}({})", {type, call}));
}

}  // namespace

Text shaped_reduction(Draft& draft, const Type& type, const Shape& shape, int depth) {
  const Type from = is_bool(type) || draft.percent(80) ? type : element_type(draft);
  const Text function = reduction_name(draft, type, from);
  const bool is_whole = std::ranges::all_of(shape, is_one);
  const bool is_position = function.find("arg") != Text::npos;
  const std::size_t most_axes = is_position && !shape.empty() ? 1 : kHighestRank;

  Reduced operand = by_keeping_dimensions(draft, shape, most_axes);
  if (is_position && is_whole && shape.size() > 1 && draft.percent(50)) {
    const Reduced along_all = by_keeping_dimensions(draft, shape, kHighestRank);
    if (along_all.axes.size() == shape.size()) operand = along_all;
  }
  if (operand.axes.empty()) operand = by_dropping_dimensions(draft, shape, most_axes);

  const Text array = operand_of(draft, function, from, operand.shape, depth);
  const Text arguments = reduction_arguments(draft, function, operand);
  const bool is_method = !function.starts_with("nan") && function != "amin" && function != "amax" && draft.percent(20);
  const Text call = is_method ? format("({}).{}({})", {array, function, arguments.substr(arguments.empty() ? 0 : 2)})
                              : format("{}({}{})", {function, array, arguments});
  return converted(draft, type, from, function, call);
}

Text running_sums(Draft& draft, const Type& type, const Shape& shape, int depth) {
  const Type from = draft.percent(85) ? type : element_type(draft);
  const Text function = draft.percent(20) ? "nancumsum" : "cumsum";
  Shape operand = shape;
  Text rest = ")";
  if (shape.size() > 1 || draft.percent(30)) {
    const int axis = draft.between(0, static_cast<int>(shape.size()) - 1);
    rest = format(", {}{})", {draft.percent(80) ? "axis=" : "", axis_number(draft, axis, shape)});
  } else if (draft.percent(40)) {
    // Without an axis it flattens, so every so many of the sums make the shape wanted.
    const int width = draft.between(1, 3);
    operand.insert(operand.begin() + draft.between(0, 1), constant_extent(width));
    rest = format("{})[::{}]", {draft.percent(70) ? "" : ", axis=None", std::to_string(width)});
  }
  const Text call = format("{}({}{}", {function, operand_of(draft, function, from, operand, depth), rest});
  return converted(draft, type, from, function, call);
}

Text matrix_product(Draft& draft, const Type& type, const Shape& shape, int depth) {
  const Type factor = may_be_narrow(type) ? "i32" : type;
  const Extent inner = new_extent(draft, shape);
  Shape left{inner};
  Shape right{inner};
  if (shape.size() > 1 && draft.percent(80)) {
    std::tie(left, right) = split_shape(draft, {shape.begin(), shape.end() - 2});
    left.insert(left.end(), {shape.end()[-2], inner});
    right.insert(right.end(), {inner, shape.back()});
  } else if (!shape.empty() && draft.percent(50)) {
    left.insert(left.begin(), shape.begin(), shape.end());
  } else if (!shape.empty()) {
    right = shape;
    right.insert(right.end() - 1, inner);
  }
  const int most = std::min(depth, 1);  // Which keeps a `fast` product exact.
  const char* pattern = draft.percent(80) ? "({} @ {})" : "matmul({}, {})";
  const Text product = format(pattern, {shaped_value(draft, factor, left, draft.between(0, most)),
                                        shaped_value(draft, factor, right, draft.between(0, most))});
  return factor == type ? product : format("{}({})", {type, product});
}

}  // namespace lanewise::generator
