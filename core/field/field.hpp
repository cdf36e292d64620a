// A height field: its fixed shape, and the parameters that are fitted.
#pragma once

#include <vector>

#include "core/field/bump.hpp"
#include "core/field/detail.hpp"
#include "core/field/profiles.hpp"
#include "core/field/stiffness.hpp"

namespace bumpfit {

struct FieldShape {
  ProfileId profile = kProfileId<Gaussian>;
  Reduce reduce = Reduce::kSum;
  std::vector<Cubic<double>> table;  ///< Only the Tabulated profile has one.
  double stretch = 1;                ///< The table ends at this rho.
  DetailLattice detail{};
  double period = 0;  ///< Unless this is 0, the bumps repeat along x, as they do round a cylinder.
  std::vector<double> samples{};  ///< A table that is to be fitted starts from these.

  [[nodiscard]] bool has_conics() const { return profile == kProfileId<ConicCap>; }
  [[nodiscard]] bool is_cap() const { return profile == kProfileId<SphericalCap> || has_conics(); }

  /// The reach is in a frame's (u, v), where the stretch is already divided out.
  [[nodiscard]] double reach() const {
    return Profiles::visit(profile, [](auto p) { return decltype(p)::kReach; });
  }

  /// Returns the profile at this rho, for a flat bump.
  [[nodiscard]] double value_at(double rho) const {
    const ProfileArgs<double> args{0, {table.data(), table.size()}};
    const double q = (rho / stretch) * (rho / stretch);
    return Profiles::visit(profile, [&](auto p) { return profile_value<decltype(p)>(q, args); });
  }

  /// Returns the rho at which the profile has first fallen to half of its peak.
  [[nodiscard]] double half_width() const {
    constexpr int kSamples = 1000;
    const double step = min_of(reach(), 2.0) * stretch / kSamples;
    int peak = 0;
    for (int i = 0; i < kSamples; ++i) {
      if (absolute(value_at(i * step)) > absolute(value_at(peak * step))) peak = i;
    }
    const double top = value_at(peak * step);
    int half = peak + 1;
    while (half < kSamples && value_at(half * step) / top > 0.5) ++half;
    return half * step;
  }

  /// Returns whether bumps leave kinks in the surface: where they meet, or at their tips or rims.
  [[nodiscard]] bool has_creases() const {
    // Over the first share of its half width, a smooth profile falls by less than the second share
    // of its peak.
    constexpr double kStep = 1e-3;
    constexpr double kMostFall = 2e-5;
    const double step = kStep * half_width();
    const double end = min_of(reach(), 1e3) * stretch;
    const auto is_steep = [&](double from, double to) {
      return absolute(value_at(from) - value_at(to)) > kMostFall * absolute(peak());
    };
    return reduce != Reduce::kSum || is_steep(0, step) || is_steep(end - step, end + step);
  }

  /// The peak keeps its sign. A ring's lies away from its middle.
  [[nodiscard]] double peak() const {
    const double middle = value_at(0);
    const double half = value_at(half_width());
    return absolute(middle) >= absolute(half) ? middle : 2 * half;
  }
};

/// How new bumps are placed.
enum class Layout { kAdaptive, kGrid, kHex, kPoisson };

/// Everything about a field but its parameters.
struct FieldModel {
  std::vector<Point> points;  ///< They are given from scales.origin, and are fastest in tile_order.
  Scales scales;
  FieldShape shape;
  Bounds bounds;
  /// A GPU makes room for this many at once, as growth will need them.
  std::size_t room_for_bumps = 0;
  /// Each point takes this share of the field's height. It is empty if all take the whole.
  std::vector<float> fade{};

  [[nodiscard]] BumpRules rules() const {
    return {scales, bounds, shape.stretch, shape.is_cap(), shape.period, shape.has_conics()};
  }

  [[nodiscard]] StepRules step_rules(const Stiffness& stiffness) const {
    constexpr double kGaussianHalfWidth = 1.1774;
    const Box extent = bounding_box(points);
    // Points on a line count as a strip.
    const double area = max_of(extent.size().x * extent.size().y,
                               scales.length * scales.length / static_cast<double>(points.size()));
    return {rules(),
            stiffness,
            shape.half_width() / kGaussianHalfWidth,
            shape.reduce == Reduce::kSum && !rules().is_cap,
            extent,
            area};
  }
};

/// The parameters of a field.
struct Field {
  std::vector<Bump> bumps;
  Plane plane;
  std::vector<double> detail{};  ///< These are the amplitudes of the lattice, or none if all are 0.
  std::vector<double> table{};   ///< Unless it is empty, these samples replace the shape's table.

  bool operator==(const Field&) const = default;
};

}  // namespace bumpfit
