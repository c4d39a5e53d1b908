#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// Realistic loops, apart from how they are spelt. The speed fuzzer races the spellings of one against each other, and
/// the differential fuzzer compares each with the interpreter.
namespace lanewise::spellings {

using Text = std::string;

/// How iteration i reads an array.
enum class Access : std::uint8_t {
  Dense,     // a[i]
  Stencil,   // a[i] + a[i + 2]
  Record,    // a[3 * i] + a[3 * i + 2]
  Reversed,  // a[n - 1 - i]
  Indexed,   // a[at[i]]
  Blocked,   // a[i / 8]
  Periodic,  // a[(i + 1) % n]
  Clamped,   // a[min(i + 1, n - 1)]
};

struct Input {
  Access access = Access::Dense;
  Text type;  // As stored. It is converted to the algorithm's.
};

struct Value {
  enum class Kind : std::uint8_t { Input, Add, Subtract, Multiply, Scale, Square, Least, Greatest, Magnitude, Root };

  Kind kind = Kind::Input;
  int input = 0;
  std::vector<Value> operands = {};
};

/// One input compared with a parameter, or its bit in a bitmap.
struct Test {
  int input = 0;
  bool is_bit = false;
};

/// Its tests joined by "and", or by "or". With none it always holds.
struct Condition {
  std::vector<Test> tests;
  bool needs_all = true;
  int percent = 50;  // How often each test holds.
};

/// What the loop does with a value, in the iterations where a condition holds.
struct Effect {
  enum class Kind : std::uint8_t {
    Store,
    Choose,      // Stores the value, or else zero.
    Clamp,       // Stores it, kept between two limits.
    Update,      // Adds it to the element.
    Difference,  // Stores its change since the iteration before.
    Window,      // Stores a weighted sum of the next few elements.
    Iterate,     // Stores how often it can be halved.
    Sum,
    Count,
    Any,
    Least,
    PlaceOfLeast,
    RunningSum,
    Filter,
    Histogram,
    Search,  // Ends the loop, and gives the place.
  };

  Kind kind = Kind::Store;
  Value value;
  Condition condition;
};

struct Algorithm {
  Text type;
  std::vector<Input> inputs;    // The first is dense.
  std::vector<Effect> effects;  // A search can only be the first.
  int row_length = 0;           // If not 0, the loop runs along each row of matrices, which are so wide in a race.

  bool has(Effect::Kind kind) const;
  /// Whether it adds up floats, which it then may do in any order.
  bool is_fast() const;
  bool is_float() const { return type[0] == 'f'; }
};

Algorithm invent(std::uint64_t seed);

/// The algorithms that are one step simpler.
std::vector<Algorithm> simplifications(const Algorithm& algorithm);

/// Such as "count if, sum; rows".
Text describe(const Algorithm& algorithm);

}  // namespace lanewise::spellings
