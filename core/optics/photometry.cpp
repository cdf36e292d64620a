#include "core/optics/photometry.hpp"

#include <algorithm>
#include <cmath>

namespace bumpfit {
namespace {

/// Returns the interval of a rising list that holds a value, and how far along it the value lies.
std::pair<std::size_t, double> interval_of(const std::vector<double>& list, double value) {
  const auto above = std::upper_bound(list.begin() + 1, list.end() - 1, value);
  return {above - list.begin() - 1, (value - above[-1]) / (*above - above[-1])};
}

}  // namespace

double Photometry::at(Point angles) const {
  if (angles.x < polar.front() || angles.x > polar.back()) return 0;
  const auto [row, out] = interval_of(polar, angles.x);
  const auto [plane, round] = interval_of(planes, angles.y);
  const std::size_t first = plane * polar.size() + row;
  const std::size_t next = first + polar.size();
  return std::lerp(std::lerp(candela[first], candela[first + 1], out),
                   std::lerp(candela[next], candela[next + 1], out), round);
}

double Photometry::flux() const {
  double sum = 0;
  for (std::size_t plane = 0; plane + 1 < planes.size(); ++plane) {
    const Range turn{std::max(planes[plane], 0.0), std::min(planes[plane + 1], 360.0)};
    for (std::size_t row = 0; turn.size() > 0 && row + 1 < polar.size(); ++row) {
      const double low = polar[row] * kRadiansPerDegree;
      const double high = polar[row + 1] * kRadiansPerDegree;
      const double middle = (turn.low + turn.high) / 2;
      // This is the integral of a linear function times the sine.
      const double mean_cosine = (std::sin(high) - std::sin(low)) / (high - low);
      sum += turn.size() * kRadiansPerDegree *
             (at({polar[row], middle}) * (std::cos(low) - mean_cosine) +
              at({polar[row + 1], middle}) * (mean_cosine - std::cos(high)));
    }
  }
  return sum;
}

LampFrame::LampFrame(const Vec3& axis)
    : axis_(axis),
      first_(unit_or(cross(cross(axis, {1, 0, 0}), axis), {0, 1, 0})),
      second_(cross(first_, axis)) {}

Point LampFrame::angles_of(const Vec3& way) const {
  const double plane = std::atan2(dot(way, second_), dot(way, first_)) / kRadiansPerDegree;
  return {std::acos(std::clamp(dot(way, axis_), -1.0, 1.0)) / kRadiansPerDegree,
          plane < 0 ? plane + 360 : plane};
}

Vec3 LampFrame::way_at(Point angles) const {
  const Point a = kRadiansPerDegree * angles;
  return std::cos(a.x) * axis_ + std::sin(a.x) * (std::cos(a.y) * first_ + std::sin(a.y) * second_);
}

}  // namespace bumpfit
