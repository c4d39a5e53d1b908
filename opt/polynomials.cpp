#include "opt/polynomials.h"

namespace lanewise::opt {

using ir::Op;
using ir::ValueId;

ValueId emit_polynomial(ir::Builder& builder, const analysis::Polynomial& polynomial, ir::Type type,
                        const std::function<ValueId(ValueId)>& copy_of) {
  struct Product {
    ValueId value;
    std::int64_t coefficient;
  };
  ir::SmallVector<Product> products;
  for (const analysis::Term& term : polynomial.terms) {
    ValueId product = builder.constant(type, 1);
    for (ValueId factor : term.factors) {
      if (factor == ValueId::none) break;
      product = builder.binary(Op::Mul, product, builder.resize(type, copy_of(factor), /*is_signed=*/true));
    }
    products.push_back({product, term.coefficient});
  }
  std::ranges::stable_sort(products, {}, [&](const Product& each) { return builder.loop_depth_of(each.value); });
  ValueId sum = builder.constant(type, 0);
  for (const auto [value, coefficient] : products) {
    sum = coefficient == -1 ? builder.binary(Op::Sub, sum, value)
                            : builder.binary(Op::Add, sum, builder.binary(Op::Mul, value, coefficient));
  }
  return builder.binary(Op::Add, sum, polynomial.constant);
}

}  // namespace lanewise::opt
