// Updates of memory that other items of a launch may update too.
#pragma once

#include <concepts>

#if defined(__CUDACC__)
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#endif

#include "core/base/portable.hpp"

namespace bumpfit {

/// Returns the value before it. This is safe in any launch. Integers add up to the same bits in any
/// order.
template <std::integral T>
BUMPFIT_INLINE T add_atomically(T* target, T value) {
#if defined(__CUDA_ARCH__)
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  return static_cast<T>(atomicAdd(reinterpret_cast<Word*>(target), static_cast<Word>(value)));
#else
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
#endif
}

/// For targets that many neighbouring items share. The lanes of a warp that have the same one sum
/// their values first, so that they do not queue for it.
BUMPFIT_INLINE void add_atomically_by_warp(std::int64_t* target, std::int64_t value) {
#if defined(__CUDA_ARCH__)
  namespace cg = cooperative_groups;
  const auto peers =
      cg::labeled_partition(cg::coalesced_threads(), reinterpret_cast<unsigned long long>(target));
  value = cg::reduce(peers, value, cg::plus<std::int64_t>());
  if (peers.thread_rank() != 0) return;
#endif
  add_atomically(target, value);
}

/// Stores the value, and returns the one before it. This is safe in any launch.
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in function writes through it
BUMPFIT_INLINE Index exchange_atomically(Index* target, Index value) {
#if defined(__CUDA_ARCH__)
  return atomicExch(target, value);
#else
  return __atomic_exchange_n(target, value, __ATOMIC_RELAXED);
#endif
}

/// Adds in whatever order the items run. Only `scatter` launches may call it.
BUMPFIT_INLINE void sum_atomically(double* target, double value) {
#if defined(__CUDA_ARCH__)
  atomicAdd(target, value);
#else
  *target += value;
#endif
}

/// Sets *target = combine(*target, value). Only `scatter` launches may call it.
template <class Combine>
BUMPFIT_INLINE void combine_atomically(double* target, double value, Combine combine) {
#if defined(__CUDA_ARCH__)
  auto* word = reinterpret_cast<unsigned long long*>(target);
  for (unsigned long long held = *word;;) {
    const unsigned long long wanted =
        __double_as_longlong(combine(__longlong_as_double(held), value));
    const unsigned long long found = atomicCAS(word, held, wanted);
    if (found == held) return;
    held = found;
  }
#else
  *target = combine(*target, value);
#endif
}

}  // namespace bumpfit
