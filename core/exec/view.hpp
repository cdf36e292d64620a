// A kernel's window on an array in its executor's memory.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "core/math/portable.hpp"

namespace bumpfit {

/// A kernel broke a rule of its executor. Always a bug, never bad input.
class KernelFault : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] __attribute__((noinline, cold)) inline void fail_out_of_bounds(std::size_t index,
                                                                            std::size_t size) {
  throw KernelFault("out of bounds: element " + std::to_string(index) + " of " +
                    std::to_string(size));
}

/// Reads and writes are separate calls, so that each can be checked. On the host every access is
/// checked against the bounds.
template <class T>
class View {
 public:
  using Value = std::remove_const_t<T>;

  View() = default;
  BUMPFIT_INLINE View(T* data, std::size_t size) : data_(data), size_(size) {}
  // NOLINTNEXTLINE(google-explicit-constructor): adds const, as a pointer does
  BUMPFIT_INLINE operator View<const T>() const requires(!std::is_const_v<T>) {
    return {data_, size_};
  }

  [[nodiscard]] BUMPFIT_INLINE std::size_t size() const { return size_; }
  /// Unchecked; for executors and for SIMD loads.
  [[nodiscard]] BUMPFIT_INLINE T* data() const { return data_; }

  [[nodiscard]] BUMPFIT_INLINE View slice(std::size_t first, std::size_t count) const {
    if (count > 0) check(first + count - 1);
    return {data_ + first, count};
  }
  [[nodiscard]] BUMPFIT_INLINE View first(std::size_t count) const { return slice(0, count); }

  BUMPFIT_INLINE Value operator[](std::size_t i) const {
    check(i);
    return data_[i];
  }
  BUMPFIT_INLINE void set(std::size_t i, const Value& value) const {
    check(i);
    data_[i] = value;
  }
  /// For an element that only the calling item touches.
  BUMPFIT_INLINE void add(std::size_t i, const Value& value) const {
    Value sum = (*this)[i];
    sum += value;
    set(i, sum);
  }
  /// Replaces element i by combine(element, value). For `scatter` launches, where items collide.
  template <class Combine>
  BUMPFIT_INLINE void update_atomically(std::size_t i, Value value, Combine combine) const {
    check(i);
    data_[i] = combine(data_[i], value);
  }
  /// Adds 1 to an integer. Safe in any launch.
  BUMPFIT_INLINE void count_atomically(std::size_t i) const {
    check(i);
    __atomic_fetch_add(data_ + i, 1, __ATOMIC_RELAXED);
  }

 private:
  BUMPFIT_INLINE void check(std::size_t i) const {
    if (i >= size_) fail_out_of_bounds(i, size_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
};

/// As a parameter: read-only, and convertible from any View<T> since it deduces nothing.
template <class T>
using In = std::type_identity_t<View<const T>>;

}  // namespace bumpfit
