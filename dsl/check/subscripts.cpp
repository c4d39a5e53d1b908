#include "dsl/check/subscripts.h"

#include <functional>
#include <utility>

#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

bool is_mask(const Expr* subscript) { return subscript->rank != 0 && subscript->type == Type::Bool; }
bool keeps_axis(const Expr* subscript) {
  return subscript->kind == ExprKind::Slice || subscript->kind == ExprKind::Omitted ||
         subscript->kind == ExprKind::NewAxis;
}

/// How many of the array's axes it stands for.
int axes_taken(const Expr* subscript) {
  if (subscript->kind == ExprKind::NewAxis || subscript->kind == ExprKind::Omitted) return 0;
  return is_mask(subscript) ? subscript->rank : 1;
}

class Subscripts {
 public:
  Subscripts(Module& module, const syntax::Node& node, const Expr& array)
      : typer_(module.typer()),
        arena_(module.arena()),
        reporter_(module.reporter()),
        node_(node),
        array_(array),
        args_(arena_) {
    args_.push_back(&array);
  }

  const Expr* apply(Exprs subscripts) {
    int untouched = array_.rank;
    for (const Expr* subscript : subscripts) untouched -= axes_taken(subscript);
    if (untouched < 0) return refuse_count();
    if (std::ranges::count(subscripts, ExprKind::Omitted, &Expr::kind) > 1)
      return refuse("only one subscript can be `...`");

    for (const Expr* subscript : subscripts) {
      if (subscript->kind == ExprKind::Omitted) {
        take_whole_axes(std::exchange(untouched, 0));
      } else if (is_mask(subscript)) {
        if (!take_mask(subscript, subscripts)) return Typer::error();
      } else if (keeps_axis(subscript)) {
        args_.push_back(subscript);
        ++rank_;
      } else {
        const Expr* index = typer_.integer(subscript);
        if (index->type == Type::Error) return index;
        if (index->rank != 0) return gather(index, subscripts.size());
        warn_if_negative(*index);
        args_.push_back(index);
      }
    }
    rank_ += untouched;
    if (rank_ > kMaxRank) return refuse(concat("an array has at most ", kMaxRank, " dimensions"));
    const Expr* part = access(ExprKind::Index, rank_);
    return mask_ == nullptr ? part : filter(part);
  }

 private:
  const Expr* refuse(std::string_view message) { return typer_.error(node_.position, message); }

  const Expr* refuse_count() {
    const std::string name = name_of(array_).empty() ? "this" : quoted(name_of(array_));
    if (array_.rank == 0 && array_.kind != ExprKind::Index)
      return refuse(concat(name, " is a scalar, and cannot be indexed"));
    const std::string rank = array_.rank == 0 ? "" : concat(", which has ", counted(array_.rank, "dimension"));
    return refuse(concat("too many indices for ", name, rank));
  }

  /// A typed constant counts as computed.
  void warn_if_negative(const Expr& index) {
    if (node_.like_numpy || index.kind != ExprKind::Literal || static_cast<std::int64_t>(index.bits) >= 0) return;
    reporter_.warning(index.position, "only a negative literal counts from the end, so this fails if it is reached",
                      concat("write `-", -index.bits, "`, or leave out the constant's type"));
  }

  void take_whole_axes(int count) {
    for (int axis = 0; axis < count; ++axis)
      args_.push_back(typer_.make(ExprKind::Omitted, Type::I64, 0, node_.position));
    rank_ += count;
  }

  bool take_mask(const Expr* mask, Exprs subscripts) {
    if (!node_.like_numpy) {
      typer_.error(mask->position, "a mask cannot be an index in a kernel",
                   "write `where(mask, a, b)`, or a loop with an `if`");
      return false;
    }
    // Beside other indices, NumPy pairs the mask's positions with them and moves their axis.
    if (std::ranges::count_if(subscripts, std::not_fn(keeps_axis)) > 1) {
      typer_.error(mask->position, "only slices can stand beside a mask", "take one step after another: `m[0][mask]`");
      return false;
    }
    mask_ = mask;
    masked_axes_ = all_axes(mask->rank) << rank_;
    take_whole_axes(mask->rank);
    return true;
  }

  const Expr* gather(const Expr* indices, std::size_t subscript_count) {
    if (array_.rank != 1 || subscript_count != 1) {
      return typer_.error(indices->position, "an array of indices can only index an array of one dimension");
    }
    args_.push_back(indices);
    return access(ExprKind::Gather, indices->rank);
  }

  const Expr* filter(const Expr* part) {
    Expr* expr =
        typer_.make(ExprKind::Filter, part->type, rank_ - mask_->rank + 1, node_.position, arena_.list({part, mask_}));
    expr->along = {.axes = static_cast<std::uint8_t>(masked_axes_)};
    return expr;
  }

  const Expr* access(ExprKind kind, int rank) {
    Expr* expr = typer_.make(kind, array_.type, rank, node_.position, args_.span());
    expr->text = &node_.text;
    expr->like_numpy = node_.like_numpy;
    return expr;
  }

  Typer& typer_;
  Arena& arena_;
  Reporter& reporter_;
  const syntax::Node& node_;
  const Expr& array_;
  ArenaList<const Expr*> args_;
  int rank_ = 0;  // Of the result so far.
  const Expr* mask_ = nullptr;
  int masked_axes_ = 0;
};

}  // namespace

const Expr* apply_subscripts(Module& module, const syntax::Node& node, Exprs args) {
  Typer& typer = module.typer();
  const Expr* array = typer.settle(args[0]);
  if (array->type == Type::Error || std::ranges::count(args, Type::Error, &Expr::type) != 0) return Typer::error();
  const bool takes_no_axis = std::ranges::all_of(args.subspan(1), [](const Expr* arg) { return axes_taken(arg) == 0; });
  if (array->rank == 0 && takes_no_axis) return typer.error(node.position, "a scalar cannot be indexed");
  return Subscripts(module, node, *array).apply(args.subspan(1));
}

}  // namespace lanewise::dsl
