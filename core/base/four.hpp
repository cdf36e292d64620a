// Four numbers that are computed alike: one vector on the host, and four registers on a GPU.
#pragma once

#include <array>
#include <cstring>

#include "core/base/portable.hpp"

namespace bumpfit {

#if defined(__CUDACC__)
template <class T>
struct Four {
  std::array<T, 4> at;

  BUMPFIT_INLINE T operator[](int k) const { return at[k]; }
  friend BUMPFIT_INLINE Four operator+(Four a, Four b) {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]};
  }
  friend BUMPFIT_INLINE Four operator*(Four a, Four b) {
    return {a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]};
  }
  friend BUMPFIT_INLINE Four operator*(Four a, T b) { return a * Four{b, b, b, b}; }
  friend BUMPFIT_INLINE Four operator-(Four a, T b) { return a + Four{-b, -b, -b, -b}; }
};
#else
template <class T>
using Four __attribute__((vector_size(4 * sizeof(T)))) = T;
#endif

template <class T>
BUMPFIT_INLINE Four<T> load_four(const T* values) {
  Four<T> four;
  std::memcpy(&four, values, sizeof four);
  return four;
}

}  // namespace bumpfit
