// Points and boxes in the plane of the height field.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "core/base/portable.hpp"

namespace bumpfit {

struct Point {
  double x = 0;
  double y = 0;

  bool operator==(const Point&) const = default;
};

BUMPFIT_INLINE Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
BUMPFIT_INLINE Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
BUMPFIT_INLINE Point operator*(double factor, Point a) { return {factor * a.x, factor * a.y}; }
BUMPFIT_INLINE double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
BUMPFIT_INLINE double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
BUMPFIT_INLINE double length(Point a) { return square_root(dot(a, a)); }

/// Returns x moved by whole periods to within half a period of 0. A period of 0 leaves it.
BUMPFIT_INLINE double wrapped_around(double x, double period) {
  return period > 0 ? x - period * std::floor(x / period + 0.5) : x;
}

using Triangle = std::array<Index, 3>;

/// The result is positive if the triangle runs counter-clockwise.
inline double twice_area(std::span<const Point> points, const Triangle& t) {
  return cross(points[t[1]] - points[t[0]], points[t[2]] - points[t[0]]);
}

/// A box is empty until it includes a point.
struct Box {
  Point low{kInfinity, kInfinity};
  Point high{-kInfinity, -kInfinity};

  BUMPFIT_INLINE void include(Point p) {
    low = {min_of(low.x, p.x), min_of(low.y, p.y)};
    high = {max_of(high.x, p.x), max_of(high.y, p.y)};
  }
  [[nodiscard]] BUMPFIT_INLINE Point middle() const { return 0.5 * (low + high); }
  [[nodiscard]] BUMPFIT_INLINE Point size() const { return high - low; }
  [[nodiscard]] BUMPFIT_INLINE double longer_side() const { return max_of(size().x, size().y); }
};

template <class Points>
Box bounding_box(const Points& points) {
  Box box;
  for (const Point& point : points) box.include(point);
  return box;
}

struct Range {
  double low = -kInfinity;
  double high = kInfinity;

  [[nodiscard]] BUMPFIT_INLINE double clamp(double x) const { return clamped(x, low, high); }
  [[nodiscard]] BUMPFIT_INLINE double size() const { return high - low; }
  /// A NaN is ignored.
  void include(double x) {
    low = std::min(low, x);
    high = std::max(high, x);
  }
};

inline constexpr Range kEmptyRange{kInfinity, -kInfinity};

inline Range range_of(std::span<const double> values) {
  Range range = kEmptyRange;
  for (const double value : values) range.include(value);
  return range;
}

}  // namespace bumpfit
