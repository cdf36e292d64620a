// Tables of the words that a config uses for a choice.
#pragma once

#include <array>
#include <optional>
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

template <class Pairs>
constexpr std::optional<typename Pairs::value_type::second_type> value_in(const Pairs& names,
                                                                          std::string_view word) {
  for (const auto& [name, value] : names) {
    if (name == word) return value;
  }
  return std::nullopt;
}

}  // namespace bumpfit
