// The kernels that render a picture's caustic, and take its gradient back to the surface.
//
// The top is sampled on a square lattice. Each cell sends one ray, which a quadratic B-spline
// spreads over 3 x 3 pixels. Where the rays of neighbouring cells land far apart, a cell's light is
// shared among a row of rays that fills the gap. Lengths are in pixels.
#pragma once

#include "core/optics/facet_kernels.hpp"
#include "core/optics/grid.hpp"

namespace bumpfit {

/// The cells of the lattice, as they are at displacement 0.
template <class Real>
struct LatticeCells {
  TransportSetting setting;
  /// Cell (i, j) of a level plate starts at first + i across + j up, in the terms of Beam.
  std::array<float, 3> first, across, up;
  Slope<float> per_displacement;  ///< This is the slope when one side of a cell rises by 1.
  double count;                   ///< The shares sum to this.
  GridView<const float> share, height, slope_x, slope_y, slant_x, slant_y, narrowing, dimming;
  /// A cell that rises by more than this is in shadow, since its light would have to enter beside
  /// the underside.
  GridView<const float> headroom;
  GridView<Real> nodes;

  /// The shadow sets in over this many pixels of height, which moves its edge by about a cell.
  static constexpr double kShadowRamp = 4;

  /// Returns how much of the cell is lit, from 0 to 1.
  template <class At, class T>
  [[nodiscard]] BUMPFIT_INLINE T lit(const At& at, T displacement) const {
    const T room = mul_add(T(-setting.pixels_per_displacement), displacement, at.get(headroom));
    return clamped(mul_add(T(1 / kShadowRamp), room, T(0.5)), T(0), T(1));
  }

  template <class At, class T = typename At::Number>
  [[nodiscard]] BUMPFIT_INLINE Beam<T> beam(const At& at) const {
    const T corner = at.get(nodes);
    const T right = at.get(nodes, 1, 0) - corner;
    const T above = at.get(nodes, 0, 1) - corner;
    const T beyond = at.get(nodes, 1, 1) - corner;
    const T z = at.get(height);
    return {start(at, 0, z * T(setting.right[2])),
            start(at, 1, z * T(setting.up[2])),
            start(at, 2, z * T(setting.normal[2])),
            mul_add(T(0.25), right + above + beyond, corner),
            at.get(share),
            {mul_add(T(per_displacement.x / 2), right + (beyond - above), at.get(slope_x)),
             mul_add(T(per_displacement.y / 2), above + (beyond - right), at.get(slope_y))},
            {{at.get(slant_x), at.get(slant_y)}, at.get(narrowing), at.get(dimming)}};
  }

  template <class At, class T>
  [[nodiscard]] BUMPFIT_INLINE T start(const At& at, int axis, T lift) const {
    return mul_add(at.x(), T(across[axis]), T(first[axis] + double{up[axis]} * at.row)) + lift;
  }
};

/// A number for each ray's place and light, or for the gradient by them.
template <class Real>
struct RayGrids {
  GridView<Real> x, y, light;
};

/// Follows each cell's ray to the screen, and returns its light.
template <class Real>
struct LandKernel {
  LatticeCells<Real> cells;
  RayGrids<Real> rays;

  template <class At, class T = typename At::Number>
  BUMPFIT_INLINE T operator()(const At& at) const {
    // Neither a NaN nor an absurd slope may overflow the film.
    constexpr double kMostLight = 100;
    const Beam<T> beam = cells.beam(at);
    const auto landing = RayTransport<T>(cells.setting).land(beam);
    const T passed = cells.lit(at, beam.displacement) * landing.flux * landing.refraction.passed;
    const T light = choose(passed < T(kMostLight), passed, T(0));
    at.set(rays.x, landing.x);
    at.set(rays.y, landing.y);
    at.set(rays.light, light);
    return light;
  }
};

/// The row of rays that stands for one cell. It lies along the direction in which the cell's image
/// is stretched most, and changes continuously with the surface.
template <class T>
struct RayRow {
  /// The filters smooth out the gaps between rays that lie this many pixels apart.
  static constexpr double kSpacing = 2;
  /// A longer row has wider gaps, which bounds the work on a cell that lies on a crease.
  static constexpr double kMostRays = 63;

  Slope<T> center;
  Slope<T> across, up;  ///< These are the sides of the cell's image. They are 0 on the rim.
  Slope<T> axis;        ///< This is the root of across^2 + up^2, taken as complex numbers.
  T rays;               ///< The two outermost count in part, so this need not be whole.
  int reach = 0;        ///< In every lane the rays are numbered within -reach to reach.

  template <class At, class Real>
  BUMPFIT_INLINE RayRow(const At& at, const RayGrids<Real>& grids, T is_inner)
      : center{at.get(grids.x), at.get(grids.y)}, axis{T(0), T(0)}, rays(1) {
    const T half = T(0.5) * is_inner;
    across = {half * (at.get(grids.x, 1, 0) - at.get(grids.x, -1, 0)),
              half * (at.get(grids.y, 1, 0) - at.get(grids.y, -1, 0))};
    up = {half * (at.get(grids.x, 0, 1) - at.get(grids.x, 0, -1)),
          half * (at.get(grids.y, 0, 1) - at.get(grids.y, 0, -1))};
    const T real = across.x * across.x - across.y * across.y + up.x * up.x - up.y * up.y;
    const T imaginary = T(2) * mul_add(across.x, across.y, up.x * up.y);
    const T size = square_root(mul_add(real, real, imaginary * imaginary));
    const auto is_long = T(kSpacing * kSpacing) < size;
    if (none(is_long)) return;
    // The larger part of the root is found first, which avoids cancellation.
    const T larger = square_root(T(0.5) * (max_of(size, T(1)) + absolute(real)));
    const T smaller = T(0.5) * imaginary / larger;
    const auto is_wide = T(0) < real;
    axis = {choose(is_long, choose(is_wide, larger, smaller), T(0)),
            choose(is_long, choose(is_wide, smaller, larger), T(0))};
    rays = choose(is_long, min_of(square_root(size) * T(1 / kSpacing), T(kMostRays)), T(1));
    reach = static_cast<int>((At::largest(rays) + 1) / 2);
  }

  /// Returns how much of ray k counts, from 0 to 1.
  [[nodiscard]] BUMPFIT_INLINE T presence(int k) const {
    return clamped(mul_add(T(0.5), rays, T(0.5 - (k < 0 ? -k : k))), T(0), T(1));
  }
};

/// A quadratic B-spline's weights on three pixels along one axis.
template <class T>
struct ThreeWeights {
  T first, offset;
  T excess;  ///< The ray lies this far beyond the film, with a sign.
  std::array<T, 3> weights;

  /// A ray keeps `inset` pixels from the film's edges, so that no filter loses its light.
  BUMPFIT_INLINE ThreeWeights(T position, int pixels, int inset) {
    // A NaN lands on the film, and shows in the excess.
    const T held = choose(T(inset) < position, min_of(position, T(pixels - 1 - inset)), T(inset));
    first = whole_part(held - T(0.5));
    offset = held - first - T(1);
    excess = position - held;
    const T low = T(0.5) - offset;
    const T high = T(0.5) + offset;
    weights = {T(0.5) * low * low, T(0.75) - offset * offset, T(0.5) * high * high};
  }

  [[nodiscard]] BUMPFIT_INLINE T value(T a, T b, T c) const {
    return mul_add(weights[0], a, mul_add(weights[1], b, weights[2] * c));
  }
  [[nodiscard]] BUMPFIT_INLINE T derivative(T a, T b, T c) const {
    return choose(excess == T(0), mul_add(offset, (a - b) + (c - b), T(0.5) * (c - a)), T(0));
  }
};

template <class Real>
struct SplatKernel {
  RayGrids<Real> rays;
  GridView<const float> is_inner;
  int columns, rows, inset;
  double unit;  ///< This is the integer that stands for a light of 1.
  GridView<std::int64_t> film;

  template <class At, class T = typename At::Number>
  BUMPFIT_INLINE T operator()(const At& at) const {
    const RayRow<T> row(at, rays, at.get(is_inner));
    const T per_rays = T(1) / row.rays;
    const T light = T(unit) * at.get(rays.light) * per_rays;
    for (int k = -row.reach; k <= row.reach; ++k) {
      const T along = T(k) * per_rays;
      const ThreeWeights<T> x(mul_add(along, row.axis.x, row.center.x), columns, inset);
      const ThreeWeights<T> y(mul_add(along, row.axis.y, row.center.y), rows, inset);
      const T weight = light * row.presence(k);
      Nine<T> amounts;
      for (int j = 0; j < 9; ++j) amounts[j] = weight * y.weights[j / 3] * x.weights[j % 3];
      at.add_nine(film, x.first, y.first, weight, amounts);
    }
    return T(0);
  }
};

template <class At, class Real, class T = typename At::Number>
BUMPFIT_INLINE T laplacian(const At& at, const GridView<Real>& grid) {
  const T own = at.get(grid);
  return ((at.get(grid, -1, 0) - own) + (at.get(grid, 1, 0) - own)) +
         ((at.get(grid, 0, -1) - own) + (at.get(grid, 0, 1) - own));
}

/// The cost of a cell whose image is squeezed more than any part of the picture needs, or is turned
/// over. Both show on a wall as bright lines.
struct FoldCost {
  double least;  ///< The lesser stretch of a cell's image should be at least this.
  double weight;
  double orientation;  ///< It is -1 if the screen shows an unfolded surface mirrored, and else 1.
};

/// The cost of the Laplacian of the landing places. It keeps the light in order where the picture
/// does not, as in its dark parts, and keeps a coarse level from ringing.
struct RoughnessCost {
  /// Beyond this many pixels the cost grows only in proportion, so that creases stay sharp.
  static constexpr double kKnee = 0.05;

  double weight;
};

/// A gradient by the two sides of each cell's image.
template <class Real>
struct SideGrids {
  GridView<Real> across_x, across_y, up_x, up_y;
  GridView<Real> bend_x, bend_y;  ///< This is the gradient by the Laplacian of the landing places.
};

/// Takes the gradient from the film to the rays, and returns the cell's costs for folding and
/// roughness.
template <class Real>
struct SplatAdjointKernel {
  SplatKernel<Real> splat;
  FoldCost fold;
  RoughnessCost roughness;
  GridView<Real> by_pixel;
  RayGrids<Real> by_ray;
  SideGrids<Real> by_side;

  template <class At, class T = typename At::Number>
  BUMPFIT_INLINE T operator()(const At& at) const {
    const T is_inner = at.get(splat.is_inner);
    const RayRow<T> row(at, splat.rays, is_inner);
    const T per_rays = T(1) / row.rays;
    const T light = at.get(splat.rays.light);
    T by_light(0);
    T by_ends(0);
    Slope<T> by_center{T(0), T(0)};
    Slope<T> by_axis{T(0), T(0)};
    for (int k = -row.reach; k <= row.reach; ++k) {
      const T along = T(k) * per_rays;
      const ThreeWeights<T> x(mul_add(along, row.axis.x, row.center.x), splat.columns, splat.inset);
      const ThreeWeights<T> y(mul_add(along, row.axis.y, row.center.y), splat.rows, splat.inset);
      const T presence = row.presence(k);
      const T weight = presence * per_rays;
      const Nine<T> g = at.get_nine(by_pixel, x.first, y.first, weight);
      const std::array<T, 3> rows = {x.value(g[0], g[1], g[2]), x.value(g[3], g[4], g[5]),
                                     x.value(g[6], g[7], g[8])};
      const T value = y.value(rows[0], rows[1], rows[2]);
      const T by_x = weight * x.derivative(y.value(g[0], g[3], g[6]), y.value(g[1], g[4], g[7]),
                                           y.value(g[2], g[5], g[8]));
      const T by_y = weight * y.derivative(rows[0], rows[1], rows[2]);
      by_light = mul_add(weight, value, by_light);
      by_ends = by_ends + choose(T(0) < presence * (T(1) - presence), value, T(0));
      by_center = {by_center.x + by_x, by_center.y + by_y};
      by_axis = {mul_add(along, by_x, by_axis.x), mul_add(along, by_y, by_axis.y)};
    }
    const Slope<T> bend{is_inner * laplacian(at, splat.rays.x),
                        is_inner * laplacian(at, splat.rays.y)};
    const T root = square_root(mul_add(T(1 / (RoughnessCost::kKnee * RoughnessCost::kKnee)),
                                       mul_add(bend.x, bend.x, bend.y * bend.y), T(1)));
    const T by_bend = T(2 * roughness.weight) / root;
    at.set(by_side.bend_x, by_bend * bend.x);
    at.set(by_side.bend_y, by_bend * bend.y);
    at.set(by_ray.x, light * by_center.x);
    at.set(by_ray.y, light * by_center.y);
    at.set(by_ray.light, by_light);

    // The number of rays grows with the axis, until it reaches its bound.
    const T square = max_of(mul_add(row.axis.x, row.axis.x, row.axis.y * row.axis.y), T(1));
    const T by_log_rays =
        T(0.5) * by_ends - by_light - mul_add(by_axis.x, row.axis.x, by_axis.y * row.axis.y);
    const T outward = choose(row.rays < T(RayRow<T>::kMostRays), by_log_rays / square, T(0));
    by_axis = {mul_add(outward, row.axis.x, by_axis.x), mul_add(outward, row.axis.y, by_axis.y)};
    // In complex numbers, the gradient by a side is conj(side) axis by_axis / |axis|^2.
    const T factor = light / square;
    const Slope<T> turned{factor * (row.axis.x * by_axis.x - row.axis.y * by_axis.y),
                          factor * (row.axis.x * by_axis.y + row.axis.y * by_axis.x)};
    return mul_add(T(2 * roughness.weight * RoughnessCost::kKnee * RoughnessCost::kKnee),
                   root - T(1), add_fold(at, row, turned, is_inner));
  }

  /// The signed lesser stretch is the length of the image's conformal part less that of the rest.
  template <class At, class T>
  [[nodiscard]] BUMPFIT_INLINE T add_fold(const At& at, const RayRow<T>& row, Slope<T> turned,
                                          T is_inner) const {
    const Slope<T> a = row.across;
    const Slope<T> u = row.up;
    const auto sign = T(fold.orientation);
    const Slope<T> even{a.x + sign * u.y, a.y - sign * u.x};
    const Slope<T> odd{a.x - sign * u.y, a.y + sign * u.x};
    const T even_size = square_root(mul_add(even.x, even.x, mul_add(even.y, even.y, T(1e-6))));
    const T odd_size = square_root(mul_add(odd.x, odd.x, mul_add(odd.y, odd.y, T(1e-6))));
    const T lack = is_inner * max_of(T(fold.least) - T(0.5) * (even_size - odd_size), T(0));
    // A deep fold costs in proportion, so that a crease cannot outweigh the picture.
    const T damping = T(1) / (T(1) + lack);
    const T by_lack = T(0.5 * fold.weight) * lack * damping * (T(1) + damping);
    const T by_even = -by_lack / even_size;
    const T by_odd = by_lack / odd_size;
    const T half = T(0.5) * is_inner;
    at.set(by_side.across_x,
           half * (a.x * turned.x + a.y * turned.y + by_even * even.x + by_odd * odd.x));
    at.set(by_side.across_y,
           half * (a.x * turned.y - a.y * turned.x + by_even * even.y + by_odd * odd.y));
    at.set(by_side.up_x,
           half * (u.x * turned.x + u.y * turned.y + sign * (by_odd * odd.y - by_even * even.y)));
    at.set(by_side.up_y,
           half * (u.x * turned.y - u.y * turned.x + sign * (by_even * even.x - by_odd * odd.x)));
    return T(fold.weight) * lack * lack * damping;
  }
};

/// Takes the gradient from the rays to the cells, and returns a ray's cost for straying or being
/// reflected. It overwrites `by_ray` with the gradient by the cell's slope and by its displacement.
template <class Real>
struct LandAdjointKernel {
  LatticeCells<Real> cells;
  int inset;
  SideGrids<Real> by_side;
  View<const double> total, dilution;
  RayGrids<Real> by_ray;

  template <class At, class T = typename At::Number>
  BUMPFIT_INLINE T operator()(const At& at) const {
    const RayTransport<T> optics(cells.setting);
    Beam<T> beam = cells.beam(at);
    const auto landing = optics.land(beam);
    beam.share = beam.share * T(1 / cells.count);
    const auto stray_x =
        optics.stray_cost(ThreeWeights<T>(landing.x, cells.setting.columns, inset).excess);
    const auto stray_y =
        optics.stray_cost(ThreeWeights<T>(landing.y, cells.setting.rows, inset).excess);
    const T by_x = at.get(by_ray.x) + laplacian(at, by_side.bend_x) +
                   beam.share * stray_x.derivative +
                   (at.get(by_side.across_x, -1, 0) - at.get(by_side.across_x, 1, 0)) +
                   (at.get(by_side.up_x, 0, -1) - at.get(by_side.up_x, 0, 1));
    const T by_y = at.get(by_ray.y) + laplacian(at, by_side.bend_y) +
                   beam.share * stray_y.derivative +
                   (at.get(by_side.across_y, -1, 0) - at.get(by_side.across_y, 1, 0)) +
                   (at.get(by_side.up_y, 0, -1) - at.get(by_side.up_y, 0, 1));
    const auto mean = T(at.read(dilution, 0) / max_of(at.read(total, 0), 1e-9));
    const T lit = cells.lit(at, beam.displacement);
    const T by_passed = landing.flux * (at.get(by_ray.light) - mean);
    const BeamGradient<T> gradient = optics.pull_back(beam, landing, by_x, by_y, lit * by_passed);
    const T shading = choose(T(0) < lit * (T(1) - lit),
                             T(cells.setting.weight * cells.setting.pixels_per_displacement /
                               LatticeCells<Real>::kShadowRamp) *
                                 by_passed * landing.refraction.passed,
                             T(0));
    at.set(by_ray.x, T(cells.per_displacement.x / 2) * gradient.slope.x);
    at.set(by_ray.y, T(cells.per_displacement.y / 2) * gradient.slope.y);
    at.set(by_ray.light, T(0.25) * (gradient.displacement - shading));
    return beam.share * (stray_x.value + stray_y.value + optics.reflection_cost(landing));
  }
};

/// Each node collects from its four cells what LandAdjointKernel left.
template <class Real>
struct NodeGradientKernel {
  RayGrids<Real> by_cell;
  GridView<Real> gradient;

  template <class At, class T = typename At::Number>
  BUMPFIT_INLINE T operator()(const At& at) const {
    T sum(0);
    for (int k = 0; k < 4; ++k) {
      const int dx = -(k % 2);
      const int dy = -(k / 2);
      sum = sum + at.get(by_cell.light, dx, dy) + T(dx < 0 ? 1 : -1) * at.get(by_cell.x, dx, dy) +
            T(dy < 0 ? 1 : -1) * at.get(by_cell.y, dx, dy);
    }
    at.set(gradient, sum);
    return T(0);
  }
};

}  // namespace bumpfit
