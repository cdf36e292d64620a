#include "core/geometry/chart.hpp"

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/geometry/disjoint_sets.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/sampling.hpp"
#include "core/geometry/weld.hpp"

namespace bumpfit {
namespace {

struct ChartCorner {
  Index source;
  Point place;
};

using ChartTriangle = std::array<ChartCorner, 3>;

/// place_of(k) gives the place of the part's corner k.
template <class PlaceOf>
std::vector<ChartTriangle> placed_triangles(const Mesh& part, const std::vector<bool>& faces,
                                            std::span<const Index> welded,
                                            const PlaceOf& place_of) {
  std::vector<ChartTriangle> triangles;
  const auto corner = [&](Index k) { return ChartCorner{welded[part.corners[k]], place_of(k)}; };
  for_each_triangle(part, faces, [&](Index, const Triangle& t) {
    triangles.push_back({corner(t[0]), corner(t[1]), corner(t[2])});
  });
  return triangles;
}

double twice_chart_area(const ChartTriangle& t) {
  return cross(t[1].place - t[0].place, t[2].place - t[0].place);
}

/// Joins the corners that have the same source and place, after scaling the places.
Chart joined_chart(std::span<const ChartTriangle> triangles, Point scale) {
  const auto corner = [&](std::size_t k) { return triangles[k / 3][k % 3]; };
  std::vector<Index> vertex_of = first_at_same_place(3 * triangles.size(), [&](Index k) {
    return Vec3{static_cast<double>(corner(k).source), corner(k).place.x, corner(k).place.y};
  });
  Chart chart;
  for (const Index k : number_places(vertex_of)) {
    const Point place{scale.x * corner(k).place.x, scale.y * corner(k).place.y};
    chart.sources.push_back(corner(k).source);
    chart.flat.positions.push_back({place.x, place.y, 0});
    chart.box.include(place);
  }
  for (std::size_t t = 0; t < triangles.size(); ++t) {
    const double area = twice_chart_area(triangles[t]);
    if (area == 0) continue;
    const Index* v = &vertex_of[3 * t];
    chart.flat.add_triangle({v[0], v[area > 0 ? 1 : 2], v[area > 0 ? 2 : 1]});
    chart.is_reversed.push_back(area < 0);
  }
  return chart;
}

}  // namespace

Chart plane_chart(const Mesh& part, const std::vector<bool>& faces, std::span<const Index> welded,
                  Axis up) {
  const auto place_of = [&](Index k) { return plane_point(part.positions[part.corners[k]], up); };
  Chart chart = joined_chart(placed_triangles(part, faces, welded, place_of), {1, 1});
  for (const Vec3& position : part.positions) chart.box.include(plane_point(position, up));
  return chart;
}

Chart cylinder_chart(const Mesh& part, const std::vector<bool>& faces,
                     std::span<const Index> welded, const Cylinder& cylinder) {
  // A corner within this angle of the seam lies on it.
  constexpr double kOnSeam = 1e-7;
  std::vector<ChartTriangle> triangles = placed_triangles(part, faces, welded, [&](Index k) {
    const Vec3& p = part.positions[part.corners[k]];
    const double angle = cylinder.angle_of(p);
    return Point{kPi - std::abs(angle) < kOnSeam ? kPi : angle, cylinder.along(p)};
  });
  std::vector<bool> is_counted(part.positions.size());
  double radii = 0;
  for (std::size_t t = 0, count = triangles.size(); t < count; ++t) {
    Range angles = kEmptyRange;
    for (const ChartCorner& c : triangles[t]) {
      angles.include(c.place.x);
      if (!is_counted[c.source]) radii += length(cylinder.from_axis(part.positions[c.source]));
      is_counted[c.source] = true;
    }
    if (angles.size() <= kPi) continue;
    ChartTriangle beyond = triangles[t];
    for (ChartCorner& c : triangles[t]) c.place.x -= c.place.x > 0 ? 2 * kPi : 0;
    for (ChartCorner& c : beyond) c.place.x += c.place.x > 0 ? 0 : 2 * kPi;
    if (std::ranges::any_of(beyond, [](const ChartCorner& c) { return c.place.x < kPi; }))
      triangles.push_back(beyond);
  }
  const double radius = radii / static_cast<double>(std::ranges::count(is_counted, true));
  Chart chart = joined_chart(triangles, {radius, 1});
  chart.scale = radius;
  chart.period = 2 * kPi * radius;
  chart.box.low.x = std::max(chart.box.low.x, -kPi * radius);
  chart.box.high.x = std::min(chart.box.high.x, kPi * radius);
  return chart;
}

Chart texture_chart(const Mesh& part, const std::vector<bool>& faces,
                    std::span<const Index> welded) {
  const std::vector<ChartTriangle> triangles = placed_triangles(part, faces, welded, [&](Index k) {
    return plane_point(part.textures[part.corner_textures[k]], Axis::kZ);
  });
  double on_part = 0;
  double on_texture = 0;
  for (const ChartTriangle& t : triangles) {
    const Vec3& first = part.positions[t[0].source];
    on_part +=
        length(cross(part.positions[t[1].source] - first, part.positions[t[2].source] - first));
    on_texture += std::abs(twice_chart_area(t));
  }
  const double scale = std::sqrt(on_part / on_texture);
  Chart chart = is_finite(scale) ? joined_chart(triangles, {scale, scale}) : Chart{};
  chart.scale = scale;
  return chart;
}

bool is_mirrored(const Chart& chart, std::size_t triangle, double sign) {
  return chart.is_reversed[triangle] == (sign > 0);
}

void flip_mirrored(Chart& chart, double sign) {
  Mesh& flat = chart.flat;
  DisjointSets islands(flat.positions.size());
  for (std::size_t f = 0; f < flat.face_count(); ++f) {
    for (const Index v : flat.face(f)) islands.join(flat.face(f)[0], v);
  }
  std::vector<double> excess(flat.positions.size());
  std::vector<Range> spans(excess.size(), kEmptyRange);
  for (std::size_t f = 0; f < flat.face_count(); ++f) {
    const Index island = islands.root(flat.face(f)[0]);
    excess[island] += (is_mirrored(chart, f, sign) ? 1 : -1) * area_normal(flat, f)[2];
    for (const Index v : flat.face(f)) spans[island].include(flat.positions[v][0]);
  }
  for (std::size_t f = 0; f < flat.face_count(); ++f) {
    if (excess[islands.root(flat.face(f)[0])] <= 0) continue;
    std::swap(flat.corners[3 * f + 1], flat.corners[3 * f + 2]);
    chart.is_reversed[f] = !chart.is_reversed[f];
  }
  Range along = kEmptyRange;
  for (Index v = 0; v < flat.positions.size(); ++v) {
    const Index island = islands.root(v);
    double& x = flat.positions[v][0];
    if (excess[island] > 0) x = (chart.period > 0 ? 0 : spans[island].low + spans[island].high) - x;
    along.include(x);
  }
  if (chart.period == 0) return;
  chart.box.low.x = std::max(along.low, -chart.period / 2);
  chart.box.high.x = std::min(along.high, chart.period / 2);
}

std::vector<bool> overlapped_triangles(const Chart& chart) {
  // Each triangle gets corners of its own, as high as its number, so the highest shows who is
  // there.
  std::vector<Point> corners;
  std::vector<Point> middles;
  std::vector<double> numbers;
  std::vector<Triangle> triangles;
  for (Index f = 0; f < chart.flat.face_count(); ++f) {
    for (const Index v : chart.flat.face(f))
      corners.push_back(plane_point(chart.flat.positions[v], Axis::kZ));
    triangles.push_back({3 * f, 3 * f + 1, 3 * f + 2});
    middles.push_back(1.0 / 3 *
                      (corners[triangles[f][0]] + corners[triangles[f][1]] + corners.back()));
    numbers.resize(corners.size(), f);
  }
  const std::vector<double> highest = sample_surface(corners, numbers, triangles, middles);
  return by_index(triangles.size(), [&](Index f) { return highest[f] > f + 0.5; });
}

double distortion_of(const Chart& chart, const Mesh& part, std::size_t triangle) {
  const std::span<const Index> v = chart.flat.face(triangle);
  const auto flat = [&](int k) { return chart.flat.positions[v[k]] - chart.flat.positions[v[0]]; };
  const auto real = [&](int k) {
    return part.positions[chart.sources[v[k]]] - part.positions[chart.sources[v[0]]];
  };
  // These are the part's tangents along the chart's axes, whose singular values are the stretches.
  const double area = cross(flat(1), flat(2))[2];
  const Vec3 along_x = 1 / area * (flat(2)[1] * real(1) - flat(1)[1] * real(2));
  const Vec3 along_y = 1 / area * (flat(1)[0] * real(2) - flat(2)[0] * real(1));
  const double mean = (dot(along_x, along_x) + dot(along_y, along_y)) / 2;
  const double spread = std::hypot(dot(along_x, along_x) - mean, dot(along_x, along_y));
  return std::sqrt(std::max(mean + spread, 1 / std::max(mean - spread, 0.0)));
}

}  // namespace bumpfit
