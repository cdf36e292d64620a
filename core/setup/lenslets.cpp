// Spherical caps that are given by their focal length.
#include <fmt/format.h>

#include <cmath>

#include "core/field/pair.hpp"
#include "core/setup/steps.hpp"

namespace bumpfit {
namespace {

void hold_sphere(Bump& bump, double sphere) {
  if (bump.moves(kAmplitude) && bump.moves(kRadius)) {
    bump.limits.sphere = sphere;
  } else {
    bump.fixed |= kAmplitude | kRadius;
  }
}

}  // namespace

void focus_caps(const Design& design, Field& field) {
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
    if (!design.problem.rules().is_cap) refuse(R"(needs the profile "spherical_cap")");
    Bump& bump = field.bumps[i];
    // A result has both, and keeps its shape whatever becomes of the optics.
    if (given.amplitude) {
      if (bump.amplitude != 0)
        hold_sphere(bump, (bump.radius_u * bump.radius_u / bump.amplitude + bump.amplitude) / 2);
      continue;
    }
    const double sphere = sphere_per_length * *length;
    if (design.problem.shape.reduce != Reduce::kSum &&
        sphere * reduce_sign(design.problem.shape.reduce) < 0) {
      refuse(fmt::format(
          R"(makes a {}, which vanishes under this "reduce"; use "{}", or the other sign)",
          sphere > 0 ? "cap" : "dimple", sphere > 0 ? "max" : "min"));
    }
    if (!given.radius && !design.spec.field.radius)
      bump.radius_u = bump.radius_v = std::min(bump.radius_u, std::abs(sphere));
    if (bump.radius_u > std::abs(sphere))
      refuse(fmt::format(
          "needs a sphere of radius {:.4g}, which is less than the cap's; use a longer one",
          std::abs(sphere)));
    bump.amplitude = cap_height(bump.radius_u, sphere);
    hold_sphere(bump, sphere);
  }
}

}  // namespace bumpfit
