#include "dsl/syntax/parser.h"

#include <algorithm>

#include "dsl/habits.h"
#include "dsl/syntax/expression_parser.h"
#include "dsl/syntax/token_stream.h"
#include "dsl/text.h"

namespace lanewise::dsl::syntax {
namespace {

using enum TokenKind;

constexpr std::string_view kLoopHint = "a loop is written `for i in 0..n`, or `for i in a..b step s`";

class Parser {
 public:
  Parser(std::string_view source, Arena& arena, Reporter& reporter, std::uint32_t first_line)
      : arena_(arena), tokens_(source, first_line, reporter), values_(tokens_, arena, reporter) {}

  std::span<const Item> items() {
    ArenaList<Item> items(arena_);
    while (skip_semicolons(), !tokens_.at(End)) {
      Item item;
      had_error_ = false;
      const char* start = tokens_.current().text.data();
      try {
        parse_item(item);
      } catch (const TokenStream::Abandon&) {
        had_error_ = true;
        if (tokens_.current().text.data() == start) tokens_.advance();
        while (!tokens_.at(End) && !at_item()) tokens_.advance();
      }
      item.has_errors = had_error_;
      if (!item.name.empty()) items.push_back(item);
    }
    return items.span();
  }

 private:
  void skip_semicolons() {
    while (tokens_.at(Semicolon)) tokens_.advance();
  }

  /// Whether a line starts with what only an item can. An indented `const` is more likely a misplaced one.
  bool at_item() const {
    const Token& token = tokens_.current();
    if (token.kind == Const) return token.position.column == 1;
    if (!token.starts_line || token.kind < Kernel || token.kind > Extern) return false;
    const TokenKind next = tokens_.after_current().kind;
    return next == Name || next == Kernel || next == Fn;
  }

  bool at_statement_end() const {
    return tokens_.line_ended() || tokens_.at(Semicolon) || tokens_.at(RightBrace) || tokens_.at(End);
  }

  void expect_statement_end() {
    if (!at_statement_end()) tokens_.fail_expecting("the end of the statement");
  }

  Declaration name() {
    const Declaration declaration{.name = tokens_.current().text, .position = tokens_.current().position};
    if (tokens_.at(Name) && is_variable(values_.named_type())) {
      tokens_.fail(declaration.position, concat(quoted(declaration.name), " is a type here"), "choose another name");
    }
    tokens_.expect(Name, "a name", is_reserved(tokens_.current().kind) ? "choose another name" : "");
    return declaration;
  }

  void parse_item(Item& item) {
    values_.type_variables = {};
    item.fast = tokens_.accept(Fast);
    if (item.fast && !tokens_.at(Kernel)) {
      tokens_.fail_expecting("`kernel`", "a `fn` is fast when a `fast kernel` calls it");
    }
    if (tokens_.accept(Kernel)) {
      item.kind = FunctionKind::Kernel;
    } else if (tokens_.accept(Extern)) {
      item.kind = FunctionKind::Extern;
      tokens_.expect(Fn, "`fn`");
    } else if (tokens_.accept(Const)) {
      item.is_constant = true;
    } else if (!tokens_.accept(Fn)) {
      const std::string_view habit = tokens_.at(At) ? "there are no decorators" : hint_for_name(tokens_.current().text);
      tokens_.fail_expecting("`kernel`, `fn` or `const`",
                             habit.empty() ? "statements go inside `kernel name(parameters) { }`" : habit);
    }
    const Declaration declared = name();
    item.name = declared.name;
    item.position = declared.position;
    if (item.is_constant) return constant(item);

    if (item.kind != FunctionKind::Extern && tokens_.accept(Less)) item.type_variables = type_variables();
    values_.type_variables = item.type_variables;
    item.parameters = parameters();
    if (tokens_.accept(Arrow)) item.results = results();
    if (item.kind == FunctionKind::Extern) return expect_statement_end();
    if (tokens_.at(TypeName) || (tokens_.at(Colon) && tokens_.after_current().kind == TypeName)) {
      tokens_.fail_expecting("`{`", "a result is declared with `->`");
    }
    item.body = block();
    item.end = tokens_.previous().position;
  }

  void constant(Item& item) {
    if (tokens_.accept(Colon)) item.type = type_spec();
    tokens_.expect(Assign, "`=`");
    item.is_table = tokens_.accept(LeftBracket);
    item.values = item.is_table ? values_.bracketed(RightBracket) : arena_.list({values_.expression()});
    expect_statement_end();
  }

  std::span<const std::string_view> type_variables() {
    ArenaList<std::string_view> names(arena_);
    do {
      const Declaration declared = name();
      if (std::ranges::count(names.span(), declared.name) != 0) {
        tokens_.fail(declared.position, concat(quoted(declared.name), " is already declared"));
      }
      if (names.size() == kMaxTypeVariables) {
        tokens_.fail(declared.position, concat("a function has at most ", kMaxTypeVariables, " type variables"));
      }
      names.push_back(declared.name);
    } while (tokens_.accept(Comma));
    tokens_.expect(Greater, "`,` or `>`", "a type variable has no bounds: `kernel k<T>(x: T[n])`");
    return names.span();
  }

  std::span<const Declaration> parameters() {
    tokens_.expect(LeftParen, "`(`");
    ArenaList<Declaration> list(arena_);
    while (!tokens_.at(RightParen)) {
      const bool marked_early = (tokens_.at(Mut) || tokens_.at(Out)) && tokens_.after_current().kind == Name;
      if (marked_early || tokens_.at(TypeName)) {
        tokens_.fail_expecting("a name", "a parameter is written `a: f32`, `x: f32[n]` or `y: mut f32[n]`");
      }
      Declaration parameter = name();
      tokens_.expect(Colon, "`:` and a type", "every parameter has a type: `a: f32`, `x: f32[n]`");
      if (tokens_.accept(Mut)) {
        parameter.access = Access::Mut;
      } else if (tokens_.accept(Out)) {
        parameter.access = Access::Out;
      }
      parameter.type = type_spec();
      list.push_back(parameter);
      if (!tokens_.accept(Comma)) break;
    }
    tokens_.expect(RightParen, "`,` or `)`", tokens_.at(LeftBracket) ? "dimensions share brackets: `f32[h, w]`" : "");
    return list.span();
  }

  std::span<const Type> results() {
    ArenaList<Type> list(arena_);
    const bool several = tokens_.accept(LeftParen);
    do {
      list.push_back(scalar_type());
      if (tokens_.at(LeftBracket)) {
        tokens_.fail(tokens_.current().position, "a result is a scalar",
                     "give an array as a parameter: `y: out f32[n]`");
      }
    } while (several && tokens_.accept(Comma) && !tokens_.at(RightParen));
    if (several) tokens_.expect(RightParen, "`,` or `)`");
    return list.span();
  }

  Type scalar_type() {
    if (const Type type = values_.named_type(); type != Type::Void) {
      tokens_.advance();
      return type;
    }
    const std::string_view habit = hint_for_name(tokens_.current().text);
    tokens_.fail_expecting(
        "a type",
        habit.empty()
            ? "the types are bool, i8 to i64, u8 to u64, f32, f64, f16, bf16, bit, and arrays such as `f32[n]`"
            : habit);
  }

  TypeSpec type_spec() {
    const Type element = scalar_type();
    if (!tokens_.accept_on_line(LeftBracket)) return {element};
    const TokenStream::Nested nested(tokens_, true);
    if (tokens_.at(RightBracket) || tokens_.at(Colon)) {
      tokens_.fail_expecting("a dimension", "give it a name, which then holds the size: `f32[n]`");
    }
    ArenaList<Dimension> dimensions(arena_);
    do {
      const Token first = tokens_.current();
      if (dimensions.size() == kMaxRank) {
        tokens_.fail(first.position, concat("an array has at most ", kMaxRank, " dimensions"));
      }
      const Node* size = values_.expression();
      const std::string_view last = tokens_.previous().text;
      dimensions.push_back({size, first.position, {first.text.data(), last.data() + last.size()}});
    } while (tokens_.accept(Comma) && !tokens_.at(RightBracket));
    tokens_.expect(RightBracket, "`,` or `]`");
    return {element, dimensions.span()};
  }

  Block block() {
    const Position opening = tokens_.current().position;
    tokens_.expect(LeftBrace, "`{`",
                   tokens_.at(Assign) ? "`==` compares, and `=` assigns" : "a block goes between `{` and `}`");
    const TokenStream::Nested nested(tokens_, false);
    ArenaList<Statement> statements(arena_);
    while (skip_semicolons(), !tokens_.accept(RightBrace)) {
      if (tokens_.at(End) || at_item()) {
        if (had_error_) throw TokenStream::Abandon{};  // Most likely the same mistake.
        tokens_.fail(opening, "this `{` is never closed");
      }
      const char* start = tokens_.current().text.data();
      try {
        Statement parsed{.position = tokens_.current().position};
        statement(parsed);
        statements.push_back(parsed);
      } catch (const TokenStream::Abandon&) {
        had_error_ = true;
        skip_statement(start);
      }
    }
    return statements.span();
  }

  /// Passes the rest of the line of a bad statement, with any blocks that it opens.
  void skip_statement(const char* start) {
    for (int depth = 0; !tokens_.at(End) && !at_item(); tokens_.advance()) {
      const Token& token = tokens_.current();
      const bool starts_statement = token.starts_line && token.kind != Else && token.kind != LeftBrace;
      if (depth == 0 && (token.kind == RightBrace || (starts_statement && token.text.data() != start))) return;
      if (token.kind == LeftBrace) ++depth;
      if (token.kind == RightBrace) --depth;
    }
  }

  void statement(Statement& statement) {
    if (tokens_.accept(If)) return if_chain(statement);
    if (tokens_.accept(For)) return for_loop(statement);
    if (tokens_.accept(While)) {
      statement.kind = StmtKind::While;
      statement.values = arena_.list({values_.expression()});
      statement.blocks = arena_.list({block()});
      return;
    }
    simple_statement(statement);
    expect_statement_end();
  }

  [[gnu::noinline]] void simple_statement(Statement& statement) {
    if (tokens_.accept(Let) || tokens_.accept(Var)) {
      declaration(statement);
    } else if (tokens_.accept(Break)) {
      statement.kind = StmtKind::Break;
    } else if (tokens_.accept(Continue)) {
      statement.kind = StmtKind::Continue;
    } else if (tokens_.accept(Unreachable)) {
      statement.kind = StmtKind::Unreachable;
    } else if (tokens_.accept(Return)) {
      statement.kind = StmtKind::Return;
      if (!at_statement_end()) statement.values = values_.expressions();
    } else if (tokens_.accept(Assert)) {
      assertion(statement);
    } else if (tokens_.at(Const)) {
      tokens_.fail_expecting("a statement", "constants are declared outside functions; here, use `let`");
    } else if (tokens_.current().kind >= StarStar || tokens_.at(Question)) {
      tokens_.fail_expecting("a statement", "to continue a line, put the operator at the end of the one before");
    } else {
      assignment_or_call(statement);
    }
  }

  void declaration(Statement& statement) {
    statement.kind = StmtKind::Let;
    statement.is_var = tokens_.previous().kind == Var;
    if (tokens_.at(LeftParen)) tokens_.fail_expecting("a name", "several names take no parentheses: `let a, b = f(x)`");
    ArenaList<Declaration> names(arena_);
    do {
      Declaration declared = name();
      if (tokens_.accept_on_line(Colon)) declared.type = type_spec();
      names.push_back(declared);
    } while (tokens_.accept_on_line(Comma));
    statement.names = names.span();
    const bool is_scratch = statement.is_var && names.size() == 1 && !statement.names[0].type.dimensions.empty();
    if (tokens_.accept_on_line(Assign)) {
      statement.values = values_.expressions();
    } else if (is_scratch) {
      statement.kind = StmtKind::Scratch;
    } else if (at_statement_end()) {
      tokens_.fail(statement.names.back().position, concat(quoted(statement.names.back().name), " needs a value"),
                   "add `= 0`; only a scratch array, as in `var t: f64[n]`, starts without one");
    } else {
      tokens_.fail_expecting("`=`");
    }
  }

  void assertion(Statement& statement) {
    statement.kind = StmtKind::Assert;
    tokens_.expect(LeftParen, "`(`", "write `assert(condition)` or `assert(condition, \"why\")`");
    const TokenStream::Nested nested(tokens_, true);
    statement.values = arena_.list({values_.expression()});
    if (tokens_.accept(Comma)) {
      if (!tokens_.at(String)) tokens_.fail_expecting("a message in double quotes");
      statement.text = values_.unquote();
    }
    tokens_.expect(RightParen, "`)`");
  }

  void assignment_or_call(Statement& statement) {
    const TokenKind second = tokens_.after_current().kind;
    if (tokens_.at(Name) && (second == Plus || second == Minus)) {
      tokens_.fail(statement.position, "this value is not used", "to change a `var`, write `i += 1` or `i -= 1`");
    }
    const Nodes left = values_.expressions();
    if (tokens_.accept_on_line(Assign) || tokens_.accept_on_line(CompoundAssign)) {
      statement.kind = StmtKind::Assign;
      statement.op = tokens_.previous().op;
      statement.places = left;
      statement.values = values_.expressions();
    } else if (left.size() == 1 && left[0]->kind == NodeKind::Call) {
      statement.kind = StmtKind::Call;
      statement.values = left;
    } else if (at_statement_end()) {
      const std::string_view habit = hint_for_name(left[0]->text);
      tokens_.fail(statement.position, "this value is not used",
                   habit.empty() ? "assign it with `=`, or give it back with `return`" : habit);
    } else {
      tokens_.fail_expecting("`=`", tokens_.at(Colon) ? "declare a name with `let`, or with `var` if it changes" : "");
    }
  }

  void if_chain(Statement& statement) {
    statement.kind = StmtKind::If;
    ArenaList<const Node*> conditions(arena_);
    ArenaList<Block> blocks(arena_);
    bool has_else = false;
    do {
      conditions.push_back(values_.expression());
      blocks.push_back(block());
      has_else = tokens_.accept(Else);
    } while (has_else && tokens_.accept(If));
    if (has_else) blocks.push_back(block());
    statement.values = conditions.span();
    statement.blocks = blocks.span();
  }

  void for_loop(Statement& statement) {
    statement.kind = StmtKind::For;
    if (tokens_.at(LeftParen)) tokens_.fail_expecting("a name", kLoopHint);
    statement.names = arena_.list({name()});
    tokens_.expect(In, "`in`", kLoopHint);
    const Node* start = values_.expression();
    if (!tokens_.at(DotDot) && start->kind == NodeKind::Call)
      tokens_.fail(start->position, "expected a range", kLoopHint);
    tokens_.expect(DotDot, "`..`", kLoopHint);
    const Node* stop = values_.expression();
    const Node* step = tokens_.accept(Step) ? values_.expression() : arena_.make(Node{});
    statement.values = arena_.list({start, stop, step});
    statement.blocks = arena_.list({block()});
  }

  Arena& arena_;
  TokenStream tokens_;
  ExpressionParser values_;
  bool had_error_ = false;  // In the current item.
};

}  // namespace

std::span<const Item> parse(std::string_view source, Arena& arena, Reporter& reporter, std::uint32_t first_line) {
  return Parser(source, arena, reporter, first_line).items();
}

}  // namespace lanewise::dsl::syntax
