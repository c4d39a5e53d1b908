#include "opt/nests/write_product.h"

#include <map>

namespace lanewise::opt::nests {
namespace {

using ir::Op;
using ir::Values;
using Term = Product::Term;
using Use = Term::Use;

constexpr ir::LoopHints kScalar{.is_arranged = true, .lanes = 1};
constexpr ir::LoopHints kIndependent{.is_independent = true, .is_arranged = true};

class ProductWriter {
 public:
  ProductWriter(Scope& scope, const Product& product)
      : scope_(scope),
        builder_(scope.builder),
        nest_(scope.nest),
        product_(product),
        terms_(product.terms),
        tile_(product.tile),
        rows_(scope.strip_of(product.rows)->span),
        columns_(scope.strip_of(product.columns)->span),
        cell_loops_(LoopSet::of(product.rows) | LoopSet::of(product.columns)) {}

  void run() {
    allocate();
    if (needs_copy_in()) for_each_cell([&] { copy_in(); });
    ValueId depth = builder_.i64(1);
    for (const int loop : product_.depth) {
      const Span span = scope_.span_of({.loop = loop, .bounds = nest_.loops[loop].constraints});
      depth_spans_.push_back(span);
      depth = mul(depth, sub(span.end, span.begin));
    }
    const Span all_panels = panels_for(rows_.begin, builder_.binary(Op::Add, rows_.end, -1));
    scope_.count({{builder_.i64(0), depth}, product_.stretch, -1, kScalar}, {}, [&](ValueId first) {
      stretch_begin_ = first;
      stretch_length_ = builder_.binary(Op::SMin, sub(depth, first), product_.stretch);
      pack_columns(all_panels);
      scope_.count({rows_, tile_.copies, product_.rows, kScalar}, {}, [&](ValueId row) { write_row_group(row); });
    });
    if (std::ranges::any_of(product_.accumulators, [&](const auto& each) { return needs_copy_out(each); })) {
      for_each_cell([&] { copy_out(); });
    }
  }

 private:
  using Known = std::vector<ValueId>;  // For each term, or none.

  /// A packed operand's place among those of its type.
  struct Slot {
    const Buffer* buffer = nullptr;
    std::int64_t index = 0;
  };

  ValueId add(ValueId a, ValueId b) { return builder_.binary(Op::Add, a, b); }
  ValueId sub(ValueId a, ValueId b) { return builder_.binary(Op::Sub, a, b); }
  ValueId mul(ValueId a, ValueId b) { return builder_.binary(Op::Mul, a, b); }
  Known nothing_known() const { return Known(terms_.size(), ValueId::none); }
  int count() const { return static_cast<int>(terms_.size()); }

  /// A flag that every iteration sets alike needs no place in the tiles.
  bool is_settled(const Product::Accumulator& accumulator) const {
    return terms_[accumulator.next].use == Use::Fixed && terms_[accumulator.term].use == Use::Unused;
  }
  bool needs_copy_out(const Product::Accumulator& accumulator) const {
    return accumulator.variable < 0 || is_settled(accumulator);
  }
  bool needs_copy_in() const { return !own_cells_.empty(); }

  void allocate() {
    for (int index = 0; index < count(); ++index) {
      const Term& term = terms_[index];
      const Product::Accumulator* accumulator =
          term.kind == Term::Kind::Accumulator ? &product_.accumulators[term.index] : nullptr;
      if (accumulator != nullptr ? accumulator->variable < 0 && !is_settled(*accumulator) : term.use == Use::Cell) {
        own_cells_[index] = scope_.allocate_for_strips("cells", term.inst.type, cell_loops_);
      }
    }
    slots_.resize(terms_.size());
    std::map<std::pair<Use, ir::Scalar>, std::int64_t> counts;
    for (int index = 0; index < count(); ++index) {
      if (terms_[index].is_packed) slots_[index].index = counts[{terms_[index].use, terms_[index].inst.type.scalar}]++;
    }
    const std::int64_t panels = scope_.strip_of(product_.columns)->size.most / tile_.width();
    for (const auto& [key, operands] : counts) {
      // One more step in each panel keeps them out of one another's cache sets.
      packed_[key] =
          key.first == Use::Column
              ? scope_.allocate("panels", {key.second}, {panels, product_.stretch + 1, operands, tile_.width()})
              : scope_.allocate("rows", {key.second}, {operands, tile_.copies, product_.stretch + kRowPadding});
    }
    for (int index = 0; index < count(); ++index) {
      if (terms_[index].is_packed)
        slots_[index].buffer = &packed_.at({terms_[index].use, terms_[index].inst.type.scalar});
    }
  }

  const Buffer& cells_of(int term) const {
    const auto own = own_cells_.find(term);
    return own != own_cells_.end() ? own->second : scope_.buffer_of(product_.accumulators[terms_[term].index].variable);
  }

  /// With the counters as they are bound.
  ValueId compute(int index, Known& known) {
    if (known[index] != ValueId::none) return known[index];
    const Term& term = terms_[index];
    if (term.kind == Term::Kind::Source) return known[index] = scope_.value_of(term.value);
    ir::Inst inst = term.inst;
    for (ValueId& arg : std::span(inst.args).first(inst.arg_count)) arg = compute(static_cast<int>(arg), known);
    return known[index] = emit(inst);
  }

  ValueId emit(const ir::Inst& inst) {
    if (inst.line != 0) builder_.set_line(inst.line);
    builder_.set_fast((inst.flags & ir::kFast) != 0);
    const ValueId value = builder_.emit(inst);
    builder_.set_fast(false);
    return value;
  }

  void for_each_cell(const std::function<void()>& body) {
    scope_.count({rows_, 1, -1, kScalar}, {}, [&](ValueId row) {
      scope_.bind(product_.rows, row);
      scope_.count({scope_.span_of(product_.column_range), 1, -1, kIndependent}, {}, [&](ValueId column) {
        scope_.bind(product_.columns, column);
        body();
      });
    });
  }

  ValueId access_element(const Product::Accumulator& accumulator, Known& known, ValueId stored = ValueId::none) {
    ir::Inst inst = nest_.function[accumulator.store];
    inst.args = {scope_.value_of(inst.args[0]), compute(accumulator.address, known), stored, ValueId::none};
    if (stored == ValueId::none) {
      inst.op = Op::Load;
      inst.type = terms_[accumulator.term].inst.type;
      inst.arg_count = 2;
    }
    return emit(inst);
  }

  void copy_in() {
    Known known = nothing_known();
    for (const auto& [index, buffer] : own_cells_) {
      const bool is_element = terms_[index].kind == Term::Kind::Accumulator;
      const ValueId value =
          is_element ? access_element(product_.accumulators[terms_[index].index], known) : compute(index, known);
      scope_.store(buffer, scope_.place_in_strips(cell_loops_), value);
    }
  }

  ValueId bits_of(ValueId value) {
    const ir::Type type = builder_.type_of(value);
    return type.is_float() ? builder_.op(Op::Bitcast, ir::integer_type(type.bits()), {value}) : value;
  }

  void copy_out() {
    Known known = nothing_known();
    for (const Product::Accumulator& accumulator : product_.accumulators) {
      if (!needs_copy_out(accumulator)) continue;
      const ValueId value = is_settled(accumulator)
                                ? compute(accumulator.next, known)
                                : scope_.load(cells_of(accumulator.term), scope_.place_in_strips(cell_loops_));
      if (accumulator.variable >= 0) {
        scope_.write(accumulator.variable, value);
      } else if (accumulator.is_always_stored) {
        access_element(accumulator, known, value);
      } else {
        // An element that the program leaves alone must not be written.
        ir::Join done(builder_);
        done.arrive_if(builder_.binary(Op::Eq, bits_of(value), bits_of(access_element(accumulator, known))), {});
        access_element(accumulator, known, value);
        done.arrive({});
        done.start();
      }
    }
  }

  /// Those that hold a cell of some row from `first` to `last`.
  Span panels_for(ValueId first, ValueId last) {
    Span span = columns_;
    for (const Polynomial& bound : product_.column_range.bounds) {
      const bool is_loosest_at_last = bound.coefficient_of(nest_.counter(product_.rows)) > 0;
      scope_.bind(product_.rows, is_loosest_at_last ? last : first);
      const Span own = scope_.span_of({.loop = product_.columns, .bounds = {bound}});
      span = {builder_.binary(Op::SMax, span.begin, own.begin), builder_.binary(Op::SMin, span.end, own.end)};
    }
    const auto panel_of = [&](ValueId column, int rounding) {
      const ValueId offset = builder_.binary(Op::SMax, sub(column, columns_.begin), 0);
      return builder_.binary(Op::UDiv, builder_.binary(Op::Add, offset, rounding), tile_.width());
    };
    return {panel_of(span.begin, 0), panel_of(span.end, tile_.width() - 1)};
  }

  /// Emits a loop over the stretch, with the counters of the depth bound. Several run on like the digits of a number.
  void for_each_step(ir::LoopHints hints, const std::function<void(ValueId)>& body) {
    Values digits(depth_spans_.size(), ValueId::none);
    ValueId rest = stretch_begin_;
    for (std::size_t k = digits.size() - 1; k > 0; --k) {
      const ValueId length = sub(depth_spans_[k].end, depth_spans_[k].begin);
      digits[k] = add(depth_spans_[k].begin, builder_.binary(Op::URem, rest, length));
      rest = builder_.binary(Op::UDiv, rest, length);
    }
    digits[0] = add(depth_spans_[0].begin, rest);
    ir::SmallVector<ValueId*> carried;
    for (std::size_t k = 0; k < digits.size() && digits.size() > 1; ++k) carried.push_back(&digits[k]);

    scope_.count({{builder_.i64(0), stretch_length_}, 1, -1, hints}, carried, [&](ValueId step) {
      const ValueId* digit = digits.begin();
      for (const int loop : product_.depth) scope_.bind(loop, carried.empty() ? add(*digit, step) : *digit++);
      body(step);
      if (!carried.empty()) advance(digits);
    });
  }

  void advance(Values& digits) {
    ValueId carry = builder_.i64(1);
    for (std::size_t k = digits.size() - 1; k > 0; --k) {
      const ValueId next = add(digits[k], carry);
      const ValueId wraps = builder_.binary(Op::Eq, next, depth_spans_[k].end);
      digits[k] = builder_.select(wraps, depth_spans_[k].begin, next);
      carry = builder_.convert(Op::ZExt, ir::kI64, wraps);
    }
    digits[0] = add(digits[0], carry);
  }

  void for_each_panel(Span panels, const std::function<void(ValueId)>& body) {
    scope_.count({panels, 1, -1, kScalar}, {}, body);
  }

  void pack_columns(Span panels) {
    if (product_.packs_along_depth) {
      for_each_panel(panels,
                     [&](ValueId panel) { for_each_step(kScalar, [&](ValueId step) { pack_panel(panel, step); }); });
    } else {
      for_each_step(kScalar,
                    [&](ValueId step) { for_each_panel(panels, [&](ValueId panel) { pack_panel(panel, step); }); });
    }
  }

  void pack_panel(ValueId panel, ValueId step) {
    const ValueId first = add(columns_.begin, builder_.binary(Op::Mul, panel, tile_.width()));
    const ValueId left = builder_.resize(ir::kI32, sub(columns_.end, first), /*is_signed=*/true);
    scope_.count({{builder_.i64(0), builder_.i64(tile_.width())}, 1, -1, kIndependent}, {}, [&](ValueId lane) {
      Values operands = for_each_operand(Use::Column, [&](int index) {
        const ir::Type type = terms_[index].inst.type;
        return type.is_float() ? builder_.float_constant(type, 1) : builder_.constant(type, 1);
      });
      ir::Join packed(builder_);
      packed.arrive_if(builder_.binary(Op::SLe, left, builder_.resize(ir::kI32, lane, /*is_signed=*/true)), operands);
      scope_.bind(product_.columns, add(first, lane));
      Known known = nothing_known();
      packed.arrive(for_each_operand(Use::Column, [&](int index) { return compute(index, known); }));
      operands = packed.start();
      const ValueId* next = operands.begin();
      for_each_operand(Use::Column, [&](int index) {
        scope_.store(*slots_[index].buffer, {panel, step, builder_.i64(slots_[index].index), lane}, *next);
        return *next++;
      });
    });
  }

  /// Gives what `visit` makes of each packed operand of one side.
  Values for_each_operand(Use use, const std::function<ValueId(int)>& visit) {
    Values values;
    for (int index = 0; index < count() && builder_.reachable(); ++index) {
      if (terms_[index].use == use && terms_[index].is_packed) values.push_back(visit(index));
    }
    return values;
  }

  void pack_rows(const Values& rows) {
    const auto is_packed_row = [](const Term& term) { return term.use == Use::Row && term.is_packed; };
    if (std::ranges::none_of(terms_, is_packed_row)) return;
    for_each_step(kIndependent, [&](ValueId step) {
      for (int copy = 0; copy < tile_.copies; ++copy) {
        scope_.bind(product_.rows, rows[copy]);
        Known known = nothing_known();
        for_each_operand(Use::Row, [&](int index) {
          const Values place{builder_.i64(slots_[index].index), builder_.i64(copy), step};
          scope_.store(*slots_[index].buffer, place, compute(index, known));
          return known[index];
        });
      }
    });
  }

  void write_row_group(ValueId first) {
    Values rows;
    std::vector<Known> known(tile_.copies, nothing_known());
    for (int copy = 0; copy < tile_.copies; ++copy) {
      rows.push_back(
          builder_.binary(Op::SMin, builder_.binary(Op::Add, first, copy), builder_.binary(Op::Add, rows_.end, -1)));
      scope_.bind(product_.rows, rows.back());
      for (int index = 0; index < count(); ++index) {
        const Term& term = terms_[index];
        if (term.use == Use::Fixed || (term.use == Use::Row && !term.varies.meets(product_.depth)))
          compute(index, known[copy]);
      }
    }
    pack_rows(rows);
    const ir::LoopHints in_lanes{.is_independent = true,
                                 .is_arranged = true,
                                 .lanes = static_cast<std::uint8_t>(tile_.lanes),
                                 .parts = static_cast<std::uint8_t>(tile_.vectors)};
    for_each_panel(panels_for(first, rows.back()), [&](ValueId panel) {
      scope_.count({{builder_.i64(0), builder_.i64(tile_.width())}, 1, product_.columns, in_lanes}, {},
                   [&](ValueId lane) { write_tile(rows, sub(first, rows_.begin), panel, lane, known); });
    });
  }

  /// One column of a register tile.
  void write_tile(const Values& rows, ValueId top, ValueId panel, ValueId lane, std::vector<Known> known) {
    const ValueId column = add(builder_.binary(Op::Mul, panel, tile_.width()), lane);
    const auto place = [&](int copy) { return Values{builder_.binary(Op::Add, top, copy), column}; };
    ir::SmallVector<ValueId*, 16> carried;
    for (int copy = 0; copy < tile_.copies; ++copy) {
      for (int index = 0; index < count(); ++index) {
        const bool accumulates =
            terms_[index].kind == Term::Kind::Accumulator && !is_settled(product_.accumulators[terms_[index].index]);
        if (accumulates || terms_[index].use == Use::Cell)
          known[copy][index] = scope_.load(cells_of(index), place(copy));
        if (accumulates) carried.push_back(&known[copy][index]);
      }
    }
    scope_.count({{builder_.i64(0), stretch_length_}, 1, product_.depth.last(), kScalar}, carried, [&](ValueId step) {
      const std::vector<Known> after = write_step(rows, {panel, step, ValueId::none, lane}, known);
      for (int copy = 0; copy < tile_.copies; ++copy) {
        for (const Product::Accumulator& each : product_.accumulators) known[copy][each.term] = after[copy][each.next];
      }
    });
    for (int copy = 0; copy < tile_.copies; ++copy) {
      for (const Product::Accumulator& each : product_.accumulators) {
        if (!is_settled(each)) scope_.store(cells_of(each.term), place(copy), known[copy][each.term]);
      }
    }
  }

  /// `place` is that of the column operands in their panels. Gives the terms of each row.
  std::vector<Known> write_step(const Values& rows, Values place, std::vector<Known> known) {
    const ValueId step = place[1];
    // Only a depth of one loop leaves rows in place.
    scope_.bind(product_.depth.first(), add(add(depth_spans_[0].begin, stretch_begin_), step));
    const auto fetch = [&](int index, int copy) {
      if (known[copy][index] != ValueId::none) return;
      const Slot slot = slots_[index];
      if (terms_[index].use == Use::Column) {
        place[2] = builder_.i64(slot.index);
        const ValueId shared = scope_.load(*slot.buffer, place);
        for (Known& row : known) row[index] = shared;
      } else if (terms_[index].is_packed) {
        known[copy][index] = scope_.load(*slot.buffer, {builder_.i64(slot.index), builder_.i64(copy), step});
      } else {
        scope_.bind(product_.rows, rows[copy]);
        compute(index, known[copy]);
      }
    };
    for (const std::vector<int>& run : product_.runs) {
      for (int copy = 0; copy < tile_.copies; ++copy) {
        for (const int index : run) {
          for (ValueId arg : nest_.function.args(terms_[index].inst)) fetch(static_cast<int>(arg), copy);
          compute(index, known[copy]);
        }
      }
    }
    for (int copy = 0; copy < tile_.copies; ++copy) {
      for (const Product::Accumulator& accumulator : product_.accumulators) fetch(accumulator.next, copy);
    }
    return known;
  }

  Scope& scope_;
  ir::Builder& builder_;
  const Nest& nest_;
  const Product& product_;
  const std::vector<Term>& terms_;
  RegisterTile tile_;
  Span rows_;
  Span columns_;
  LoopSet cell_loops_;
  ir::SmallVector<Span> depth_spans_;
  ValueId stretch_begin_ = ValueId::none;  // In iterations of the whole depth.
  ValueId stretch_length_ = ValueId::none;
  std::map<int, Buffer> own_cells_;  // By term: those that are no variable's.
  std::map<std::pair<Use, ir::Scalar>, Buffer> packed_;
  std::vector<Slot> slots_;
};

}  // namespace

void write_product(Scope& scope, const Product& product) { ProductWriter(scope, product).run(); }

}  // namespace lanewise::opt::nests
