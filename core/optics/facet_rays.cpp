#include "core/optics/facet_rays.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/geometry/corners.hpp"
#include "core/geometry/sampling.hpp"
#include "core/geometry/subdivider.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

/// A ray passes from one pixel to the next over at least this share of one, to have a gradient.
constexpr double kNarrowestRamp = 0.6;

void add_rays(const OpticalBench& bench, const MovingSurface& surface,
              std::span<const Triangle> stencils, FacetRays& result) {
  const Screen& screen = bench.screen;
  // Pieces of this size, along their diagonal, send each pixel about four rays.
  constexpr double kPieceSize = 0.75;
  const Subdivider pieces(surface, kPieceSize * result.scales.cell,
                          kMostPiecesPerPixel * bench.film.count());
  // It is a little wider than the rays lie apart, so that some ray is always on it.
  result.setting.form.ramp =
      std::clamp(1.05 * (pieces.mean_size() / result.scales.cell), kNarrowestRamp, 1.0);
  result.rays.reserve(static_cast<std::size_t>(pieces.count()));
  std::vector<Point> entries;
  double strength = 1;
  double first_strength = 1;
  const auto add = [&](Piece piece) {
    const Vec3 point{piece.middle.x, piece.middle.y, piece.height};
    if (bench.light.position || result.incidence.empty())
      result.incidence.push_back(incidence_at(bench, point, surface.displacement, strength));
    if (result.rays.empty()) first_strength = strength;
    if (bench.refracts_on_entry()) entries.push_back(entry_point(bench, point));
    piece.facet.share *= static_cast<float>(strength / first_strength);
    const Vec3 start = 1 / bench.film.pixel * (point - screen.center);
    result.rays.push_back(
        {piece.facet,
         static_cast<float>(0.5 * (result.setting.columns - 1) + dot(start, screen.right)),
         static_cast<float>(0.5 * (result.setting.rows - 1) + dot(start, screen.up)),
         static_cast<float>(dot(start, screen.normal)), static_cast<float>(piece.barycentric.x),
         static_cast<float>(piece.barycentric.y)});
  };
  pieces.for_each_piece(add, stencils);
  if (!entries.empty()) {
    const std::vector<double> over =
        sample_surface(surface.points, surface.heights, surface.triangles, entries);
    for (std::size_t i = 0; i < over.size(); ++i) {
      if (std::isnan(over[i])) result.rays[i].facet.share = 0;
    }
  }
  double total = 0;
  for (const Ray& ray : result.rays) total += ray.facet.share;
  if (!(total > 0)) result.rays.clear();
  for (Ray& ray : result.rays) ray.facet.share /= static_cast<float>(total);
}

}  // namespace

std::vector<SpreadTap> spread_of(const OpticalBench& bench, double pixel,
                                 const std::vector<double>& smoothing) {
  const std::vector<Point> image = source_image(bench);
  std::map<std::pair<int, int>, double> of_source;
  // Light lies anywhere in its pixel, so a shift by part of one moves that part of it.
  for (const Point place : image) {
    const Point p = 1 / pixel * place;
    for (int k = 0; k < 4; ++k) {
      const int x = static_cast<int>(std::floor(p.x)) + k % 2;
      const int y = static_cast<int>(std::floor(p.y)) + k / 2;
      const double share = (1 - std::abs(p.x - x)) * (1 - std::abs(p.y - y));
      if (share > 0) of_source[{y, x}] += share / static_cast<double>(image.size());
    }
  }
  const int half = static_cast<int>(smoothing.size()) / 2;
  std::map<std::pair<int, int>, double> shares;
  for (const auto& [shift, share] : of_source) {
    for (int y = -half; y <= half; ++y) {
      for (int x = -half; x <= half; ++x)
        shares[{shift.first + y, shift.second + x}] +=
            share * smoothing[y + half] * smoothing[x + half];
    }
  }
  return mapped(shares, [](const auto& tap) {
    return SpreadTap{tap.first.second, tap.first.first, tap.second};
  });
}

int margin_for(const std::vector<SpreadTap>& spread) {
  int reach = 0;
  for (const SpreadTap& tap : spread) reach = std::max({reach, std::abs(tap.x), std::abs(tap.y)});
  return reach + 1;
}

Incidence<float> incidence_at(const OpticalBench& bench, const Vec3& point, double displacement,
                              double& strength) {
  const double step = 1e-3 * displacement;
  const Arrival here = arrival_at(bench, bench.light, point);
  const Arrival above = arrival_at(bench, bench.light, point + Vec3{0, 0, step});
  const double slant = length(above.slant);
  strength = here.strength;
  return {
      {static_cast<float>(here.slant.x), static_cast<float>(here.slant.y)},
      static_cast<float>(slant > 0 ? (length(here.slant) / slant - 1) * displacement / step : 0),
      static_cast<float>((std::sqrt(here.strength / above.strength) - 1) * displacement / step)};
}

TransportSetting setting_of(const OpticalBench& bench, const FilmSize& film, int margin,
                            double displacement) {
  return {film.columns + 2 * margin, film.rows + 2 * margin, bench.is_mirror ? -1 : bench.ior,
          displacement / film.pixel, bench.screen.right,     bench.screen.up,
          bench.screen.normal};
}

RayScales scales_of(const OpticalBench& bench, const TransportSetting& setting, double cell_area) {
  return {std::abs(setting.ior - 1) * bench.distance() * setting.pixels_per_displacement,
          std::sqrt(cell_area)};
}

FacetRays make_facet_rays(const OpticalBench& bench, const MovingSurface& surface,
                          std::span<const Triangle> stencils) {
  FacetRays result;
  result.spread = spread_of(bench, bench.film.pixel, {1});
  result.margin = margin_for(result.spread);
  result.setting = setting_of(bench, bench.film, result.margin, surface.displacement);
  result.scales = scales_of(bench, result.setting, surface.area() / bench.film.count());
  add_rays(bench, surface, stencils, result);
  result.corners = group_corners(result.rays, surface.moving_points);
  return result;
}

}  // namespace bumpfit
