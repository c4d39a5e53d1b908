#include <algorithm>
#include <ranges>
#include <utility>

#include "dsl/check/expression_checker.h"
#include "dsl/check/items.h"
#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

using syntax::Declaration;
using syntax::Node;
using syntax::NodeKind;
using syntax::Statement;
using Statements = ArenaList<Stmt>;

/// Checks a function's signature and statements.
class FunctionChecker {
 public:
  FunctionChecker(Module& module, const syntax::Item& item, std::span<const Type> types)
      : module_(module),
        arena_(module.arena()),
        typer_(module.typer()),
        item_(item),
        scope_(module, types),
        check_(module, scope_),
        function_(*arena_.make(Function{.name = item.name,
                                        .position = item.position,
                                        .kind = item.kind,
                                        .fast = item.fast,
                                        .in_prelude = module.is_prelude()})) {}

  Function* run() {
    // As if it had been written out for each type.
    if (function_.in_prelude && !scope_.types.empty())
      function_.name = arena_.copy(concat(item_.name, "_", scope_.types[0]));
    const std::span<Type> results = arena_.copy(item_.results);
    for (Type& result : results) result = scope_.resolve(result);
    function_.results = results;
    parameters();
    const bool runs_off_end = block(item_.body, function_.body);
    if (item_.kind == FunctionKind::Extern) {
      check_extern();
    } else if (runs_off_end && !item_.results.empty()) {
      report_missing_result();
    }
    function_.symbol_count = scope_.symbol_count();
    if (module_.reporter().error_count() != 0) function_.body = {};
    return &function_;
  }

 private:
  /// Adds a tree that is `depth` deep, at the current nesting, to the function's measures.
  void count(std::uint32_t size, std::uint32_t depth, Position position) {
    function_.size += size;
    function_.depth = std::max(function_.depth, block_depth_ + depth);
    module_.enforce_limits(function_.size, function_.depth, position);
  }

  void add(Statements& list, const Stmt& stmt) {
    count(1, 0, stmt.position);
    for (const Exprs exprs : {stmt.places, stmt.values}) {
      for (const Expr* expr : exprs) {
        count(expr->size, expr->depth, stmt.position);
        function_.calls_math |= expr->calls_math;
        typer_.traps().check(*expr);
      }
    }
    list.push_back(stmt);
  }

  [[gnu::noinline]] void parameters() {
    if (std::max(item_.parameters.size(), item_.results.size()) > kMaxParameters) {
      module_.reporter().refuse(item_.position,
                                concat("a function has at most ", kMaxParameters, " parameters, and as many results"));
    }
    ArenaList<Parameter> list(arena_);
    for (const Declaration& declared : item_.parameters) {
      ArenaList<Dimension> dimensions(arena_);
      for (const syntax::Dimension& written : declared.type.dimensions) dimensions.push_back(dimension(written));
      const bool writable = declared.access != Access::Read;
      if (writable && dimensions.size() == 0) {
        typer_.error(declared.position, "only an array can be `mut` or `out`",
                     "give a scalar back as a result: `-> f64`");
      }
      const Symbol* symbol =
          declare(declared, type_of(declared), dimensions.size(), writable, Local::Origin::Parameter);
      list.push_back({symbol, declared.access, dimensions.span()});
      count(1 + static_cast<std::uint32_t>(dimensions.size()), 0, declared.position);
    }
    function_.parameters = list.span();
  }

  Dimension dimension(const syntax::Dimension& written) {
    Dimension dimension{.position = written.position, .text = written.text};
    const Node* first = written.size;
    while (first->kind == NodeKind::Binary && (first->op == TokenKind::Plus || first->op == TokenKind::Minus)) {
      first = first->args[0];
    }
    if (first->kind == NodeKind::Name && !check_.names_value(first->text)) {
      if (first != written.size) dimension.value = offset_from(*first, *written.size);
      dimension.binds = declare({first->text, first->position}, Type::I64, 0, false, Local::Origin::Dimension);
    } else {
      dimension.value = check_.integer(*written.size);
    }
    if (dimension.value == nullptr) return dimension;
    count(dimension.value->size, dimension.value->depth, written.position);
    typer_.traps().check(*dimension.value);
    return dimension;
  }

  /// The value of `name + a - b ...` without the name.
  const Expr* offset_from(const Node& name, const Node& sum) {
    ArenaList<const Node*> links(arena_);
    for (const Node* link = &sum; link != &name; link = link->args[0]) links.push_back(link);
    const Expr* offset = typer_.literal(Type::I64, 0, name.position);
    for (const Node* link : links.span() | std::views::reverse) {
      const Expr* term = check_.integer(*link->args[1]);
      offset = typer_.operate(binary_rule(link->op), link->position, arena_.list({offset, term}));
    }
    return offset;
  }

  [[gnu::noinline]] void check_extern() {
    function_.extern_index = module_.next_extern_index();
    int floats = 0;
    bool has_halves = std::ranges::any_of(function_.results, is_half);
    for (const Parameter& parameter : function_.parameters) {
      if (!parameter.dimensions.empty()) typer_.error(parameter.symbol->position, "an `extern fn` takes only scalars");
      if (is_float(parameter.symbol->type)) ++floats;
      has_halves |= is_half(parameter.symbol->type);
    }
    if (has_halves)
      typer_.error(item_.position, "an `extern fn` takes and gives no f16 or bf16", "declare it with f32");
    if (item_.results.size() != 1) {
      typer_.error(item_.position, "an `extern fn` has exactly one result",
                   "it is pure, so its result is all that it gives");
    }
    if (floats > kMaxExternFloats || std::ssize(function_.parameters) - floats > kMaxExternIntegers) {
      typer_.error(item_.position, concat("an `extern fn` takes at most ", kMaxExternFloats, " floats and ",
                                          kMaxExternIntegers, " other scalars"));
    }
  }

  [[gnu::noinline]] void report_missing_result() {
    typer_.error(item_.end, concat(quoted(item_.name), " can reach its end without a result"),
                 "add a `return`, or `unreachable` if no run gets here");
  }

  /// `Void` if none is written.
  Type type_of(const Declaration& declared) {
    const Type type = scope_.resolve(declared.type.element, declared.type.dimensions.size());
    if (type != Type::Bit || declared.type.dimensions.size() == 1) return type;
    return typer_.error(declared.position, "an array of `bit` has one dimension", "an array of `bool` may have more")
        ->type;
  }

  Local* declare(const Declaration& declared, Type type, std::size_t rank, bool writable, Local::Origin origin) {
    return scope_.declare({declared.name, declared.position, type, static_cast<std::uint8_t>(rank), writable}, origin);
  }

  /// Says whether a run can reach the block's end.
  bool block(syntax::Block statements, Block& checked) {
    if (statements.empty()) return true;
    const Module::Descent descent(module_, kBlockDepth, statements[0].position);
    block_depth_ += kBlockDepth;
    scope_.open();
    const std::size_t outer_guards = typer_.traps().guards().count();
    Statements list(arena_);
    bool reaches_end = true;
    for (const Statement& statement : statements) reaches_end &= check(statement, list);
    typer_.traps().guards().forget(outer_guards);
    scope_.close();
    block_depth_ -= kBlockDepth;
    checked = list.span();
    return reaches_end;
  }

  /// Says whether a run can go on to the next statement.
  bool check(const Statement& statement, Statements& list) {
    Stmt stmt{.kind = statement.kind, .position = statement.position, .text = statement.text};
    bool goes_on = true;
    switch (statement.kind) {
      case StmtKind::Let:
        if (fills_scratch(statement)) {
          filled_scratch(statement, stmt, list);
        } else {
          let(statement, stmt);
        }
        break;
      case StmtKind::Scratch: scratch(statement, stmt); break;
      case StmtKind::Assign: assign(statement, stmt, list); break;
      case StmtKind::If: goes_on = if_chain(statement, stmt); break;
      case StmtKind::While:
      case StmtKind::For: goes_on = loop(statement, stmt); break;
      case StmtKind::Break:
      case StmtKind::Continue:
        if (scope_.loop_depth == 0)
          typer_.error(stmt.position, "this is outside any loop", "leave a function with `return`");
        loop_breaks_ |= statement.kind == StmtKind::Break;
        goes_on = false;
        break;
      case StmtKind::Return:
        return_values(statement, stmt, list);
        goes_on = false;
        break;
      case StmtKind::Assert: stmt.values = arena_.list({check_.condition(*statement.values[0])}); break;
      case StmtKind::Unreachable: goes_on = false; break;
      case StmtKind::Call: call(*statement.values[0], stmt); break;
    }
    add(list, stmt);
    learn_from(stmt);
    return goes_on;
  }

  /// Tells the trap finder what holds after a statement.
  [[gnu::noinline]] void learn_from(const Stmt& stmt) {
    TrapFinder& traps = typer_.traps();
    if (stmt.kind == StmtKind::Assert) traps.guards().assume(*stmt.values[0], true);
    for (std::size_t index = 0; index < stmt.places.size(); ++index) {
      traps.follow_assignment(*stmt.places[index], *stmt.values[index]);
    }
    if (stmt.kind != StmtKind::If) return;
    for (std::size_t index = 0; index < stmt.values.size() && ends_with_jump(stmt.blocks[index]); ++index) {
      traps.guards().assume(*stmt.values[index], false);
    }
  }

  static bool ends_with_jump(Block block) {
    using enum StmtKind;
    if (block.empty()) return false;
    const StmtKind last = block.back().kind;
    return last == Break || last == Continue || last == Return || last == Unreachable;
  }

  std::span<const Expr*> errors(std::size_t count) {
    const std::span<const Expr*> exprs(arena_.allocate<const Expr*>(count), count);
    std::ranges::fill(exprs, Typer::error());
    return exprs;
  }

  /// `count` values, or one call with that many results.
  [[gnu::noinline]] std::span<const Expr*> values(const Statement& statement, std::size_t count,
                                                  std::string_view hint = {}) {
    const bool unpacks = count > 1 && statement.values.size() == 1 && statement.values[0]->kind == NodeKind::Call;
    const std::span<const Expr*> exprs = errors(statement.values.size());
    for (std::size_t index = 0; index < exprs.size(); ++index) {
      exprs[index] = unpacks ? check_.call(*statement.values[0]) : check_.value(*statement.values[index]);
    }
    if (unpacks && exprs[0]->type == Type::Error) return errors(count);
    const bool has_callee = unpacks && exprs[0]->kind == ExprKind::Call && !is_untyped(exprs[0]->type);
    const std::size_t found = has_callee ? exprs[0]->callee->results.size() : exprs.size();
    if (found == count) return exprs;
    typer_.error(statement.position, concat("expected ", counted(count, "value"), ", found ", found), hint);
    return errors(count);
  }

  /// As `values`, but a call's results go through temporaries, so that each can be converted.
  std::span<const Expr*> separate_values(const Statement& statement, std::size_t count, Statements& list,
                                         std::string_view hint = {}) {
    const std::span<const Expr*> exprs = values(statement, count, hint);
    if (exprs.size() == count) return exprs;
    ArenaList<const Symbol*> symbols(arena_);
    ArenaList<const Expr*> results(arena_);
    for (const Type type : exprs[0]->callee->results) {
      symbols.push_back(scope_.temporary({.position = statement.position, .type = type}));
      results.push_back(typer_.variable(*symbols.span().back(), exprs[0]->position));
    }
    add(list, {.kind = StmtKind::Let, .position = statement.position, .symbols = symbols.span(), .values = exprs});
    return results.span();
  }

  [[gnu::noinline]] void let(const Statement& statement, Stmt& stmt) {
    const std::span<const Expr*> exprs = values(statement, statement.names.size());
    const Local::Origin origin = statement.is_var ? Local::Origin::Var : Local::Origin::Let;
    ArenaList<const Symbol*> symbols(arena_);
    for (std::size_t index = 0; index < statement.names.size(); ++index) {
      const Declaration& declared = statement.names[index];
      const Type wanted = type_of(declared);
      if (exprs.size() != statement.names.size()) {
        const Type given = exprs[0]->callee->results[index];
        const Type type = wanted == given ? given : value_type(given);
        if (wanted != Type::Void && wanted != Type::Error && (wanted != type || !declared.type.dimensions.empty())) {
          typer_.error(declared.position, concat("this result has the type ", type), "leave the type out");
        }
        symbols.push_back(declare(declared, type, 0, statement.is_var, origin));
        continue;
      }
      const bool is_f64_by_default = wanted == Type::Void && exprs[index]->type == Type::AnyFloat;
      const Expr& value = *(exprs[index] = initial_value(statement, declared, exprs[index]));
      const bool views_writable =
          value.is_view() && root_of(value).kind == ExprKind::Variable && root_of(value).symbol->writable;
      Type type = value.is_view() ? stored_type(value) : value.type;
      if (wanted != Type::Void && declared.type.dimensions.empty()) type = wanted;
      Local* local = declare(declared, type, value.rank, statement.is_var || views_writable, origin);
      local->is_f64_by_default = is_f64_by_default;
      if (is_integer(type)) remember(*local, value, wanted != Type::Void);
      symbols.push_back(local);
    }
    stmt.symbols = symbols.span();
    stmt.values = exprs;
  }

  /// A name hides no trap, unless its type is declared.
  void remember(const Symbol& symbol, const Expr& value, bool is_declared) {
    if (is_declared && symbol.writable) return;
    const Facts facts = typer_.traps().check(value);
    typer_.traps().bind(symbol, is_declared ? taken_as_computed(facts, symbol.type) : facts);
  }

  const Expr* initial_value(const Statement& statement, const Declaration& declared, const Expr* value) {
    if (value->type == Type::Error) return value;
    if (!declared.type.dimensions.empty()) {
      return typer_.error(declared.position, "only a `var` of its own can declare the shape of an array",
                          concat("write `let ", declared.name, " = ...`"));
    }
    if (declared.type.element != Type::Void) return typer_.store(check_.require_scalar(value), type_of(declared));
    value = typer_.settle(statement.names.size() > 1 ? check_.require_scalar(value) : value);
    return statement.is_var && value->rank != 0 && value->type != Type::Error ? typer_.copy(value) : value;
  }

  [[gnu::noinline]] void scratch(const Statement& statement, Stmt& stmt) {
    const Declaration& declared = statement.names[0];
    ArenaList<const Expr*> sizes(arena_);
    for (const syntax::Dimension& dimension : declared.type.dimensions)
      sizes.push_back(check_.integer(*dimension.size));
    stmt.values = sizes.span();
    stmt.symbols =
        arena_.list<const Symbol*>({declare(declared, type_of(declared), sizes.size(), true, Local::Origin::Var)});
  }

  static bool fills_scratch(const Statement& statement) {
    return statement.is_var && statement.names.size() == 1 && !statement.names[0].type.dimensions.empty();
  }

  /// `var t: f32[n] = value`, as a scratch array and an assignment.
  [[gnu::noinline]] void filled_scratch(const Statement& statement, Stmt& stmt, Statements& list) {
    const Expr* value = values(statement, 1)[0];
    Stmt declaration{.kind = StmtKind::Scratch, .position = stmt.position};
    scratch(statement, declaration);
    add(list, declaration);
    const Expr* place = typer_.variable(*declaration.symbols[0], statement.names[0].position);
    stmt.kind = StmtKind::Assign;
    stmt.places = arena_.list({place});
    stmt.values = arena_.list({typer_.store(fit_rank(*place, value), stored_type(*place))});
  }

  const Expr* place(const Node& node) {
    if (node.kind == NodeKind::Name && !check_.names_value(node.text)) {
      check_.unknown(node, "declare it with `let`, or with `var` if it changes");
      declare({node.text, node.position}, Type::Error, 0, true, Local::Origin::Var);  // One error is enough.
      return Typer::error();
    }
    const Expr* expr = check_.value(node);
    // A conversion to the same type leaves no node, but is no place.
    const Node* root = &node;
    while (root->kind == NodeKind::Index || root->kind == NodeKind::Transpose) root = root->args[0];
    if (root->kind != NodeKind::Name) return typer_.error(node.position, "a computed value cannot be assigned to");
    return check_.require_writable(*expr) ? expr : Typer::error();
  }

  [[gnu::noinline]] void assign(const Statement& statement, Stmt& stmt, Statements& list) {
    const std::size_t count = statement.places.size();
    const bool is_compound = statement.op != TokenKind::End;
    if (is_compound && count > 1) typer_.error(stmt.position, "only `=` assigns several places at once");
    const std::span<const Expr*> places = errors(count);
    for (std::size_t index = 0; index < count; ++index) places[index] = place(*statement.places[index]);
    const std::span<const Expr*> exprs = separate_values(statement, count, list);
    for (std::size_t index = 0; index < count; ++index) {
      const Expr* place = count > 1 ? check_.require_scalar(places[index]) : places[index];
      const bool multiplies_matrices = statement.op == TokenKind::At;
      const Expr* value = multiplies_matrices ? exprs[index] : fit_rank(*place, exprs[index]);
      if (is_compound) {
        const bool is_variable = place->kind == ExprKind::Variable && place->rank == 0;
        const Expr* current =
            is_variable ? place : typer_.make(ExprKind::Current, place->type, place->rank, place->position);
        value = check_.operate(binary_rule(statement.op), stmt.position, arena_.list({current, value}));
        if (multiplies_matrices) value = fit_rank(*place, value);
      }
      exprs[index] = typer_.store(value, stored_type(*place));
    }
    stmt.places = places;
    stmt.values = exprs;
  }

  const Expr* fit_rank(const Expr& place, const Expr* value) {
    if (place.type == Type::Error || value->type == Type::Error || value->rank <= place.rank) return value;
    if (place.rank == 0) return check_.require_scalar(value);
    return typer_.error(value->position, concat("this has rank ", value->rank, ", but the place has rank ", place.rank),
                        "reduce it along an axis, as in `sum(m, axis=0)`, or take a part");
  }

  [[gnu::noinline]] void return_values(const Statement& statement, Stmt& stmt, Statements& list) {
    const std::string_view hint = item_.results.empty() ? "declare the result after the parameters: `-> f64`" : "";
    const std::span<const Expr*> exprs = separate_values(statement, item_.results.size(), list, hint);
    for (std::size_t index = 0; index < exprs.size(); ++index) {
      exprs[index] = typer_.store(check_.require_scalar(exprs[index]), function_.results[index]);
    }
    stmt.values = exprs;
  }

  [[gnu::noinline]] void call(const Node& node, Stmt& stmt) {
    const Expr* expr = check_.call(node);
    if (expr->type != Type::Error && module_.find(node.text, scope_.types) == nullptr) {
      typer_.error(node.position, concat("the result of ", quoted(node.text), " is not used"), "assign it with `=`");
    }
    stmt.values = arena_.list({expr});
  }

  bool if_chain(const Statement& statement, Stmt& stmt) {
    const std::span<const Expr*> conditions = errors(statement.values.size());
    ArenaList<Block> blocks(arena_);
    bool goes_on = statement.blocks.size() == conditions.size();
    Guards& guards = typer_.traps().guards();
    const std::size_t outer_guards = guards.count();
    for (std::size_t index = 0; index < statement.blocks.size(); ++index) {
      if (index > 0) guards.assume(*conditions[index - 1], false);
      const std::size_t earlier_guards = guards.count();
      if (index < conditions.size()) {
        conditions[index] = check_.condition(*statement.values[index]);
        guards.assume(*conditions[index], true);
      }
      blocks.push_back({});
      goes_on |= block(statement.blocks[index], blocks.span().back());
      guards.forget(earlier_guards);
    }
    guards.forget(outer_guards);
    stmt.values = conditions;
    stmt.blocks = blocks.span();
    return goes_on;
  }

  bool loop(const Statement& statement, Stmt& stmt) {
    scope_.open();
    if (statement.kind == StmtKind::For) range(statement, stmt);
    ++scope_.loop_depth;
    if (statement.kind == StmtKind::While) stmt.values = arena_.list({check_.condition(*statement.values[0])});
    const bool outer_breaks = std::exchange(loop_breaks_, false);
    const std::span<Block> body = arena_.list({Block{}});
    block(statement.blocks[0], body[0]);
    stmt.blocks = body;
    --scope_.loop_depth;
    scope_.close();
    const bool breaks = std::exchange(loop_breaks_, outer_breaks);
    const Expr& first = *stmt.values[0];
    return breaks || statement.kind == StmtKind::For || first.kind != ExprKind::Literal ||
           (first.bits == 0 && first.type != Type::Error);
  }

  [[gnu::noinline]] void range(const Statement& statement, Stmt& stmt) {
    const Node& step = *statement.values[2];
    stmt.values = arena_.list(
        {check_.integer(*statement.values[0]), check_.integer(*statement.values[1]),
         step.kind == NodeKind::Omitted ? typer_.literal(Type::I64, 1, stmt.position) : check_.integer(step)});
    stmt.symbols =
        arena_.list<const Symbol*>({declare(statement.names[0], Type::I64, 0, false, Local::Origin::Counter)});
  }

  Module& module_;
  Arena& arena_;
  Typer& typer_;
  const syntax::Item& item_;
  Scope scope_;
  ExpressionChecker check_;
  Function& function_;
  std::uint32_t block_depth_ = 0;
  bool loop_breaks_ = false;  // Whether the innermost loop has a `break` so far.
};

}  // namespace

const Function* check_function(Module& module, const syntax::Item& item, std::span<const Type> types) {
  return FunctionChecker(module, item, types).run();
}

const Function* check_generic(Module& module, const syntax::Item& item) {
  const std::vector<Type> unknown(item.type_variables.size(), Type::Error);
  Function* function = FunctionChecker(module, item, unknown).run();
  function->type_variables = item.type_variables;
  function->body = {};
  const std::span<Type> results = module.arena().copy(function->results);
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (results[index] == Type::Error) results[index] = item.results[index];
  }
  function->results = results;
  const std::span<Parameter> parameters = module.arena().copy(function->parameters);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    Symbol* symbol = module.arena().make(*parameters[index].symbol);
    if (symbol->type == Type::Error) symbol->type = item.parameters[index].type.element;
    parameters[index].symbol = symbol;
  }
  function->parameters = parameters;
  return function;
}

}  // namespace lanewise::dsl
