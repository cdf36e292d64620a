#include "core/losses/caustic/picture_levels.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/base/groups.hpp"
#include "core/geometry/picture.hpp"
#include "core/losses/caustic/light_path.hpp"
#include "core/losses/caustic/rays.hpp"

namespace bumpfit {
namespace {

/// A pixel is at most half as wide as the smallest feature of the surface, so that the surface
/// cannot ring between pixels.
constexpr double kPixelsPerFeature = 2;
/// A picture of fewer pixels would no longer tell where the light should go.
constexpr std::size_t kCoarsestSide = 16;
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
                  PictureLevel& level) {
  constexpr float kLeastWeight = 1e-5F;
  SparseRows& forward = level.sampling;
  std::vector<Index> node_of;
  for (Index i = 0; i < nodes.size(); ++i) {
    if (std::isnan(nodes[i].height)) continue;
    std::array weights = {1 - nodes[i].second - nodes[i].third, nodes[i].second, nodes[i].third};
    for (float& weight : weights) weight = weight < kLeastWeight ? 0 : weight;
    for (int k = 0; k < 3; ++k) {
      const Index point = surface.movers[surface.triangles[nodes[i].triangle][k]];
      if (weights[k] == 0 || point == MovingSurface::kStill) continue;
      forward.entries.push_back({point, weights[k] / (weights[0] + weights[1] + weights[2])});
      node_of.push_back(i);
    }
    forward.rows.push_back(i);
    forward.first.push_back(static_cast<Index>(forward.entries.size()));
  }
  const Groups by_point = group_by(node_of.size(), surface.moving_points,
                                   [&](std::size_t k) { return forward.entries[k].column; });
  SparseRows& back = level.sampling_transposed;
  for (const Index k : by_point.places)
    back.entries.push_back({node_of[k], forward.entries[k].weight});
  for (Index point = 0; point < surface.moving_points; ++point) {
    if (by_point.first[point + 1] == by_point.first[point]) continue;
    back.rows.push_back(point);
    back.first.push_back(by_point.first[point + 1]);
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
double headroom(const CausticScene& scene, const Footprint& footprint, Vec3 point) {
  // A top that rises by more than this many times the part's thickness is taken to stay lit.
  constexpr double kMostDisplacement = 1;

  // This finds the shadow's edge to a four-thousandth of the thickness.
  constexpr int kBisections = 12;
  const double start = point[2];
  const auto is_lit_at = [&](double height) {
    point[2] = height;
    return footprint.covers(entry_point(scene, point));
  };
  double low = scene.underside.value();
  double high = start + kMostDisplacement * (start - low);
  if (is_lit_at(high)) return kAlwaysLit;
  for (int k = 0; k < kBisections; ++k) {
    const double middle = (low + high) / 2;
    (is_lit_at(middle) ? low : high) = middle;
  }
  return (low + high) / 2 - start;
}

void add_cells(const CausticScene& scene, const MovingSurface& surface, const NodeLattice& lattice,
               double pixel, PictureLevel& level) {
  const GridShape& shape = level.cells;
  const std::vector<NodeSample> nodes = sample_nodes(surface, lattice, shape);
  add_sampling(surface, nodes, level);
  for (std::vector<float>& grid : level.cell_grids) grid.resize(shape.size());
  std::optional<Footprint> footprint;
  if (scene.refracts_on_entry()) footprint.emplace(surface.points, surface.triangles);
  double middle_strength = 1;
  const Incidence<float> at_middle =
      incidence_at(scene, scene.middle, surface.displacement, middle_strength);
  tbb::parallel_for(0, lattice.rows, [&](int y) {
    for (int x = 0; x < lattice.columns; ++x) {
      const auto corner = [&](int dx, int dy) { return nodes[shape.place(x + dx, y + dy)].height; };
      const Point p = lattice.point(x + 0.5, y + 0.5);
      const Vec3 point{p.x, p.y, (corner(0, 0) + corner(1, 0) + corner(0, 1) + corner(1, 1)) / 4};
      if (std::isnan(point[2])) continue;
      double strength = middle_strength;
      const Incidence<float> light =
          scene.light.position ? incidence_at(scene, point, surface.displacement, strength)
                               : at_middle;
      const std::array<double, kConstantGrids> values = {
          strength / middle_strength,
          (point[2] - scene.middle[2]) / pixel,
          (corner(1, 0) - corner(0, 0) + corner(1, 1) - corner(0, 1)) / (2 * lattice.step.x),
          (corner(0, 1) - corner(0, 0) + corner(1, 1) - corner(1, 0)) / (2 * lattice.step.y),
          light.slant.x,
          light.slant.y,
          light.narrowing,
          light.dimming,
          (footprint ? headroom(scene, *footprint, point) : kAlwaysLit) / pixel};
      for (std::size_t k = 0; k < values.size(); ++k)
        level.cell_grids[k][shape.place(x, y)] = static_cast<float>(values[k]);
    }
  });

  std::vector<float>& share = level.cell_grids[0];
  const auto lit = static_cast<double>(std::ranges::count_if(share, [](float s) { return s > 0; }));
  const double total = std::accumulate(share.begin(), share.end(), 0.0);
  level.is_inner.resize(shape.size());
  for (int i = shape.place(0, 0), end = shape.place(0, lattice.rows); i < end && lit > 0; ++i) {
    share[i] *= static_cast<float>(lit / total);
    const int up = shape.stride();
    level.is_inner[i] =
        std::min({share[i], share[i - 1], share[i + 1], share[i - up], share[i + up]}) > 0 ? 1 : 0;
  }
  const bool has_light =
      std::ranges::any_of(level.cell_grids.back(), [](float room) { return room > 0; });
  level.constants.count = has_light ? lit : 0;
  // The shares keep their last row, where there are nodes but no cells.
  for (std::size_t k = 1; k < level.cell_grids.size(); ++k)
    share_rows(shape, lattice.columns, lattice.rows, level.cell_grids[k]);
}

/// Filters a grid along both axes with symmetric taps.
std::vector<float> smoothed(std::vector<float> grid, const GridShape& shape,
                            const std::vector<double>& taps) {
  const int half = static_cast<int>(taps.size()) / 2;
  for (const bool is_across : {true, false}) {
    std::vector<float> result(grid.size());
    tbb::parallel_for(0, shape.rows, [&](int y) {
      for (int k = -half; k <= half; ++k) {
        const int dx = is_across ? k : 0;
        if (y + k - dx < 0 || y + k - dx >= shape.rows) continue;
        for (int x = std::max(-dx, 0); x < std::min(shape.columns - dx, shape.columns); ++x) {
          result[shape.place(x, y)] +=
              static_cast<float>(taps[k + half]) * grid[shape.place(x + dx, y + k - dx)];
        }
      }
    });
    grid = std::move(result);
  }
  return grid;
}

/// The light is filtered by the source's size, and then by `smoothing` along both axes.
std::vector<SpreadTap> filter_of(const CausticScene& scene, double pixel,
                                 const std::vector<double>& smoothing) {
  const int half = static_cast<int>(smoothing.size()) / 2;
  std::map<std::pair<int, int>, double> shares;
  for (const SpreadTap& tap : spread_of(scene, pixel)) {
    for (int y = -half; y <= half; ++y) {
      for (int x = -half; x <= half; ++x)
        shares[{tap.y + y, tap.x + x}] += tap.share * smoothing[y + half] * smoothing[x + half];
    }
  }
  std::vector<SpreadTap> taps;
  taps.reserve(shares.size());
  for (const auto& [shift, share] : shares) taps.push_back({shift.second, shift.first, share});
  return taps;
}

/// The canvas is the picture with a margin, which takes the light that strays.
void add_canvas(const CausticScene& scene, const Raster& picture, double pixel,
                PictureLevel& level) {
  // This is about a Gaussian of one pixel. It hides the beat between rays and pixels.
  const std::vector<double> smoothing = {1 / 16.0, 4 / 16.0, 6 / 16.0, 4 / 16.0, 1 / 16.0};
  // Light where the picture is darker than this share of its peak is wasted.
  constexpr double kBlackShare = 1e-3;
  // The brightest part needs a stretch of mean / peak, and a tenth of that counts as a fold.
  constexpr double kLeastStretchShare = 0.1;
  level.filter = filter_of(scene, pixel, smoothing);
  int reach = 0;
  for (const SpreadTap& tap : level.filter)
    reach = std::max({reach, std::abs(tap.x), std::abs(tap.y)});
  level.inset = reach + 1;
  const int margin = 2 * level.inset + 2;
  const auto columns = static_cast<int>(picture.columns);
  const auto rows = static_cast<int>(picture.rows);
  const GridShape shape = level.canvas =
      GridShape::covering(columns + 2 * margin, rows + 2 * margin, reach + 1);
  level.constants.setting.columns = columns + 2 * margin;
  level.constants.setting.rows = shape.rows;
  level.pixels = static_cast<double>(picture.values.size());

  const double mean =
      std::accumulate(picture.values.begin(), picture.values.end(), 0.0) / level.pixels;
  const auto place = [&](int i) {
    return shape.place(margin + i % columns, margin + rows - 1 - i / columns);
  };
  level.target.resize(shape.size());
  for (int i = 0; i < columns * rows; ++i)
    level.target[place(i)] = static_cast<float>(picture.values[i] / mean);
  // The first filter is what a ray's quadratic B-spline does to a pixel's box.
  level.target =
      smoothed(smoothed(level.target, shape, {1 / 6.0, 4 / 6.0, 1 / 6.0}), shape, smoothing);
  const float peak = std::ranges::max(level.target);
  level.weight = level.is_bright = std::vector<float>(shape.size());
  level.trust.assign(shape.size(), 1);
  const PlacedPicture& wall = scene.wall;
  const std::vector<double> mask =
      wall.weights.empty() ? std::vector(picture.values.size(), 1.0)
                           : resampled({wall.picture.columns, wall.picture.rows, wall.weights},
                                       picture.columns, picture.rows)
                                 .values;
  double squares = 0;
  for (int i = 0; i < columns * rows; ++i) {
    const double value = level.target[place(i)];
    squares += mask[i] * value * value;
    level.trust[place(i)] = static_cast<float>(std::sqrt(mask[i]));
    level.is_bright[place(i)] = value < kBlackShare * peak ? static_cast<float>(1 - mask[i]) : 1;
  }
  // Every pixel counts in the pyramid. Light that vanished at the picture's edge would make the
  // loss very stiff there.
  for (int y = margin - level.inset; y < shape.rows - margin + level.inset; ++y) {
    for (int x = margin - level.inset; x < columns + margin + level.inset; ++x)
      level.weight[shape.place(x, y)] = 1;
  }
  level.scale = 1 / std::sqrt(squares);
  level.fold.least = kLeastStretchShare / peak;
}

PictureLevel make_level(const CausticScene& scene, const MovingSurface& surface,
                        const Raster& picture, double area, double spacing, bool is_finest) {
  // Heavier weights than these cost a photograph its sharpness. A coarse level must be far
  // smoother, or it fits its few pixels with ripples that the finer levels cannot undo.
  constexpr double kFoldWeight = 0.1;
  constexpr double kFinestRoughness = 0.01;
  constexpr double kCoarseRoughness = 1;
  const Screen& screen = scene.screen;
  const double pixel = Box{{}, scene.wall.size()}.longer_side() /
                       static_cast<double>(std::max(picture.columns, picture.rows));
  PictureLevel level;
  Cells<float>& cells = level.constants;
  cells.setting = setting_of(scene, surface.displacement / pixel);
  add_canvas(scene, picture, pixel, level);
  level.lever =
      std::abs(cells.setting.ior - 1) * scene.distance() * cells.setting.pixels_per_displacement;
  level.cell = std::sqrt(area / level.pixels);

  // A mesh that fills little of its box gets larger cells, which bounds the lattice's memory.
  constexpr double kMostCellsPerPixel = 8;
  const Box box = bounding_box(surface.points);
  const NodeLattice lattice(box,
                            std::max(level.cell, std::sqrt(box.size().x * box.size().y /
                                                           (kMostCellsPerPixel * level.pixels))),
                            spacing);
  level.cells = GridShape::covering(lattice.columns + 1, lattice.rows + 1, 1);
  add_cells(scene, surface, lattice, pixel, level);
  const Point first = lattice.point(0.5, 0.5);
  const auto on_screen = [&](const Vec3& way, double x, double y) {
    return std::array{static_cast<float>(x + dot(way, screen.right) / pixel),
                      static_cast<float>(y + dot(way, screen.up) / pixel),
                      static_cast<float>(dot(way, screen.normal) / pixel)};
  };
  cells.first = on_screen(Vec3{first.x, first.y, scene.middle[2]} - screen.center,
                          0.5 * (cells.setting.columns - 1), 0.5 * (cells.setting.rows - 1));
  cells.across = on_screen({lattice.step.x, 0, 0}, 0, 0);
  cells.up = on_screen({0, lattice.step.y, 0}, 0, 0);
  cells.per_displacement = {static_cast<float>(surface.displacement / lattice.step.x),
                            static_cast<float>(surface.displacement / lattice.step.y)};

  const double stretch = std::sqrt(level.pixels / std::max(cells.count, 1.0));
  const Point tilt = aiming_slope(scene).value_or(Point{});
  const Point middle = origin_of(scene, {}, tilt);
  const double turn = cross(origin_of(scene, {pixel, 0}, tilt) - middle,
                            origin_of(scene, {0, pixel}, tilt) - middle);
  level.fold = {level.fold.least * stretch, kFoldWeight / level.pixels, turn < 0 ? -1.0 : 1.0};
  level.roughness = {(is_finest ? kFinestRoughness : kCoarseRoughness) / level.pixels};
  return level;
}

}  // namespace

PictureLevels make_picture_levels(const CausticScene& scene, const MovingSurface& surface,
                                  const Raster& picture, double spacing, bool has_levels) {
  const std::size_t finest = std::max(picture.columns, picture.rows);
  std::vector<std::size_t> sides = {finest};
  while (has_levels && sides.back() >= 2 * kCoarsestSide)
    sides.push_back(divide_up(sides.back(), 2));
  PictureLevels result{std::vector<PictureLevel>(sides.size()),
                       std::max(static_cast<double>(picture.columns) /
                                    static_cast<double>(scene.target.picture.columns),
                                kPixelsPerFeature)};
  const double area = surface.area();
  tbb::parallel_for(std::size_t{0}, sides.size(), [&](std::size_t k) {
    result.levels[k] = make_level(scene, surface, k == 0 ? picture : resampled(picture, sides[k]),
                                  area, spacing, k == 0);
  });
  const auto dark = std::ranges::find(
      result.levels, 0, [](const PictureLevel& level) { return level.constants.count; });
  result.levels.erase(dark, result.levels.end());
  return result;
}

std::size_t PictureLevels::level_for(LossForm form) const {
  // Lattices that were rounded to whole cells still count as the same size.
  constexpr double kSlack = 1.2;
  std::size_t level = 0;
  while (level + 1 < levels.size() &&
         kPixelsPerFeature * levels[level + 1].cell <= kSlack * form.feature_size)
    ++level;
  return level;
}

double PictureLevels::far_weight(LossForm form) const {
  // A coarse level has only to bring the light to its place, so the far terms weigh more there.
  constexpr double kCoarseFarWeight = 0.3;
  if (level_for(form) > 0) return kCoarseFarWeight;
  return CausticForm::far_weight_at(form.relaxation) * oversampling * oversampling;
}

Stiffness PictureLevels::stiffness(LossForm form) const {
  const PictureLevel& level = levels[level_for(form)];
  return CausticForm::stiffness(far_weight(form), level.lever, level.cell);
}

}  // namespace bumpfit
