#include "frontend/walk/parameters.h"

#include "frontend/emit/storage.h"
#include "frontend/walk/scalars.h"

namespace lanewise::frontend {
namespace {

using ir::Op;

/// None unless the variant fixes it.
ValueId known_value(Context& context, const dsl::Symbol& symbol) {
  const auto found = std::ranges::find(context.variant.known, &symbol, &KnownValue::symbol);
  if (found == context.variant.known.end()) return ValueId::none;
  return context.emit.constant(type_in_registers(symbol.type), static_cast<std::int64_t>(found->bits));
}

ValueId scalar_argument(Emitter& emit, dsl::Type type, int frame_slot) {
  if (!dsl::is_half(type)) return emit.argument(type_in_registers(type), frame_slot);
  return from_storage(emit, type, emit.argument(type_in_memory(type), frame_slot));
}

ValueId size_argument(Emitter& emit, int frame_slot, int axis) {
  return emit.argument(ir::kI64, frame_slot + 1 + axis, ir::kExtent);
}

/// Gives the size in the signature's terms, so that arrays of one length share one value for it.
ValueId bind_dimension(Context& context, const dsl::Parameter& parameter, int axis, ValueId size) {
  Emitter& emit = context.emit;
  const dsl::Dimension& dimension = parameter.dimensions[axis];
  ValueId expected = dimension.value != nullptr ? lower_scalar(context, *dimension.value) : emit.i64(0);
  if (dimension.binds != nullptr) {
    const ValueId bound = emit.binary(Op::Sub, size, expected);
    if (dimension.value != nullptr) {
      emit.require(emit.binary(Op::SLe, emit.i64(0), bound),
                   {FailureKind::NegativeDimension, dimension.position, dimension.binds->name}, {bound});
    }
    const ValueId known = known_value(context, *dimension.binds);
    context.slot(*dimension.binds).value = known != ValueId::none ? known : bound;
    if (known == ValueId::none) return size;
    expected = emit.binary(Op::Add, expected, known);
  }
  emit.require(emit.binary(Op::Eq, size, expected),
               {FailureKind::WrongDimension, dimension.position, parameter.symbol->name, dimension.text},
               {size, expected, emit.i64(axis)});
  return emit.known(size) ? size : expected;
}

Shape bind_dimensions(Context& context, const dsl::Parameter& parameter, const Shape& sizes) {
  Shape shape;
  for (int axis = 0; axis < parameter.symbol->rank; ++axis) {
    shape.push_back(bind_dimension(context, parameter, axis, sizes[axis]));
  }
  return shape;
}

/// Replaces each scalar parameter that is a dimension by the size that it must equal, whose range is known.
void adopt_sizes(Context& context, std::span<const int> frame_slots) {
  Emitter& emit = context.emit;
  for (std::size_t i = 0; i < context.kernel.parameters.size(); ++i) {
    const dsl::Parameter& parameter = context.kernel.parameters[i];
    for (int axis = 0; axis < parameter.symbol->rank; ++axis) {
      const dsl::Dimension& dimension = parameter.dimensions[axis];
      if (dimension.binds != nullptr || dimension.value->kind != dsl::ExprKind::Variable) continue;
      const ValueId given = context.slot(*dimension.value->symbol).value;
      if (given == ValueId::none || emit[given].op != Op::Argument || emit[given].flags != 0) continue;
      const ValueId size = size_argument(emit, frame_slots[i], axis);
      bind_dimension(context, parameter, axis, size);
      context.slot(*dimension.value->symbol).value = size;
    }
  }
}

[[gnu::noinline]] void bind_array_argument(Context& context, const dsl::Parameter& parameter) {
  const ArrayValue*& argument = context.slot(*parameter.symbol).array;
  const Shape shape = bind_dimensions(context, parameter, argument->shape());
  if (shape != argument->shape()) {
    ArrayValue& reshaped = context.arrays.add(ArrayValue::Kind::Stored, argument->type);
    reshaped.view = argument->view;
    reshaped.view.shape = shape;
    argument = &reshaped;
  }
  if (!context.in_prelude()) argument = &context.arrays.renamed(*argument, parameter.symbol->name);
}

}  // namespace

void bind_kernel_parameters(Context& context, std::span<const int> frame_slots) {
  Emitter& emit = context.emit;
  const std::span parameters = context.kernel.parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const dsl::Symbol& symbol = *parameters[i].symbol;
    if (symbol.rank != 0) continue;
    const ValueId known = known_value(context, symbol);
    context.slot(symbol).value = known != ValueId::none ? known : scalar_argument(emit, symbol.type, frame_slots[i]);
  }
  adopt_sizes(context, frame_slots);

  ir::SmallVector<ArrayId, 16> first_of_group(parameters.size(), ArrayId::none);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const dsl::Symbol& symbol = *parameters[i].symbol;
    if (symbol.rank == 0) continue;
    Shape sizes;
    for (int axis = 0; axis < symbol.rank; ++axis) sizes.push_back(size_argument(emit, frame_slots[i], axis));
    const ArrayVariant variant = context.variant.arrays.empty() ? ArrayVariant{} : context.variant.arrays[i];
    ArrayId alone = ArrayId::none;
    ArrayId& first = variant.group == ArrayVariant::kAlone ? alone : first_of_group[variant.group];

    // A dimension may ask for the length of its own array.
    ArrayValue& unchecked = context.arrays.add(ArrayValue::Kind::Stored, symbol.type);
    unchecked.view.shape = sizes;
    context.slot(symbol).array = &unchecked;
    const Shape extents = bind_dimensions(context, parameters[i], sizes);
    const ArrayId buffer = context.memory.add_parameter(symbol, frame_slots[i], extents, variant, first);
    if (first == ArrayId::none) first = buffer;
    context.slot(symbol).array = &context.arrays.whole(buffer);
  }
}

void bind_arguments(Context& context, std::span<const Binding> args) {
  const std::span parameters = context.active->function.parameters;
  for (std::size_t k = 0; k < args.size(); ++k) context.slot(*parameters[k].symbol) = args[k];
  for (const dsl::Parameter& parameter : parameters) {
    if (parameter.symbol->rank != 0) bind_array_argument(context, parameter);
  }
}

}  // namespace lanewise::frontend
