// Differentiable primitives that copy and sum along a flat array, on any executor.
//
// Shapes and indices are the caller's duty here; `Primitives` is the checked form.
// Every adjoint adds into the input's gradient.
#pragma once

#include <cstddef>

#include "core/base/view.hpp"

namespace bumpfit {
namespace layout_kernels {

template <class T>
BUMPFIT_INLINE T strided_sum(View<const T> input, std::size_t first, std::size_t count,
                             std::size_t stride) {
  T sum{};
  for (std::size_t k = 0; k < count; ++k) sum += input[first + k * stride];
  return sum;
}

template <class T>
struct Repeat {
  View<const T> input;
  std::size_t times;
  View<T> output;
  BUMPFIT_INLINE void operator()(std::size_t i) const { output.set(i, input[i / times]); }
};

template <class T>
struct Tile {
  View<const T> input;
  View<T> output;
  BUMPFIT_INLINE void operator()(std::size_t i) const { output.set(i, input[i % input.size()]); }
};

template <class T>
struct BlockSum {
  View<const T> input;
  std::size_t block;
  View<T> output;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    output.set(i, strided_sum(input, i * block, block, 1));
  }
};

template <class T>
struct AddColumns {
  View<const T> input;
  View<T> output;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    output.add(i, strided_sum(input, i, input.size() / output.size(), output.size()));
  }
};

template <class T>
struct Gather {
  View<const T> input;
  View<const Index> index;
  View<T> output;
  BUMPFIT_INLINE void operator()(std::size_t i) const { output.set(i, input[index[i]]); }
};

template <class T>
struct ScatterAdd {
  View<const T> input;
  View<const Index> index;
  View<T> output;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    sum_atomically(output.atomic(index[i]), input[i]);
  }
};

/// output[i] is the sum of input[offsets[i] .. offsets[i + 1]).
template <class T>
struct SegmentSum {
  View<const T> input;
  View<const Index> offsets;
  View<T> output;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    output.set(i, strided_sum(input, offsets[i], offsets[i + 1] - offsets[i], 1));
  }
};

template <class T>
struct AddToSegments {
  View<const T> input;
  View<const Index> offsets;
  View<T> output;
  BUMPFIT_INLINE void operator()(std::size_t i) const {
    for (Index k = offsets[i]; k < offsets[i + 1]; ++k) output.add(k, input[i]);
  }
};

}  // namespace layout_kernels

/// [a, b] three times is [a, a, a, b, b, b].
template <class Exec, class T>
void repeat(Exec& exec, In<T> input, std::size_t times, View<T> output) {
  exec.for_each(output.size(), layout_kernels::Repeat<T>{input, times, output});
}

template <class Exec, class T>
void repeat_adjoint(Exec& exec, In<T> output_gradient, std::size_t times, View<T> input_gradient) {
  exec.add_runs(output_gradient, times, input_gradient);
}

/// [a, b] becomes [a, b, a, b, ...], as often as fits the output.
template <class Exec, class T>
void tile(Exec& exec, In<T> input, View<T> output) {
  exec.for_each(output.size(), layout_kernels::Tile<T>{input, output});
}

template <class Exec, class T>
void tile_adjoint(Exec& exec, In<T> output_gradient, View<T> input_gradient) {
  exec.for_each(input_gradient.size(),
                layout_kernels::AddColumns<T>{output_gradient, input_gradient});
}

/// Sums each run of `block` values.
template <class Exec, class T>
void block_sum(Exec& exec, In<T> input, std::size_t block, View<T> output) {
  exec.for_each(output.size(), layout_kernels::BlockSum<T>{input, block, output});
}

}  // namespace bumpfit
