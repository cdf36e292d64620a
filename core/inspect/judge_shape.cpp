#include "core/inspect/judge_shape.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/geometry/cell_grid.hpp"
#include "core/geometry/crossings.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/geometry/ray_caster.hpp"

namespace bumpfit {
namespace {

using Fault = std::optional<std::string>;

/// Lengths below this share of the part's size are the rounding of a file.
constexpr double kShapeRounding = 1e-6;

/// A vertex of the base has gone this far along a direction that leads out of the part.
struct VertexMove {
  Index vertex;
  Vec3 direction;
  double distance;
};

/// Returns whether each vertex lies straight above or below the base's of the same index.
bool keeps_order(const Mesh& base, const Mesh& finished, Axis up, double rounding) {
  return std::ranges::equal(base.positions, finished.positions, [&](const Vec3& a, const Vec3& b) {
    return length(plane_point(a - b, up)) <= rounding;
  });
}

/// Returns whether every face that looks up lies above every face that looks down. A sheet, and a
/// plate whose top is clear of its underside, need no search.
bool is_plain_plate(const Mesh& mesh, Axis up, double sign, double rounding) {
  Range top{kInfinity, -kInfinity};
  Range underside = top;
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    const double upward = sign * area_normal(mesh, f)[component(up)];
    if (upward == 0) continue;
    for (const Index v : mesh.face(f))
      (upward > 0 ? top : underside).include(mesh.positions[v][component(up)]);
  }
  return top.low > underside.high + rounding;
}

Fault through_wall(const Mesh& base, const std::vector<bool>& moving,
                   std::span<const VertexMove> moves, double sign, double rounding) {
  std::vector<Triangle> still = triangles_of(base);
  std::erase_if(still,
                [&](const Triangle& t) { return moving[t[0]] || moving[t[1]] || moving[t[2]]; });
  const RayCaster caster(base.positions, std::move(still));
  std::vector<double> excess(moves.size(), -kInfinity);
  parallel_for(moves.size(), [&](std::size_t i) {
    const auto& [vertex, direction, distance] = moves[i];
    if (!(distance < 0)) return;
    // On the way in, the far side of the wall is met from behind.
    excess[i] = -distance - caster.cast(base.positions[vertex], -1 * direction,
                                        {rounding, rounding - distance}, -sign);
  });
  const auto worst = std::ranges::max_element(excess);
  if (worst == excess.end() || !is_finite(*worst)) return std::nullopt;
  const VertexMove& move = moves[worst - excess.begin()];
  return fmt::format(
      "the surface passes through the wall near ({:.4g}), where it sinks by {:.3g} and the wall is "
      "{:.3g} thick; make the field shallower, raise field.offset or use a thicker part",
      fmt::join(base.positions[move.vertex], ", "), -move.distance, -move.distance - *worst);
}

/// There is a move for each of the chart's vertices.
Fault folds(const Wrap& wrap, std::span<const VertexMove> moves) {
  // Rounding can turn over a facet that is less high than this share of its length.
  constexpr double kSliver = 1e-3;
  for (std::size_t f = 0; f < wrap.chart.flat.face_count(); ++f) {
    const auto move = [&](int k) { return moves[wrap.chart.flat.face(f)[k]]; };
    const auto side = [&](int k, double share) {
      return wrap.part.positions[move(k).vertex] - wrap.part.positions[move(0).vertex] +
             share * (move(k).distance * move(k).direction - move(0).distance * move(0).direction);
    };
    // A facet may tilt as steeply as it likes, but seen along the normals it must not turn over.
    const Vec3 along = move(0).direction + move(1).direction + move(2).direction;
    const auto area = [&](double share) {
      return dot(cross(side(1, share), side(2, share)), along);
    };
    const double longest = std::max(length(side(1, 0)), length(side(2, 0)));
    if (std::abs(area(0)) <= kSliver * longest * longest) continue;
    // A facet that has gone past two centers of curvature faces its old way again.
    if (!(area(0) * area(1) < 0 || area(0) * dot(cross(side(1, 0.5), side(2, 0.5)), along) < 0))
      continue;
    return fmt::format(
        "the surface folds near ({:.4g}), because it moves farther than the part's radius of "
        "curvature there; make the field shallower",
        fmt::join(wrap.part.positions[move(0).vertex], ", "));
  }
  return std::nullopt;
}

/// Bodies that overlap in the base, as a handle may with its cup, still do within `reach` of there.
Fault cuts_itself(const Mesh& base, const Mesh& finished, double reach, double rounding) {
  std::optional<CellGrid> old;
  Fault fault;
  find_crossings(finished, rounding, [&](const Vec3& place) {
    if (!old) {
      old.emplace(reach);
      find_crossings(base, rounding / 2, [&](const Vec3& p) {
        old->add(p);
        return false;
      });
    }
    if (old->near(place, reach) == nullptr) {
      fault = fmt::format(
          "the part passes through itself near ({:.4g}); make the field shallower there, or its "
          "wall thicker",
          fmt::join(place, ", "));
    }
    return fault.has_value();
  });
  return fault;
}

double reach_of(const Design& design, std::span<const VertexMove> moves) {
  double farthest = 0;
  for (const VertexMove& move : moves) farthest = std::fmax(farthest, std::abs(move.distance));
  return 2 * (farthest + design.domain.spacing);
}

Fault wrapped_fault(const Design& design, const Mesh& finished, double rounding) {
  const Wrap& wrap = *design.wrap;
  const std::vector<double> offsets = wrap.measured(finished).heights;
  const std::vector<VertexMove> moves = by_index(offsets.size(), [&](Index i) {
    return VertexMove{wrap.chart.sources[i], wrap.normals[wrap.chart.sources[i]], offsets[i]};
  });
  if (Fault fault = folds(wrap, moves)) return fault;
  if (Fault fault = through_wall(wrap.part, wrap.moves(), moves, wrap.sign, rounding)) return fault;
  return cuts_itself(wrap.part, finished, reach_of(design, moves), rounding);
}

Fault projected_fault(const Design& design, const Mesh& finished, double rounding) {
  // A solid that keeps less than this share of its volume has collapsed.
  constexpr double kLeastVolume = 1e-4;
  const Mesh& base = design.mesh;
  const Axis up = design.domain.up;
  const bool is_in_order = keeps_order(base, finished, up, rounding);
  if (is_plain_plate(finished, up, is_in_order && signed_volume(base) < 0 ? -1 : 1, rounding) ||
      (is_in_order && design.spec.mesh.select == Selection::kAll && !is_closed(base)))
    return std::nullopt;
  std::vector<VertexMove> moves;
  if (is_in_order) {
    const double sign = winding_sign(base);
    moves = mapped(design.domain.vertices, [&](Index v) {
      return VertexMove{v, space_point({}, 1, up),
                        (finished.positions[v] - base.positions[v])[component(up)]};
    });
    if (Fault fault = through_wall(base, design.part_moves(), moves, sign, rounding)) return fault;
    if (is_closed(base) &&
        sign * signed_volume(finished) < kLeastVolume * sign * signed_volume(base))
      return R"(the part collapses, and has no thickness left; check mesh.select, field.mode and field.offset)";
  }
  return cuts_itself(base, finished, reach_of(design, moves), rounding);
}

}  // namespace

void judge_shape(const Design& design, const Mesh& finished, Notes& notes) {
  const double rounding = kShapeRounding * design.domain.box.longer_side();
  if (!std::ranges::all_of(finished.positions,
                           [](const Vec3& p) { return is_finite(dot(p, p)); })) {
    notes.failures.emplace_back("the part has vertices that are not finite; check the amplitudes");
  } else if (const Fault fault = design.wrap ? wrapped_fault(design, finished, rounding)
                                             : projected_fault(design, finished, rounding)) {
    notes.failures.push_back(*fault);
  }
}

}  // namespace bumpfit
