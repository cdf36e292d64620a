// Caps that are given by their focal length, and those that cannot exist.
#include <fmt/format.h>

#include <cmath>

#include "core/field/pair.hpp"
#include "core/setup/steps.hpp"

namespace bumpfit {
namespace {

void hold_sphere(Bump& bump, double sphere, const BumpRules& rules) {
  if (bump.moves(kAmplitude) && (bump.moves(kRadius) || rules.moves_conic(bump))) {
    bump.limits.sphere = sphere;
  } else {
    bump.fixed |= kAmplitude | kRadius | (rules.has_conics ? KindSet{kConic} : 0);
  }
}

}  // namespace

std::string why_too_steep(const Bump& cap) {
  if (cap.conic == 0) {
    return fmt::format(
        "a spherical cap is at most a hemisphere, so its amplitude, {}, cannot exceed its radius, "
        "{}",
        cap.amplitude, cap.radius_u);
  }
  return fmt::format(
      "a cap with the conic {} and the radius {} is at most {:.6g} high, so its amplitude cannot "
      "be {}",
      cap.conic, cap.radius_u, cap.radius_u * steepest_cap(cap.conic), cap.amplitude);
}

void focus_caps(const Design& design, Field& field) {
  const BumpRules rules = design.problem.rules();
  const double sphere_per_length = design.sphere_per_focus();
  for (std::size_t i = 0; i < field.bumps.size(); ++i) {
    const BumpSpec& given = design.spec.bumps[i];
    const std::optional<double> length = design.spec.focal_length_of(given);
    if (!length) continue;
    const auto refuse = [&](const std::string& problem) {
      design.spec.fail(fmt::format("{}.focal_length: {}",
                                   given.focal_length ? fmt::format("bumps.{}", i) : "field",
                                   problem));
    };
    if (!rules.is_cap) refuse(R"(needs the profile "spherical_cap" or "conic_cap")");
    Bump& bump = field.bumps[i];
    // A result has both, and keeps its shape whatever becomes of the optics.
    if (given.amplitude) {
      if (bump.amplitude != 0) hold_sphere(bump, radius_of_curvature(bump), rules);
      continue;
    }
    const double sphere = sphere_per_length * *length;
    if (design.problem.shape.reduce != Reduce::kSum &&
        sphere * reduce_sign(design.problem.shape.reduce) < 0) {
      refuse(fmt::format(
          R"(makes a {}, which vanishes under this "reduce"; use "{}", or the other sign)",
          sphere > 0 ? "cap" : "dimple", sphere > 0 ? "max" : "min"));
    }
    const double widest = widest_cap(sphere, bump.conic);
    if (!given.radius && !design.spec.field.radius)
      bump.radius_u = bump.radius_v = std::min(bump.radius_u, widest);
    if (bump.radius_u > widest)
      refuse(
          fmt::format("needs {} of radius {:.4g}, which is less than the cap's; use a longer one",
                      bump.conic == 0 ? "a sphere" : "an ellipsoid", widest));
    bump.amplitude = cap_height(bump.radius_u, sphere, bump.conic);
    hold_sphere(bump, sphere, rules);
  }
}

}  // namespace bumpfit
