#include "core/geometry/gap_markers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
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

/// Somebody chose a number such as 0, -1, -8888, 99.9, 1e10 or 65535, and no gauge measured it.
bool looks_typed(double value) {
  std::string digits = fmt::format("{:.3f}", value);
  std::erase_if(digits, [](char c) { return c < '1' || c > '9'; });
  if (digits == "1") return value <= -1 || value >= 1e4;
  return value == 0 || value == INT16_MAX || value == UINT16_MAX ||
         (digits.size() > 1 && std::abs(value) > 9 &&
          digits.find_first_not_of(digits[0]) == std::string::npos);
}

/// Tells whether the samples of this value, which must occur, cover a wide area in one piece.
bool is_ground(const Raster& raster, double value) {
  // An object may cut its ground in pieces, but the dropouts of a scan are smaller than this share.
  constexpr double kLeastShare = 0.05;
  const auto sizes = region_sizes(raster, [value](double own) { return own == value; });
  return static_cast<double>(std::ranges::max(sizes) - 1) >
         kLeastShare * static_cast<double>(raster.values.size());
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
    Range range = kEmptyRange;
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

  // A stencil has a few levels, which all repeat. Among them, only a huge value is a marker.
  constexpr double kHugeRatio = 100;
  constexpr std::size_t kMostLevels = 5;
  // It takes more levels than these to tell that a single sample does not belong.
  constexpr std::size_t kFewLevels = 12;
  std::set<double> levels;
  for (auto at = values.begin(); at != values.end() && levels.size() <= kFewLevels; ++at) {
    if (!std::isnan(*at)) levels.insert(*at);
  }
  const auto is_dropout = [&](double end) {
    if (!looks_typed(end) || std::ranges::count(values, end) > 1) return false;
    const Range others = range_without([&](double value) { return value == end; });
    return gap(end, others) > others.size();
  };
  while (levels.size() > kFewLevels && found.certain.size() < kMostMarkers) {
    const std::array ends = {all.low, all.high};
    const auto* const dropout = std::ranges::find_if(ends, is_dropout);
    if (dropout == ends.end()) break;
    found.certain.push_back(*dropout);
    all = whole();
  }

  const bool low_repeats = std::ranges::count(values, all.low) > 1;
  const bool high_repeats = std::ranges::count(values, all.high) > 1;
  const Range rest = range_without([&](double value) {
    return (low_repeats && value == all.low) || (high_repeats && value == all.high);
  });
  for (const double end : {all.low, all.high}) {
    const double other = end == all.low ? all.high : all.low;
    const double least_gap = (is_usual_marker(end) ? kNoGap : 1) * rest.size();
    if (levels.size() > kMostLevels ? gap(end, rest) > least_gap
                                    : other != 0 && std::abs(end) > kHugeRatio * std::abs(other))
      found.doubtful.push_back(end);
  }
  return found;
}

GapMarkers find_gap_markers(const Raster& raster) {
  const int bits = raster.metadata.picture_bits;
  if (bits > 0 && bits <= 8) return {};
  GapMarkers found = find_gap_markers(raster.values);
  std::erase_if(found.doubtful, [&](double value) {
    return bits > 0 && (value == 0 || value == (1 << bits) - 1) && is_ground(raster, value);
  });
  return found;
}

}  // namespace bumpfit
