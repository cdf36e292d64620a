// From the words that the library's callers give to the choices that they stand for.
#pragma once

#include <stdexcept>

#include "core/base/text.hpp"
#include "core/field/names.hpp"
#include "kernels/devices.hpp"

namespace bumpfit {

template <class Pairs>
auto named(const Pairs& names, const std::string& what, const std::string& word) {
  if (const auto value = value_in(names, word)) return *value;
  throw std::invalid_argument(what + ": " + unknown_word(word, names));
}

/// It refuses the first name, "auto", which only a whole job can settle.
inline Device device_named(const std::string& word) {
  return named(std::span(kDeviceNames).subspan(1), "device", word);
}

}  // namespace bumpfit
