#pragma once

#include "vplan/plan/plan.h"

namespace lanewise::vplan {

/// Where each recipe that carries values between steps keeps them. They form one flat list, the *state*, so that the
/// skeleton's loops can pass it round without knowing what is in it. Its first entry is the plan's position.
class StateLayout {
 public:
  struct Place {
    RecipeId recipe;
    std::uint32_t first;
    std::uint32_t count;
  };

  /// Appends the first values of a recipe's state.
  void add(RecipeId recipe, std::span<const ir::ValueId> values) {
    if (place_of_.size() <= ir::index_of(recipe)) place_of_.resize(ir::index_of(recipe) + 1);
    place_of_[ir::index_of(recipe)] = static_cast<std::uint32_t>(places_.size());
    places_.push_back({recipe, static_cast<std::uint32_t>(first_.size()), static_cast<std::uint32_t>(values.size())});
    first_.append(values);
  }

  const ir::Values& first_state() const { return first_; }
  std::span<const Place> places() const { return places_; }

  /// A recipe's slice of a state.
  template <class Value>
  std::span<Value> slice_of(std::span<Value> state, RecipeId recipe) const {
    const Place& place = places_[place_of_[ir::index_of(recipe)]];
    return state.subspan(place.first, place.count);
  }

 private:
  ir::SmallVector<Place, 8> places_;
  ir::SmallVector<std::uint32_t, 64> place_of_;  // By recipe.
  ir::Values first_;
};

}  // namespace lanewise::vplan
