#include "core/losses/normals/axes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/losses/normals/coding.hpp"

namespace bumpfit {
namespace {

double along_axis(const Vec3& vector, int axis) {
  return axis > 0 ? vector[axis - 1] : -vector[-axis - 1];
}

/// Returns the signed axis that the normals face, if they all face one.
std::optional<int> facing_axis(const std::vector<Vec3>& normals) {
  // Noise and an object's outline turn fewer than this share of the normals away.
  constexpr double kStrayShare = 0.1;
  // A map of all sides of an object turns more than this share away.
  constexpr double kBackShare = 0.25;
  const auto share = [&](int axis, double most) {
    double count = 0;
    double all = 0;
    for (const Vec3& normal : normals) {
      all += std::isnan(normal[0]) ? 0 : 1;
      count += along_axis(normal, axis) <= most ? 1 : 0;
    }
    return count / std::max(all, 1.0);
  };
  const double away = share(3, kLeastUpward);
  if (away <= kStrayShare) return 3;
  Vec3 sum{};
  for (const Vec3& normal : normals) sum = std::isnan(normal[0]) ? sum : sum + normal;
  const int axis =
      std::ranges::max({3, 2, 1, -3, -2, -1}, {}, [&](int k) { return along_axis(sum, k); });
  if (share(axis, kLeastUpward) <= kStrayShare) return axis;
  return share(3, -kLeastUpward) < kBackShare ? std::optional(3) : std::nullopt;
}

/// On a surface the slope along x changes with y as the slope along y does with x. This sums the
/// products of the changes of two slopes u and v over all cells.
struct SlopeChanges {
  double uy_vx = 0, uy_uy = 0, vx_vx = 0;
  double ux_vy = 0, ux_ux = 0, vy_vy = 0;
  double squares = 0;  ///< This sums the square of each cell's part of total().

  SlopeChanges(const std::vector<Point>& slopes, std::size_t columns) {
    for (std::size_t i = columns; i < slopes.size(); ++i) {
      if (i % columns == 0) continue;
      const Point rising = slopes[i - columns] - slopes[i - 1];
      const Point falling = slopes[i] - slopes[i - columns - 1];
      const Point by_x = rising + falling;
      const Point by_y = rising - falling;
      const double all = dot(by_x, by_x) + dot(by_y, by_y);
      if (!is_finite(all)) continue;
      uy_vx += by_y.x * by_x.y;
      uy_uy += by_y.x * by_y.x;
      vx_vx += by_x.y * by_x.y;
      ux_vy += by_x.x * by_y.y;
      ux_ux += by_x.x * by_x.x;
      vy_vy += by_y.y * by_y.y;
      squares += all * all;
    }
  }

  [[nodiscard]] double total() const { return uy_uy + vx_vx + ux_ux + vy_vy; }
  /// Returns how many cells of equal weight the sums are worth.
  [[nodiscard]] double cells() const { return squares > 0 ? total() * total() / squares : 0; }
  /// It is 1 on a surface, and -1 with one slope negated, whatever the shape of the cells.
  [[nodiscard]] double correlation() const {
    // Changes under this share of the total are rounding.
    constexpr double kNegligible = 1e-9;
    return uy_vx / (std::sqrt(uy_uy * vx_vx) + kNegligible * total());
  }

  /// Returns whether no sign and no shape of the cells makes a surface, but swapping u and v does.
  [[nodiscard]] bool is_swapped() const {
    constexpr double kLeastCells = 30;
    // Round bumps leave a quarter of the total if they are swapped.
    constexpr double kLeastCurl = 0.05;
    constexpr double kClearGain = 4;
    const double least_curl = (uy_uy + vx_vx) / 2 - std::hypot((uy_uy - vx_vx) / 2, uy_vx);
    const double swapped_curl = (ux_ux + vy_vy) / 2 - std::abs(ux_vy);
    return cells() > kLeastCells && least_curl > kLeastCurl * total() &&
           least_curl > kClearGain * swapped_curl;
  }
};

/// Returns the means of squares of four.
std::vector<Point> halved_slopes(const std::vector<Point>& slopes, std::size_t columns) {
  std::vector<Point> means;
  for (std::size_t y = 0; y + 1 < slopes.size() / columns; y += 2) {
    for (std::size_t i = y * columns; i + 1 < (y + 1) * columns; i += 2)
      means.push_back(0.25 *
                      (slopes[i] + slopes[i + 1] + slopes[i + columns] + slopes[i + columns + 1]));
  }
  return means;
}

/// Returns what the three parts of the normals must be for a surface to have them, if they face
/// `up`. Noise hides that in a map's fine detail, so coarser copies are asked too.
ChannelAxes surface_axes(const std::vector<Vec3>& normals, std::size_t columns, int up) {
  // Slopes beyond 73 degrees are mostly outlines, and would outweigh all else.
  constexpr double kLeastFacing = 0.3;
  // A correlation counts if it is this strong, and this many standard errors from 0.
  constexpr double kClearCorrelation = 0.3;
  constexpr double kSignificant = 5;
  // Fisher's transform has no bound, so a perfect correlation counts as this one.
  constexpr double kPerfect = 0.999;
  const std::size_t u = std::abs(up) == 1 ? 1 : 0;
  const std::size_t v = std::abs(up) == 3 ? 1 : 2;
  std::vector<Point> slopes = mapped(normals, [&](const Vec3& normal) {
    const double facing = along_axis(normal, up);
    return (facing > kLeastFacing ? 1 / facing : NAN) * Point{normal[u], normal[v]};
  });
  ChannelAxes axes{};
  axes[std::abs(up) - 1] = up > 0 ? 3 : -3;
  double surest = 0;
  bool is_clearly_opposite = false;
  for (; columns >= 2 && slopes.size() >= 2 * columns; columns /= 2) {
    const SlopeChanges changes(slopes, columns);
    if (changes.is_swapped()) {
      axes[u] = 2;
      axes[v] = changes.ux_vy > 0 ? 1 : -1;
      return axes;
    }
    const double score = std::atanh(std::clamp(changes.correlation(), -kPerfect, kPerfect)) *
                         std::sqrt(std::max(changes.cells() - 3, 0.0));
    if (std::abs(score) > std::abs(surest)) surest = score;
    is_clearly_opposite |= changes.correlation() < -kClearCorrelation && score < -kSignificant;
    slopes = halved_slopes(slopes, columns);
  }
  axes[u] = 1;
  axes[v] = is_clearly_opposite && surest < 0 ? -2 : 2;
  return axes;
}

std::string axes_key(const ChannelAxes& axes) {
  return fmt::format(R"("axes": ["{}", "{}", "{}"])", name_in(kChannelAxisNames, axes[0]),
                     name_in(kChannelAxisNames, axes[1]), name_in(kChannelAxisNames, axes[2]));
}

}  // namespace

void turn_to_axes(std::vector<Vec3>& vectors, const ChannelAxes& axes) {
  for (Vec3& vector : vectors) {
    const Vec3 stored = vector;
    for (std::size_t k = 0; k < axes.size(); ++k)
      vector[std::abs(axes[k]) - 1] = axes[k] > 0 ? stored[k] : -stored[k];
  }
}

std::optional<std::string> doubt_about_axes(const std::vector<Vec3>& normals, std::size_t columns,
                                            const ChannelAxes& axes) {
  const std::optional<int> up = facing_axis(normals);
  if (!up) {
    return R"(its normals face all ways, as in object or world space; bake them in tangent space, or give their "axes", such as ["x", "y", "z"], to fit those that face up)";
  }
  const ChannelAxes turn = surface_axes(normals, columns, *up);
  if (turn == kUsualAxes) return std::nullopt;
  // Negating both slopes gives a surface too, so the normals cannot tell the two apart.
  ChannelAxes one{};
  ChannelAxes other{};
  for (std::size_t k = 0; k < axes.size(); ++k) {
    one[k] = axes[k] > 0 ? turn[axes[k] - 1] : -turn[-axes[k] - 1];
    other[k] = std::abs(one[k]) == 3 ? one[k] : -one[k];
  }
  const std::string choice = one == kUsualAxes ? R"("green": "up" and no "axes")"
                             : one == ChannelAxes{1, -2, 3}
                                 ? R"("green": "down" if green points down, as for DirectX)"
                                 : axes_key(one);
  return fmt::format(
      "{}; set {}, or {}{}, which makes dents of the hills",
      *up == 3 ? "no surface has these normals along these axes"
               : "its normals face along another axis than z, as in world or camera space",
      choice, axes_key(other), other[0] == -1 ? " if red points left" : "");
}

}  // namespace bumpfit
