#include "core/optics/light_path.hpp"

#include <cmath>

#include "core/base/groups.hpp"
#include "core/optics/refraction.hpp"

namespace bumpfit {
namespace {

Vec3 upward(Point slant) { return {slant.x, slant.y, 1}; }

/// The tangent inside glass over the tangent outside.
double flattening(double ior, double tangent) {
  return 1 / std::sqrt(ior * ior + (ior * ior - 1) * tangent * tangent);
}

Point landing(const OpticalBench& bench, const Emitter& light, const Vec3& point, Point slope) {
  const Screen& screen = bench.screen;
  const double index = bench.is_mirror ? -1 : bench.ior;
  const Vec3 normal = unit(upward(-1 * slope));
  const Vec3 in = unit(upward(arrival_at(bench, light, point).slant));
  const double cosine = dot(in, normal);
  const double square = 1 - index * index * (1 - cosine * cosine);
  const Vec3 out = index * in + (std::sqrt(std::max(square, 0.0)) - index * cosine) * normal;
  const Vec3 start = point - screen.center;
  const Vec3 hit = start - dot(start, screen.normal) / dot(out, screen.normal) * out;
  return {dot(hit, screen.right), dot(hit, screen.up)};
}

}  // namespace

Arrival arrival_at(const OpticalBench& bench, const Emitter& light, const Vec3& point) {
  const double ior = bench.is_mirror ? 1 : bench.ior;
  if (!light.position) {
    const Point outside = 1 / light.direction[2] * Point{light.direction[0], light.direction[1]};
    return {flattening(ior, length(outside)) * outside, std::abs(light.direction[2])};
  }
  const Vec3 way = point - *light.position;
  const Point sideways{way[0], way[1]};
  const double glass = bench.is_mirror ? 0 : point[2] - bench.underside.value();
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
  const Vec3 in_air{sideways.x / lever, sideways.y / lever, bench.is_mirror ? -1.0 : 1.0};
  return {(bench.is_mirror ? -flat : flat) / lever * sideways,
          bench.light.intensity(1 / secant * in_air) * transmittance(ior * flat, ior).value /
              (secant * secant * secant * lever * reach_slope)};
}

Point entry_point(const OpticalBench& bench, const Vec3& point) {
  const Point above{point[0], point[1]};
  if (!bench.refracts_on_entry()) return above;
  return above - (point[2] - bench.underside.value()) * arrival_at(bench, bench.light, point).slant;
}

void keep_lit_facets(const OpticalBench& bench, Surface& top) {
  if (!bench.window) return;
  std::erase_if(top.triangles, [&](const Triangle& t) {
    const Vec3 middle = 1.0 / 3 * (top.corner(t, 0) + top.corner(t, 1) + top.corner(t, 2));
    return !bench.window->covers(entry_point(bench, middle));
  });
}

bool is_shaded(const OpticalBench& bench, const Vec3& point) {
  const Screen& screen = bench.screen;
  const std::optional<Vec3>& lamp = bench.light.position;
  const Vec3 back = lamp ? *lamp - point : -1 * bench.light.direction;
  const double way = dot(screen.center - point, screen.normal) / dot(back, screen.normal);
  const Vec3 hit = point + way * back - screen.center;
  const Point half = 0.5 * bench.film.size();
  return way > 0 && (!lamp || way < 1) && std::abs(dot(hit, screen.right)) < half.x &&
         std::abs(dot(hit, screen.up)) < half.y;
}

std::optional<Point> aiming_slope(const OpticalBench& bench) {
  const Vec3 in = unit(upward(arrival_at(bench, bench.light, bench.middle).slant));
  const Vec3 out = unit(bench.screen.center - bench.middle);
  const Vec3 normal = bench.is_mirror ? in + out : bench.ior * in - out;
  if (!(out[2] > 0 && normal[2] > 0 && dot(normal, out) > 0)) return std::nullopt;
  return -1 / normal[2] * Point{normal[0], normal[1]};
}

std::vector<Point> source_image(const OpticalBench& bench) {
  if (!bench.light.has_size()) return {Point{}};
  const Point slope = aiming_slope(bench).value_or(Point{});
  return mapped(bench.light.emitters(4096),
                [&](const Emitter& light) { return landing(bench, light, bench.middle, slope); });
}

Point origin_of(const OpticalBench& bench, Point place, Point slope) {
  const auto lands = [&](Point shift) {
    return landing(bench, bench.light, bench.middle + Vec3{shift.x, shift.y, dot(slope, shift)},
                   slope);
  };
  const double step = 0.01 * bench.film.pixel;
  Point shift;
  for (int k = 0; k < 10; ++k) {
    const Point here = lands(shift);
    const Point by_x = lands(shift + Point{step, 0}) - here;
    const Point by_y = lands(shift + Point{0, step}) - here;
    shift = shift +
            step / cross(by_x, by_y) * Point{cross(place - here, by_y), cross(by_x, place - here)};
  }
  return Point{bench.middle[0], bench.middle[1]} + shift;
}

double plate_per_pixel(const OpticalBench& bench, double pixel) {
  const Point slope = aiming_slope(bench).value_or(Point{});
  const Point middle = origin_of(bench, {}, slope);
  return cross(origin_of(bench, {pixel, 0}, slope) - middle,
               origin_of(bench, {0, pixel}, slope) - middle);
}

double blur_width(const OpticalBench& bench) {
  double widest = 0;
  for (const Point p : source_image(bench)) widest = std::max(widest, 2 * length(p));
  return widest;
}

}  // namespace bumpfit
