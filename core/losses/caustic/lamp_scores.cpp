#include "core/losses/caustic/lamp_scores.hpp"

#include <cmath>
#include <numbers>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

/// Returns the area of the part that its aperture leaves open.
double open_area(const Surface& top, const CausticScene& scene) {
  if (!scene.aperture) return top.area();
  double area = 0;
  for (const Triangle& t : top.triangles) {
    const Point middle = 1.0 / 3 * (top.points[t[0]] + top.points[t[1]] + top.points[t[2]]);
    if (scene.aperture->holds(middle)) area += twice_area(top.points, t) / 2;
  }
  return area;
}

/// Returns all the source's flux, which for a beam is what meets the part.
double source_flux(const Surface& top, const CausticScene& scene, double incident) {
  if (scene.light.position) return scene.light.flux;
  if (scene.is_mirror || !(scene.refracts_on_entry() || scene.chamfer_share > 0)) return incident;
  return scene.window ? scene.light.direction[2] * open_area(top, scene) : incident;
}

/// Returns the flux that enters a lens by the scene's window.
double entering_flux(const Surface& top, const CausticScene& scene) {
  // A spiral of this many directions is good to a ten-thousandth.
  constexpr int kDirections = 1 << 17;
  const auto passed = [ior = scene.ior](double cosine) {
    return share_passed(ior, cosine, std::sqrt(1 - (1 - cosine * cosine) / (ior * ior)));
  };
  const Light& light = scene.light;
  if (!light.position)
    return passed(light.direction[2]) * light.direction[2] * open_area(top, scene);
  const double underside = top.underside.value_or(scene.underside.value());
  const Box box = bounding_box(top.points);
  // A prime count keeps the emitters out of step with the spiral.
  const std::vector<Emitter> emitters = light.emitters(251);
  double widest = 0;
  for (const Emitter& emitter : emitters) {
    const Vec3 lamp = emitter.position.value();
    const double reach = length(0.5 * box.size()) + length(box.middle() - Point{lamp[0], lamp[1]});
    widest = std::max(widest, std::atan2(reach, underside - lamp[2]));
  }
  const double cap = 1 - std::cos(widest);
  double sum = 0;
  for (std::size_t k = 0; k < kDirections; ++k) {
    const Vec3 lamp = emitters[k % emitters.size()].position.value();
    const double cosine = 1 - cap * (static_cast<double>(k) + 0.5) / kDirections;
    const double sine = std::sqrt(1 - cosine * cosine);
    const double turn = 2 * kPi * std::numbers::phi * static_cast<double>(k);
    const Vec3 way{sine * std::cos(turn), sine * std::sin(turn), cosine};
    const Vec3 entry = lamp + (underside - lamp[2]) / cosine * way;
    if (scene.window->covers({entry[0], entry[1]})) sum += light.intensity(way) * passed(cosine);
  }
  return 2 * kPi * cap * sum / kDirections;
}

/// Returns the sums of square bins over a wall's inner part. Pixels that fill no bin are left out.
std::vector<double> inner_bins(const Raster& wall) {
  constexpr std::size_t kBinsAcross = 24;
  const auto margin = [](std::size_t count) {
    return static_cast<std::size_t>(
        (1 - CausticScene::kPatchInner) / 2 * static_cast<double>(count) + 1e-6);
  };
  const std::size_t columns = wall.columns - 2 * margin(wall.columns);
  const std::size_t rows = wall.rows - 2 * margin(wall.rows);
  const std::size_t side = std::clamp<std::size_t>(columns / kBinsAcross, 1, rows);
  const std::size_t across = columns / side;
  std::vector<double> bins(across * (rows / side));
  for (std::size_t y = 0; y < rows / side * side; ++y) {
    for (std::size_t x = 0; x < across * side; ++x) {
      bins[y / side * across + x / side] +=
          wall.values[(y + margin(wall.rows)) * wall.columns + x + margin(wall.columns)];
    }
  }
  return bins;
}

double unevenness_of(const TracedLight& traced) {
  const std::vector<double> bins = inner_bins(traced.wall);
  double squares = sum_of_products(bins, bins);
  if (!traced.wall_noise.values.empty()) {
    const std::vector<double> noise = inner_bins(traced.wall_noise);
    squares -= sum_of_products(noise, noise);
  }
  const double mean = mean_of(bins);
  // A patch that stays dark is as uneven as its error is large.
  if (mean == 0) return 1;
  return std::sqrt(std::max(squares / static_cast<double>(bins.size()) / (mean * mean) - 1, 0.0));
}

}  // namespace

void add_lamp_scores(const Surface& top, const CausticScene& scene, const TracedLight& traced,
                     LossCheck& check) {
  const double all = source_flux(top, scene, traced.incident);
  const auto share = [&](double flux) { return all > 0 ? flux / all : 0; };
  const double by_walls =
      scene.refracts_on_entry() ? std::max(entering_flux(top, scene) - traced.entered, 0.0) : 0;
  check.scores.push_back({"lamp_efficiency", share(traced.landed)});
  check.scores.push_back({"stray", share(by_walls + traced.trapped)});
  if (scene.is_patch) check.scores.push_back({"unevenness", unevenness_of(traced)});
  if (!scene.light.lumens || !scene.metres) return;
  const Point size = *scene.metres * scene.film.size();
  check.scores.push_back({"lux", *scene.light.lumens * share(traced.landed) / (size.x * size.y)});
}

Photometry far_field(const Surface& top, const CausticScene& scene) {
  // A pixel is two thirds of a degree wide, and this many rays leave about 1% of noise on a beam.
  constexpr std::size_t kSide = 256;
  constexpr double kRays = 0x1p22;
  constexpr double kSigma = 0.7;
  constexpr double kPlaneStep = 2.5;
  const CausticScene seen = with_entrance(scene, top);
  const Raster flux = blurred(trace_directions(top, seen, kRays, kSide), kSigma);
  // The projection gives each unit of area two steradians.
  const double candela = scene.light.lumens.value_or(kUnstatedLumens) /
                         source_flux(top, seen, trace_light(top, seen, 1).incident) * kSide *
                         kSide / 8;
  Photometry table{by_index(91, [](double k) { return k; }),
                   by_index(static_cast<std::size_t>(360 / kPlaneStep) + 1,
                            [](double k) { return kPlaneStep * k; }),
                   {}};
  const LampFrame frame({0, 0, 1});
  table.candela =
      row_by_row(table.polar.size(), table.planes.size(), [&](double row, double plane) {
        const Vec3 way = frame.way_at({row, kPlaneStep * plane});
        const auto place = [&](double sine) {
          return std::clamp(kSide * (1 + sine / std::sqrt(1 + way[2])) / 2 - 0.5, 0.0,
                            kSide - 1.001);
        };
        const Point p{place(way[0]), place(way[1])};
        const std::size_t i = static_cast<std::size_t>(p.y) * kSide + static_cast<std::size_t>(p.x);
        const auto along = [&](std::size_t k) {
          return std::lerp(flux.values[k], flux.values[k + 1], p.x - std::floor(p.x));
        };
        return candela * std::lerp(along(i), along(i + kSide), p.y - std::floor(p.y));
      });
  return table;
}

}  // namespace bumpfit
