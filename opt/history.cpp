#include "opt/history.h"

#include <cmath>

namespace lanewise::opt {

std::string describe(const Reshaping& reshaping) {
  const std::string copies = std::to_string(reshaping.copies);
  switch (reshaping.kind) {
    case Reshaping::Kind::Interchange: return "interchanged with the loop inside it, so that its sums stay vectors";
    case Reshaping::Kind::Collapse: return "collapsed with the loop inside it";
    case Reshaping::Kind::Unroll: return "unrolled by " + copies;
    case Reshaping::Kind::Peel: return "peeled by " + copies;
    case Reshaping::Kind::Unswitch: return "unswitched on a condition that does not change";
    case Reshaping::Kind::Version: return "versioned for a stride of 1";
    case Reshaping::Kind::None: break;
  }
  return "as written";
}

std::string describe(Rewrite rewrite) {
  switch (rewrite) {
    case Rewrite::SplitAtFlag: return "split where its flag changes";
    case Rewrite::SplitAtBorders: return "split at tests of its counter";
    case Rewrite::SplitAtWraps: return "split where a subscript wraps around";
    case Rewrite::SplitAtEvents: return "split, so that vectors skip to the next iteration in which more happens";
    case Rewrite::Reversed: return "reversed, so that it walks up through memory";
    case Rewrite::Rerolled: break;
  }
  return "rolled up, since its body repeats itself";
}

std::string print(const History& history, const ir::KernelInfo& info) {
  std::string text;
  for (std::size_t k = 0; k < info.loops.size(); ++k) {
    const std::string loop = "loop on line " + std::to_string(info.loops[k].line) + ": ";
    if (history.unrolled[k] >= 0) text += loop + "unrolled in full\n";
    for (const auto& [source_loop, rewrite] : history.rewritten) {
      if (source_loop == static_cast<std::int32_t>(k)) text += loop + describe(rewrite) + "\n";
    }
    for (const auto& [source_loop, host] : history.fused) {
      if (source_loop != static_cast<std::int32_t>(k)) continue;
      text += loop + "fused with the loop on line " + std::to_string(info.loops[host].line) + "\n";
    }
    for (const NestNote& note : history.notes) {
      if (note.source_loop == static_cast<std::int32_t>(k)) text += loop + note.text + "\n";
    }
    std::string prices;
    for (const PricedReshaping& priced : history.priced) {
      if (priced.source_loop != static_cast<std::int32_t>(k)) continue;
      prices += priced.is_chosen ? "  chosen: " : "  lost: ";
      prices += describe(priced.reshaping) + ", " + std::to_string(std::llround(priced.cycles)) + " cycles\n";
    }
    if (history.reshaped[k].kind != Reshaping::Kind::None || !prices.empty()) {
      text.append(loop).append(describe(history.reshaped[k])).append("\n").append(prices);
    }
  }
  return text;
}

}  // namespace lanewise::opt
