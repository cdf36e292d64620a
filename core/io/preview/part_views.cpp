
#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/sampling.hpp"
#include "core/io/preview/panels.hpp"

namespace bumpfit {
namespace {

/// Returns the part as a matte solid, lit from the upper left. It is seen from `towards`.
Raster shaded_view(const Mesh& mesh, std::span<const Triangle> triangles, const Vec3& towards,
                   const Vec3& upward, std::size_t side) {
  // The part fills this share of the picture, and this much light reaches its shadows.
  constexpr double kFill = 0.94;
  constexpr double kAmbient = 0.03;
  // This is the default light of a relief.
  const Vec3 light{-0.5, 0.5, std::sqrt(0.5)};
  const Vec3 right = unit(cross(upward, towards));
  const Vec3 up = cross(towards, right);
  const std::vector<Point> points = mapped(mesh.positions, [&](const Vec3& p) {
    return Point{dot(p, right), dot(p, up)};
  });
  const Box box = bounding_box(points);
  const double pixel = box.longer_side() / kFill / static_cast<double>(side);
  Raster view{side, side, {}};
  view.placement = {box.middle() - 0.5 * pixel * static_cast<double>(side - 1) * Point{1, 1},
                    {pixel, pixel}};
  const std::vector<double> depths =
      sample_surface(points, mapped(mesh.positions, [&](const Vec3& p) { return dot(p, towards); }),
                     triangles, places_of(view));
  view.values.assign(depths.size(), NAN);
  for (std::size_t i = side; i + side < depths.size(); ++i) {
    // The smaller of two steps stays on the same surface, where the other may leap to one behind.
    const auto slope = [&](std::size_t before, std::size_t after) {
      const double a = depths[i] - depths[before];
      const double b = depths[after] - depths[i];
      return (std::abs(a) < std::abs(b) || std::isnan(b) ? a : b) / pixel;
    };
    const double lit = dot(unit({-slope(i - 1, i + 1), -slope(i + side, i - side), 1}), light);
    if (!std::isnan(depths[i])) view.values[i] = kAmbient + (1 - kAmbient) * std::fmax(lit, 0);
  }
  return view;
}

/// Returns the mean of the normals where the part has moved the most.
Vec3 busiest_side(const Wrap& wrap, std::span<const double> heights) {
  const double level = quantile({heights.begin(), heights.end()}, 0.5);
  Vec3 sum{};
  double weights = 0;
  for (std::size_t i = 0; i < heights.size(); ++i) {
    sum = sum + std::abs(heights[i] - level) * wrap.normals[wrap.chart.sources[i]];
    weights += std::abs(heights[i] - level);
  }
  // A design that goes all round has no such side, and its normals nearly cancel.
  constexpr double kLeastAgreement = 0.1;
  if (length(sum) > kLeastAgreement * weights) return unit(sum);
  return from_upright(wrap.chart.period > 0 ? Vec3{1, 0, 0} : Vec3{0, 0, 1}, wrap.up);
}

}  // namespace

std::vector<Panel> part_views(const Design& design, const Mesh& mesh,
                              std::span<const double> heights, double side) {
  // Each pixel is the mean of this many samples along each side.
  constexpr std::size_t kSamples = 2;
  const Wrap& wrap = *design.wrap;
  const bool is_round = wrap.chart.period > 0;
  Vec3 front = busiest_side(wrap, design.domain.by_vertex(heights));
  const Vec3 axis = from_upright({0, 0, 1}, wrap.up);
  if (design.spec.mesh.wrap == WrapKind::kPlane) front = axis;
  // A part that is seen along its axis stands as its plane does.
  const bool is_end_on = std::abs(dot(front, axis)) > (is_round ? 0.99 : std::sqrt(0.5));
  const Vec3 right = unit(cross(is_end_on ? from_upright({0, 1, 0}, wrap.up) : axis, front));
  const Vec3 up = cross(front, right);
  const std::array<std::pair<const char*, Vec3>, 3> views = {
      {{"The part", front},
       {"From the upper right", unit(front + 0.6 * right + 0.45 * up)},
       {"From behind", unit(0.3 * up - front)}}};
  const std::vector<Triangle> triangles = triangles_of(mesh);
  std::vector<Panel> row(views.size());
  parallel_for(views.size(), [&](std::size_t k) {
    row[k] = {Panel::Kind::kLight,
              views[k].first,
              k == 0 ? "true to scale, with no shadows" : "",
              shaded_view(mesh, triangles, views[k].second, up,
                          kSamples * static_cast<std::size_t>(side)),
              {0, 1}};
  });
  return row;
}

}  // namespace bumpfit
