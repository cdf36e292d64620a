#include "core/losses/caustic/trace.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/losses/trace_facets.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

/// Light as it meets the top.
struct Incoming {
  Vec3 direction;
  double irradiance;  ///< across that direction, in any unit
};

class Tracer {
 public:
  Tracer(const Surface& surface, const CausticScene& scene)
      : scene_(scene),
        underside_(surface.underside.value_or(scene.underside.value_or(0))),
        side_(unit(cross(scene.light.direction, {0.6, 0.8, 0}))),
        other_side_(cross(scene.light.direction, side_)) {
    if (scene.refracts_on_entry()) footprint_.emplace(surface.points, surface.triangles);
  }

  /// The bins are the pixels, then stray light, then light that is totally reflected. A picture's
  /// bins on the wall come after those, with one more for the light that misses them.
  void operator()(const Vec3& normal, std::span<const Vec3> starts, double share,
                  std::span<double> bins) const {
    const bool rays_differ = scene_.light.position || scene_.light.radius > 0;
    Incoming in{};
    std::optional<Vec3> out;
    for (std::size_t k = 0; k < starts.size(); ++k) {
      if (k == 0 || rays_differ) {
        in = incoming(starts[k], source_point(k, starts));
        out = outgoing(in.direction, normal);
      }
      const double facing =
          scene_.is_mirror ? -dot(in.direction, normal) : dot(in.direction, normal);
      if (facing <= 0 || !has_entered(starts[k], in.direction)) continue;
      const double light = share / normal[2] * facing * in.irradiance;
      const std::size_t reflected = scene_.target.picture.values.size() + 1;
      if (!out) {
        bins[reflected] += light;
        continue;
      }
      const Point hit = landing(starts[k], *out);
      bins[scene_.target.pixel_at(hit.x, hit.y)] += light;
      bins[reflected + 1 + scene_.wall.pixel_at(hit.x, hit.y)] += light;
    }
  }

 private:
  /// From the source's middle. A facet's rays cover it in a spiral, which its first ray turns.
  [[nodiscard]] Vec3 source_point(std::size_t k, std::span<const Vec3> starts) const {
    if (scene_.light.radius == 0) return {};
    double whole = 0;
    const double chance =
        std::modf(std::abs(starts[0][0] + kPi * starts[0][1]) / scene_.target.pixel * 7919, &whole);
    const auto ray = static_cast<double>(k);
    const double out = std::modf(chance + ray * 0.7548776662466927, &whole);
    const double turn = 2 * kPi * (1009 * chance + ray * 0.5698402909980532);
    return scene_.light.radius * std::sqrt(out) *
           (std::cos(turn) * side_ + std::sin(turn) * other_side_);
  }

  [[nodiscard]] Incoming incoming(const Vec3& point, const Vec3& shift) const {
    const Light& light = scene_.light;
    if (light.position && !scene_.is_mirror)
      return through_underside(point, *light.position + shift);
    const Vec3 way =
        light.position ? point - *light.position - shift : unit(light.direction + shift);
    if (scene_.is_mirror) return {unit(way), 1 / dot(way, way)};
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
    return {{lean.x, lean.y, glass / in_glass}, stretch / (around * along)};
  }

  [[nodiscard]] bool has_entered(const Vec3& point, const Vec3& direction) const {
    if (!footprint_) return true;
    const Vec3 entry = point - (point[2] - underside_) / direction[2] * direction;
    return footprint_->covers({entry[0], entry[1]});
  }

  [[nodiscard]] std::optional<Vec3> outgoing(const Vec3& in, const Vec3& normal) const {
    const double cosine = dot(in, normal);
    if (scene_.is_mirror) return in - 2 * cosine * normal;
    const double squared_cosine_out = 1 - scene_.ior * scene_.ior * (1 - cosine * cosine);
    if (squared_cosine_out <= 0) return std::nullopt;
    return scene_.ior * in + (std::sqrt(squared_cosine_out) - scene_.ior * cosine) * normal;
  }

  [[nodiscard]] Point landing(const Vec3& start, const Vec3& out) const {
    const Screen& screen = scene_.screen;
    const Vec3 from_center = start - screen.center;
    const double way = -dot(from_center, screen.normal) / dot(out, screen.normal);
    if (!(way > 0)) return {kInfinity, kInfinity};
    const Vec3 hit = from_center + way * out;
    return {dot(hit, screen.right), dot(hit, screen.up)};
  }

  const CausticScene& scene_;
  double underside_;
  Vec3 side_, other_side_;  ///< across the light
  std::optional<Footprint> footprint_;
};

/// Both images are blurred alike, so that no design can profit from where the bins lie.
void add_wall_scores(const PlacedPicture& wall, const Raster& light, LossCheck& check) {
  constexpr double kSigma = 2;
  constexpr double kBlack = 1e-3;
  const std::vector<double> wanted = blurred(wall.picture, kSigma).values;
  const std::vector<double> shown = blurred(light, kSigma).values;
  const double black = kBlack * std::ranges::max(wanted);
  double errors = 0;
  double squares = 0;
  double leak = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    errors += wall.weight(i) * std::pow(shown[i] - wanted[i], 2);
    squares += wall.weight(i) * wanted[i] * wanted[i];
    leak += wanted[i] < black ? wall.weight(i) * shown[i] : 0;
  }
  check.scores.insert(check.scores.begin(),
                      {{"wall_error", std::sqrt(errors / squares)}, {"wall_leak", leak}});
  check.fine_image = light;
}

}  // namespace

TracedLight trace_light(const Surface& whole, const CausticScene& scene, double rays, bool widens) {
  std::optional<Surface> windowed;
  if (scene.window) keep_lit_facets(scene, windowed.emplace(whole));
  const Surface& surface = windowed ? *windowed : whole;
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
      (scene.light.radius > 0 ? kUnderAWideSource : per_pixel) * scene.film.count(), kMostRays);
  const auto bins = static_cast<double>(scene.wall.picture.values.size());
  if (bins == 0) return rays;
  return bins *
         kRaysPerBin.clamp(
             std::max(rays, kRaysPerFacet * static_cast<double>(surface.triangles.size())) / bins);
}

LossCheck light_scores(const CausticScene& scene, const TracedLight& traced) {
  const std::vector<double>& target = scene.target.picture.values;
  const std::vector<double>& image = traced.image.values;
  const double dark = CausticScene::kDarkShare * std::ranges::max(target);
  double errors = 0;
  double squares = 0;
  double efficiency = 0;
  double dark_leak = 0;
  for (std::size_t i = 0; i < target.size(); ++i) {
    const double weight = scene.target.weight(i);
    errors += weight * std::pow(image[i] - target[i], 2);
    squares += weight * target[i] * target[i];
    efficiency += image[i];
    dark_leak += target[i] < dark ? weight * image[i] : 0;
  }
  LossCheck check{{{"relative_error", std::sqrt(errors / squares)},
                   {"efficiency", efficiency},
                   {"dark_leak", dark_leak},
                   {"total_reflection", traced.total_reflection}},
                  traced.image};
  if (!traced.wall.values.empty()) add_wall_scores(scene.wall, traced.wall, check);
  return check;
}

}  // namespace bumpfit
