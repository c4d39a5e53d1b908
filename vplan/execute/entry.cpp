#include "vplan/execute/entry.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;
using ir::Values;

namespace {

Values run_narrowed(const Body& body, ir::Builder& builder, const Values& initial, const RunVectors& run) {
  Values narrow = initial;
  for (const Body::NarrowPhi& phi : body.narrow_phis) {
    ValueId value = initial[phi.number];
    if (phi.is_clamped)
      value = builder.binary(Op::SMin, builder.binary(Op::SMax, value, phi.range.low), phi.range.high);
    narrow[phi.number] = builder.convert(Op::Narrow, ir::integer_type(phi.bits), value);
  }
  Values after = run(narrow);
  if (!builder.reachable()) return after;
  for (const Body::NarrowPhi& phi : body.narrow_phis) {
    const ValueId first = initial[phi.number];
    const ValueId wide = builder.resize(builder.type_of(first), after[phi.number], phi.range.low < 0);
    const ValueId is_unchanged = builder.binary(Op::Eq, after[phi.number], narrow[phi.number]);
    after[phi.number] = builder.select(is_unchanged, first, wide);
  }
  return after;
}

}  // namespace

Values enter_vectors(const Body& body, ir::Builder& builder, const Values& initial, const RunVectors& run) {
  if (body.bad_starts.empty()) return run_narrowed(body, builder, initial, run);
  ir::Join done(builder);
  for (const Body::BadStart& start : body.bad_starts) {
    done.arrive_if(builder.binary(start.comparison, initial[start.first], initial[start.second]), initial);
  }
  if (builder.reachable()) done.arrive(run_narrowed(body, builder, initial, run));
  return done.start();
}

}  // namespace lanewise::vplan
