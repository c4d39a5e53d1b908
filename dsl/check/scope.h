#pragma once

#include <memory_resource>
#include <unordered_map>

#include "dsl/check/module.h"

namespace lanewise::dsl {

/// A symbol, with what only the checker needs to know of it.
struct Local : Symbol {
  enum class Origin : std::uint8_t { Parameter, Dimension, Let, Var, Counter };

  Origin origin = Origin::Let;
  bool is_f64_by_default = false;  // It was given an untyped float, and no type.
  int level = 0;
  Local* hidden = nullptr;    // The outer local of the same name.
  Local* previous = nullptr;  // In order of declaration.
};

inline const Local& local_of(const Expr& variable) { return static_cast<const Local&>(*variable.symbol); }

/// The locals that are visible at one point of a function.
class Scope {
 public:
  explicit Scope(Module& module, std::span<const Type> types = {})
      : types(types), module_(module), visible_(module.arena().resource()) {}

  void open() { ++level_; }
  void close();
  /// The symbol's index is set here.
  Local* declare(const Symbol& symbol, Local::Origin origin);
  /// A symbol that no name finds.
  Local* temporary(const Symbol& symbol);

  const Local* find(std::string_view name) const;
  /// The start of the list of all that are in scope.
  const Local* latest() const { return latest_; }
  std::uint32_t symbol_count() const { return count_; }

  /// A type as written, with any variable replaced. A scalar `bit` is a `bool`.
  Type resolve(Type written, std::size_t rank = 0) const {
    const Type type = is_variable(written) ? types[index_of_variable(written)] : written;
    return rank == 0 && type == Type::Bit ? Type::Bool : type;
  }

  std::span<const Type> types;  // Of the function's type variables.
  int loop_depth = 0;

 private:
  Module& module_;
  std::pmr::unordered_map<std::string_view, Local*> visible_;
  Local* latest_ = nullptr;
  int level_ = 0;
  std::uint32_t count_ = 0;
};

}  // namespace lanewise::dsl
