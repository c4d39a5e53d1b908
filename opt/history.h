#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/kernel_info.h"

namespace lanewise::opt {

/// A change to a scalar loop that lets the vectorizer do better.
struct Reshaping {
  enum class Kind : std::uint8_t {
    None,
    Interchange,  // With `copies` columns of its one child, of whose terms it only takes the sum.
    Collapse,     // With its one child, into one loop over all the rows that they cover.
    Unroll,       // `copies` iterations in a row, so that lanes from the outer loop each read a run of their row.
    Peel,         // `copies` iterations, after which the wrap-around variables follow the counter.
    Unswitch,     // One copy for each outcome of the invariant condition `value`.
    Version,      // A copy for where the invariant stride `value` is 1.
  };

  Kind kind = Kind::None;
  int copies = 1;
  ir::ValueId value = ir::ValueId::none;
  std::int32_t absorbed = -1;  // The source loop that a collapse leaves nothing of.
  int lanes = 0;               // Of the vectors that an interchange's columns should fill in one step, or 0.
};

/// A reshaping that competed with others for one loop.
struct PricedReshaping {
  std::int32_t source_loop = -1;
  Reshaping reshaping;
  float cycles = 0;  // Of the whole nest.
  bool is_chosen = false;
};

/// A change that gave a loop its canonical form.
enum class Rewrite : std::uint8_t { SplitAtFlag, SplitAtBorders, SplitAtWraps, SplitAtEvents, Reversed, Rerolled };

struct RewrittenLoop {
  std::int32_t source_loop;
  Rewrite rewrite;

  bool operator==(const RewrittenLoop&) const = default;
};

/// What was done to a nest, in the user's names.
struct NestNote {
  std::int32_t source_loop;
  std::string text;

  bool operator==(const NestNote&) const = default;
};

struct FusedLoop {
  std::int32_t source_loop;
  std::int32_t host;  // The source loop that now runs its iterations too.
};

/// What the passes did to the user's loops. The first two lists have an entry for each of `KernelInfo::loops`.
struct History {
  std::vector<int> unrolled;  // The trip count of a loop that was unrolled in full, and otherwise -1.
  std::vector<Reshaping> reshaped;
  std::vector<PricedReshaping> priced;
  std::vector<RewrittenLoop> rewritten;
  std::vector<NestNote> notes;
  std::vector<FusedLoop> fused;
};

/// As remarks say it: "unrolled by 4".
std::string describe(const Reshaping& reshaping);
std::string describe(Rewrite rewrite);

/// For `--emit vplan`: a line for each loop that was changed, with the alternatives that were priced for it.
std::string print(const History& history, const ir::KernelInfo& info);

}  // namespace lanewise::opt
