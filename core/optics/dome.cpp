#include "core/optics/dome.hpp"

#include <cmath>

#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

/// Returns the eccentricity that turns a ray from a focus, at the angle `inside` to the axis,
/// towards `wanted`. The normal there lies along the ray less the eccentricity along the axis.
double eccentricity_for(double ior, double inside, double wanted) {
  // A greater turn than this share of the most would lose much light by reflection.
  constexpr double kMostTurn = 0.6;
  const double turn = kMostTurn * std::acos(1 / ior);
  const double out = std::clamp(wanted, inside - turn, inside + turn / 2);
  return std::sin(inside - out) / std::max(ior * std::sin(inside) - std::sin(out), 1e-3);
}

}  // namespace

std::function<double(Point)> dome_over(const OpticalBench& bench, const Box& plate, double slant,
                                       double skirt) {
  // The ray with that slant aims at this share of the picture's half width.
  constexpr double kAim = 0.9;
  // It leaves the dome within this share of the way to the plate's rim.
  constexpr double kRoom = 0.85;
  // Below this slope the flank goes on as a cone, which a spline and a cutter can follow.
  constexpr double kSteepest = 4;
  // The foot is rounded over this share of the lens's thickness.
  constexpr double kFillet = 0.1;
  constexpr Range kEccentricities{-0.6, 0.7};
  const Vec3 lamp = bench.light.position.value();
  const Point foot{lamp[0], lamp[1]};
  const double inside = std::atan(slant);
  const double underside = bench.underside.value();
  const double top = bench.middle[2];
  const auto along = [&](std::size_t axis) {
    const Point size = bench.film.size();
    const double half =
        (std::abs(bench.screen.right[axis]) * size.x + std::abs(bench.screen.up[axis]) * size.y) /
        2;
    return kEccentricities.clamp(
        eccentricity_for(bench.ior, inside, std::atan(kAim * half / bench.distance())));
  };
  const Point eccentricity{along(0), along(1)};

  const double in_air = std::tan(std::asin(bench.ior * std::sin(inside)));
  const double focus = underside - (underside - lamp[2]) * in_air / slant;
  const Point rim = 0.5 * plate.size();
  const Point aside = foot - plate.middle();
  const double room = kRoom * std::min(rim.x - std::abs(aside.x), rim.y - std::abs(aside.y));
  const double least = std::min(eccentricity.x, eccentricity.y);
  const double fitting = room * (1 - least * std::cos(inside)) / ((1 - least) * std::sin(inside));
  const double apex = std::min(top, std::max(focus + fitting, (top + skirt) / 2));

  OpticalBench over_lamp = bench;
  over_lamp.middle = {foot.x, foot.y, top};
  // An ellipsoid that turns about its focus towards the screen is about one that moves and shears.
  const double mean = (eccentricity.x + eccentricity.y) / 2;
  const Point lean = 1 / (1 + mean) * aiming_slope(over_lamp).value_or(Point{});
  const Point middle = foot + (apex - focus) * (1 - mean) * lean;
  const Point tilt = mean * lean;
  return [=](Point place) {
    const Point p = place - middle;
    const double out = length(p);
    const double e = out > 0 ? dot(eccentricity, {p.x * p.x, p.y * p.y}) / (out * out) : 0;
    const double tall = (apex - focus) / (1 + e);
    const double wide = tall * std::sqrt(1 - e * e);
    const double sine = std::min(out / wide, kSteepest / std::hypot(kSteepest, tall / wide));
    const double dome = apex - tall * (1 - std::sqrt(1 - sine * sine)) -
                        kSteepest * (out - sine * wide) + dot(tilt, p);
    return (dome + skirt + std::hypot(dome - skirt, kFillet * (top - underside))) / 2 - top;
  };
}

}  // namespace bumpfit
