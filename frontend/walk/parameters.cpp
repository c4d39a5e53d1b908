// Binding parameters, and checking the dimensions of arrays against their signature.

#include "frontend/walk/lowerer.h"

namespace lanewise::frontend {

using ir::Op;

/// None unless the variant fixes it.
ValueId Lowerer::known_value(const dsl::Symbol& symbol) {
  const auto found = std::ranges::find(variant_.known, &symbol, &KnownValue::symbol);
  if (found == variant_.known.end()) return ValueId::none;
  return emit_.constant(type_in_registers(symbol.type), static_cast<std::int64_t>(found->bits));
}

ValueId Lowerer::size_argument(int frame_slot, int axis) {
  return emit_.argument(ir::kI64, frame_slot + 1 + axis, ir::kExtent);
}

void Lowerer::bind_kernel_parameters(std::span<const int> frame_slots) {
  const std::span parameters = kernel_.parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const dsl::Symbol& symbol = *parameters[i].symbol;
    if (symbol.rank != 0) continue;
    const ValueId known = known_value(symbol);
    slot(symbol).value =
        known != ValueId::none ? known : emit_.argument(type_in_registers(symbol.type), frame_slots[i]);
  }
  adopt_sizes(frame_slots);

  ir::SmallVector<ArrayId, 16> first_of_group(parameters.size(), ArrayId::none);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const dsl::Symbol& symbol = *parameters[i].symbol;
    if (symbol.rank == 0) continue;
    Shape sizes;
    for (int axis = 0; axis < symbol.rank; ++axis) sizes.push_back(size_argument(frame_slots[i], axis));
    const ArrayVariant variant = variant_.arrays.empty() ? ArrayVariant{} : variant_.arrays[i];
    ArrayId alone = ArrayId::none;
    ArrayId& first = variant.group == ArrayVariant::kAlone ? alone : first_of_group[variant.group];

    // A dimension may ask for the length of its own array.
    ArrayValue& unchecked = new_array(ArrayValue::Kind::Stored, symbol.type);
    unchecked.view.shape = sizes;
    slot(symbol).array = &unchecked;
    const Shape extents = bind_dimensions(parameters[i], sizes);
    const ArrayId buffer = memory_.add_parameter(symbol, frame_slots[i], extents, variant, first);
    if (first == ArrayId::none) first = buffer;
    slot(symbol).array = &whole(buffer);
  }
}

/// Replaces each scalar parameter that is a dimension by the size that it must equal, whose range is known.
void Lowerer::adopt_sizes(std::span<const int> frame_slots) {
  for (std::size_t i = 0; i < kernel_.parameters.size(); ++i) {
    const dsl::Parameter& parameter = kernel_.parameters[i];
    for (int axis = 0; axis < parameter.symbol->rank; ++axis) {
      const dsl::Dimension& dimension = parameter.dimensions[axis];
      if (dimension.binds != nullptr || dimension.value->kind != dsl::ExprKind::Variable) continue;
      const ValueId given = slot(*dimension.value->symbol).value;
      if (given == ValueId::none || emit_[given].op != Op::Argument || emit_[given].flags != 0) continue;
      const ValueId size = size_argument(frame_slots[i], axis);
      bind_dimension(parameter, axis, size);
      slot(*dimension.value->symbol).value = size;
    }
  }
}

Shape Lowerer::bind_dimensions(const dsl::Parameter& parameter, const Shape& sizes) {
  Shape shape;
  for (int axis = 0; axis < parameter.symbol->rank; ++axis) {
    shape.push_back(bind_dimension(parameter, axis, sizes[axis]));
  }
  return shape;
}

/// Gives the size in the signature's terms, so that arrays of one length share one value for it.
ValueId Lowerer::bind_dimension(const dsl::Parameter& parameter, int axis, ValueId size) {
  const dsl::Dimension& dimension = parameter.dimensions[axis];
  ValueId expected = dimension.value != nullptr ? scalar(*dimension.value) : emit_.i64(0);
  if (dimension.binds != nullptr) {
    const ValueId bound = emit_.binary(Op::Sub, size, expected);
    if (dimension.value != nullptr) {
      emit_.require(emit_.binary(Op::SLe, emit_.i64(0), bound),
                    {FailureKind::NegativeDimension, dimension.position, dimension.binds->name}, {bound});
    }
    const ValueId known = known_value(*dimension.binds);
    slot(*dimension.binds).value = known != ValueId::none ? known : bound;
    if (known == ValueId::none) return size;
    expected = emit_.binary(Op::Add, expected, known);
  }
  emit_.require(emit_.binary(Op::Eq, size, expected),
                {FailureKind::WrongDimension, dimension.position, parameter.symbol->name, dimension.text},
                {size, expected, emit_.i64(axis)});
  return emit_.known(size) ? size : expected;
}

void Lowerer::bind_array_argument(const dsl::Parameter& parameter) {
  const ArrayValue& argument = *slot(*parameter.symbol).array;
  const Shape shape = bind_dimensions(parameter, argument.shape());
  if (shape == argument.shape()) return;
  ArrayValue& reshaped = new_array(ArrayValue::Kind::Stored, argument.type);
  reshaped.view = argument.view;
  reshaped.view.shape = shape;
  slot(*parameter.symbol).array = &reshaped;
}

}  // namespace lanewise::frontend
