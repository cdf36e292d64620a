#include "core/geometry/gap_markers.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>

#include "core/base/point.hpp"

namespace bumpfit {
namespace {

/// These are the least 16 or 32-bit integers, floats near their largest, and rows of nines.
bool is_usual_marker(double value) {
  constexpr double kHuge = 1e19;
  if (std::abs(value) > kHuge) return true;
  for (const double least : {double{INT16_MIN}, double{INT32_MIN}}) {
    if (value == least || value == least + 1) return true;
  }
  for (const double power : {1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}) {
    // A height of 999 is common, and so is one a little below any round number.
    if (value == 1 - power || (power > 1e3 && value == power - 1)) return true;
    if (value >= -power && value < 0.11 - power) return value > -power;
  }
  return false;
}

}  // namespace

GapMarkers find_gap_markers(std::span<const double> values) {
  // A usual marker is certain if this share of the others' span lies between it and them. With
  // less than the second share it is one of them.
  constexpr double kCertainGap = 0.25;
  constexpr double kNoGap = 0.05;
  constexpr std::size_t kMostMarkers = 4;
  GapMarkers found;
  const auto range_without = [&](const auto& is_left_out) {
    Range range{kInfinity, -kInfinity};
    for (const double value : values) {
      if (!std::isnan(value) && std::ranges::count(found.certain, value) == 0 &&
          !is_left_out(value))
        range.include(value);
    }
    return range;
  };
  const auto gap = [](double value, Range rest) { return std::abs(value - rest.clamp(value)); };
  const auto whole = [&] { return range_without([](double) { return false; }); };
  Range all = whole();
  while (all.size() > 0 && (is_usual_marker(all.low) || is_usual_marker(all.high)) &&
         found.certain.size() < kMostMarkers) {
    const Range rest = range_without(is_usual_marker);
    if (!(rest.size() >= 0)) break;
    const std::size_t before = found.certain.size();
    for (const double end : {all.low, all.high}) {
      if (gap(end, rest) > kCertainGap * rest.size()) found.certain.push_back(end);
    }
    if (found.certain.size() == before) break;
    all = whole();
  }
  if (!(all.size() > 0)) return found;

  const bool low_repeats = std::ranges::count(values, all.low) > 1;
  const bool high_repeats = std::ranges::count(values, all.high) > 1;
  const Range rest = range_without([&](double value) {
    return (low_repeats && value == all.low) || (high_repeats && value == all.high);
  });
  // A stencil has a few levels, which all repeat. Among them, only a huge value is a marker.
  constexpr double kHugeRatio = 100;
  constexpr std::size_t kMostLevels = 5;
  std::set<double> levels;
  for (auto at = values.begin(); at != values.end() && levels.size() <= kMostLevels; ++at) {
    if (!std::isnan(*at)) levels.insert(*at);
  }
  for (const double end : {all.low, all.high}) {
    const double other = end == all.low ? all.high : all.low;
    const double least_gap = (is_usual_marker(end) ? kNoGap : 1) * rest.size();
    if (levels.size() > kMostLevels ? gap(end, rest) > least_gap
                                    : other != 0 && std::abs(end) > kHugeRatio * std::abs(other))
      found.doubtful.push_back(end);
  }
  return found;
}

}  // namespace bumpfit
