#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "differential/generator/generator.h"
#include "differential/generator/types.h"
#include "differential/random.h"

namespace lanewise::generator {

using Text = std::string;

/// Replaces each `{}` by the next of `parts`, and `{0}` by the first again. A braced list is evaluated in order, unlike
/// arguments and operands, so a seed gives the same program with every compiler.
Text format(std::string_view pattern, std::initializer_list<Text> parts);

/// `scale * extent + padding` elements.
struct Dimension {
  Text extent;  // A size's name, or a number.
  int scale = 1;
  int padding = 0;

  bool operator==(const Dimension&) const = default;
  Text text() const;
};

struct Array {
  Text name;
  Type type;
  std::vector<Dimension> shape;
  bool is_written = false;
};

/// The length of one axis of an array expression.
struct Extent {
  Dimension room;
  Text cut;  // If the length is not `room`: an expression for it, which is at most that.

  bool operator==(const Extent&) const = default;
  Text text() const { return cut.empty() ? room.text() : cut; }
};

using Shape = std::vector<Extent>;

/// An array that the statements after it should take views of.
struct NamedArray {
  Text name;
  Type type;
  Shape shape;
  bool is_writable = false;
};

struct Variable {
  Text name;
  Type type;
};

/// Inside the loop, `margin <= index < extent - margin`, and there are at most `extent` iterations.
struct Loop {
  Text index;
  Text extent;
  int margin = 0;
  bool may_continue = true;
};

struct Scope {
  std::optional<Loop> loop;
  std::vector<Text> lines;
  std::vector<Variable> variables;
  std::vector<Variable> live_outs;  // Declared just before this loop, and to be observed after it.
  std::vector<NamedArray> arrays;
};

struct Draft;
using Statement = void (*)(Draft&);

/// A program as it is being written. Each one draws on only a few types and kinds of statement (swarm testing, Groce
/// et al., ISSTA 2012): with everything in every loop, nothing would vectorize.
struct Draft {
  explicit Draft(std::uint64_t seed) : random(seed), scopes(1) {}

  differential::Random random;
  std::vector<Type> types;
  std::vector<Statement> statements;
  bool is_fast = false;
  bool may_fail = false;
  bool has_odd_accesses = false;
  bool has_dependences = false;
  bool has_nests = false;
  bool has_rare_operations = false;
  bool is_quadratic = false;
  int budget = 0;    // Of statements.
  int channels = 0;  // While this is set, `@` in a statement stands for each channel below it.
  bool in_function = false;

  std::vector<Type> type_variables;
  std::vector<Type> results;
  std::vector<StretchingSize> stretching_sizes;
  std::vector<Text> size_parameters;  // These bind the sizes other than `n` and `m`.
  std::vector<Array> arrays;
  std::vector<Variable> scalars;  // Parameters that may hold any value.
  std::vector<Text> bounded_parameters;
  std::vector<Text> ranges;  // For the DATA line.
  std::vector<Text> items;   // Functions and constants.
  std::vector<Scope> scopes;
  int names = 0;

  bool percent(int chance) { return random.percent(chance); }
  int between(int low, int high) { return static_cast<int>(random.between(low, high)); }
  Text number(int low, int high) { return std::to_string(between(low, high)); }
  Text one_of(std::initializer_list<const char*> choices) { return random.pick(choices); }
  Text fresh(const Text& prefix) { return prefix + std::to_string(names++); }

  Type any_type() { return random.pick(types); }
  Type number_type();
  Type integer_type();

  /// A new integer parameter from `first` up to, but not including, `end`.
  Text bounded_parameter(const Type& type, const Text& first, const Text& end);
  /// Outermost first.
  std::vector<Loop> loops() const;

  void emit(std::string_view pattern, std::initializer_list<Text> parts = {});
  /// Emits `header {`, the lines of `body` and `}`, and returns the scope. Lines that `body` adds to the scopes around
  /// it come before the header.
  Scope block(const Text& header, const std::function<void()>& body, std::optional<Loop> loop = {});
  /// Runs `write` just before the loop that is `levels` above the innermost, or the outermost if there are too few.
  /// Returns that loop's scope.
  Scope& before_loop(int levels, const std::function<void()>& write);
};

}  // namespace lanewise::generator
