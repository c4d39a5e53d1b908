#include "opt/nests/notes.h"

#include "opt/nests/product.h"

namespace lanewise::opt::nests {
namespace {

using Kind = Node::Kind;

class NoteWriter {
 public:
  NoteWriter(const Nest& nest, History& history) : nest_(nest), info_(*nest.function.info), history_(history) {}

  void run(const Schedule& schedule) {
    for (int statement = 0; statement < std::ssize(nest_.statements); ++statement) {
      const auto order = loop_order(nest_, schedule, statement);
      const LoopSet loops = nest_.statements[statement].loops;
      const bool has_all_loops = std::ssize(order) == loops.size();
      // Those around it are only the first and last steps of a deeper statement.
      const auto is_deeper = [&](const analysis::Statement& other) {
        return other.loops != loops && other.loops.contains(loops);
      };
      if (!has_all_loops || std::ranges::is_sorted(order) || std::ranges::any_of(nest_.statements, is_deeper)) continue;
      std::string names;
      for (const int loop : order) {
        if (source_of(loop) >= 0) names += (names.empty() ? "" : ", ") + name_of(loop);
      }
      add(loops, "loop order: " + names);
    }
    for_each_node(schedule, [&](const Node& node) { note(node); });
  }

 private:
  std::int32_t source_of(int loop) const {
    return nest_.function[nest_.function[nest_.counter(loop)].block].source_loop;
  }

  std::string name_of(int loop) const {
    const std::int64_t name = nest_.function[nest_.counter(loop)].imm;
    if (name >= 0) return "`" + info_.variables[name] + "`";
    const std::int32_t source = source_of(loop);
    if (source < 0) return "a loop of our own";
    const std::string line = "line " + std::to_string(info_.loops[source].line);
    const auto is_of_same_statement = [&](int other) { return source_of(other) == source; };
    const int axis = nest_.loops[loop].around.where(is_of_same_statement).size();
    const bool has_several =
        axis > 0 || nest_.all_loops(nest_.loops[loop].statements).where(is_of_same_statement).size() > 1;
    return has_several ? "loop " + std::to_string(axis + 1) + " of " + line : "the loop of " + line;
  }

  /// To the outermost of the loops that the user wrote.
  void add(LoopSet loops, std::string text) {
    const LoopSet written = loops.where([&](int loop) { return source_of(loop) >= 0; });
    if (written.empty()) return;
    NestNote note{source_of(written.first()), std::move(text)};
    if (std::ranges::count(history_.notes, note) == 0) history_.notes.push_back(std::move(note));
  }

  void note(const Node& node) {
    const LoopSet around = nest_.common_loops(node.statements);
    if (node.kind == Kind::Strips) {
      add(around, "cache tile: up to " + std::to_string(node.strip.most) + " of " + name_of(node.range.loop));
    } else if (node.kind == Kind::Product) {
      note_product(*node.product, around);
    } else if (node.kind == Kind::Loop) {
      if (node.jam.copies > 1) add(node.loops, "unrolled and jammed by " + std::to_string(node.jam.copies));
      const std::int32_t host = source_of(node.range.loop);
      for (const int loop : node.loops) {
        if (host >= 0 && source_of(loop) >= 0 && source_of(loop) != host)
          history_.fused.push_back({source_of(loop), host});
      }
    }
  }

  void note_product(const Product& product, LoopSet around) {
    std::string depth;
    for (const int loop : product.depth) depth += (depth.empty() ? "" : " and ") + name_of(loop);
    add(around, "register tile: " + std::to_string(product.tile.copies) + " of " + name_of(product.rows) + " by " +
                    std::to_string(product.tile.width()) + " of " + name_of(product.columns) + ", over " +
                    std::to_string(product.stretch) + " of " + depth + " at a time");
    for (const Product::Term& term : product.terms) {
      if (term.is_packed) note_packing(product, term, around);
    }
  }

  void note_packing(const Product& product, const Product::Term& term, LoopSet around) {
    if (term.kind != Product::Term::Kind::Operation) return;
    if (term.inst.op == ir::Op::Load) {
      if (term.inst.spelling >= 0) add(around, "packed: `" + info_.variables[term.inst.spelling] + "`");
      return;
    }
    for (ir::ValueId arg : nest_.function.args(term.inst)) {
      if (--terms_left_ >= 0) note_packing(product, product.terms[ir::index_of(arg)], around);
    }
  }

  const Nest& nest_;
  const ir::KernelInfo& info_;
  History& history_;
  int terms_left_ = 256;  // Operands may share theirs many times over.
};

}  // namespace

void note_changes(const Nest& nest, const Schedule& schedule, History& history) {
  NoteWriter(nest, history).run(schedule);
}

}  // namespace lanewise::opt::nests
