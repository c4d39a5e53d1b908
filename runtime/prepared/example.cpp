#include "runtime/prepared/example.h"

#include <algorithm>

namespace lanewise::runtime {
namespace {

/// Whether the strides that code for `form` does not read are the ones that it assumes.
bool has_layout(const PlacedArray& array, ArrayForm form) {
  if (form.layout() == frontend::Layout::Strided) return true;
  const int outermost_assumed = form.layout() == frontend::Layout::Dense ? 0 : array.rank - 1;
  std::int64_t count = 1;
  for (int place = array.rank - 1; place >= outermost_assumed; --place) {
    const int axis = form.axis_at(place);
    if (array.sizes()[axis] != 1 && array.strides()[axis] != count) return false;
    count *= array.sizes()[axis];
  }
  return true;
}

/// Of two arrays of one type and rank.
bool are_one_array(const PlacedArray& a, const PlacedArray& b, bool is_empty) {
  return (is_empty || a.address() == b.address()) && std::equal(a.sizes(), a.strides() + a.rank, b.sizes());
}

}  // namespace

Example::Example(const Kernel& kernel, const Placement& placement)
    : frame_(placement.frame, placement.frame + kernel.frame_slots), forms_(kernel.parameters.size()) {
  for (const std::size_t parameter : placement.forms.listed()) forms_[parameter] = placement.forms[parameter];
}

Refusal Example::objection_to(const Kernel& kernel, const Placement& placement) const noexcept {
  for (std::size_t index = 0; index < forms_.size(); ++index) {
    const Port& port = kernel.parameters[index];
    const PlacedArray array(port, placement.frame);
    const PlacedArray largest(port, frame_.data());
    for (int axis = 0; axis < port.rank; ++axis) {
      if (array.sizes()[axis] <= largest.sizes()[axis]) continue;
      return {Flaw::LargerThanPrepared, index, {array.sizes()[axis], largest.sizes()[axis]}};
    }

    const ArrayForm given = placement.forms[index];
    const ArrayForm prepared = forms_[index];
    if (given == prepared) continue;
    const bool is_empty = placement.ranges[port.array].is_empty();
    if (!given.has_layout_of(prepared) && !is_empty && !has_layout(array, prepared)) {
      return {Flaw::LayoutNotPrepared, index};
    }
    if (!given.is_alone() && given.group() != static_cast<int>(index)) {
      const ArrayForm other = forms_[given.group()];
      if (prepared.is_alone() || other.is_alone() || other.group() != prepared.group()) {
        return {Flaw::OverlapNotPrepared, index, {given.group()}};
      }
    }
    if (!prepared.is_alone() && !prepared.overlaps()) {
      const PlacedArray first(kernel.parameters[prepared.group()], placement.frame);
      if (!are_one_array(array, first, is_empty)) return {Flaw::NotIdentical, index, {prepared.group()}};
    }
  }
  return {};
}

}  // namespace lanewise::runtime
