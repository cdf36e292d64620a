#include "core/losses/caustic/light_path.hpp"

#include <cmath>

namespace bumpfit {
namespace {

Vec3 upward(Point slant) { return {slant.x, slant.y, 1}; }

/// The tangent inside glass over the tangent outside.
double flattening(double ior, double tangent) {
  return 1 / std::sqrt(ior * ior + (ior * ior - 1) * tangent * tangent);
}

Point landing(const CausticScene& scene, const Light& light, const Vec3& point, Point slope) {
  const Screen& screen = scene.screen;
  const double index = scene.is_mirror ? -1 : scene.ior;
  const Vec3 normal = unit(upward(-1 * slope));
  const Vec3 in = unit(upward(arrival_at(scene, light, point).slant));
  const double cosine = dot(in, normal);
  const double square = 1 - index * index * (1 - cosine * cosine);
  const Vec3 out = index * in + (std::sqrt(std::max(square, 0.0)) - index * cosine) * normal;
  const Vec3 start = point - screen.center;
  const Vec3 hit = start - dot(start, screen.normal) / dot(out, screen.normal) * out;
  return {dot(hit, screen.right), dot(hit, screen.up)};
}

}  // namespace

Arrival arrival_at(const CausticScene& scene, const Light& light, const Vec3& point) {
  const double ior = scene.is_mirror ? 1 : scene.ior;
  if (!light.position) {
    const Point outside = 1 / light.direction[2] * Point{light.direction[0], light.direction[1]};
    return {flattening(ior, length(outside)) * outside, std::abs(light.direction[2])};
  }
  const Vec3 way = point - *light.position;
  const Point sideways{way[0], way[1]};
  const double glass = scene.is_mirror ? 0 : point[2] - scene.underside.value();
  const double air = std::abs(way[2]) - glass;
  // The reach is concave in the tangent in air, so Newton's method climbs to it from 0.
  double tangent = 0;
  double flat = 0;
  double reach_slope = 0;
  for (int k = 0; k < 12; ++k) {
    flat = flattening(ior, tangent);
    reach_slope = air + glass * ior * ior * flat * flat * flat;
    const double step = (length(sideways) - tangent * (air + glass * flat)) / reach_slope;
    if (std::abs(step) < 1e-14) break;
    tangent += step;
  }
  const double lever = air + glass * flat;
  const double secant = std::sqrt(1 + tangent * tangent);
  return {(scene.is_mirror ? -flat : flat) / lever * sideways,
          1 / (secant * secant * secant * lever * reach_slope)};
}

Point entry_point(const CausticScene& scene, const Vec3& point) {
  const Point above{point[0], point[1]};
  if (!scene.refracts_on_entry()) return above;
  return above - (point[2] - scene.underside.value()) * arrival_at(scene, scene.light, point).slant;
}

void keep_lit_facets(const CausticScene& scene, Surface& top) {
  if (!scene.window) return;
  std::erase_if(top.triangles, [&](const Triangle& t) {
    const Vec3 middle = 1.0 / 3 * (top.corner(t, 0) + top.corner(t, 1) + top.corner(t, 2));
    return !scene.window->covers(entry_point(scene, middle));
  });
}

bool is_shaded(const CausticScene& scene, const Vec3& point) {
  const Screen& screen = scene.screen;
  const std::optional<Vec3>& lamp = scene.light.position;
  const Vec3 back = lamp ? *lamp - point : -1 * scene.light.direction;
  const double way = dot(screen.center - point, screen.normal) / dot(back, screen.normal);
  const Vec3 hit = point + way * back - screen.center;
  const Point half = 0.5 * scene.target.size();
  return way > 0 && (!lamp || way < 1) && std::abs(dot(hit, screen.right)) < half.x &&
         std::abs(dot(hit, screen.up)) < half.y;
}

std::vector<Light> source_samples(const Light& light, int count) {
  if (light.radius == 0) return {light};
  const Vec3 first = unit(
      cross(light.direction, std::abs(light.direction[0]) < 0.9 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
  const Vec3 second = cross(light.direction, first);
  std::vector<Light> samples;
  for (int k = 0; k < count; ++k) {
    const double turn = 2 * kPi * std::numbers::phi * k;
    const Vec3 shift = light.radius * std::sqrt((k + 0.5) / count) *
                       (std::cos(turn) * first + std::sin(turn) * second);
    samples.push_back(light.position ? Light{light.direction, *light.position + shift}
                                     : Light{unit(light.direction + shift), {}});
  }
  return samples;
}

std::optional<Point> aiming_slope(const CausticScene& scene) {
  const Vec3 in = unit(upward(arrival_at(scene, scene.light, scene.middle).slant));
  const Vec3 out = unit(scene.screen.center - scene.middle);
  const Vec3 normal = scene.is_mirror ? in + out : scene.ior * in - out;
  if (!(out[2] > 0 && normal[2] > 0 && dot(normal, out) > 0)) return std::nullopt;
  return -1 / normal[2] * Point{normal[0], normal[1]};
}

std::vector<Point> source_image(const CausticScene& scene) {
  const Point slope = aiming_slope(scene).value_or(Point{});
  std::vector<Point> image;
  for (const Light& light : source_samples(scene.light, 4096))
    image.push_back(landing(scene, light, scene.middle, slope));
  return image;
}

Point origin_of(const CausticScene& scene, Point place, Point slope) {
  const auto lands = [&](Point shift) {
    return landing(scene, scene.light, scene.middle + Vec3{shift.x, shift.y, dot(slope, shift)},
                   slope);
  };
  const double step = 0.01 * scene.target.pixel;
  Point shift;
  for (int k = 0; k < 10; ++k) {
    const Point here = lands(shift);
    const Point by_x = lands(shift + Point{step, 0}) - here;
    const Point by_y = lands(shift + Point{0, step}) - here;
    shift = shift +
            step / cross(by_x, by_y) * Point{cross(place - here, by_y), cross(by_x, place - here)};
  }
  return Point{scene.middle[0], scene.middle[1]} + shift;
}

double blur_width(const CausticScene& scene) {
  double widest = 0;
  if (scene.light.radius == 0) return widest;
  for (const Point p : source_image(scene)) widest = std::max(widest, 2 * length(p));
  return widest;
}

}  // namespace bumpfit
