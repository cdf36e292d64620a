// Moving arrays between the host and any executor.
#pragma once

#include <span>
#include <type_traits>

#include "core/base/groups.hpp"
#include "core/base/view.hpp"

namespace bumpfit {

template <class Exec, class T>
using Buffer = typename Exec::template Buffer<T>;

template <class T, class Exec>
Buffer<Exec, T> allocate(Exec& exec, std::size_t size) {
  return exec.template allocate<T>(size);
}

template <class T, class Exec>
Buffer<Exec, T> upload(Exec& exec, const std::vector<T>& values) {
  auto buffer = allocate<T>(exec, values.size());
  exec.write(buffer.view(), values.data());
  return buffer;
}

template <class T, class Exec>
std::vector<std::remove_const_t<T>> download(Exec& exec, View<T> view) {
  std::vector<std::remove_const_t<T>> values(view.size());
  exec.read(view, values.data());
  return values;
}

/// Returns a view of a vector on the host.
template <class Vector>
auto view_of(Vector& values) {
  return View<std::remove_reference_t<decltype(*values.data())>>(values.data(), values.size());
}

/// Lets kernels read a vector that outlives this and does not change. Only a GPU needs a copy.
template <class Exec, class T>
class Mirror {
 public:
  Mirror() = default;
  Mirror(Exec& exec, const std::vector<T>& values) : view_(view_of(values)) {
    if constexpr (Exec::kIsHost) return;
    copy_ = upload(exec, values);
    view_ = copy_.view();
  }
  [[nodiscard]] View<const T> view() const { return view_; }

 private:
  Buffer<Exec, T> copy_;
  View<const T> view_;
};

/// A buffer whose size may change. It allocates only to grow beyond its largest size so far.
template <class Exec, class T>
class Array {
 public:
  View<T> view() { return buffer_.view().first(size_); }

  /// Makes room for this many, so that growing to them allocates nothing. It loses the contents.
  void reserve(Exec& exec, std::size_t room) {
    if (room <= buffer_.view().size()) return;
    buffer_ = {};
    buffer_ = allocate<T>(exec, room);
  }

  /// The contents are undefined afterwards.
  void resize(Exec& exec, std::size_t size) {
    reserve(exec, size);
    size_ = size;
  }

  /// The elements beyond `values` become T{}.
  void assign(Exec& exec, std::size_t size, std::span<const T> values) {
    resize(exec, size);
    const std::size_t given = min_of(size, values.size());
    exec.write(view().first(given), values.data());
    exec.fill(view().slice(given, size - given), T{});
  }
  void assign(Exec& exec, const T& only) { assign(exec, 1, {&only, 1}); }

 private:
  Buffer<Exec, T> buffer_;
  std::size_t size_ = 0;
};

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  return mapped(values, [](const From& value) { return static_cast<To>(value); });
}

template <class T>
std::vector<T> converted(std::vector<T>&& values) {
  return std::move(values);
}

}  // namespace bumpfit
