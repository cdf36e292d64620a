#include "core/geometry/selection.hpp"

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/geometry/disjoint_sets.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/plane_fit.hpp"
#include "core/geometry/sampling.hpp"

namespace bumpfit {
namespace {

Vec3 middle_of(const Mesh& mesh, std::span<const Index> vertices) {
  Vec3 sum{};
  for (const Index vertex : vertices) sum = sum + mesh.positions[vertex];
  return 1 / static_cast<double>(vertices.size()) * sum;
}

/// Returns, for each marked face, the area of all the marked faces that it is connected to.
std::vector<double> patch_areas(const Mesh& mesh, const std::vector<bool>& faces) {
  const std::vector<Index> welded = welded_vertices(mesh);
  DisjointSets patches(welded.size());
  const auto root = [&](Index vertex) { return patches.root(welded[vertex]); };
  for (std::size_t f = 0; f < faces.size(); ++f) {
    if (!faces[f]) continue;
    for (const Index vertex : mesh.face(f)) patches.join(welded[mesh.face(f)[0]], welded[vertex]);
  }
  std::vector<double> at_root(welded.size());
  for (std::size_t f = 0; f < faces.size(); ++f)
    at_root[root(mesh.face(f)[0])] += faces[f] ? length(area_normal(mesh, f)) : 0;
  return by_index(faces.size(), [&](Index f) { return at_root[root(mesh.face(f)[0])]; });
}

/// Unmarks each connected patch that lies mostly in front of a larger one, or behind it.
void drop_appendages(const Mesh& mesh, const Cylinder& cylinder, std::vector<bool>& faces) {
  const std::vector<double> areas = patch_areas(mesh, faces);
  const auto place = [&](const Vec3& p, double near) {
    return Point{near + wrapped_around(cylinder.angle_of(p) - near, 2 * kPi), cylinder.along(p)};
  };
  std::vector<Point> corners;
  std::vector<double> heights;
  std::vector<Triangle> triangles;
  // Angles and heights have different units, and a sliver would be taken for a wall.
  const double radius = std::sqrt(std::ranges::max(areas));
  const auto scaled = [&](Point p) { return Point{radius * p.x, p.y}; };
  const std::vector<Point> middles =
      by_index(faces.size(), [&](Index f) { return place(middle_of(mesh, mesh.face(f)), 0); });
  for_each_triangle(mesh, faces, [&](Index f, const Triangle& t) {
    const auto first = static_cast<Index>(corners.size());
    triangles.push_back({first, first + 1, first + 2});
    for (const Index k : t)
      corners.push_back(scaled(place(mesh.positions[mesh.corners[k]], middles[f].x)));
    heights.resize(corners.size(), areas[f]);
  });
  if (triangles.empty()) return;
  const std::vector<double> largest =
      sample_surface(corners, heights, triangles, mapped(middles, scaled));
  std::map<double, double> hidden;
  for (std::size_t f = 0; f < faces.size(); ++f) {
    if (faces[f] && largest[f] > areas[f]) hidden[areas[f]] += length(area_normal(mesh, f));
  }
  for (std::size_t f = 0; f < faces.size(); ++f)
    faces[f] = faces[f] && 2 * hidden[areas[f]] < areas[f];
}

}  // namespace

void drop_covered(const Mesh& mesh, Axis up, Cover cover, std::vector<bool>& faces) {
  // A cover lies higher by more than this share of the mesh's size, which rounding does not reach.
  constexpr double kLeastGap = 1e-4;
  // A corner is tried this far in towards the middle, clear of any wall that stands on it.
  constexpr double kInset = 0.02;
  std::vector<Vec3> probes;
  std::vector<Index> owners;
  for_each_triangle(mesh, faces, [&](Index f, Triangle t) {
    for (Index& k : t) k = mesh.corners[k];
    const Vec3 middle = middle_of(mesh, t);
    probes.push_back(middle);
    for (std::size_t k = 0; cover == Cover::kWholly && k < 3; ++k)
      probes.push_back(kInset * middle + (1 - kInset) * mesh.positions[t[k]]);
    owners.resize(probes.size(), f);
  });
  if (probes.empty()) return;
  const std::vector<Point> points = plane_points(mesh, up);
  const std::vector<double> highest =
      sample_surface(points, heights_of(mesh, up), triangles_of(mesh),
                     mapped(probes, [up](const Vec3& p) { return plane_point(p, up); }));
  const double gap = kLeastGap * bounding_box(points).longer_side();
  if (cover == Cover::kWholly) faces.assign(faces.size(), false);
  for (std::size_t k = 0; k < probes.size(); ++k) {
    const bool is_covered = highest[k] > probes[k][component(up)] + gap;
    if (is_covered == (cover == Cover::kAtAMiddle)) faces[owners[k]] = !is_covered;
  }
}

bool has_underside(const Mesh& mesh, Axis up) {
  // The overhangs of a scan cover less than this share of it, and a body's top covers a half.
  constexpr double kCoveredShare = 0.25;
  // A face whose unit normal has less than this along the axis is a wall.
  constexpr double kUpright = 1e-4;
  const std::size_t axis = component(up);
  std::vector<double> areas(mesh.face_count());
  double upward = 0;
  double all = 0;
  double lowest_wall = kInfinity;
  double lowest_other = kInfinity;
  for (std::size_t f = 0; f < areas.size(); ++f) {
    const Vec3 normal = area_normal(mesh, f);
    areas[f] = std::abs(normal[axis]);
    all += areas[f];
    upward += std::max(normal[axis], 0.0);
    double& lowest = areas[f] < kUpright * length(normal) ? lowest_wall : lowest_other;
    for (const Index v : mesh.face(f)) lowest = std::min(lowest, mesh.positions[v][axis]);
  }
  if (upward <= kCoveredShare * all) return false;
  if (upward >= (1 - kCoveredShare) * all) return lowest_wall < lowest_other;
  // The faces look both ways, as they also do in a sheet that is wound at random.
  std::vector<bool> seen(areas.size(), true);
  drop_covered(mesh, up, Cover::kAtAMiddle, seen);
  double covered = 0;
  for (std::size_t f = 0; f < areas.size(); ++f) covered += seen[f] ? 0 : areas[f];
  return covered > kCoveredShare * all;
}

bool is_curved(const Mesh& mesh, const std::vector<bool>& faces, Axis up) {
  constexpr double kFlatShare = 0.02;
  std::vector<Vec3> corners;
  for (std::size_t f = 0; f < faces.size(); ++f) {
    if (!faces[f]) continue;
    for (const Index v : mesh.face(f)) corners.push_back(upright(mesh.positions[v], up));
  }
  PlaneFit fit;
  Box box;
  for (const Vec3& p : corners) {
    fit.add({p[0], p[1]}, p[2]);
    box.include({p[0], p[1]});
  }
  const Point slope = fit.slope();
  Range left = kEmptyRange;
  for (const Vec3& p : corners) left.include(p[2] - dot(slope, {p[0], p[1]}));
  return left.size() > kFlatShare * box.longer_side();
}

double outward_area(const Mesh& mesh, std::size_t face, const Cylinder& cylinder) {
  const Point out = cylinder.from_axis(middle_of(mesh, mesh.face(face)));
  return out == Point{} ? 0 : dot(cylinder.across(area_normal(mesh, face)), out) / length(out);
}

double wall_sign(const Mesh& mesh, const Cylinder& cylinder) {
  double outward = 0;
  for (std::size_t f = 0; f < mesh.face_count(); ++f) outward += outward_area(mesh, f, cylinder);
  return outward < 0 ? -1 : 1;
}

std::vector<bool> outer_wall(const Mesh& mesh, const Cylinder& cylinder) {
  // A face that leans more than 60 degrees from the cylinder is a rim, a shoulder or a base.
  constexpr double kLeastCosine = 0.5;
  const double sign = wall_sign(mesh, cylinder);
  std::vector<bool> faces(mesh.face_count());
  for (std::size_t f = 0; f < faces.size(); ++f)
    faces[f] = sign * outward_area(mesh, f, cylinder) > kLeastCosine * length(area_normal(mesh, f));
  if (!faces.empty()) drop_appendages(mesh, cylinder, faces);
  return faces;
}

}  // namespace bumpfit
