// The block kernels that run an executor's per-item kernels.
#pragma once

#include <cstring>
#include <type_traits>

#include "kernels/gpu/thread_block.hpp"

namespace bumpfit::gpu_kernels {

template <class Item>
struct ForEach {
  static constexpr int kThreads = 128;
  Item item;
  std::size_t count;

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    block.each([&](int lane) {
      const std::size_t i = block.index() * kThreads + lane;
      if (i < count) item(i);
    });
  }
};

template <class T>
struct Fill {
  T value;
  View<T> output;

  BUMPFIT_INLINE void operator()(std::size_t i) const { output.set(i, value); }
};

template <class Item>
struct Splat {
  Item item;
  View<std::int64_t> canvas;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    item(i, [&](std::size_t k, std::int64_t amount) {
      if (amount != 0) add_atomically_by_warp(canvas.atomic(k), amount);
    });
  }
};

/// A block adds the sum of its own run of the input to its element of the output.
template <class T>
struct AddRun {
  static constexpr int kThreads = 256;
  View<const T> input;
  std::size_t length;
  View<T> output;

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    const auto sums = block.map([&](int lane) {
      T sum{};
      for (std::size_t i = lane; i < length; i += kThreads)
        sum += input[block.index() * length + i];
      return sum;
    });
    with_block_sum(block, sums, [&](const T& sum) { output.add(block.index(), sum); });
  }
};

inline constexpr int kPassThreads = 256;

/// This is room for one block's sum, of any type.
using Partial = std::array<double, 18>;

template <class Total>
struct Partials {
  static_assert(sizeof(Total) <= sizeof(Partial));
  View<Partial> partials;

  BUMPFIT_INLINE void operator()(std::size_t i, const Total& sum) const {
    Partial partial{};
    std::memcpy(partial.data(), &sum, sizeof sum);
    partials.set(i, partial);
  }
  BUMPFIT_INLINE Total operator()(std::size_t i) const {
    const Partial partial = partials[i];
    Total sum{};
    std::memcpy(static_cast<void*>(&sum), partial.data(), sizeof sum);
    return sum;
  }
};

/// Shares the items among a given number of blocks. If there is a `total`, each block sums its
/// items' results into a partial sum, but a lone block stores the total.
template <class Item>
struct Pass {
  static constexpr int kThreads = kPassThreads;
  using Result = std::invoke_result_t<Item, std::size_t>;
  using Total = std::conditional_t<std::is_void_v<Result>, double, Result>;

  Item item;
  std::size_t count, blocks;
  Partials<Total> partials{};
  View<Total> total{};

  template <class Block>
  BUMPFIT_DEVICE void operator()(Block& block) const {
    run(block, block.index());
  }

  /// `place` says which of the pass's blocks this is.
  template <class Block>
  BUMPFIT_DEVICE void run(Block& block, std::size_t place) const {
    const std::size_t first = place * kThreads;
    const std::size_t stride = blocks * kThreads;
    if constexpr (std::is_void_v<Result>) {
      block.each([&](int lane) {
        for (std::size_t i = first + lane; i < count; i += stride) item(i);
      });
    } else {
      const auto sums = block.map([&](int lane) {
        Total sum{};
        for (std::size_t i = first + lane; i < count; i += stride) sum += item(i);
        return sum;
      });
      if (total.size() == 0) return;
      with_block_sum(block, sums, [&](const Total& sum) {
        blocks == 1 ? total.set(0, sum) : partials(place, sum);
      });
    }
  }
};

}  // namespace bumpfit::gpu_kernels
