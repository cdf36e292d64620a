#include "core/io/export/optical_instructions.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/optics/material.hpp"

namespace bumpfit {
namespace {

std::string material_of(const OpticalBench& bench) {
  constexpr double kSameMaterial = 0.0101;
  if (bench.is_mirror)
    return "A metal that takes a mirror polish, or any material under a mirror coating.";
  // A material that was named keeps its Abbe number, whatever index its maker states.
  const auto gap = [&](const auto& named) {
    if (bench.abbe) return *bench.abbe == named.second.abbe ? 0.0 : kInfinity;
    return std::abs(named.second.ior - bench.ior);
  };
  const auto nearest = std::ranges::min(kMaterialNames, {}, gap);
  const std::string example =
      gap(nearest) < kSameMaterial
          ? fmt::format(", such as {}",
                        nearest.first == "acrylic" ? "cast acrylic (PMMA)" : nearest.first)
          : "";
  return fmt::format("Clear, with an index of refraction of {}{}.", bench.ior, example);
}

std::string triple(const Vec3& v, Axis up) {
  const Vec3 p = from_upright(v, up);
  return fmt::format("({:.5g}, {:.5g}, {:.5g})", p[0] + 0, p[1] + 0, p[2] + 0);
}

}  // namespace

std::vector<Instruction> optical_instructions(const OpticalBench& bench, double underside, Axis up,
                                              const std::string& units) {
  const Vec3 foot{bench.middle[0], bench.middle[1], underside};
  const auto place = [&](const Vec3& point) {
    const Vec3 way = point - foot;
    const bool is_on_axis = std::hypot(way[0], way[1]) < 1e-6 * length(way);
    return fmt::format("{:.4g}{} from the middle of the flat face, {}", length(way), units,
                       is_on_axis ? "on the part's axis"
                                  : "at " + triple(point, up) + " in the file's coordinates");
  };
  const auto direction = [&](const Vec3& way) { return triple(way, up); };
  const bool is_square_on = std::abs(bench.screen.normal[2]) > 1 - 1e-9;
  std::vector<Instruction> rows = {
      {"Material", material_of(bench)},
      {"Finish", fmt::format("Polish {}, and take off as little as you can. Do not smooth or "
                             "simplify the model: the picture lies in its slopes.{}",
                             bench.is_mirror ? "the shaped face to a mirror" : "both faces clear",
                             bench.refracts_on_entry() ? " Blacken the walls." : "")},
      {"Facing", bench.is_mirror
                     ? "The shaped face looks at the light."
                     : "The flat face looks at the light, and the shaped face at the screen."},
      {"Light", bench.light.describe({units, place, direction})},
      {"Screen",
       fmt::format("{}, {}. The picture is {:.4g} × {:.4g}{}, with its top towards {}.",
                   place(bench.screen.center),
                   is_square_on ? "parallel to that face"
                                : "facing along " + triple(bench.screen.normal, up),
                   bench.film.size().x, bench.film.size().y, units, triple(bench.screen.up, up))}};
  if (const auto& aperture = bench.aperture) {
    const double face = bench.is_mirror ? bench.middle[2] : underside;
    rows.push_back(
        {"Aperture", fmt::format("Cover the face that looks at the light, but for a disc {:.4g}{} "
                                 "wide around {} in the file's coordinates.",
                                 aperture->diameter, units,
                                 triple({aperture->center.x, aperture->center.y, face}, up))});
  }
  return rows;
}

}  // namespace bumpfit
