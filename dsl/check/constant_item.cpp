#include <bit>
#include <cstring>

#include "dsl/check/expression_checker.h"
#include "dsl/check/items.h"
#include "dsl/halves.h"
#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

[[gnu::noinline]] bool check_shape(ExpressionChecker& checker, Typer& typer, const syntax::Item& item) {
  if (!item.is_table || item.type.dimensions.size() != 1) {
    typer.error(item.position, "a table has a type of one dimension, and a list of values",
                concat("write `const ", item.name, ": ",
                       item.type.element == Type::Void ? Type::F64 : item.type.element, "[3] = [1, 2, 3]`"));
    return false;
  }
  const syntax::Dimension& dimension = item.type.dimensions[0];
  const Expr* size = checker.integer(*dimension.size);
  if (size->type == Type::Error) return false;
  typer.traps().check(*size);
  if (typer.evaluate(*size) == item.values.size()) return true;
  typer.error(dimension.position, concat("the table has ", counted(item.values.size(), "value"), ", but its type says ",
                                         quoted(dimension.text)));
  return false;
}

const Expr* check_table(ExpressionChecker& checker, Module& module, const syntax::Item& item) {
  Typer& typer = module.typer();
  if (!check_shape(checker, typer, item)) return Typer::error();
  const Type type = item.type.element == Type::Bit ? Type::Bool : item.type.element;
  const std::size_t element_size = size_of(type);
  const std::size_t byte_count = item.values.size() * element_size;
  auto* bytes = reinterpret_cast<std::uint8_t*>(module.arena().allocate<Bits>(byte_count / sizeof(Bits) + 1));
  for (std::size_t index = 0; index < item.values.size(); ++index) {
    const Expr* element = typer.store(checker.scalar(*item.values[index]), type);
    typer.traps().check(*element);
    const std::optional<Bits> value = typer.evaluate(*element);
    if (!value && element->type != Type::Error) {
      typer.error(element->position, "this element fails, or cannot be worked out before the program runs",
                  "elements may use operators, built-in functions, constants, and `fn`s of scalars without loops");
    }
    Bits bits = value.value_or(0);
    if (is_half(type)) bits = pack_half(type, std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    std::memcpy(bytes + index * element_size, &bits, element_size);
  }
  Expr* expr = typer.make(ExprKind::Table, value_type(type), 1, item.position);
  expr->table =
      module.arena().make(Table{item.name, type, static_cast<std::int64_t>(item.values.size()), {bytes, byte_count}});
  return expr;
}

}  // namespace

const Expr* check_constant(Module& module, const syntax::Item& item) {
  Scope scope(module);
  ExpressionChecker checker(module, scope);
  if (item.is_table || !item.type.dimensions.empty()) return check_table(checker, module, item);
  const Expr* value = checker.scalar(*item.values[0]);
  if (item.type.element == Type::Void) return value;
  Typer& typer = module.typer();
  value = typer.store(value, item.type.element);
  typer.traps().check(*value);
  return typer.state(value);
}

}  // namespace lanewise::dsl
