#include "core/losses/caustic/trace.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/losses/trace_facets.hpp"

namespace bumpfit {
namespace {

/// Light as it meets the top.
struct Incoming {
  Vec3 direction;
  double irradiance;  ///< across that direction, if the underside reflected none
  double passed = 1;  ///< The underside lets this share in.
};

struct Outgoing {
  Vec3 direction;
  double passed = 1;
};

std::shared_ptr<const Footprint> entrance_of(const CausticScene& scene, const Surface& surface) {
  if (scene.window || !scene.refracts_on_entry()) return scene.window;
  return std::make_shared<Footprint>(surface.points, surface.triangles);
}

/// These sums of flux follow the bins of a trace.
enum Tally : std::size_t { kArrived, kEntered, kReflected, kTrapped, kCounted, kTallies };

/// land(way) returns a function for the rays that leave the part along that way. Called with a
/// ray's start, its light and the bins, that adds to the bins and returns whether the ray counts.
/// The light that counts is tallied as it would be without Fresnel's losses.
template <class Land>
class Tracer {
 public:
  /// Traces with different seeds draw their emitters independently.
  Tracer(const Surface& surface, const CausticScene& scene, int seed, const Land& land)
      : scene_(scene),
        underside_(surface.underside.value_or(scene.underside.value_or(0))),
        entrance_(entrance_of(scene, surface)),
        scramble_(seed == 0 ? 7919 : 104729),
        land_(land) {
    if (!scene.light.position && !scene.light.has_size()) beam_ = incoming({}, scene.light);
  }

  void operator()(const Vec3& normal, std::span<const Vec3> starts, double share,
                  std::span<double> bins) const {
    const std::vector<Emitter> emitters = emitters_for(starts);
    // Under parallel light, all of a facet's rays take the same way.
    const std::size_t alike = beam_ ? starts.size() : 1;
    std::array<double, kTallies> tally{};
    for (std::size_t k = 0; k < starts.size(); k += alike) {
      const Incoming in =
          beam_ ? *beam_ : incoming(starts[k], emitters.empty() ? scene_.light : emitters[k]);
      const double facing =
          scene_.is_mirror ? -dot(in.direction, normal) : dot(in.direction, normal);
      if (!(facing > 0)) continue;
      const std::optional<Outgoing> out = outgoing(in.direction, normal);
      const auto land = land_(out ? out->direction : Vec3{});
      const double light = share / normal[2] * facing * in.irradiance;
      const double leaving = out ? light * in.passed * out->passed : 0;
      int arrived = 0;
      int counted = 0;
      for (const Vec3& start : starts.subspan(k, alike)) {
        if (!has_entered(start, in.direction)) continue;
        ++arrived;
        counted += out && land(start, leaving, bins) ? 1 : 0;
      }
      tally[kArrived] += arrived * light;
      tally[kEntered] += arrived * light * in.passed;
      tally[kCounted] += counted * light;
      if (out) continue;
      tally[kReflected] += arrived * light;
      tally[kTrapped] += arrived * light * in.passed;
    }
    for (std::size_t k = 0; k < kTallies; ++k) bins[bins.size() - kTallies + k] += tally[k];
  }

 private:
  /// Returns an emitter for each of a facet's rays, or none if the source has no size. They cover
  /// it in an additive recurrence, which the first ray shifts. Drawing all at once is faster.
  [[nodiscard]] std::vector<Emitter> emitters_for(std::span<const Vec3> starts) const {
    if (!scene_.light.has_size()) return {};
    const auto fraction = [](double x) { return x - std::floor(x); };
    const double chance =
        fraction(std::abs(starts[0][0] + kPi * starts[0][1]) / scene_.target.pixel * scramble_);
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
    return {{sideways.x, sideways.y, cosine},
            way[2] / cosine,
            share_passed(scene_.ior, way[2], cosine)};
  }

  /// The reach is concave in the tangent in air, so Newton's method climbs to it from below.
  [[nodiscard]] Incoming through_underside(const Vec3& point, const Vec3& lamp) const {
    // The error after a step is about its square.
    constexpr double kLastStep = 1e-3;
    const double ior = scene_.ior;
    const Point sideways{point[0] - lamp[0], point[1] - lamp[1]};
    const double reach = length(sideways);
    const double air = underside_ - lamp[2];
    const double glass = std::max(point[2] - underside_, 0.0);
    const auto flattening = [&](double tangent) {
      return 1 / std::sqrt(ior * ior + (ior * ior - 1) * tangent * tangent);
    };
    // Paraxial light and grazing light give two bounds.
    double tangent =
        std::max(reach * ior / (air * ior + glass), (reach - glass * critical_tangent_) / air);
    for (int k = 0; k < 30; ++k) {
      const double flat = flattening(tangent);
      const double step =
          (reach - tangent * (air + glass * flat)) / (air + glass * ior * ior * flat * flat * flat);
      tangent += step;
      if (step <= kLastStep * tangent) break;
    }
    const double secant = std::sqrt(1 + tangent * tangent);
    const double in_air = 1 / secant;
    const double stretch = ior * flattening(tangent);
    const double in_glass = in_air / stretch;
    // The wavefront's two radii of curvature, as distances in air.
    const double through = glass * stretch / ior;
    const double around = secant * (air + through);
    const double along = secant * (air + through * stretch * stretch);
    const Point lean = 1 / (ior * around) * sideways;
    const double intensity = scene_.light.intensity({ior * lean.x, ior * lean.y, in_air});
    return {{lean.x, lean.y, in_glass},
            intensity * stretch / (around * along),
            share_passed(ior, in_air, in_glass)};
  }

  [[nodiscard]] bool has_entered(const Vec3& point, const Vec3& direction) const {
    if (!entrance_) return true;
    const double depth = scene_.is_mirror ? 0 : point[2] - underside_;
    const Vec3 entry = point - depth / direction[2] * direction;
    return entrance_->covers({entry[0], entry[1]});
  }

  [[nodiscard]] std::optional<Outgoing> outgoing(const Vec3& in, const Vec3& normal) const {
    const double cosine = dot(in, normal);
    if (scene_.is_mirror) return Outgoing{in - 2 * cosine * normal};
    const double squared_cosine_out = 1 - scene_.ior * scene_.ior * (1 - cosine * cosine);
    if (squared_cosine_out <= 0) return std::nullopt;
    const double cosine_out = std::sqrt(squared_cosine_out);
    return Outgoing{scene_.ior * in + (cosine_out - scene_.ior * cosine) * normal,
                    share_passed(scene_.ior, cosine_out, cosine)};
  }

  const CausticScene& scene_;
  double underside_;
  std::shared_ptr<const Footprint> entrance_;  ///< Without one, all light enters.
  double scramble_;
  double critical_tangent_ = 1 / std::sqrt(scene_.ior * scene_.ior - 1);
  const Land& land_;
  std::optional<Incoming> beam_;  ///< Parallel light without a size comes in alike everywhere.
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

/// Returns the relative error of some light less its noise, and the light where the picture has
/// less than `dark_share` of its peak.
std::pair<double, double> error_and_leak(const PlacedPicture& target, const Raster& wanted,
                                         const Raster& shown, const Raster& noise,
                                         double dark_share) {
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
  for (std::size_t i = 0; i < noise.values.size(); ++i)
    errors -= target.weight(i) * noise.values[i] * noise.values[i];
  return {std::sqrt(std::max(errors, 0.0) / squares), leak};
}

}  // namespace

double share_passed(double ior, double in_air, double in_glass) {
  const double s = (in_air - ior * in_glass) / (in_air + ior * in_glass);
  const double p = (ior * in_air - in_glass) / (ior * in_air + in_glass);
  return 1 - (s * s + p * p) / 2;
}

CausticScene with_entrance(CausticScene scene, const Surface& surface) {
  scene.window = entrance_of(scene, surface);
  return scene;
}

TracedLight trace_light(const Surface& surface, const CausticScene& scene, double rays,
                        bool widens) {
  // Each image's bins end with one for the light that misses it.
  const std::size_t pixels = scene.target.picture.values.size();
  const std::size_t count = pixels + scene.wall.picture.values.size() + 2;
  const PixelFinder on_target(scene.target);
  const PixelFinder on_wall(scene.wall);
  const auto land = [&](const Vec3& way) {
    return [&, flight = Flight(scene.screen, way)](const Vec3& start, double light,
                                                   std::span<double> bins) {
      const Point hit = flight.landing(start);
      const std::size_t pixel = on_target(hit);
      bins[pixel] += light;
      bins[pixels + 1 + on_wall(hit)] += light;
      return pixel < pixels;
    };
  };
  const int passes = scene.light.has_size() ? 2 : 1;
  const std::vector<Triangle> stencils = widens ? wide_triangles(surface) : std::vector<Triangle>();
  const auto pass = [&](int seed) {
    const Tracer tracer(surface, scene, seed, land);
    return trace_facets(surface, rays / passes, count + kTallies, std::cref(tracer), stencils);
  };
  std::vector<double> sums = pass(0);
  std::vector<double> noise = passes > 1 ? pass(1) : std::vector<double>();
  for (std::size_t i = 0; i < noise.size(); ++i)
    std::tie(sums[i], noise[i]) = std::pair(sums[i] + noise[i], sums[i] - noise[i]);

  const std::span tally = std::span(sums).last(kTallies);
  const double landed = sum_of(std::span(sums).first(pixels));
  const double scale = landed > 0 ? tally[kCounted] / tally[kArrived] / landed : 0;
  const auto part = [&](const std::vector<double>& bins, std::size_t first, const Raster& like) {
    if (bins.empty()) return Raster{};
    return Raster{like.columns, like.rows,
                  by_index(like.values.size(), [&](Index i) { return scale * bins[first + i]; })};
  };
  const double area = surface.area() / passes;
  return {part(sums, 0, scene.target.picture),
          part(sums, pixels + 1, scene.wall.picture),
          part(noise, 0, scene.target.picture),
          part(noise, pixels + 1, scene.wall.picture),
          tally[kArrived] > 0 ? tally[kReflected] / tally[kArrived] : 0,
          area * tally[kArrived],
          area * tally[kEntered],
          area * tally[kTrapped],
          area * landed};
}

Raster trace_directions(const Surface& surface, const CausticScene& scene, double rays,
                        std::size_t side) {
  const double area = surface.area();
  const auto land = [&](const Vec3& way) {
    const auto place = [&](double sine) {
      return floor_within(static_cast<double>(side) * (1 + sine / std::sqrt(1 + way[2])) / 2, 0,
                          static_cast<int>(side) - 1);
    };
    return [pixel = place(way[1]) * side + place(way[0]), scale = way[2] > 0 ? area : 0](
               const Vec3&, double light, std::span<double> bins) {
      bins[pixel] += scale * light;
      return true;
    };
  };
  const Tracer tracer(surface, scene, 0, land);
  Raster flux{side, side, trace_facets(surface, rays, side * side + kTallies, std::cref(tracer))};
  flux.values.resize(side * side);
  return flux;
}

double rays_to_trace(const Surface& surface, const CausticScene& scene, double per_pixel) {
  // The most rays a bin leave 0.001 of noise in a wall error, and the fewest 0.007. Noise adds in
  // squares, and a mesh that gets the fewest has errors many times as large.
  constexpr Range kRaysPerBin{3, 36};
  constexpr double kRaysPerFacet = 18;
  constexpr double kMostRays = 0x1p28;
  // Rays from all over a source are noisier, and need this many a pixel.
  constexpr double kUnderAWideSource = 2048;
  // A patch is judged in coarse bins, on which this many leave 2% of noise to be taken out.
  constexpr double kOnAPatch = 6e6;
  if (scene.is_patch && scene.light.has_size()) return kOnAPatch;
  const double rays = std::min(
      (scene.light.has_size() ? kUnderAWideSource : per_pixel) * scene.film.count(), kMostRays);
  const auto bins = static_cast<double>(scene.wall.picture.values.size());
  if (bins == 0) return rays;
  return bins *
         kRaysPerBin.clamp(
             std::max(rays, kRaysPerFacet * static_cast<double>(surface.triangles.size())) / bins);
}

std::pair<double, double> wall_scores(const CausticScene& scene, const TracedLight& traced) {
  // The wall's two images are blurred alike, so that no design can profit from where the bins lie.
  constexpr double kSigma = 2;
  constexpr double kBlack = 1e-3;
  // Wider bins have done a part of that blur.
  const double fineness = static_cast<double>(std::max(traced.wall.columns, traced.wall.rows)) /
                          CausticScene::kWallBins;
  const double sigma = std::sqrt(std::pow(kSigma * fineness, 2) - (1 - fineness * fineness) / 12);
  return error_and_leak(scene.wall, blurred(scene.wall.picture, sigma), blurred(traced.wall, sigma),
                        blurred(traced.wall_noise, sigma), kBlack);
}

LossCheck light_scores(const CausticScene& scene, const TracedLight& traced) {
  const auto [error, leak] = error_and_leak(scene.target, scene.target.picture, traced.image,
                                            traced.image_noise, CausticScene::kDarkShare);
  LossCheck check{{{"relative_error", error},
                   {"efficiency", sum_of(traced.image.values)},
                   {"dark_leak", leak},
                   {"total_reflection", traced.total_reflection}},
                  traced.image};
  if (traced.wall.values.empty()) return check;
  const auto [wall_error, wall_leak] = wall_scores(scene, traced);
  check.scores.insert(check.scores.begin(), {{"wall_error", wall_error}, {"wall_leak", wall_leak}});
  check.fine_image = traced.wall;
  return check;
}

}  // namespace bumpfit
