// Several passes in one launch.
//
// A block draws a ticket when it starts, which names its pass and its place in it. It then waits
// for the blocks of the passes before. All of those hold earlier tickets, so they are running or
// done, and the wait ends however few blocks the GPU can hold at once.
#pragma once

#include <typeindex>
#include <vector>

#include "kernels/gpu/passes.hpp"

namespace bumpfit::gpu_kernels {

/// The passes of a chain. They are stored as bytes, so that each takes only its own room.
struct Links {
  /// A pass has at most 1024 blocks, so these numbers are short, and leave more room for bytes.
  struct Link {
    std::uint16_t kind, offset;
    std::uint16_t first_ticket, blocks;
  };
  /// Together these stay under the 4 KiB that a launch's arguments may take, and hold a step of
  /// L-BFGS.
  static constexpr std::size_t kMost = 40;
  static constexpr std::size_t kBytes = 3712;

  /// They count the tickets drawn and the blocks finished, and are 0 between launches.
  View<Index> counters;
  Index size = 0;
  Index tickets = 0;
  Index bytes_used = 0;
  std::array<Link, kMost> links{};
  alignas(8) std::array<unsigned char, kBytes> bytes{};

  template <class Item>
  [[nodiscard]] bool has_room_for(const Pass<Item>& pass) const {
    return size < kMost && bytes_used + sizeof pass <= kBytes;
  }

  /// Passes of one block that follow each other share a ticket, and so need only its barrier.
  template <class Item>
  void append(Index kind, const Pass<Item>& pass) {
    const auto blocks = static_cast<Index>(pass.blocks);
    if (blocks == 1 && size > 0 && links[size - 1].blocks == 1) --tickets;
    const auto narrow = [](Index value) { return static_cast<std::uint16_t>(value); };
    links[size++] = {narrow(kind), narrow(bytes_used), narrow(tickets), narrow(blocks)};
    std::memcpy(&bytes[bytes_used], &pass, sizeof pass);
    bytes_used += sizeof pass;
    tickets += blocks;
  }
};

/// A link's kind is the place of its item among `Items`.
template <class... Items>
struct Chain {
  static constexpr int kThreads = kPassThreads;
  static_assert(((alignof(Pass<Items>) == 8 && sizeof(Pass<Items>) <= Links::kBytes) && ...));
  Links passes;

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    const View<Index> own = shared<Ticket>(block);
    block.each([&](int lane) {
      if (lane == 0) own.set(0, add_atomically(passes.counters.atomic(kDrawn), Index{1}));
    });
    block.sync();
    const Index ticket = own[0];
    Index k = 0;
    while (Index{passes.links[k].first_ticket} + passes.links[k].blocks <= ticket) ++k;
    block.await(passes.counters.slice(kFinished, 1), passes.links[k].first_ticket);
    for (; k < passes.size && passes.links[k].first_ticket <= ticket; ++k) {
      run<Items...>(block, passes.links[k].kind, &passes.bytes[passes.links[k].offset],
                    ticket - passes.links[k].first_ticket);
      block.sync();
    }
    block.publish([&] {
      if (add_atomically(passes.counters.atomic(kFinished), Index{1}) + 1 < passes.tickets) return;
      exchange_atomically(passes.counters.atomic(kDrawn), 0);
      exchange_atomically(passes.counters.atomic(kFinished), 0);
    });
  }

 private:
  enum Counter : std::size_t { kDrawn, kFinished };
  struct Ticket : SharedArray<Index, 1> {};

  template <class Item, class... Rest, class Block>
  static BUMPFIT_DEVICE void run(Block& block, Index kind, const void* pass, Index place) {
    if (kind == 0) return static_cast<const Pass<Item>*>(pass)->run(block, place);
    if constexpr (sizeof...(Rest) > 0) run<Rest...>(block, kind - 1, pass, place);
  }
};

/// Makes the chain that knows each of the items once.
template <class Known, class... Items>
struct ChainFor;

template <class... Known>
struct ChainFor<Chain<Known...>> {
  using Type = Chain<Known...>;
  static std::vector<std::type_index> kinds() { return {typeid(Known)...}; }
};

template <class... Known, class Item, class... Rest>
struct ChainFor<Chain<Known...>, Item, Rest...>
    : std::conditional_t<(std::is_same_v<Known, Item> || ...), ChainFor<Chain<Known...>, Rest...>,
                         ChainFor<Chain<Known..., Item>, Rest...>> {};

}  // namespace bumpfit::gpu_kernels
