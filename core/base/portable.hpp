// The scalar vocabulary of per-element math. Code written with these names and the arithmetic
// operators runs on double, on device floats and on SIMD lanes, which overload them.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>

#if defined(__CUDACC__)
#define BUMPFIT_INLINE __host__ __device__ __forceinline__
#define BUMPFIT_DEVICE __device__ __forceinline__
#else
// This marks code that works on a whole block of lanes, which only a GPU and its emulation run.
#define BUMPFIT_DEVICE inline
// Forced inlining lets a template take on the instruction set of the SIMD kernel that calls it.
// It is slow to compile, so the build lifts it from sources with no SIMD and no need for speed.
#if defined(BUMPFIT_PLAIN_INLINE)
#define BUMPFIT_INLINE inline
#else
#define BUMPFIT_INLINE __attribute__((always_inline)) inline
#endif
#endif

// An array stays in registers only if every loop over it is unrolled.
#if defined(__CUDA_ARCH__)
#define BUMPFIT_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(BUMPFIT_PLAIN_INLINE)
#define BUMPFIT_UNROLL
#else
#define BUMPFIT_UNROLL _Pragma("GCC unroll 32")
#endif

namespace bumpfit {

using Index = std::uint32_t;

/// The type of one lane of T. SIMD types specialise it.
template <class T>
struct LaneOf {
  using Type = T;
};

inline constexpr double kPi = std::numbers::pi;
inline constexpr double kRadiansPerDegree = kPi / 180;
inline constexpr double kInfinity = HUGE_VAL;

template <std::floating_point T>
BUMPFIT_INLINE T mul_add(T a, T b, T c) {
#if defined(__CUDA_ARCH__)
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

BUMPFIT_INLINE bool none(bool condition) { return !condition; }

template <class T>
BUMPFIT_INLINE T choose(bool condition, T yes, T no) {
  return condition ? yes : no;
}

template <class T>
requires std::is_arithmetic_v<T> BUMPFIT_INLINE T min_of(T a, T b) { return b < a ? b : a; }

template <class T>
requires std::is_arithmetic_v<T> BUMPFIT_INLINE T max_of(T a, T b) { return a < b ? b : a; }

template <class T>
BUMPFIT_INLINE T clamped(T value, T low, T high) {
  return min_of(max_of(value, low), high);
}

template <std::floating_point T>
BUMPFIT_INLINE T absolute(T x) {
  return std::fabs(x);
}

/// Rounds towards zero. The value must fit an int.
template <std::floating_point T>
BUMPFIT_INLINE T whole_part(T x) {
  return static_cast<T>(static_cast<int>(x));
}

/// Rounds down, and clamps to bounds that are not negative. A NaN gives `low`.
BUMPFIT_INLINE int floor_within(double value, int low, int high) {
  return static_cast<int>(min_of<double>(max_of<double>(low, value), high));
}

template <std::floating_point T>
BUMPFIT_INLINE T square_root(T x) {
  return std::sqrt(x);
}

template <std::floating_point T>
BUMPFIT_INLINE T sine(T x) {
  return std::sin(x);
}

template <std::floating_point T>
BUMPFIT_INLINE T cosine(T x) {
  return std::cos(x);
}

/// Returns exp(-q / 2) for q >= 0.
template <std::floating_point T>
BUMPFIT_INLINE T bell(T q) {
  return std::exp(T(-0.5) * q);
}

#if defined(__CUDA_ARCH__)
// The hardware's approximations suffice, since only profiles use them, at arguments up to pi.
BUMPFIT_DEVICE float sine(float x) { return __sinf(x); }
BUMPFIT_DEVICE float cosine(float x) { return __cosf(x); }
BUMPFIT_DEVICE float bell(float q) { return exp2f(float(-0.5 * std::numbers::log2e) * q); }
#endif

BUMPFIT_INLINE bool is_finite(double x) { return absolute(x) < kInfinity; }

/// Returns `count` divided by `step`, rounded up.
BUMPFIT_INLINE constexpr std::size_t divide_up(std::size_t count, std::size_t step) {
  return (count + step - 1) / step;
}

}  // namespace bumpfit
