#pragma once

#include <atomic>
#include <memory>
#include <utility>

/// A list without locks, to which items are only ever added.
namespace lanewise::runtime {

/// What a kernel makes on first use and keeps until it is freed. It takes no lock, so a call never waits for another
/// thread's compile, and a fork at any moment is safe; threads that race for an item may each make it.
template <class Item>
class GrowingList {
 public:
  GrowingList() = default;
  ~GrowingList() {
    for (const Node* node = newest_; node != nullptr;) delete std::exchange(node, node->older);
  }
  GrowingList(const GrowingList&) = delete;
  GrowingList& operator=(const GrowingList&) = delete;

  /// The newest that `suits`, or null.
  template <class Suits>
  [[gnu::always_inline]] const Item* find(Suits suits) const {
    return find(newest_.load(), suits);
  }

  /// Gives one that `suits` instead, if another thread has added it meanwhile.
  template <class Suits>
  const Item& add(Item item, Suits suits) {
    auto node = std::make_unique<Node>(Node{std::move(item), newest_});
    do {
      if (const Item* rival = find(node->older, suits)) return *rival;
    } while (!newest_.compare_exchange_weak(node->older, node.get()));
    return node.release()->item;
  }

 private:
  struct Node {
    Item item;
    const Node* older;
  };

  template <class Suits>
  [[gnu::always_inline]] static const Item* find(const Node* newest, Suits suits) {
    for (const Node* node = newest; node != nullptr; node = node->older) {
      if (suits(node->item)) return &node->item;
    }
    return nullptr;
  }

  std::atomic<const Node*> newest_{nullptr};
};

}  // namespace lanewise::runtime
