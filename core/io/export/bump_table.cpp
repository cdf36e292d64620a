#include "core/io/export/bump_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bumpfit {

void write_bump_table(const Design& design, std::span<const Bump> bumps, OutputFile& out) {
  const bool has_ellipses = std::ranges::any_of(bumps, &Bump::elliptical);
  const bool has_spheres = design.problem.rules().is_cap;
  const bool states_focus = std::ranges::any_of(design.spec.bumps, [&](const BumpSpec& bump) {
    return design.spec.focal_length_of(bump).has_value();
  });
  const double sphere_per_focus =
      design.optics() != nullptr || states_focus ? design.sphere_per_focus() : NAN;
  const bool has_foci = has_spheres && is_finite(sphere_per_focus);
  out.write(fmt::format("x,y,amplitude,radius{}{}{}\n", has_ellipses ? ",radius2,angle" : "",
                        has_spheres ? ",radius_of_curvature" : "",
                        has_foci ? ",focal_length" : ""));
  for (const Bump& bump : bumps) {
    std::string row = fmt::format("{}", bump.center.x);
    const auto add = [&](double value) {
      row += is_finite(value) ? fmt::format(",{}", value) : ",";
    };
    const double sphere = (bump.radius_u * bump.radius_u / bump.amplitude + bump.amplitude) / 2;
    for (const double value : {bump.center.y, bump.amplitude, bump.radius_u}) add(value);
    if (has_ellipses) add(bump.elliptical ? bump.radius_v : NAN);
    if (has_ellipses) add(bump.angle);
    if (has_spheres) add(sphere);
    if (has_foci) add(sphere / sphere_per_focus);
    out.write(row + "\n");
  }
}

}  // namespace bumpfit
