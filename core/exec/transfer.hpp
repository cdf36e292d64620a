// Moving arrays between the host and any executor.
#pragma once

#include <type_traits>
#include <vector>

#include "core/exec/view.hpp"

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

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  std::vector<To> result;
  result.reserve(values.size());
  for (const From& value : values) result.push_back(static_cast<To>(value));
  return result;
}

}  // namespace bumpfit
