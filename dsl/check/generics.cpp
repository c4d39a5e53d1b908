#include "dsl/check/generics.h"

#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

/// A claim of a higher order wins. Among equals, the wider type does, or else the first.
enum class Claim : std::uint8_t { None, Literal, FloatLiteral, Scalar, Array };

struct Binding {
  Claim claim = Claim::None;
  Type type = Type::Void;
};

Binding binding_from(const Expr& arg, bool is_array) {
  if (arg.type == Type::AnyNumber) return {Claim::Literal, Type::I64};
  if (arg.type == Type::AnyFloat) return {Claim::FloatLiteral, Type::F64};
  return is_array ? Binding{Claim::Array, stored_type(arg)} : Binding{Claim::Scalar, arg.type};
}

}  // namespace

std::optional<std::vector<Type>> bind_type_variables(Typer& typer, const syntax::Item& callee, Position call,
                                                     Exprs args) {
  std::vector<Binding> bindings(callee.type_variables.size());
  for (std::size_t index = 0; index < args.size(); ++index) {
    const syntax::TypeSpec& declared = callee.parameters[index].type;
    if (args[index]->type == Type::Error) return std::nullopt;
    if (!is_variable(declared.element)) continue;
    Binding& best = bindings[index_of_variable(declared.element)];
    const Binding own = binding_from(*args[index], !declared.dimensions.empty());
    const bool is_wider = own.claim == best.claim && size_of(own.type) > size_of(best.type);
    if (own.claim > best.claim || is_wider) best = own;
  }
  std::vector<Type> types;
  for (const Binding& binding : bindings) {
    if (binding.claim == Claim::None) {
      typer.error(call, concat("no argument of ", quoted(callee.name), " gives its type ",
                               quoted(callee.type_variables[types.size()])));
      return std::nullopt;
    }
    types.push_back(binding.type);
  }
  return types;
}

}  // namespace lanewise::dsl
