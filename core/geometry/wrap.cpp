#include "core/geometry/wrap.hpp"

#include <algorithm>
#include <queue>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/ray_caster.hpp"

namespace bumpfit {
namespace {

/// Lengths below this share of the chart's size are the rounding of a file.
constexpr double kFileRounding = 1e-6;

Vec3 unit_or_zero(const Vec3& v) { return unit_or(v, {}); }

/// Each triangle counts by its angle at the vertex, so the way that a face was cut does not matter.
std::vector<Vec3> vertex_normals(const Wrap& wrap, std::span<const Triangle> triangles) {
  const std::vector<Vec3>& positions = wrap.part.positions;
  std::vector<Vec3> normals(positions.size());
  for (const Triangle& t : triangles) {
    for (std::size_t k = 0; k < 3; ++k) {
      const Vec3 a = positions[t[(k + 1) % 3]] - positions[t[k]];
      const Vec3 b = positions[t[(k + 2) % 3]] - positions[t[k]];
      const double angle = std::atan2(length(cross(a, b)), dot(a, b));
      normals[t[k]] = normals[t[k]] + wrap.sign * angle * unit_or_zero(cross(a, b));
    }
  }
  return mapped(normals, unit_or_zero);
}

/// A refined facet is flat, so its normals would all turn at its edge, and cross in a dent there.
void spread_creases(std::span<const Triangle> triangles, std::vector<Vec3>& normals) {
  // Each pass widens a crease by about an edge.
  constexpr int kPasses = 6;
  for (int pass = 0; pass < kPasses; ++pass) {
    std::vector<Vec3> sums(normals.size());
    for (const Triangle& t : triangles) {
      for (const Index v : t) sums[v] = sums[v] + normals[t[0]] + normals[t[1]] + normals[t[2]];
    }
    normals = mapped(sums, unit_or_zero);
  }
}

/// Returns each vertex's distance to the nearest on the edge of what moves, up to `most`. The
/// search follows the moving triangles, and so does not jump across a thin wall.
std::vector<double> distances_to_edge(const Wrap& wrap, std::span<const Triangle> moving,
                                      std::span<const Triangle> still, double most) {
  const std::vector<Vec3>& positions = wrap.part.positions;
  const Groups around = group_by(3 * moving.size(), positions.size(),
                                 [&](std::size_t k) { return moving[k / 3][k % 3]; });
  std::vector<double> distances(positions.size(), most);
  using Entry = std::tuple<double, Index, Index>;  // These are a distance, a vertex and its source.
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> front;
  for (const Triangle& t : still) {
    for (const Index v : t) {
      if (std::exchange(distances[v], 0) > 0) front.emplace(0, v, v);
    }
  }
  while (!front.empty()) {
    const auto [distance, vertex, source] = front.top();
    front.pop();
    if (distance > distances[vertex]) continue;
    for (Index k = around.first[vertex]; k < around.first[vertex + 1]; ++k) {
      for (const Index next : moving[around.places[k] / 3]) {
        const double further = length(positions[next] - positions[source]);
        if (further < distances[next]) front.emplace(distances[next] = further, next, source);
      }
    }
  }
  return distances;
}

/// Returns whether the part's faces, moved inward by `depth`, turn over or meet those opposite.
bool is_too_thick(const Wrap& wrap, std::span<const Triangle> triangles, double depth) {
  const auto normal_at = [&](const Triangle& t, double inward) {
    const auto at = [&](int k) { return wrap.part.positions[t[k]] - inward * wrap.normals[t[k]]; };
    return cross(at(1) - at(0), at(2) - at(0));
  };
  return std::ranges::any_of(
             triangles,
             [&](const Triangle& t) { return dot(normal_at(t, 0), normal_at(t, depth)) < 0; }) ||
         std::ranges::any_of(wrap.clearances(),
                             [&](Range free) { return free.low < 0 && -free.low < 2 * depth; });
}

/// Measures a finished mesh from the part's vertices.
class Gauge {
 public:
  Gauge(const Wrap& wrap, const Mesh& finished)
      : wrap_(wrap), finished_(finished), rounding_(kFileRounding * wrap.chart.box.longer_side()) {}

  /// Returns the signed distance along each of these vertices' normals, or NaN.
  [[nodiscard]] std::vector<double> offsets(std::span<const Index> vertices) const {
    std::vector<double> result(vertices.size(), NAN);
    // An export keeps the order of the vertices, which spares it the rays.
    const bool is_in_order = finished_.positions.size() == wrap_.part.positions.size() &&
                             std::ranges::all_of(vertices, [&](Index v) {
                               return length(cross(shift(v), wrap_.normals[v])) <=
                                      rounding_ + kFileRounding * length(shift(v));
                             });
    if (is_in_order)
      return mapped(vertices, [&](Index v) { return dot(shift(v), wrap_.normals[v]); });
    const RayCaster caster(finished_.positions, triangles_of(finished_));
    const double sign = winding_of_finished(caster);
    parallel_for(vertices.size(), [&](std::size_t i) {
      const double found = offset(caster, vertices[i], sign);
      if (is_finite(found)) result[i] = found;
    });
    return result;
  }

 private:
  /// Returns infinity if the normal misses the mesh, whose faces are wound as `sign` says.
  [[nodiscard]] double offset(const RayCaster& caster, Index v, double sign) const {
    // The same face of the wall is met from behind on the way out, and from the front on the way
    // in.
    const Vec3& origin = wrap_.part.positions[v];
    const Vec3& normal = wrap_.normals[v];
    if (normal == Vec3{}) return 0;
    const double out = caster.cast(origin, normal, {-rounding_, kInfinity}, -sign);
    const double in = caster.cast(origin, -1 * normal, {0, std::abs(out)}, sign);
    return in < out ? -in : out;
  }

  /// It need not be the part's, since a solid is always wound to face outward.
  [[nodiscard]] double winding_of_finished(const RayCaster& caster) const {
    if (is_closed(finished_)) return winding_sign(finished_);
    // An open mesh has no inside, so the winding that finds the nearer surface more often wins.
    constexpr std::size_t kVoters = 256;
    const std::vector<Index>& sources = wrap_.chart.sources;
    double votes = wrap_.sign / 2;
    for (std::size_t i = 0; i < sources.size(); i += 1 + sources.size() / kVoters) {
      const double outward = std::abs(offset(caster, sources[i], 1));
      const double inward = std::abs(offset(caster, sources[i], -1));
      if (outward != inward) votes += outward < inward ? 1 : -1;
    }
    return votes > 0 ? 1 : -1;
  }

  [[nodiscard]] Vec3 shift(Index v) const {
    return finished_.positions[v] - wrap_.part.positions[v];
  }

  const Wrap& wrap_;
  const Mesh& finished_;
  double rounding_;
};

}  // namespace

Wrap::Wrap(Mesh mesh, const std::vector<bool>& faces, std::vector<Index> same_place, Chart flat,
           Axis up_axis, double winding, double fade)
    : part(std::move(mesh)),
      chart(std::move(flat)),
      up(up_axis),
      sign(winding),
      welded(std::move(same_place)) {
  std::vector<bool> others = faces;
  others.flip();
  const std::vector<Triangle> moving = renamed(triangles_of(part, faces), welded);
  const std::vector<Triangle> still = renamed(triangles_of(part, others), welded);
  normals = vertex_normals(*this, moving);
  if (!part.parents.empty()) spread_creases(moving, normals);
  const std::vector<Vec3> of_still = vertex_normals(*this, still);
  const std::vector<double> distances = distances_to_edge(*this, moving, still, fade);
  shares.resize(part.positions.size());
  for (const Index v : chart.sources) {
    const double t = distances[v] / fade;
    shares[v] = t * t * (3 - 2 * t);
  }
  for (std::size_t v = 0; v < normals.size(); ++v) {
    if (normals[v] == Vec3{}) normals[v] = of_still[v];
  }
}

std::vector<double> Wrap::settled(std::span<const double> heights) const {
  std::vector<double> sums(part.positions.size());
  std::vector<double> counts(sums.size());
  for (std::size_t i = 0; i < heights.size(); ++i) {
    sums[chart.sources[i]] += heights[i];
    ++counts[chart.sources[i]];
  }
  return mapped(chart.sources, [&](Index v) { return shares[v] * sums[v] / counts[v]; });
}

Mesh Wrap::moved_by(std::span<const double> heights) const {
  std::vector<double> offsets(part.positions.size());
  for (std::size_t i = 0; i < heights.size(); ++i) offsets[chart.sources[i]] = heights[i];
  Mesh mesh = part;
  for (std::size_t v = 0; v < welded.size(); ++v)
    mesh.positions[v] = mesh.positions[v] + offsets[welded[v]] * normals[welded[v]];
  if (!mesh.corner_normals.empty()) renew_face_normals(mesh, moves());
  return mesh;
}

std::vector<bool> Wrap::moves() const {
  return mapped(welded, [&](Index v) { return shares[v] > 0; });
}

Surface Wrap::measured(const Mesh& finished) const {
  Surface surface{plane_points(chart.flat, Axis::kZ), Gauge(*this, finished).offsets(chart.sources),
                  triangles_of(chart.flat)};
  std::erase_if(surface.triangles, [&](const Triangle& t) {
    return std::isnan(surface.heights[t[0]] + surface.heights[t[1]] + surface.heights[t[2]]);
  });
  return surface;
}

double Wrap::strayed(const Mesh& finished) const {
  std::vector<Index> still = all_indices(welded.size());
  std::erase_if(still, [&](Index v) { return welded[v] != v || shares[v] > 0; });
  double farthest = 0;
  const std::vector<double> offsets = Gauge(*this, finished).offsets(still);
  // Where a normal misses the mesh, the nearest vertex stands in. The search is slow, and a few
  // show enough.
  int searches_left = 100;
  for (std::size_t i = 0; i < still.size(); ++i) {
    const auto distance = [&](const Vec3& p) { return length(p - part.positions[still[i]]); };
    if (!std::isnan(offsets[i])) {
      farthest = std::max(farthest, std::abs(offsets[i]));
    } else if (searches_left-- > 0) {
      farthest = std::max(farthest, distance(std::ranges::min(finished.positions, {}, distance)));
    }
  }
  return farthest;
}

std::vector<Range> Wrap::clearances() const {
  const RayCaster caster(part.positions, triangles_of(part));
  const Range ahead{kFileRounding * chart.box.longer_side(), kInfinity};
  // On the way in, the far side of the wall is met from behind.
  std::vector<Range> result(part.positions.size());
  parallel_for(result.size(), [&](std::size_t v) {
    if (shares[v] == 0 || normals[v] == Vec3{}) return;
    result[v] = {-caster.cast(part.positions[v], -1 * normals[v], ahead, -sign),
                 caster.cast(part.positions[v], normals[v], ahead, sign)};
  });
  return result;
}

WrappedSolid solid_of(const Wrap& wrap, const Mesh& finished, std::optional<double> thickness) {
  std::vector<Triangle> triangles = renamed(triangles_of(wrap.part), wrap.welded);
  std::erase_if(triangles,
                [](const Triangle& t) { return t[0] == t[1] || t[1] == t[2] || t[2] == t[0]; });
  for (Triangle& t : triangles) {
    if (wrap.sign < 0) std::swap(t[1], t[2]);
  }
  const auto count = static_cast<Index>(finished.positions.size());
  const std::vector<double> offsets = by_index(count, [&](Index v) {
    return dot(finished.positions[v] - wrap.part.positions[v], wrap.normals[v]);
  });
  WrappedSolid solid{{}, thickness.value_or(kInfinity)};
  solid.mesh.positions = finished.positions;
  if (thickness) {
    const double depth = *thickness - std::ranges::min(offsets);
    for (Index v = 0; v < count; ++v)
      solid.mesh.positions.push_back(wrap.part.positions[v] - depth * wrap.normals[v]);
    solid.crosses_itself = is_too_thick(wrap, triangles, depth);
    const std::vector<std::pair<Index, Index>> rim = rim_of(triangles);
    for (std::size_t k = 0, outer = triangles.size(); k < outer; ++k)
      triangles.push_back(
          {triangles[k][0] + count, triangles[k][2] + count, triangles[k][1] + count});
    for (const auto& [a, b] : rim)
      triangles.insert(triangles.end(), {{b, a, a + count}, {b, a + count, b + count}});
  } else {
    const std::vector<Range> free = wrap.clearances();
    for (Index v = 0; v < count; ++v)
      solid.thinnest = std::min(solid.thinnest, offsets[v] - free[v].low);
    if (!is_finite(solid.thinnest)) solid.thinnest = 0;
  }
  for (const Triangle& t : triangles) solid.mesh.add_triangle(t);
  if (std::optional<Mesh> sound = mended(solid.mesh)) solid.mesh = std::move(*sound);
  return solid;
}

}  // namespace bumpfit
