#include "core/geometry/cylinder.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>

#include "core/geometry/mending.hpp"
#include "core/geometry/mesh_operations.hpp"

namespace bumpfit {
namespace {

/// Lengths are from the mesh's middle, in diagonals.
struct WallFacet {
  std::array<Vec3, 3> corners;
  Vec3 normal;
  double weight;
};

/// Picks triangles at even steps of area, so that the fit's time does not grow with the mesh.
std::vector<WallFacet> sample_facets(const Mesh& mesh, const std::vector<bool>& faces,
                                     const Vec3& middle, double size) {
  constexpr double kSamples = 4000;
  std::vector<WallFacet> facets;
  const std::vector<Triangle> triangles = triangles_of(mesh, faces);
  const auto normal_of = [&](const Triangle& t) {
    const std::vector<Vec3>& p = mesh.positions;
    return cross(1 / size * (p[t[1]] - p[t[0]]), 1 / size * (p[t[2]] - p[t[0]]));
  };
  double total = 0;
  for (const Triangle& t : triangles) total += length(normal_of(t));
  const bool takes_all = static_cast<double>(triangles.size()) <= kSamples;
  double passed = 0;
  for (const Triangle& t : triangles) {
    const double share = kSamples * length(normal_of(t)) / total;
    const double weight = takes_all ? share : std::floor(passed + share) - std::floor(passed);
    passed += share;
    if (!(weight > 0)) continue;
    const auto corner = [&](int k) { return 1 / size * (mesh.positions[t[k]] - middle); };
    facets.push_back({{corner(0), corner(1), corner(2)}, unit(normal_of(t)), weight});
  }
  return facets;
}

struct WallMiss {
  const WallFacet* facet;
  Vec3 from_axis;   ///< This leads from the axis's point to the facet.
  double distance;  ///< The facet's normal passes the axis by this much.
};

/// Leaves out the faces that lean more than 60 degrees from the wall, which fit any axis.
std::vector<WallMiss> wall_misses(std::span<const WallFacet> facets, const AxisLine& axis) {
  constexpr double kLeastSine = 0.5;
  std::vector<WallMiss> misses;
  for (const WallFacet& facet : facets) {
    const Vec3 tangent = cross(facet.normal, axis.direction);
    if (length(tangent) < kLeastSine) continue;
    // A facet between two meridians is square to the radius halfway between them, which is not
    // where its centroid lies.
    const auto [left, right] =
        std::ranges::minmax(facet.corners, {}, [&](const Vec3& p) { return dot(p, tangent); });
    const Vec3 from_axis = 0.5 * (left + right) - axis.point;
    misses.push_back({&facet, from_axis, dot(tangent, from_axis)});
  }
  return misses;
}

/// Returns the distance within which the normals of half of the wall pass the axis.
double median_miss(std::vector<WallMiss> misses) {
  std::ranges::sort(misses, {}, [](const WallMiss& miss) { return std::abs(miss.distance); });
  double half = 0;
  for (const WallMiss& miss : misses) half += miss.facet->weight / 2;
  for (const WallMiss& miss : misses) {
    half -= miss.facet->weight;
    if (half <= 0) return std::abs(miss.distance);
  }
  return kInfinity;
}

/// These are Gauss-Newton steps under Tukey's weights.
AxisLine refit_axis(std::span<const WallFacet> facets, AxisLine axis, bool may_turn) {
  constexpr int kMostAxisSteps = 40;
  // Tukey's usual 4.685 deviations are this many medians.
  constexpr double kCutOff = 7;
  // This holds still whatever the wall leaves open, such as the direction in a sphere.
  constexpr double kDamping = 1e-9;
  constexpr double kSettled = 1e-10;
  for (int step = 0; step < kMostAxisSteps; ++step) {
    const std::vector<WallMiss> misses = wall_misses(facets, axis);
    const double cut_off = kCutOff * median_miss(misses) + kSettled;
    const Vec3 u =
        unit(cross(axis.direction, space_point({1, 0}, 0, nearest_axis(axis.direction))));
    const Vec3 v = cross(axis.direction, u);
    Eigen::Matrix4d matrix = Eigen::Matrix4d::Zero();
    Eigen::Vector4d pull = Eigen::Vector4d::Zero();
    for (const auto& [facet, from_axis, distance] : misses) {
      const double root = std::max(0.0, 1 - distance * distance / (cut_off * cut_off));
      const Vec3 shift = cross(axis.direction, facet->normal);
      const Vec3 turn = may_turn ? cross(from_axis, facet->normal) : Vec3{};
      const Eigen::Vector4d slope(dot(shift, u), dot(shift, v), dot(turn, u), dot(turn, v));
      matrix += facet->weight * root * root * slope * slope.transpose();
      pull -= facet->weight * root * root * distance * slope;
    }
    matrix.diagonal().array() += kDamping * matrix.trace();
    const Eigen::Vector4d move = matrix.ldlt().solve(pull);
    if (!move.allFinite() || move.norm() < kSettled) break;
    axis = {axis.point + move[0] * u + move[1] * v,
            unit(axis.direction + move[2] * u + move[3] * v)};
  }
  return axis;
}

/// Returns about the area that faces squarely towards the axis or away from it.
double roundness(std::span<const WallFacet> facets, const AxisLine& axis) {
  // A high power of the cosine leaves out the faces that do so only roughly.
  constexpr double kPower = 8;
  double sum = 0;
  for (const auto& [facet, from_axis, distance] : wall_misses(facets, axis)) {
    const Vec3 out = from_axis - dot(from_axis, axis.direction) * axis.direction;
    if (length(out) > 0) sum += facet->weight * std::pow(dot(unit(out), facet->normal), kPower);
  }
  return sum;
}

/// The axis of a surface of revolution is a principal direction of its normals.
std::vector<Vec3> likely_directions(std::span<const WallFacet> facets) {
  Eigen::Matrix3d spread = Eigen::Matrix3d::Zero();
  for (const WallFacet& facet : facets) {
    const Eigen::Vector3d normal(facet.normal.data());
    spread += facet.weight * normal * normal.transpose();
  }
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  const Eigen::Matrix3d& principal = solver.computeDirect(spread).eigenvectors();
  std::vector<Vec3> directions = {{0, 0, 1}, {0, 1, 0}, {1, 0, 0}};
  for (int k = 0; k < 3; ++k)
    directions.push_back({principal(0, k), principal(1, k), principal(2, k)});
  return directions;
}

}  // namespace

Cylinder::Cylinder(const AxisLine& axis, Axis up)
    : point_(axis.point),
      direction_(unit(axis.direction)),
      first_(unit(cross(cross(direction_, space_point({1, 0}, 0, up)), direction_))),
      second_(cross(direction_, first_)) {}

Axis nearest_axis(const Vec3& direction) {
  return std::ranges::max({Axis::kZ, Axis::kY, Axis::kX}, {},
                          [&](Axis axis) { return std::abs(direction[component(axis)]); });
}

AxisLine middle_line(const Mesh& mesh, Axis up) {
  return {space_point(bounding_box(plane_points(mesh, up)).middle(), 0, up),
          space_point({}, 1, up)};
}

AxisLine fit_axis(const Mesh& mesh, const std::vector<bool>& faces, std::optional<Axis> up) {
  // A later direction must be rounder than an earlier one by this factor.
  constexpr double kClearLead = 1.05;
  // A plainer axis may miss by this factor more, and by the rounding of a file's six digits.
  constexpr double kAsGood = 1.5;
  constexpr double kRounding = 1e-6;
  const double size = diagonal_of(mesh);
  Vec3 middle = middle_line(mesh, Axis::kZ).point;
  middle[2] = middle_line(mesh, Axis::kX).point[2];
  const std::vector<WallFacet> facets = sample_facets(mesh, faces, middle, size);
  AxisLine best{{}, space_point({}, 1, up.value_or(Axis::kZ))};
  double most = 0;
  for (const Vec3& direction : likely_directions(facets)) {
    const AxisLine axis = refit_axis(facets, refit_axis(facets, {{}, direction}, false), true);
    const double round = roundness(facets, axis);
    if ((up && nearest_axis(axis.direction) != up) || !(round > kClearLead * most)) continue;
    most = round;
    best = axis;
  }
  const Axis nearest = nearest_axis(best.direction);
  const double allowed = kAsGood * median_miss(wall_misses(facets, best)) + kRounding;
  const auto fits = [&](const AxisLine& axis) {
    return median_miss(wall_misses(facets, axis)) <= allowed;
  };
  const AxisLine plain{{}, space_point({}, 1, nearest)};
  if (fits(plain)) return middle_line(mesh, nearest);
  if (const AxisLine upright = refit_axis(facets, plain, false); fits(upright)) best = upright;
  const Vec3 point = middle + size * best.point;
  const Vec3 direction = (best.direction[component(nearest)] < 0 ? -1 : 1) * best.direction;
  return {point - dot(point, direction) * direction, direction};
}

}  // namespace bumpfit
