#include <algorithm>

#include "core/base/groups.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/weld.hpp"

namespace bumpfit {
namespace {

/// Returns the face seen along its normal's largest component, so that it runs counter-clockwise.
std::vector<Point> flattened(const Mesh& mesh, std::size_t face) {
  const Vec3 normal = area_normal(mesh, face);
  const auto size = [](double x) { return absolute(x); };
  const auto up = static_cast<Axis>(std::ranges::max_element(normal, {}, size) - normal.begin());
  return mapped(mesh.face(face), [&](Index vertex) {
    const Point p = plane_point(mesh.positions[vertex], up);
    return normal[component(up)] < 0 ? Point{p.y, p.x} : p;
  });
}

bool is_ear(const std::vector<Point>& outline, const std::vector<Index>& ring,
            const Triangle& ear) {
  const Point a = outline[ear[0]];
  const Point b = outline[ear[1]];
  const Point c = outline[ear[2]];
  if (cross(b - a, c - a) <= 0) return false;
  return std::ranges::none_of(ring, [&](Index other) {
    const Point p = outline[other];
    // A face with a hole passes through the ends of its bridge twice.
    if (p == a || p == b || p == c) return false;
    return cross(b - a, p - a) >= 0 && cross(c - b, p - b) >= 0 && cross(a - c, p - c) >= 0;
  });
}

}  // namespace

void triangulate(const Mesh& mesh, std::size_t face, std::vector<Triangle>& triangles) {
  const Index first = mesh.face_starts[face];
  triangles.clear();
  if (mesh.face(face).size() == 3) return triangles.push_back({first, first + 1, first + 2});

  const std::vector<Point> outline = flattened(mesh, face);
  std::vector<Index> ring = all_indices(outline.size());
  const auto ear_at = [&](std::size_t k) {
    return Triangle{ring[(k + ring.size() - 1) % ring.size()], ring[k],
                    ring[(k + 1) % ring.size()]};
  };
  std::size_t tip = 1;
  bool has_ears = true;  // A face that crosses itself runs out of them, and ends as a fan.
  while (ring.size() >= 3) {
    for (std::size_t tries = 0; has_ears && !is_ear(outline, ring, ear_at(tip)); ++tries) {
      tip = (tip + 1) % ring.size();
      has_ears = tries < ring.size();
    }
    const Triangle ear = ear_at(tip);
    triangles.push_back({first + ear[0], first + ear[1], first + ear[2]});
    ring.erase(ring.begin() + static_cast<std::ptrdiff_t>(tip));
    tip %= ring.size();
  }
}

std::vector<Triangle> triangles_of(const Mesh& mesh, const std::vector<bool>& chosen) {
  std::vector<Triangle> result;
  result.reserve(mesh.corners.size() - 2 * mesh.face_count());
  for_each_triangle(mesh, chosen, [&](Index, const Triangle& t) {
    result.push_back({mesh.corners[t[0]], mesh.corners[t[1]], mesh.corners[t[2]]});
  });
  return result;
}

std::vector<Triangle> renamed(std::vector<Triangle> triangles, std::span<const Index> names) {
  for (Triangle& t : triangles) t = {names[t[0]], names[t[1]], names[t[2]]};
  return triangles;
}

std::vector<Triangle> distinct(std::span<const Triangle> triangles) {
  const std::vector<Index> first = first_at_same_place(triangles.size(), [&](Index k) {
    Vec3 key{};
    std::ranges::copy(triangles[k], key.begin());
    std::ranges::sort(key);
    return key;
  });
  return kept_where(triangles, [&](Index k) {
    const Triangle& t = triangles[k];
    return first[k] == k && t[0] != t[1] && t[1] != t[2] && t[2] != t[0];
  });
}

}  // namespace bumpfit
