// Collectives for block kernels, on a GPU and on its emulation alike.
//
// A block kernel is a copyable struct with a kThreads and an operator()(Block&). Its body runs once
// for the whole block, and hands the lanes their work:
//   block.index()                 which block this is
//   block.each(f)                 f(lane) on every lane, with no barrier
//   block.map(f)                  the same, keeping the results; values[lane] is a lane's own
//   block.sync()                  the barrier
//   shared<Array>(block)          the block's shared memory of that name
//   block.shuffle_xor(values, m)  for every lane, the value of lane ^ m in its warp
//   block.ballot(flags)           for every lane, its warp's flags as bits
//   block.publish(announce)       after a barrier, calls announce() on one lane. A block that has
//                                 awaited what it announces sees all that this block wrote
//   block.await(counter, n)       waits until n blocks have published by raising counter[0]
// Lanes may read the body's variables, but write only through views and to their own values.
#pragma once

#include <array>
#include <bit>

#include "core/base/view.hpp"

namespace bumpfit {

inline constexpr int kWarpSize = 32;

/// Derive a struct from this to name an array in shared memory.
template <class T, std::size_t kCount>
struct SharedArray {
  using Element = T;
  static constexpr std::size_t kSize = kCount;
};

template <class Array, class Block>
BUMPFIT_DEVICE View<typename Array::Element> shared(Block& block) {
  return block.template shared<Array>();
}

BUMPFIT_DEVICE int count_bits(unsigned bits) {
#if defined(__CUDA_ARCH__)
  return __popc(bits);
#else
  return std::popcount(bits);
#endif
}

/// Every lane gets the sum over the lanes that differ from it only in the bits up to `top_bit`.
template <class Block, class Values>
BUMPFIT_DEVICE Values butterfly_sum(Block& block, Values values, int top_bit) {
  for (int mask = top_bit; mask > 0; mask /= 2) {
    const Values other = block.shuffle_xor(values, mask);
    block.each([&](int lane) { values[lane] += other[lane]; });
  }
  return values;
}

/// Sums N arrays across each warp in about N shuffles, not 5 N: at each step a lane keeps half of
/// its array and trades the other half. Lane l of a warp gets the sum of element l * N / 32.
template <std::size_t N, int kMask = kWarpSize / 2, class Block, class Arrays>
BUMPFIT_DEVICE auto warp_sums(Block& block, const Arrays& arrays) {
  if constexpr (N == 1) {
    return butterfly_sum(block, block.map([&](int lane) { return arrays[lane][0]; }), kMask);
  } else {
    const auto half = [&](int lane, bool upper) {
      std::array<float, N / 2> part{};
      for (std::size_t k = 0; k < N / 2; ++k) {
        part[k] = upper ? arrays[lane][k + N / 2] : arrays[lane][k];
      }
      return part;
    };
    const auto traded = block.shuffle_xor(
        block.map([&](int lane) { return half(lane, (lane & kMask) == 0); }), kMask);
    return warp_sums<N / 2, kMask / 2>(block, block.map([&](int lane) {
      std::array<float, N / 2> kept = half(lane, (lane & kMask) != 0);
      for (std::size_t k = 0; k < N / 2; ++k) kept[k] += traded[lane][k];
      return kept;
    }));
  }
}

template <class T, int kThreads>
struct PerWarp : SharedArray<T, kThreads / kWarpSize> {};

/// Calls use(the sum of all lanes' values) on one lane. The order of the sum is fixed. Ends with a
/// barrier.
template <class Block, class Values, class Use>
BUMPFIT_DEVICE void with_block_sum(Block& block, const Values& values, const Use& use) {
  using T = std::remove_cvref_t<decltype(values[0])>;
  const View<T> warps = shared<PerWarp<T, Block::kThreads>>(block);
  const Values sums = butterfly_sum(block, values, kWarpSize / 2);
  block.each([&](int lane) {
    if (lane % kWarpSize == 0) warps.set(lane / kWarpSize, sums[lane]);
  });
  block.sync();
  block.each([&](int lane) {
    if (lane != 0) return;
    T total = warps[0];
    for (std::size_t warp = 1; warp < warps.size(); ++warp) total += warps[warp];
    use(total);
  });
  block.sync();
}

/// Calls keep(lane, rank) on each flagged lane, where rank counts the flagged lanes before it.
/// Returns how many there are. Ends with a barrier.
template <class Block, class Flags, class Keep>
BUMPFIT_DEVICE Index compact(Block& block, const Flags& flags, const Keep& keep) {
  const View<Index> counts = shared<PerWarp<Index, Block::kThreads>>(block);
  const auto ballots = block.ballot(flags);
  block.each([&](int lane) {
    if (lane % kWarpSize == 0) counts.set(lane / kWarpSize, count_bits(ballots[lane]));
  });
  block.sync();
  block.each([&](int lane) {
    if (!flags[lane]) return;
    Index rank = count_bits(ballots[lane] & ((1U << (lane % kWarpSize)) - 1));
    for (int warp = 0; warp < lane / kWarpSize; ++warp) rank += counts[warp];
    keep(lane, rank);
  });
  Index total = 0;
  for (std::size_t warp = 0; warp < counts.size(); ++warp) total += counts[warp];
  block.sync();
  return total;
}

}  // namespace bumpfit
