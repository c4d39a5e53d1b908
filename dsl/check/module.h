#pragma once

#include <map>
#include <memory_resource>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "dsl/check/typer.h"
#include "dsl/syntax/syntax.h"

namespace lanewise::dsl {

/// The items of one source, each checked when it is first needed, so that their order does not matter.
class Module {
 public:
  struct Entry {
    enum class State : std::uint8_t { Unchecked, Checking, Checked };

    const syntax::Item* syntax = nullptr;
    std::string_view unparsed;  // The prelude's items wait as text.
    std::uint32_t line = 0;
    State state = State::Unchecked;
    // Once checked, one of these is set unless the item has errors.
    const Function* function = nullptr;
    const Expr* value = nullptr;
  };

  /// Counts towards `kMaxDepth` while it lives, which bounds the checker's own recursion through items.
  class Descent {
   public:
    Descent(Module& module, std::uint32_t levels, Position position) : module_(module), levels_(levels) {
      if (module.depth_ + levels > kMaxDepth) module.reporter_.refuse_depth(position);
      module.depth_ += levels;
    }
    ~Descent() { module_.depth_ -= levels_; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;

   private:
    Module& module_;
    std::uint32_t levels_;
  };

  Module(Arena& arena, Reporter& reporter, bool is_prelude)
      : arena_(arena),
        reporter_(reporter),
        typer_(*this, arena, reporter),
        is_prelude_(is_prelude),
        entries_(arena.resource()) {}

  /// Null, with an error, if the name is taken.
  Entry* add(std::string_view name, Position position, const Entry& entry);
  Entry* find(std::string_view name);
  /// In a generic function of the prelude, `tail` also finds `tail_f32`, and `LIMIT` finds `LIMIT_F32`.
  Entry* find(std::string_view name, std::span<const Type> types);
  const std::pmr::unordered_map<std::string_view, Entry>& entries() const { return entries_; }
  /// The entry's syntax; null if its text does not parse.
  const syntax::Item* syntax_of(Entry& entry);
  /// Checks the entry if that has not been done. `use` is where it is needed. Of a generic function, this finds only
  /// the errors that no type would mend.
  void resolve(Entry& entry, Position use);
  /// The generic function for one type of each variable; null if it has syntax errors or is recursive.
  const Function* instantiate(Entry& entry, std::span<const Type> types, Position use);

  /// The prelude's `name` for `type`; null after an error.
  const Function* math_function(std::string_view name, Type type, Position use);
  /// Refuses the program if a tree of this size and depth is past the limits.
  void enforce_limits(std::uint64_t size, std::uint32_t depth, Position position) {
    if (size > kMaxExpandedSize) refuse_size(position);
    if (depth > kMaxDepth) reporter_.refuse_depth(position);
  }
  std::uint32_t next_extern_index() { return externs_++; }

  Arena& arena() const { return arena_; }
  Reporter& reporter() const { return reporter_; }
  Typer& typer() { return typer_; }
  bool is_prelude() const { return is_prelude_; }

 private:
  [[noreturn]] void refuse_size(Position position);
  template <class Check>
  void check_item(Entry& entry, std::string instance, Position use, Check check);
  void report_cycle(const syntax::Item& item, Position use);

  Arena& arena_;
  Reporter& reporter_;
  Typer typer_;
  bool is_prelude_;
  std::pmr::unordered_map<std::string_view, Entry> entries_;
  std::map<std::pair<const Entry*, std::vector<Type>>, const Function*> instances_;
  std::uint32_t depth_ = 0;
  std::uint32_t externs_ = 0;
};

}  // namespace lanewise::dsl
