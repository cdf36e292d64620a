#include "core/losses/caustic/trace.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/losses/trace_facets.hpp"

namespace bumpfit {
namespace {

/// Light as it meets the top.
struct Incoming {
  Vec3 direction;
  double irradiance;  ///< across that direction, in any unit
};

/// The way to the screen of any ray that has one direction.
struct Flight {
  Screen screen;
  double way_per_gap;
  Point drift;

  Flight(const Screen& to, const Vec3& direction)
      : screen(to),
        way_per_gap(-1 / dot(direction, to.normal)),
        drift{dot(direction, to.right), dot(direction, to.up)} {}

  [[nodiscard]] Point landing(const Vec3& start) const {
    const Vec3 from_center = start - screen.center;
    const double way = dot(from_center, screen.normal) * way_per_gap;
    if (!(way > 0)) return {kInfinity, kInfinity};
    return Point{dot(from_center, screen.right), dot(from_center, screen.up)} + way * drift;
  }
};

class Tracer {
 public:
  Tracer(const Surface& surface, const CausticScene& scene)
      : scene_(scene),
        on_target_(scene.target),
        on_wall_(scene.wall),
        underside_(surface.underside.value_or(scene.underside.value_or(0))),
        entrance_(scene.window) {
    if (!entrance_ && scene.refracts_on_entry())
      entrance_ = std::make_shared<Footprint>(surface.points, surface.triangles);
  }

  /// The bins are the pixels, then stray light, then light that is totally reflected. A picture's
  /// bins on the wall come after those, with one more for the light that misses them.
  void operator()(const Vec3& normal, std::span<const Vec3> starts, double share,
                  std::span<double> bins) const {
    const bool rays_differ = scene_.light.position || scene_.light.has_size();
    const std::vector<Emitter> emitters = emitters_for(starts);
    const std::size_t reflected = scene_.target.picture.values.size() + 1;
    // Under parallel light, all of a facet's rays take the same way.
    const std::size_t alike = rays_differ ? 1 : starts.size();
    for (std::size_t k = 0; k < starts.size(); k += alike) {
      const Incoming in = incoming(starts[k], emitters.empty() ? scene_.light : emitters[k]);
      const double facing =
          scene_.is_mirror ? -dot(in.direction, normal) : dot(in.direction, normal);
      if (facing <= 0) continue;
      const double light = share / normal[2] * facing * in.irradiance;
      const std::optional<Vec3> out = outgoing(in.direction, normal);
      const Flight flight(scene_.screen, out.value_or(Vec3{}));
      for (const Vec3& start : starts.subspan(k, alike)) {
        if (!has_entered(start, in.direction)) continue;
        if (!out) {
          bins[reflected] += light;
          continue;
        }
        const Point hit = flight.landing(start);
        bins[on_target_(hit)] += light;
        bins[reflected + 1 + on_wall_(hit)] += light;
      }
    }
  }

 private:
  /// Returns an emitter for each of a facet's rays, or none if the source has no size. They cover
  /// it in an additive recurrence, which the first ray shifts. Drawing all at once is faster.
  [[nodiscard]] std::vector<Emitter> emitters_for(std::span<const Vec3> starts) const {
    if (!scene_.light.has_size()) return {};
    const auto fraction = [](double x) { return x - std::floor(x); };
    const double chance =
        fraction(std::abs(starts[0][0] + kPi * starts[0][1]) / scene_.target.pixel * 7919);
    return by_index(starts.size(), [&](double ray) {
      return scene_.light.emitter_at({fraction(chance + ray * 0.7548776662466927),
                                      fraction(1009 * chance + ray * 0.5698402909980532)});
    });
  }

  [[nodiscard]] Incoming incoming(const Vec3& point, const Emitter& light) const {
    if (light.position && !scene_.is_mirror) return through_underside(point, *light.position);
    const Vec3 way = light.position ? point - *light.position : light.direction;
    if (scene_.is_mirror) return {unit(way), scene_.light.intensity(unit(way)) / dot(way, way)};
    const Point sideways = 1 / scene_.ior * Point{way[0], way[1]};
    const double cosine = std::sqrt(1 - dot(sideways, sideways));
    return {{sideways.x, sideways.y, cosine}, way[2] / cosine};
  }

  /// Fermat's path: Newton's method on the distance from the lamp's foot to the entry.
  [[nodiscard]] Incoming through_underside(const Vec3& point, const Vec3& lamp) const {
    const double ior = scene_.ior;
    const Point sideways{point[0] - lamp[0], point[1] - lamp[1]};
    const double reach = length(sideways);
    const double air = underside_ - lamp[2];
    const double glass = point[2] - underside_;
    double entry = reach * air / (air + glass / ior);
    double in_air = 0;
    double in_glass = 0;
    for (int k = 0; k < 30; ++k) {
      in_air = length(Point{entry, air});
      in_glass = length(Point{reach - entry, glass});
      const double step = (entry / in_air - ior * (reach - entry) / in_glass) /
                          (air * air / (in_air * in_air * in_air) +
                           ior * glass * glass / (in_glass * in_glass * in_glass));
      if (std::abs(step) < 1e-8 * glass) break;
      entry = std::clamp(entry - step, entry / 2, (entry + reach) / 2);
    }
    // The wavefront's two radii of curvature, as distances in air.
    const double stretch = air / in_air / (glass / in_glass);
    const double around = in_air + in_glass / ior;
    const double along = in_air + in_glass / ior * stretch * stretch;
    const Point lean = 1 / (ior * around) * sideways;
    const double intensity = scene_.light.intensity({ior * lean.x, ior * lean.y, air / in_air});
    return {{lean.x, lean.y, glass / in_glass}, intensity * stretch / (around * along)};
  }

  [[nodiscard]] bool has_entered(const Vec3& point, const Vec3& direction) const {
    if (!entrance_) return true;
    const Vec3 entry = point - (point[2] - underside_) / direction[2] * direction;
    return entrance_->covers({entry[0], entry[1]});
  }

  [[nodiscard]] std::optional<Vec3> outgoing(const Vec3& in, const Vec3& normal) const {
    const double cosine = dot(in, normal);
    if (scene_.is_mirror) return in - 2 * cosine * normal;
    const double squared_cosine_out = 1 - scene_.ior * scene_.ior * (1 - cosine * cosine);
    if (squared_cosine_out <= 0) return std::nullopt;
    return scene_.ior * in + (std::sqrt(squared_cosine_out) - scene_.ior * cosine) * normal;
  }

  const CausticScene& scene_;
  PixelFinder on_target_, on_wall_;
  double underside_;
  std::shared_ptr<const Footprint> entrance_;  ///< Without one, all light enters.
};

/// Returns the relative error of some light, and the light where the picture has less than
/// `dark_share` of its peak.
std::pair<double, double> error_and_leak(const PlacedPicture& target, const Raster& wanted,
                                         const Raster& shown, double dark_share) {
  const double dark = dark_share * std::ranges::max(wanted.values);
  double errors = 0;
  double squares = 0;
  double leak = 0;
  for (std::size_t i = 0; i < wanted.values.size(); ++i) {
    const double value = wanted.values[i];
    errors += target.weight(i) * std::pow(shown.values[i] - value, 2);
    squares += target.weight(i) * value * value;
    leak += value < dark ? target.weight(i) * shown.values[i] : 0;
  }
  return {std::sqrt(errors / squares), leak};
}

}  // namespace

TracedLight trace_light(const Surface& surface, const CausticScene& scene, double rays,
                        bool widens) {
  const Tracer tracer(surface, scene);
  TracedLight traced{scene.target.picture, scene.wall.picture};
  const std::size_t pixels = traced.image.values.size();
  std::vector<double> bins =
      trace_facets(surface, rays, pixels + traced.wall.values.size() + 3, std::cref(tracer),
                   widens ? wide_triangles(surface) : std::vector<Triangle>());
  const auto wall_start = bins.begin() + static_cast<std::ptrdiff_t>(pixels) + 2;
  traced.incident = std::accumulate(bins.begin(), wall_start, 0.0);
  for (double& light : bins) light = traced.incident > 0 ? light / traced.incident : 0;
  traced.total_reflection = wall_start[-1];
  traced.image.values.assign(bins.begin(), wall_start - 2);
  traced.wall.values.assign(wall_start, bins.end() - 1);
  return traced;
}

double rays_to_trace(const Surface& surface, const CausticScene& scene, double per_pixel) {
  // The most rays a bin leave 0.001 of noise in a wall error, and the fewest 0.007. Noise adds in
  // squares, and a mesh that gets the fewest has errors many times as large.
  constexpr Range kRaysPerBin{3, 36};
  constexpr double kRaysPerFacet = 18;
  constexpr double kMostRays = 0x1p28;
  // Rays from all over a source are noisier, and need this many a pixel.
  constexpr double kUnderAWideSource = 2048;
  const double rays = std::min(
      (scene.light.has_size() ? kUnderAWideSource : per_pixel) * scene.film.count(), kMostRays);
  const auto bins = static_cast<double>(scene.wall.picture.values.size());
  if (bins == 0) return rays;
  return bins *
         kRaysPerBin.clamp(
             std::max(rays, kRaysPerFacet * static_cast<double>(surface.triangles.size())) / bins);
}

LossCheck light_scores(const CausticScene& scene, const TracedLight& traced) {
  // The wall's two images are blurred alike, so that no design can profit from where the bins lie.
  constexpr double kSigma = 2;
  constexpr double kBlack = 1e-3;
  const std::vector<double>& image = traced.image.values;
  const auto [error, leak] =
      error_and_leak(scene.target, scene.target.picture, traced.image, CausticScene::kDarkShare);
  LossCheck check{{{"relative_error", error},
                   {"efficiency", sum_of(image)},
                   {"dark_leak", leak},
                   {"total_reflection", traced.total_reflection}},
                  traced.image};
  if (traced.wall.values.empty()) return check;
  const auto [wall_error, wall_leak] = error_and_leak(
      scene.wall, blurred(scene.wall.picture, kSigma), blurred(traced.wall, kSigma), kBlack);
  check.scores.insert(check.scores.begin(), {{"wall_error", wall_error}, {"wall_leak", wall_leak}});
  check.fine_image = traced.wall;
  return check;
}

}  // namespace bumpfit
