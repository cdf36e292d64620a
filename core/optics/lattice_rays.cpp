#include "core/optics/lattice_rays.hpp"

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/base/statistics.hpp"
#include "core/optics/facet_rays.hpp"
#include "core/optics/light_path.hpp"

namespace bumpfit {
namespace {

/// This headroom is beyond any displacement, and still finite in the kernels' floats.
constexpr double kAlwaysLit = 1e12;

/// The square lattice on which the top is sampled.
struct NodeLattice {
  Point origin, step;
  int columns, rows;  ///< These count the cells.

  /// On a regular mesh the nodes fall on vertices, or divide the edges evenly.
  NodeLattice(const Box& box, double wanted, double spacing) : origin(box.low) {
    constexpr double kSlack = 1.01;
    const double side = wanted * kSlack >= spacing
                            ? spacing * std::floor(kSlack * wanted / spacing)
                            : spacing / std::ceil(spacing / (kSlack * wanted));
    columns = static_cast<int>(std::max(std::round(box.size().x / side), 1.0));
    rows = static_cast<int>(std::max(std::round(box.size().y / side), 1.0));
    step = {box.size().x / columns, box.size().y / rows};
  }
  [[nodiscard]] Point point(double x, double y) const {
    return origin + Point{x * step.x, y * step.y};
  }
};

/// Where a node lies on the surface. Its height is NaN if it lies beside it.
struct NodeSample {
  Index triangle = 0;
  float second = 0;
  float third = 0;
  double height = NAN;
};

std::vector<NodeSample> sample_nodes(const MovingSurface& surface, const NodeLattice& lattice,
                                     const GridShape& shape) {
  // A node this near an edge, as a share of the triangle, lies on it.
  constexpr double kOnEdge = 1e-5;
  std::vector<NodeSample> nodes(shape.size());
  for (Index i = 0; i < surface.triangles.size(); ++i) {
    const Triangle& t = surface.triangles[i];
    const auto corner = [&](int k) {
      const Point p = surface.points[t[k]] - lattice.origin;
      return Point{p.x / lattice.step.x, p.y / lattice.step.y};
    };
    const std::array p = {corner(0), corner(1), corner(2)};
    const Box box = bounding_box(p);
    const double per_area = 1 / cross(p[1] - p[0], p[2] - p[0]);
    const int right = floor_within(box.high.x + kOnEdge, 0, lattice.columns);
    const int top = floor_within(box.high.y + kOnEdge, 0, lattice.rows);
    for (int y = floor_within(box.low.y + 1 - kOnEdge, 0, top + 1); y <= top; ++y) {
      for (int x = floor_within(box.low.x + 1 - kOnEdge, 0, right + 1); x <= right; ++x) {
        const Point from_first = Point{1.0 * x, 1.0 * y} - p[0];
        const double second = cross(from_first, p[2] - p[0]) * per_area;
        const double third = cross(p[1] - p[0], from_first) * per_area;
        if (!(std::min({second, third, 1 - second - third}) > -kOnEdge)) continue;
        const double height = surface.heights[t[0]] * (1 - second - third) +
                              surface.heights[t[1]] * second + surface.heights[t[2]] * third;
        NodeSample& node = nodes[shape.place(x, y)];
        if (!(height <= node.height))
          node = {i, static_cast<float>(second), static_cast<float>(third), height};
      }
    }
  }
  return nodes;
}

void add_sampling(const MovingSurface& surface, const std::vector<NodeSample>& nodes,
                  LatticeRays& rays) {
  constexpr float kLeastWeight = 1e-5F;
  using Entry = SparseRows::Entry;
  std::vector<Entry> entries;
  std::vector<Index> node_of;
  for (Index i = 0; i < nodes.size(); ++i) {
    if (std::isnan(nodes[i].height)) continue;
    std::array weights = {1 - nodes[i].second - nodes[i].third, nodes[i].second, nodes[i].third};
    for (float& weight : weights) weight = weight < kLeastWeight ? 0 : weight;
    const std::size_t first = entries.size();
    for (int k = 0; k < 3; ++k) {
      const Index point = surface.movers[surface.triangles[nodes[i].triangle][k]];
      if (weights[k] == 0 || point == MovingSurface::kStill) continue;
      entries.push_back({point, weights[k] / (weights[0] + weights[1] + weights[2])});
      node_of.push_back(i);
    }
    rays.sampling.append(i, std::span(entries).subspan(first));
  }
  const Groups by_point = group_by(node_of.size(), surface.moving_points,
                                   [&](std::size_t k) { return entries[k].column; });
  const std::vector<Entry> back = mapped(by_point.places, [&](Index k) {
    return Entry{node_of[k], entries[k].weight};
  });
  for (Index point = 0; point < surface.moving_points; ++point) {
    const Index first = by_point.first[point];
    rays.sampling_transposed.append(
        point, std::span(back).subspan(first, by_point.first[point + 1] - first));
  }
}

/// Keeps one row of a grid whose rows are all alike, which then stays in the cache.
void share_rows(const GridShape& shape, int columns, int rows, std::vector<float>& grid) {
  const auto row = [&](int y) { return grid.begin() + shape.place(0, y); };
  for (int y = 1; y < rows; ++y) {
    if (!std::equal(row(0), row(0) + columns, row(y))) return;
  }
  grid = std::vector(row(0), row(0) + shape.columns);
}

/// Returns how far a point of the top can rise before its light misses the underside.
double headroom(const OpticalBench& bench, const Footprint& footprint, Vec3 point) {
  // A top that rises by more than this many times the part's thickness is taken to stay lit.
  constexpr double kMostDisplacement = 1;

  // This finds the shadow's edge to a four-thousandth of the thickness.
  constexpr int kBisections = 12;
  const double start = point[2];
  const auto is_lit_at = [&](double height) {
    point[2] = height;
    return footprint.covers(entry_point(bench, point));
  };
  double low = bench.underside.value();
  double high = start + kMostDisplacement * (start - low);
  if (is_lit_at(high)) return kAlwaysLit;
  for (int k = 0; k < kBisections; ++k) {
    const double middle = (low + high) / 2;
    (is_lit_at(middle) ? low : high) = middle;
  }
  return (low + high) / 2 - start;
}

void add_cells(const OpticalBench& bench, const MovingSurface& surface, const NodeLattice& lattice,
               double pixel, LatticeRays& rays) {
  const GridShape& shape = rays.cells;
  const std::vector<NodeSample> nodes = sample_nodes(surface, lattice, shape);
  add_sampling(surface, nodes, rays);
  for (std::vector<float>& grid : rays.cell_grids) grid.resize(shape.size());
  std::optional<Footprint> footprint;
  if (bench.refracts_on_entry()) footprint.emplace(surface.points, surface.triangles);
  double middle_strength = 1;
  const Incidence<float> at_middle =
      incidence_at(bench, bench.middle, surface.displacement, middle_strength);
  parallel_for(lattice.rows, [&](int y) {
    for (int x = 0; x < lattice.columns; ++x) {
      const auto corner = [&](int dx, int dy) { return nodes[shape.place(x + dx, y + dy)].height; };
      const Point p = lattice.point(x + 0.5, y + 0.5);
      const Vec3 point{p.x, p.y, (corner(0, 0) + corner(1, 0) + corner(0, 1) + corner(1, 1)) / 4};
      if (std::isnan(point[2])) continue;
      double strength = middle_strength;
      const Incidence<float> light =
          bench.light.position ? incidence_at(bench, point, surface.displacement, strength)
                               : at_middle;
      const std::array<double, kConstantGrids> values = {
          strength / middle_strength,
          (point[2] - bench.middle[2]) / pixel,
          (corner(1, 0) - corner(0, 0) + corner(1, 1) - corner(0, 1)) / (2 * lattice.step.x),
          (corner(0, 1) - corner(0, 0) + corner(1, 1) - corner(1, 0)) / (2 * lattice.step.y),
          light.slant.x,
          light.slant.y,
          light.narrowing,
          light.dimming,
          (footprint ? headroom(bench, *footprint, point) : kAlwaysLit) / pixel};
      for (std::size_t k = 0; k < values.size(); ++k)
        rays.cell_grids[k][shape.place(x, y)] = static_cast<float>(values[k]);
    }
  });

  std::vector<float>& share = rays.cell_grids[0];
  const auto lit = static_cast<double>(std::ranges::count_if(share, [](float s) { return s > 0; }));
  const double total = sum_of(share);
  rays.is_inner.resize(shape.size());
  for (int i = shape.place(0, 0), end = shape.place(0, lattice.rows); i < end && lit > 0; ++i) {
    share[i] *= static_cast<float>(lit / total);
    const int up = shape.stride();
    rays.is_inner[i] =
        std::min({share[i], share[i - 1], share[i + 1], share[i - up], share[i + up]}) > 0 ? 1 : 0;
  }
  const bool has_light =
      std::ranges::any_of(rays.cell_grids.back(), [](float room) { return room > 0; });
  rays.constants.count = has_light ? lit : 0;
  // The shares keep their last row, where there are nodes but no cells.
  for (std::size_t k = 1; k < rays.cell_grids.size(); ++k)
    share_rows(shape, lattice.columns, lattice.rows, rays.cell_grids[k]);
}

}  // namespace

void SparseRows::append(Index row, std::span<const Entry> own) {
  // One thread of a GPU takes a whole run.
  constexpr Index kLongestRun = 32;
  if (own.empty()) return;
  if (Run* last = runs.empty() ? nullptr : &runs.back();
      last != nullptr && row == last->row + last->length && last->length < kLongestRun &&
      std::ranges::equal(own, std::span(entries).subspan(last->first), [&](Entry a, Entry b) {
        return a.column == b.column + last->length && a.weight == b.weight;
      })) {
    ++last->length;
    return;
  }
  const auto first = static_cast<Index>(entries.size());
  entries.insert(entries.end(), own.begin(), own.end());
  runs.push_back({row, 1, first, static_cast<Index>(entries.size())});
}

LatticeRays make_lattice_rays(const OpticalBench& bench, const MovingSurface& surface,
                              const FilmSize& size, const std::vector<double>& smoothing,
                              double area, double spacing) {
  const Screen& screen = bench.screen;
  const double pixel = size.pixel;
  LatticeRays rays;
  const std::vector<SpreadTap> spread = spread_of(bench, pixel, smoothing);
  rays.inset = margin_for(spread);
  rays.margin = 2 * rays.inset + 2;
  LatticeCells<float>& cells = rays.constants;
  cells.setting = setting_of(bench, size, rays.margin, surface.displacement);
  rays.film = GridShape::covering(cells.setting.columns, cells.setting.rows, rays.inset);
  rays.filter = mapped(spread, [&](const SpreadTap& tap) {
    return FilterTap{tap.y * rays.film.stride() + tap.x, static_cast<float>(tap.share)};
  });
  rays.scales = scales_of(bench, cells.setting, area / size.count());

  // A mesh that fills little of its box gets larger cells, which bounds the lattice's memory.
  constexpr double kMostCellsPerPixel = 8;
  const Box box = bounding_box(surface.points);
  const NodeLattice lattice(
      box,
      std::max(rays.scales.cell,
               std::sqrt(box.size().x * box.size().y / (kMostCellsPerPixel * size.count()))),
      spacing);
  rays.cells = GridShape::covering(lattice.columns + 1, lattice.rows + 1, 1);
  add_cells(bench, surface, lattice, pixel, rays);
  const Point first = lattice.point(0.5, 0.5);
  const auto on_screen = [&](const Vec3& way, double x, double y) {
    return std::array{static_cast<float>(x + dot(way, screen.right) / pixel),
                      static_cast<float>(y + dot(way, screen.up) / pixel),
                      static_cast<float>(dot(way, screen.normal) / pixel)};
  };
  cells.first = on_screen(Vec3{first.x, first.y, bench.middle[2]} - screen.center,
                          0.5 * (cells.setting.columns - 1), 0.5 * (cells.setting.rows - 1));
  cells.across = on_screen({lattice.step.x, 0, 0}, 0, 0);
  cells.up = on_screen({0, lattice.step.y, 0}, 0, 0);
  cells.per_displacement = {static_cast<float>(surface.displacement / lattice.step.x),
                            static_cast<float>(surface.displacement / lattice.step.y)};

  rays.fold.orientation = plate_per_pixel(bench, pixel) < 0 ? -1 : 1;
  return rays;
}

}  // namespace bumpfit
