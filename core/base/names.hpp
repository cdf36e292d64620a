// Tables of the words that a config uses for a choice.
#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace bumpfit {

template <class Value, std::size_t kCount>
using Names = std::array<std::pair<std::string_view, Value>, kCount>;

inline constexpr Names<char, 2> kDecimalNames = {{{".", '.'}, {",", ','}}};

template <class Pairs, class Wanted>
constexpr std::string_view name_in(const Pairs& names, const Wanted& wanted) {
  for (const auto& [name, value] : names) {
    if (value == wanted) return name;
  }
  return {};
}

}  // namespace bumpfit
