#include "dsl/formula/formula.h"

#include <unordered_set>

#include "dsl/formula/translator.h"
#include "dsl/syntax/expression_parser.h"
#include "dsl/text.h"

namespace lanewise::dsl::formula {
namespace {

using syntax::Node;
using syntax::NodeKind;
using Names = std::unordered_set<std::string_view>;

constexpr Position kStart{1, 1};

/// Null after a syntax error.
const Node* parse(std::string_view formula, Arena& arena, Reporter& reporter) {
  try {
    TokenStream tokens(formula, 1, reporter, Dialect::Formula);
    const Node* root = syntax::ExpressionParser(tokens, arena, reporter).expression();
    const bool ends_statement = tokens.accept(TokenKind::Semicolon) || tokens.line_ended();
    if (tokens.at(TokenKind::End)) return root;
    if (!ends_statement) tokens.fail_expecting("an operator or the end of the expression");
    tokens.fail(tokens.current().position, "expected one expression, not several statements",
                "to continue a line, end it with an operator, or put the whole in parentheses");
  } catch (const TokenStream::Abandon&) {
    return nullptr;
  }
}

class KernelWriter {
 public:
  KernelWriter(std::span<const Operand> operands, Arena& arena) : operands_(operands), arena_(arena) {
    for (const Operand& operand : operands) taken_.insert(operand.name);
  }

  syntax::Item write(const Value& value) {
    ArenaList<syntax::Declaration> parameters(arena_);
    for (const Operand& operand : operands_) {
      if (!operand.literal.empty()) continue;
      const std::string dimension = concat(operand.name, "_size");
      parameters.push_back({.name = arena_.copy(operand.name), .type = type_of(operand.type, operand.rank, dimension)});
    }

    syntax::Item kernel{.name = "expression", .kind = FunctionKind::Kernel};
    syntax::Statement statement{.kind = StmtKind::Return, .position = kStart, .values = arena_.list({value.node})};
    if (value.rank == 0) {
      kernel.results = arena_.list({value.type});
    } else {
      const Node* result = fresh_name("result");
      parameters.push_back(
          {.name = result->text, .access = Access::Out, .type = type_of(value.type, value.rank, "size")});
      statement.kind = StmtKind::Assign;
      statement.places = arena_.list({result});
    }
    kernel.parameters = parameters.span();
    kernel.body = arena_.list({statement});
    return kernel;
  }

 private:
  /// A name that hides no operand.
  const Node* fresh_name(std::string name) {
    while (taken_.contains(name)) name += '_';
    return arena_.make(Node{.kind = NodeKind::Name, .text = arena_.copy(name)});
  }

  syntax::TypeSpec type_of(Type element, int rank, const std::string& dimension) {
    ArenaList<syntax::Dimension> dimensions(arena_);
    for (int axis = 0; axis < rank; ++axis) {
      const Node* size = fresh_name(concat(dimension, axis));
      dimensions.push_back({.size = size, .text = size->text});
    }
    return {element, dimensions.span()};
  }

  std::span<const Operand> operands_;
  Arena& arena_;
  Names taken_;
};

}  // namespace

std::span<const syntax::Item> translate(std::string_view formula, std::span<const Operand> operands, Arena& arena,
                                        Reporter& reporter) {
  const Node* root = parse(formula, arena, reporter);
  if (root == nullptr) return {};
  Builder build(arena, reporter);
  const Value value = build.typed(Translator(build, operands).translate(*root, {}));

  ArenaList<syntax::Item> items(arena);
  for (const syntax::Item& helper : build.helpers()) items.push_back(helper);
  items.push_back(KernelWriter(operands, arena).write(value));
  return items.span();
}

}  // namespace lanewise::dsl::formula
