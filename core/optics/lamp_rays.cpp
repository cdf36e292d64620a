#include "core/optics/lamp_rays.hpp"

#include <cmath>
#include <numbers>

#include "core/base/statistics.hpp"

namespace bumpfit {
namespace {

/// Node (i, j) lies at `corner` + `cell` (i - 1, j - 1), on the underside.
struct TopLattice {
  Vec3 corner;
  double cell;
  int columns, rows;

  [[nodiscard]] Point in_cells(Point p) const {
    return 1 / cell * (p - Point{corner[0], corner[1]});
  }
};

/// Nodes beside the surface copy a neighbour, so that the spline is defined up to the rim.
void extend_nodes(std::vector<TopNode>& nodes, int columns) {
  const auto count = static_cast<int>(nodes.size());
  std::vector<int> known;
  for (int i = 0; i < count; ++i) {
    if (!std::isnan(nodes[i].base)) known.push_back(i);
  }
  for (std::size_t k = 0; k < known.size(); ++k) {
    const int i = known[k];
    for (const int next : {i % columns > 0 ? i - 1 : i, (i + 1) % columns > 0 ? i + 1 : i,
                           i - columns, i + columns}) {
      if (next < 0 || next >= count || !std::isnan(nodes[next].base)) continue;
      nodes[next] = nodes[i];
      known.push_back(next);
    }
  }
}

std::vector<TopNode> top_nodes(const MovingSurface& surface, const TopLattice& lattice) {
  // A node this near an edge, as a share of the triangle, lies on it.
  constexpr double kNear = 1e-5;
  std::vector<TopNode> nodes(std::size_t{1} * lattice.columns * lattice.rows, {{}, {}, NAN});
  for (const Triangle& t : surface.triangles) {
    const auto at = [&](int k) { return lattice.in_cells(surface.points[t[k]]) + Point{1, 1}; };
    const std::array p = {at(0), at(1), at(2)};
    const Box box = bounding_box(p);
    for (auto y = static_cast<int>(box.low.y + 1 - kNear); y < box.high.y + kNear; ++y) {
      for (auto x = static_cast<int>(box.low.x + 1 - kNear); x < box.high.x + kNear; ++x) {
        const Point place{1.0 * x, 1.0 * y};
        TopNode node{{}, {}, -lattice.corner[2] / lattice.cell};
        for (int k = 0; k < 3; ++k) {
          const double share = cross(p[(k + 1) % 3] - place, p[(k + 2) % 3] - place) /
                               cross(p[1] - p[0], p[2] - p[0]);
          node.corner[k] = surface.movers[t[k]];
          node.weight[k] = share * surface.displacement / lattice.cell;
          node.base += share > -kNear ? share * surface.heights[t[k]] / lattice.cell : NAN;
        }
        TopNode& held = nodes[y * lattice.columns + x];
        if (!std::isnan(node.base) && !(held.base >= node.base)) held = node;
      }
    }
  }
  extend_nodes(nodes, lattice.columns);
  return nodes;
}

class RayMaker {
 public:
  RayMaker(const OpticalBench& bench, const MovingSurface& surface, const TopLattice& lattice,
           double ceiling)
      : bench_(bench),
        lattice_(lattice),
        ceiling_(ceiling),
        box_(bounding_box(surface.points)),
        walls_(surface.points, surface.triangles) {}

  /// The rays of a point lie on a spiral of their sines, which a film sums with little noise.
  void add(const Vec3& lamp, int count, double turn, int film, std::vector<LampRay>& rays) const {
    const Point foot{lamp[0], lamp[1]};
    const double gap = lattice_.corner[2] - lamp[2];
    const double reach = length(0.5 * box_.size()) + length(box_.middle() - foot);
    const double widest = reach / std::hypot(reach, gap);
    for (int k = 0; k < count; ++k) {
      const double sine = widest * std::sqrt((k + 0.5) / count);
      const double angle = 2 * kPi * (std::numbers::phi * k + turn);
      const Point side = sine * Point{std::cos(angle), std::sin(angle)};
      const double in_air = std::sqrt(1 - sine * sine);
      const double in_glass = std::sqrt(1 - sine * sine / (bench_.ior * bench_.ior));
      const Point entry = foot + gap / in_air * side;
      if (!(bench_.window ? *bench_.window : walls_).covers(entry)) continue;
      const Point slant = 1 / (bench_.ior * in_glass) * side;
      rays.push_back({lattice_.in_cells(entry), slant,
                      widest * widest * bench_.light.intensity({side.x, side.y, in_air}) / in_air *
                          transmittance(in_air / in_glass, bench_.ior).value,
                      headroom(entry, slant), film});
    }
  }

 private:
  [[nodiscard]] double headroom(Point entry, Point slant) const {
    constexpr int kHalvings = 12;
    Range height{0, 2 * ceiling_};
    for (int k = 0; k < kHalvings; ++k) {
      const double middle = (height.low + height.high) / 2;
      (walls_.covers(entry + middle * lattice_.cell * slant) ? height.low : height.high) = middle;
    }
    return height.high;
  }

  const OpticalBench& bench_;
  const TopLattice& lattice_;
  double ceiling_;
  Box box_;
  Footprint walls_;
};

/// Returns places on a source that integrate a disc's low moments exactly: two rings, by Gauss.
std::vector<Vec3> lamp_points(const Light& light) {
  constexpr int kPerRing = 6;
  if (!light.has_size()) return {light.position.value()};
  return by_index(std::size_t{2} * kPerRing, [&](Index k) {
    const double ring = 0.5 + (k % 2 == 0 ? -0.5 : 0.5) * std::numbers::inv_sqrt3;
    return light.emitter_at({ring, 0.5 * k / kPerRing}).position.value();
  });
}

double usual_slant_of(const std::vector<LampRay>& spiral) {
  double flux = 0;
  for (const LampRay& ray : spiral) {
    if (flux += ray.flux; flux > 0.75) return length(ray.slant);
  }
  return 0;
}

}  // namespace

LampRays make_lamp_rays(const OpticalBench& bench, const MovingSurface& surface, int columns,
                        int rows, double spacing) {
  // The spline through this many nodes is as good as the top, even on a dome's flank.
  constexpr double kCells = 128;
  // The outermost three pixels do not count, and two more hold what spills over the edge.
  constexpr int kMargin = 5;
  // With fewer rays a pixel, a design starts to fit their noise.
  constexpr std::array<double, LampRays::kFilms> kRaysPerPixel = {18, 8};
  const Box box = bounding_box(surface.points);
  const double cell = std::max(box.longer_side() / kCells, spacing);
  const TopLattice lattice{{box.low.x, box.low.y, bench.underside.value()},
                           cell,
                           static_cast<int>(box.size().x / cell) + 4,
                           static_cast<int>(box.size().y / cell) + 4};
  const Screen& screen = bench.screen;
  const Point pixel{bench.film.size().x / columns, bench.film.size().y / rows};
  const TransportSetting film{
      columns + 2 * kMargin,         rows + 2 * kMargin,         bench.ior,    0,
      cell / pixel.x * screen.right, cell / pixel.y * screen.up, screen.normal};
  const Vec3 corner = 1 / cell * (lattice.corner - screen.center);
  LampRays result;
  result.setting = {film,
                    {0.5 * (film.columns - 1) + dot(corner, film.right),
                     0.5 * (film.rows - 1) + dot(corner, film.up), dot(corner, film.normal)},
                    lattice.columns,
                    lattice.rows,
                    2 * (bench.middle[2] - lattice.corner[2]) / cell,
                    kMargin};
  result.nodes = top_nodes(surface, lattice);
  // A mesh that holds no node is too thin to be traced in this way.
  if (std::isnan(result.nodes[0].base)) return result;
  result.corners = group_corners(result.nodes, surface.moving_points);
  result.scales = {
      (bench.ior - 1) * bench.distance() * surface.displacement / std::sqrt(pixel.x * pixel.y),
      std::sqrt(surface.area() / (columns * rows))};

  const RayMaker maker(bench, surface, lattice, result.setting.ceiling);
  for (const LampRays::Film which : {LampRays::kWhole, LampRays::kMiddle}) {
    const std::vector<Vec3> points = which == LampRays::kWhole
                                         ? lamp_points(bench.light)
                                         : std::vector{bench.light.position.value()};
    const int count =
        static_cast<int>(kRaysPerPixel[which] * columns * rows) / static_cast<int>(points.size());
    std::vector<LampRay> rays;
    for (double turn = 0; const Vec3& point : points)
      maker.add(point, count, turn += std::numbers::sqrt2, which, rays);
    const double total = sum_of(mapped(rays, &LampRay::flux));
    for (LampRay& ray : rays) ray.flux /= total;
    if (which == LampRays::kMiddle) result.usual_slant = usual_slant_of(rays);
    result.rays.insert(result.rays.end(), rays.begin(), rays.end());
  }
  return result;
}

}  // namespace bumpfit
