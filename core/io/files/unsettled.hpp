// The refusal of a file that has several readings.
#pragma once

#include <vector>

#include "core/base/errors.hpp"
#include "core/base/point.hpp"

namespace bumpfit {

/// Each is named after the key of a config that chooses the reading.
enum class Setting { kLayout, kBand, kSpacing, kUnits };

struct UnsettledError : InputError {
  template <class... Message>
  explicit UnsettledError(Setting needed, const Message&... message)
      : InputError(message...), setting(needed) {}

  Setting setting;
};

/// Returns the metres of a unit that a file states. Throws UnsettledError if it is unknown.
double stated_metres(std::string_view unit, const std::filesystem::path& file);

/// Tells whether positions in this box could well be degrees, under these heights in metres.
bool look_like_degrees(const Box& box, const std::vector<double>& heights);

}  // namespace bumpfit
