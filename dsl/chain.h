#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

/// Flat chains of operators, which every walk of a tree follows with a loop, so that their length costs no stack.
///
///     a + b - c + d:     (+) -> (-) -> (+) -> a        p ? a : q ? b : c:     (?:) -> (?:) -> c
///                         |      |      |                                      |       |
///                         d      c      b                                     p, a    q, b
///                        link   link  innermost                               link  innermost
///
/// Both kinds of tree have an `inner_link(node)`: the operand in which the chain goes on, or null if `node` is no link.
/// The innermost node is an ordinary one, which a walk reaches by recursion.
namespace lanewise::dsl {

/// The links of one chain, from the inside out. For a chain of binary operators that is the order of evaluation.
template <class Node>
class Chain {
 public:
  explicit Chain(const Node& outermost) : innermost_(&outermost) {
    for (; inner_link(*innermost_) != nullptr; innermost_ = inner_link(*innermost_)) ++size_;
    if (size_ > few_.size()) many_ = std::make_unique<const Node*[]>(size_);
    const Node** links = many_ ? many_.get() : few_.data();
    const Node* link = &outermost;
    for (std::size_t index = size_; index-- > 0; link = inner_link(*link)) links[index] = link;
  }

  const Node& innermost() const { return *innermost_; }
  std::span<const Node* const> links() const { return {many_ ? many_.get() : few_.data(), size_}; }

 private:
  const Node* innermost_;
  std::size_t size_ = 0;
  std::array<const Node*, 4> few_{};
  std::unique_ptr<const Node*[]> many_;
};

/// Whether `test` holds for `root` or for any node below it.
template <class Node, class Test>
bool any_node(const Node& root, const Test& test) {
  for (const Node* node = &root; node != nullptr; node = inner_link(*node)) {
    if (test(*node)) return true;
    for (const Node* arg : node->args) {
      if (arg != inner_link(*node) && any_node(*arg, test)) return true;
    }
  }
  return false;
}

/// Visits the operands of `node` from left to right, taking a whole chain as one operation on many.
template <class Node, class Visit>
void for_each_operand(const Node& node, const Visit& visit) {
  const Node* link = &node;
  for (; inner_link(*link) != nullptr && inner_link(*link) != link->args[0]; link = inner_link(*link)) {
    for (const Node* arg : link->args.first(link->args.size() - 1)) visit(*arg);
  }
  const Chain chain(*link);
  for (const Node* arg : chain.innermost().args) visit(*arg);
  for (const Node* outer : chain.links()) {
    for (const Node* arg : outer->args.subspan(1)) visit(*arg);
  }
}

}  // namespace lanewise::dsl
