#pragma once

#include <unordered_map>
#include <vector>

#include "dsl/tree.h"
#include "ir/small_vector.h"

/// What lowering needs to know about code that it has not reached yet.
namespace lanewise::frontend {

/// Whether a scalar expression is cheap, reads no array and cannot fail, so that it needs no branch around it.
bool is_speculatable(const dsl::Expr& expr);

using Terms = ir::SmallVector<const dsl::Expr*, 4>;

/// The operands of a chain of `&&` or of `||`, from left to right.
Terms terms_of(const dsl::Expr& logical);

/// Whether `value` is that of a `place op= e`.
bool reads_current(const dsl::Expr& value);

/// The scalar variables that `blocks` assign, each once, in the order of their declarations.
ir::SmallVector<const dsl::Symbol*, 8> assigned_variables(std::span<const dsl::Block> blocks);

/// How one function uses its arrays. Times count events in source order.
struct ArrayUsage {
  struct Named {
    const dsl::Symbol* root = nullptr;  // Of a view: the array in which it lies.
    std::uint32_t defined_at = 0;
    std::uint32_t last_read_at = 0;
    std::uint32_t loop_depth = 0;
    std::uint32_t passes = 0;  // The loops that would each compute its elements, were it not stored.
    const void* last_pass = nullptr;
    bool needs_storage = false;  // It is indexed, passed by reference or read in a loop.
  };
  struct Write {
    std::uint32_t time;
    const dsl::Symbol* root;
  };

  std::span<const Write> writes_in(const dsl::Stmt& loop) const {
    const auto [first, end] = writes_of_loops.at(&loop);
    return std::span(writes).subspan(first, end - first);
  }

  std::vector<Named> symbols;  // By `Symbol::index`.
  std::vector<Write> writes;   // In order of time.
  /// Ranges of `writes`.
  std::unordered_map<const dsl::Stmt*, std::pair<std::size_t, std::size_t>> writes_of_loops;
  /// An operand of an array expression calls a function that may write arrays, so no operation may be put off.
  bool writes_within_expressions = false;
};

/// Works facts out when they are first asked for.
class FunctionFacts {
 public:
  const ArrayUsage& array_usage(const dsl::Function& function);
  /// Whether every call returns. A function that handles arrays is assumed not to.
  bool always_returns(const dsl::Function& function);

 private:
  bool always_completes(dsl::Block block);
  bool always_completes(const dsl::Expr& root);

  std::unordered_map<const dsl::Function*, ArrayUsage> usage_;
  std::unordered_map<const dsl::Function*, bool> returns_;
};

}  // namespace lanewise::frontend
