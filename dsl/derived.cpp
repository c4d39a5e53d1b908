#include "dsl/derived.h"

#include <unordered_map>

#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

using ExprList = std::initializer_list<const Expr*>;

Expr* make_node(Arena& arena, ExprKind kind, Type type, int rank, Position position,
                std::span<const Expr* const> args) {
  Expr* expr = arena.make(Expr{.kind = kind,
                               .type = value_type(type),
                               .rank = static_cast<std::uint8_t>(rank),
                               .position = position,
                               .args = arena.copy(args)});
  for (const Expr* arg : args) {
    expr->size += arg->size;
    expr->calls_math |= arg->calls_math;
  }
  return expr;
}

class BatchWriter {
 public:
  BatchWriter(const Function& kernel, Arena& arena)
      : kernel_(kernel), arena_(arena), parameters_(arena), body_(arena), count_(add_scalar("call count", Type::I64)) {
    parameters_.push_back({count_});
  }

  const Function& write(std::span<const Batched> batched) {
    ArenaList<const Expr*> args(arena_);
    for (const Parameter& parameter : kernel_.parameters) args.push_back(pass(parameter, batched[args.size()]));
    ArenaList<const Expr*> places(arena_);
    for (const Type type : kernel_.results) places.push_back(receive(type, batched[args.size() + places.size()]));

    Function* callee = arena_.make(kernel_);
    callee->kind = FunctionKind::Fn;
    Expr* call = node(ExprKind::Call, kernel_.results.empty() ? Type::Void : kernel_.results[0], 0, args.span());
    call->callee = callee;
    call->size += kernel_.size;
    body_.push_back({.kind = places.size() == 0 ? StmtKind::Call : StmtKind::Assign,
                     .position = kernel_.position,
                     .places = places.span(),
                     .values = arena_.list<const Expr*>({call})});
    const Stmt loop{.kind = StmtKind::For,
                    .position = kernel_.position,
                    .symbols = arena_.list({counter_}),
                    .values = arena_.list({literal(Type::I64, 0), variable(count_), literal(Type::I64, 1)}),
                    .blocks = arena_.list<Block>({body_.span()})};

    Function* batch = arena_.make(kernel_);
    batch->parameters = parameters_.span();
    batch->results = {};
    batch->body = arena_.list({loop});
    batch->symbol_count = symbol_count_;
    return *batch;
  }

 private:
  Expr* node(ExprKind kind, Type type, int rank, std::span<const Expr* const> args = {}) {
    return make_node(arena_, kind, type, rank, kernel_.position, args);
  }

  const Expr* literal(Type type, Bits bits) {
    Expr* expr = node(ExprKind::Literal, type, 0);
    expr->bits = bits;
    return expr;
  }

  const Expr* variable(const Symbol* symbol) {
    Expr* expr = node(ExprKind::Variable, symbol->type, symbol->rank);
    expr->symbol = symbol;
    return expr;
  }

  const Expr* indexed(const Symbol* array, const Expr* index) {
    Expr* expr = node(ExprKind::Index, array->type, array->rank - 1, ExprList{variable(array), index});
    expr->text = &array->name;
    return expr;
  }

  const Symbol* add_symbol(Symbol symbol) {
    symbol.index = symbol_count_++;
    return arena_.make(symbol);
  }
  const Symbol* add_scalar(std::string_view name, Type type) { return add_symbol({name, kernel_.position, type}); }

  Dimension batch_axis() { return {.value = variable(count_), .position = kernel_.position, .text = count_->name}; }

  /// Plain sizes stay, so that arrays of one size are known to be so. The call checks the others.
  Dimension dimension_like(Dimension own) {
    const bool is_name = own.binds == nullptr && own.value->kind == ExprKind::Variable;
    if (is_name && sizes_.contains(own.value->symbol)) {
      own.value = variable(sizes_[own.value->symbol]);
    } else if (own.binds != nullptr || own.value->kind != ExprKind::Literal) {
      const Symbol* size = add_scalar(own.text, Type::I64);
      if (own.value == nullptr) sizes_[own.binds] = size;
      own.binds = size;
      own.value = nullptr;
    }
    return own;
  }

  /// Adds a parameter for one of the kernel's, and gives the argument of each call.
  const Expr* pass(const Parameter& own, Batched how) {
    ArenaList<Dimension> dimensions(arena_);
    if (how.has_axis) dimensions.push_back(batch_axis());
    for (const Dimension& dimension : own.dimensions) dimensions.push_back(dimension_like(dimension));
    Symbol wider = *own.symbol;
    wider.rank = static_cast<std::uint8_t>(dimensions.size());
    const Symbol* symbol = add_symbol(wider);
    parameters_.push_back({symbol, own.access, dimensions.span()});

    const Expr* argument = how.has_axis ? indexed(symbol, variable(counter_)) : variable(symbol);
    if (how.is_cleared) {
      body_.push_back({.kind = StmtKind::Assign,
                       .position = kernel_.position,
                       .places = arena_.list({argument}),
                       .values = arena_.list({literal(symbol->type, 0)})});
    }
    return argument;
  }

  /// Adds a parameter for a result, and gives the place of each call's.
  const Expr* receive(Type type, Batched how) {
    const std::string_view name = arena_.copy(concat("result ", ++result_count_));
    const Symbol* symbol = add_symbol({name, kernel_.position, type, 1, true});
    const Dimension one{.value = literal(Type::I64, 1), .position = kernel_.position, .text = "1"};
    parameters_.push_back({symbol, Access::Out, arena_.list({how.has_axis ? batch_axis() : one})});
    return indexed(symbol, how.has_axis ? variable(counter_) : literal(Type::I64, 0));
  }

  const Function& kernel_;
  Arena& arena_;
  ArenaList<Parameter> parameters_;
  ArenaList<Stmt> body_;
  std::uint32_t symbol_count_ = 0;
  int result_count_ = 0;
  const Symbol* count_;
  const Symbol* counter_ = add_scalar("call", Type::I64);
  std::unordered_map<const Symbol*, const Symbol*> sizes_;  // Ours, by the kernel's.
};

}  // namespace

const Function& batch_of(const Function& kernel, std::span<const Batched> batched, Arena& arena) {
  return BatchWriter(kernel, arena).write(batched);
}

const Function& counter_of(const Function& kernel, std::size_t parameter_count, const Expr& mask, Arena& arena) {
  Expr* ones = make_node(arena, ExprKind::Operation, Type::I64, mask.rank, mask.position, ExprList{&mask});
  ones->op = Op::Convert;
  Expr* count = make_node(arena, ExprKind::Reduce, Type::I64, 0, mask.position, ExprList{ones});
  count->along = {.axes = all_axes(mask.rank)};

  Function* counter = arena.make(kernel);
  counter->parameters = kernel.parameters.first(parameter_count);
  counter->results = arena.list({Type::I64});
  counter->body = arena.list(
      {Stmt{.kind = StmtKind::Return, .position = mask.position, .values = arena.list<const Expr*>({count})}});
  return *counter;
}

const Function& kernel_of_node(const Expr& node, std::span<const bool> is_vector, Arena& arena) {
  std::uint32_t symbol_count = 0;
  const auto new_variable = [&](Type type, std::uint8_t rank, bool writable) {
    Expr* variable = make_node(arena, ExprKind::Variable, type, rank, node.position, {});
    variable->symbol = arena.make(Symbol{"operand", node.position, type, rank, writable, symbol_count++});
    return variable;
  };
  const Expr* length = new_variable(Type::I64, 0, false);
  ArenaList<Parameter> parameters(arena);
  Dimension dimension{.binds = length->symbol, .position = node.position};
  const auto add_parameter = [&](Type type, std::uint8_t rank, Access access) {
    const Expr* variable = new_variable(type, rank, access == Access::Out);
    parameters.push_back({variable->symbol, access, arena.copy(std::span<const Dimension>(&dimension, rank))});
    if (rank != 0) dimension = {.value = length, .position = node.position};
    return variable;
  };

  ArenaList<const Expr*> operands(arena);
  for (const Expr* arg : node.args) {
    operands.push_back(add_parameter(arg->type, is_vector[operands.size()] ? 1 : 0, Access::Read));
  }
  if (is_operation(node, Op::Power)) operands.span()[1] = node.args[1];  // It must stay a literal.
  const bool reduces = node.kind == ExprKind::Reduce;
  Expr* value = arena.make(node);
  value->args = operands.span();
  value->rank = reduces ? 0 : 1;
  value->is_link = false;
  value->calls_math = node.kind == ExprKind::Call;

  Function* kernel =
      arena.make(Function{.name = "node", .kind = FunctionKind::Kernel, .calls_math = value->calls_math});
  Stmt statement{.kind = StmtKind::Return, .position = node.position, .values = arena.list<const Expr*>({value})};
  if (reduces) {
    kernel->results = arena.list({node.type});
  } else {
    statement.kind = StmtKind::Assign;
    statement.places = arena.list<const Expr*>({add_parameter(node.type, 1, Access::Out)});
  }
  kernel->parameters = parameters.span();
  kernel->body = arena.list({statement});
  kernel->symbol_count = symbol_count;
  return *kernel;
}

}  // namespace lanewise::dsl
