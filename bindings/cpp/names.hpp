// From the words that the library's callers give to the choices that they stand for.
#pragma once

#include <stdexcept>

#include "core/base/text.hpp"
#include "core/field/names.hpp"
#include "kernels/devices.hpp"

namespace bumpfit {

template <class Value, std::size_t kCount>
Value named(const Names<Value, kCount>& names, const std::string& what, const std::string& word) {
  if (const auto value = value_in(names, word)) return *value;
  throw std::invalid_argument(what + ": " + unknown_word(word, names));
}

inline Device device_named(const std::string& word) {
  constexpr Names<Device, 3> kNames = {
      {{"cpu", Device::kCpu}, {"cuda", Device::kCuda}, {"cuda-emulated", Device::kCudaEmulated}}};
  return named(kNames, "device", word);
}

}  // namespace bumpfit
