// The kernels that follow fixed rays from a lamp to wherever they meet the top, and on to a film.
//
// Inside the part a ray does not depend on the top, so its light is exact however steep that is.
// The top is a bicubic B-spline over a square lattice of nodes. Lengths are in the lattice's cells,
// from its corner on the underside. Rays are few, so all is in double.
#pragma once

#include "core/base/point.hpp"
#include "core/geometry/corners.hpp"
#include "core/optics/transport.hpp"

namespace bumpfit {

/// A node's height is linear in the displacements of the triangle that it lies on.
struct TopNode {
  std::array<Index, 3> corner;
  std::array<double, 3> weight;
  double base;

  [[nodiscard]] const auto& vertices() const { return corner; }
};

struct LampRay {
  Point entry;
  Point slant;      ///< It moves sideways by this for each unit of height.
  double flux;      ///< The rays of one film sum to 1.
  double headroom;  ///< At this height it meets a wall.
  int film;
};

struct LampLanding {
  double height;  ///< It leaves the top here.
  Point place;    ///< This is on the film, whose pixels are centred on whole numbers.
  double light;
};

/// The cubic B-splines on the four whole numbers around a place, with two derivatives.
struct CubicTaps {
  int first;
  std::array<double, 4> value, slope, bend;

  /// The place must lie from 1 to below the count of numbers less 2.
  BUMPFIT_INLINE explicit CubicTaps(double place) : first(static_cast<int>(place) - 1) {
    const double t = place - first - 1;
    const double u = 1 - t;
    constexpr double kSixth = 1.0 / 6;
    value = {kSixth * u * u * u, 4 * kSixth - t * t * (1 - t / 2), 4 * kSixth - u * u * (1 - u / 2),
             kSixth * t * t * t};
    slope = {-u * u / 2, t * (1.5 * t - 2), u * (2 - 1.5 * u), t * t / 2};
    bend = {u, 3 * t - 2, 3 * u - 2, t};
  }
};

/// A bicubic B-spline near one place. The grid has rows of `columns` numbers from `start` on.
struct SplinePatch {
  CubicTaps x, y;
  std::size_t corner, stride;

  struct Jet {
    double value = 0;
    Point slope;
    double xx = 0, xy = 0, yy = 0;
  };

  BUMPFIT_INLINE SplinePatch(Point place, int columns, std::size_t start = 0)
      : x(place.x),
        y(place.y),
        corner(start + static_cast<std::size_t>(y.first) * columns + x.first),
        stride(columns) {}

  [[nodiscard]] BUMPFIT_INLINE Jet of(View<const double> grid) const {
    Jet jet;
    for (std::size_t j = 0; j < 4; ++j) {
      const std::array<double, 4> row = grid.load<4>(corner + j * stride);
      const auto along = [&](const std::array<double, 4>& taps) {
        return (taps[0] * row[0] + taps[1] * row[1]) + (taps[2] * row[2] + taps[3] * row[3]);
      };
      const double value = along(x.value);
      const double slope = along(x.slope);
      jet.value += y.value[j] * value;
      jet.slope = jet.slope + Point{y.value[j] * slope, y.slope[j] * value};
      jet.xx += y.value[j] * along(x.bend);
      jet.xy += y.slope[j] * slope;
      jet.yy += y.bend[j] * value;
    }
    return jet;
  }

  /// Sums are whole numbers, which give the same bits in any order. This one stands for 1.
  static constexpr double kUnit = 0x1p46;

  /// This is the transpose of taking the value and the slope.
  template <class Add>
  BUMPFIT_INLINE void spread(double value, Point slope, const Add& add) const {
    // Neither a NaN nor an absurd amount may overflow a sum.
    if (!(absolute(value) + absolute(slope.x) + absolute(slope.y) < 100)) return;
    for (std::size_t j = 0; j < 4; ++j) {
      const double level = kUnit * (value * y.value[j] + slope.y * y.slope[j]);
      const double tilt = kUnit * slope.x * y.value[j];
      for (std::size_t i = 0; i < 4; ++i)
        add(corner + j * stride + i,
            static_cast<std::int64_t>(level * x.value[i] + tilt * x.slope[i]));
    }
  }
};

struct LampSetting {
  /// Its `right` and `up` are as long as a cell is in pixels, so that pixels need not be square.
  TransportSetting transport;
  std::array<double, 3> corner;  ///< The lattice's corner has this x, y and gap, as in Beam.
  int columns, rows;  ///< These count the nodes. The first lies a cell before the corner.
  double ceiling;     ///< The search for the top starts below this height.
  int margin;         ///< The film has this many pixels around the picture.
  double pull = 0;    ///< Light that lands far outside the picture costs this much.

  [[nodiscard]] BUMPFIT_INLINE std::size_t film_size() const {
    return static_cast<std::size_t>(transport.columns) * transport.rows;
  }
};

template <class Real>
struct TopNodeKernel {
  View<const TopNode> nodes;
  View<const Real> displacement;
  View<double> heights;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const TopNode node = nodes[i];
    double height = node.base;
    for (std::size_t k = 0; k < 3; ++k)
      height += node.corner[k] == Facet::kStill ? 0 : node.weight[k] * displacement[node.corner[k]];
    heights.set(i, height);
  }
};

/// Takes the summed gradient by each node to its corners, and clears it for the next step.
template <class Real>
struct TopNodeAdjointKernel {
  View<const TopNode> nodes;
  View<std::int64_t> by_height;
  double weight;
  View<Real> corners;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const double gradient = weight / SplinePatch::kUnit * static_cast<double>(by_height[i]);
    by_height.set(i, 0);
    for (std::size_t k = 0; k < 3; ++k)
      corners.set(3 * i + k, static_cast<Real>(gradient * nodes[i].weight[k]));
  }
};

/// What the kernels of the rays share.
struct LampPath {
  /// A ray that grazes the top is treated as meeting it at this cosine.
  static constexpr double kLeastFacing = 0.01;
  /// The light fades over this height before a wall, so that its loss has a gradient.
  static constexpr double kWallRamp = 4;

  LampSetting s;
  View<const LampRay> rays;
  View<const double> heights;

  /// Returns the ray's place at a height, in nodes. A NaN is held on the lattice too.
  [[nodiscard]] BUMPFIT_INLINE Point among_nodes(const LampRay& ray, double z) const {
    const auto held = [](double place, int count) {
      return 0 < place ? min_of(place + 1, count - 2.000001) : 1;
    };
    const Point p = ray.entry + z * ray.slant;
    return {held(p.x, s.columns), held(p.y, s.rows)};
  }

  /// Halving on the nearest nodes comes near enough for Newton's method on the spline.
  [[nodiscard]] BUMPFIT_INLINE double exit_height(const LampRay& ray) const {
    constexpr int kHalvings = 8;
    constexpr int kMostNewtonSteps = 12;
    // The error after a step is about its square.
    constexpr double kLastStep = 1e-4;
    constexpr double kLongestStep = 2;
    double z = s.ceiling / 2;
    double reach = z;
    for (int k = 0; k < kHalvings; ++k) {
      const Point p = among_nodes(ray, z) + Point{0.5, 0.5};
      reach /= 2;
      z += z < heights[static_cast<int>(p.y) * s.columns + static_cast<int>(p.x)] ? reach : -reach;
    }
    for (int k = 0; k < kMostNewtonSteps; ++k) {
      const SplinePatch::Jet top = SplinePatch(among_nodes(ray, z), s.columns).of(heights);
      const double step = (top.value - z) / max_of(1 - dot(top.slope, ray.slant), kLeastFacing);
      z += clamped(step, -kLongestStep, kLongestStep);
      if (!(absolute(step) > kLastStep)) break;
    }
    return z;
  }

  [[nodiscard]] static BUMPFIT_INLINE double along(const std::array<double, 3>& axis, Point p,
                                                   double z) {
    return axis[0] * p.x + axis[1] * p.y + axis[2] * z;
  }

  [[nodiscard]] BUMPFIT_INLINE Beam<double> beam(const LampRay& ray, double z, Point slope) const {
    const Point p = ray.entry + z * ray.slant;
    return {s.corner[0] + along(s.transport.right, p, z),
            s.corner[1] + along(s.transport.up, p, z),
            s.corner[2] + along(s.transport.normal, p, z),
            0,
            ray.flux,
            {slope.x, slope.y},
            {{ray.slant.x, ray.slant.y}, 0, 0}};
  }

  [[nodiscard]] static BUMPFIT_INLINE double lit(const LampRay& ray, double z) {
    return clamped((ray.headroom - z) / kWallRamp, 0.0, 1.0);
  }

  /// Light that leaves the film is dropped, so a loss must ignore the outermost three pixels.
  [[nodiscard]] BUMPFIT_INLINE bool is_on_film(Point p) const {
    return p.x >= 1 && p.y >= 1 && p.x < s.transport.columns - 2 && p.y < s.transport.rows - 2;
  }
  [[nodiscard]] BUMPFIT_INLINE SplinePatch on_film(const LampRay& ray, Point place) const {
    return {place, s.transport.columns, ray.film * s.film_size()};
  }

  /// Returns the cost of landing outside the picture along one axis, and its derivative. It levels
  /// off, since light that is far out is hopeless and would only make the loss stiff.
  [[nodiscard]] BUMPFIT_INLINE Point pull(double place, int pixels) const {
    // The cost has half its height this many half widths of the picture beyond the edge.
    constexpr double kReach = 0.5;
    const double half = 0.5 * pixels - s.margin;
    const double from_middle = place - 0.5 * (pixels - 1);
    const double out = max_of(absolute(from_middle) - half, 0.0) / (kReach * half);
    const double fade = 1 / (1 + out * out);
    return s.pull *
           Point{1 - fade, (from_middle < 0 ? -2 : 2) * out * fade * fade / (kReach * half)};
  }
};

/// Follows a ray to the screen, and returns its own cost for straying or being reflected.
struct LampLandKernel {
  LampPath path;
  View<LampLanding> landings;
  RayTransport<double> optics{path.s.transport};

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const LampRay ray = path.rays[i];
    const double z = path.exit_height(ray);
    const Point slope =
        SplinePatch(path.among_nodes(ray, z), path.s.columns).of(path.heights).slope;
    const auto at = optics.land(path.beam(ray, z, slope));
    landings.set(i, {z, {at.x, at.y}, ray.flux * LampPath::lit(ray, z) * at.refraction.passed});
    return ray.flux * (optics.reflection_cost(at) + path.pull(at.x, path.s.transport.columns).x +
                       path.pull(at.y, path.s.transport.rows).x);
  }
};

struct LampSplatKernel {
  LampPath path;
  View<const LampLanding> landings;

  template <class Add>
  BUMPFIT_INLINE void operator()(std::size_t i, const Add& add) const {
    const LampLanding at = landings[i];
    if (path.is_on_film(at.place)) path.on_film(path.rays[i], at.place).spread(at.light, {}, add);
  }
};

/// Adds a ray's part of the gradient by the nodes' heights.
struct LampAdjointKernel {
  LampPath path;
  View<const LampLanding> landings;
  View<const double> by_light;
  RayTransport<double> optics{path.s.transport};

  template <class Add>
  BUMPFIT_INLINE void operator()(std::size_t i, const Add& add) const {
    const TransportSetting& screen = path.s.transport;
    const LampRay ray = path.rays[i];
    const LampLanding landing = landings[i];
    const SplinePatch patch(path.among_nodes(ray, landing.height), path.s.columns);
    const SplinePatch::Jet top = patch.of(path.heights);
    const Beam<double> beam = path.beam(ray, landing.height, top.slope);
    const auto at = optics.land(beam);

    const SplinePatch::Jet film = path.is_on_film(landing.place)
                                      ? path.on_film(ray, landing.place).of(by_light)
                                      : SplinePatch::Jet{};
    const Point by_place =
        landing.light * film.slope +
        ray.flux * Point{path.pull(at.x, screen.columns).y, path.pull(at.y, screen.rows).y};
    const double lit = LampPath::lit(ray, landing.height);
    const Slope<double> turn =
        optics.pull_back(beam, at, by_place.x, by_place.y, ray.flux * lit * film.value).slope;
    // A facet catches more light as it turns to face it, but a ray does not, so that is taken back.
    const double catching =
        at.facing > LampPath::kLeastFacing ? landing.light * film.value * at.per_facing : 0;
    const Point by_slope = Point{turn.x, turn.y} + catching * ray.slant;

    // A top that rises moves the exit along the ray, to another place and another slope.
    const Point t = ray.slant;
    const double by_exit =
        by_place.x * LampPath::along(screen.right, t, 1) +
        by_place.y * LampPath::along(screen.up, t, 1) +
        dot(by_place, {at.drift.x, at.drift.y}) * LampPath::along(screen.normal, t, 1) +
        dot(by_slope, {top.xx * t.x + top.xy * t.y, top.xy * t.x + top.yy * t.y}) -
        (lit > 0 && lit < 1 ? ray.flux * at.refraction.passed * film.value / LampPath::kWallRamp
                            : 0);
    patch.spread(by_exit * at.per_facing, by_slope, add);
  }
};

}  // namespace bumpfit
