// A kernel's window on an array in its executor's memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include "core/base/atomics.hpp"
#include "core/base/memory_monitor.hpp"

namespace bumpfit {

/// Reads and writes are separate calls, so that each can be checked. On the host every access is
/// checked against the bounds.
template <class T>
class View {
 public:
  using Value = std::remove_const_t<T>;

  View() = default;
  BUMPFIT_INLINE View(T* data, std::size_t size) : data_(data), size_(size) {}
  /// Adds const, as a pointer does.
  template <class Mutable>
  requires std::is_same_v<const Mutable, T>
      // NOLINTNEXTLINE(google-explicit-constructor)
      BUMPFIT_INLINE View(const View<Mutable>& other) : data_(other.data()), size_(other.size()) {}

  [[nodiscard]] BUMPFIT_INLINE std::size_t size() const { return size_; }
  /// This bypasses the checks, so it is only for executors and for SIMD loads.
  [[nodiscard]] BUMPFIT_INLINE T* data() const { return data_; }

  [[nodiscard]] BUMPFIT_INLINE View slice(std::size_t first, std::size_t count) const {
    if (count > 0) check(first + count - 1);
    return {data_ + first, count};
  }
  [[nodiscard]] BUMPFIT_INLINE View first(std::size_t count) const { return slice(0, count); }

  BUMPFIT_INLINE Value operator[](std::size_t i) const { return *element(i, Access::kRead); }
  BUMPFIT_INLINE void set(std::size_t i, const Value& value) const {
    *element(i, Access::kWrite) = value;
  }
  /// Only the calling item may touch the element.
  BUMPFIT_INLINE void add(std::size_t i, const Value& value) const {
    Value sum = (*this)[i];
    sum += value;
    set(i, sum);
  }
  /// Only the functions of atomics.hpp may call this.
  [[nodiscard]] BUMPFIT_INLINE T* atomic(std::size_t i) const {
    return element(i, Access::kAtomic);
  }

  /// These two move the first `count` of several neighbours at the price of one check.
  template <std::size_t kCount>
  [[nodiscard]] BUMPFIT_INLINE std::array<Value, kCount> load(std::size_t first,
                                                              std::size_t count = kCount) const {
    check(first + count - 1);
    std::array<Value, kCount> values{};
    if (is_watched()) {
      for (std::size_t k = 0; k < count; ++k) values[k] = (*this)[first + k];
    } else {
      std::memcpy(values.data(), data_ + first, count * sizeof(Value));
    }
    return values;
  }
  template <std::size_t kCount>
  BUMPFIT_INLINE void store(std::size_t first, const std::array<Value, kCount>& values,
                            std::size_t count = kCount) const {
    check(first + count - 1);
    if (!is_watched())
      return void(std::memcpy(data_ + first, values.data(), count * sizeof(Value)));
    for (std::size_t k = 0; k < count; ++k) set(first + k, values[k]);
  }

 private:
  [[nodiscard]] BUMPFIT_INLINE bool is_watched() const {
#if defined(__CUDA_ARCH__)
    return false;
#else
    return __builtin_expect(MemoryMonitor::is_involved(data_), false);
#endif
  }

  BUMPFIT_INLINE void check([[maybe_unused]] std::size_t i) const {
#if !defined(__CUDA_ARCH__)
    if (i >= size_) fail_out_of_bounds(i, size_);
#endif
  }

  [[nodiscard]] BUMPFIT_INLINE T* element(std::size_t i, [[maybe_unused]] Access access) const {
    check(i);
#if !defined(__CUDA_ARCH__)
    if (is_watched()) {
      return static_cast<T*>(MemoryMonitor::watch(data_ + i, access));
    }
#endif
    return data_ + i;
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
};

/// A parameter of this type is read-only, and accepts any View<T> since it deduces nothing.
template <class T>
using In = std::type_identity_t<View<const T>>;

}  // namespace bumpfit
