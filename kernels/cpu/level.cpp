#include "kernels/cpu/level.hpp"

#include <algorithm>
#include <cmath>
#include <new>

#include "core/field/profiles.hpp"

namespace bumpfit {
namespace {

int round_up(int count, int step) { return (count + step - 1) / step * step; }

struct Accuracy {
  double reach;        ///< It is in standard deviations.
  double least_sigma;  ///< It is in steps of a level.
};

Accuracy accuracy_for(double amplitude, double tolerance) {
  // Even a faint bump is drawn to 2^-7 of its height, or its gradient would be wrong.
  constexpr int kFewestBits = 7;
  // The reach and the taps are made for this many.
  constexpr int kMostBits = 20;
  // The error of the taps halves whenever a Gaussian gets this many steps wider.
  constexpr double kSigmaPerBit = 0.095;
  const double ratio = std::abs(amplitude) / tolerance;
  if (!(ratio < 1 << (kMostBits - 1))) return {Gaussian::kReach, kLeastSigma};
  const int bits = std::max(std::ilogb(1 + ratio) + 1, kFewestBits);
  return {std::sqrt(2 * std::numbers::ln2 * bits), kLeastSigma - kSigmaPerBit * (kMostBits - bits)};
}

Sampling gaussian_sampling(double squared_step, double amplitude, double tolerance, int levels) {
  const auto [reach, least_sigma] = accuracy_for(amplitude, tolerance);
  const double spare = 1 / (least_sigma * least_sigma * squared_step);
  return {std::clamp(std::ilogb(spare) / 2, 0, levels - 1), reach};
}

}  // namespace

Level::Level(const Lattice& lattice)
    : lattice_(lattice),
      size_{round_up(lattice.columns, kColumnMultiple), round_up(lattice.rows, kRowMultiple)},
      values_(hwy::AllocateAligned<float>((size_.y + kRowMultiple / 2) * stride())) {
  if (!values_) throw std::bad_alloc();
  std::fill(row(0), row(size_.y + kRowMultiple / 2), 0.0F);
}

std::vector<Level> levels_over(Lattice lattice) {
  std::vector<Level> levels;
  levels.emplace_back(lattice);
  while (std::max(lattice.columns, lattice.rows) > kColumnMultiple) {
    lattice = {lattice.point(-2 * kMargin, -2 * kMargin), 2 * lattice.step,
               (lattice.columns + 1) / 2 + kTaps - 1, (lattice.rows + 1) / 2 + kTaps - 1};
    levels.emplace_back(lattice);
  }
  return levels;
}

Stamp stamp_of(const BumpFrame& frame, std::span<const Level> levels, double tolerance,
               const std::optional<TableSampler>& table) {
  const auto per_step = [](Point axis, const Lattice& lattice) {
    return Point{axis.x * lattice.step.x, axis.y * lattice.step.y};
  };
  // This gives the inverse variances of the bump's cuts along a row and along a column.
  const auto sharpness_on = [&](const Level& level) {
    const Point u = per_step(frame.u_axis, level.lattice());
    const Point v = per_step(frame.v_axis, level.lattice());
    return Point{u.x * u.x + v.x * v.x, u.y * u.y + v.y * v.y};
  };
  const Point finest = sharpness_on(levels[0]);
  const double squared_step = std::max(finest.x, finest.y);
  const auto depth = static_cast<int>(levels.size());
  const auto [number, reach] =
      table ? table->sampling_for(squared_step, frame.amplitude, tolerance, depth)
            : gaussian_sampling(squared_step, frame.amplitude, tolerance, depth);
  const Lattice& lattice = levels[number].lattice();
  const Point sharpness = sharpness_on(levels[number]);
  const Point u = per_step(frame.u_axis, lattice);
  const Point v = per_step(frame.v_axis, lattice);
  const Point from_corner = frame.center - lattice.origin;
  const Point center{from_corner.x / lattice.step.x, from_corner.y / lattice.step.y};
  const Point half =
      reach / std::abs(cross(u, v)) * Point{std::sqrt(sharpness.y), std::sqrt(sharpness.x)};
  // A bump so wide that its axes underflow reaches everything.
  const auto first = [](double at, int count) { return floor_within(at + 1, 0, count); };
  const auto end = [](double at, int count) { return count - floor_within(count - at, 0, count); };
  Window window{{first(center.x - half.x, lattice.columns), first(center.y - half.y, lattice.rows)},
                {end(center.x + half.x, lattice.columns), end(center.y + half.y, lattice.rows)}};
  if (!window.is_empty())
    window = {{window.low.x, window.low.y / 2 * 2}, {window.high.x, round_up(window.high.y, 2)}};
  const double variance = 1 / sharpness.y;
  return {center,
          u,
          v,
          window,
          static_cast<float>(sharpness.y),
          static_cast<float>(-(u.x * u.y + v.x * v.y) * variance),
          static_cast<float>(cross(u, v) * variance * cross(u, v) * variance),
          static_cast<float>(reach * reach),
          number,
          static_cast<float>(frame.amplitude),
          frame.elliptical};
}

}  // namespace bumpfit
