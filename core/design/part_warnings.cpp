#include "core/design/part_warnings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"

namespace bumpfit {
namespace {

/// A fault gets a warning once it touches this share of the shape.
constexpr double kNoticeableShare = 0.05;
/// Lengths may be off by this factor without one. A slope of 30 degrees does that.
constexpr double kNoticeableDistortion = 1.15;

/// Returns how much of the field's shape each triangle of points has, from 0 and summing to 1. A
/// level field has none.
std::vector<double> shares_of_shape(const Design& design, std::span<const double> heights,
                                    std::span<const Triangle> triangles) {
  const double level = quantile({heights.begin(), heights.end()}, 0.5);
  std::vector<double> shares = mapped(triangles, [&](const Triangle& t) {
    return std::abs(twice_area(design.problem.points, t) *
                    ((heights[t[0]] + heights[t[1]] + heights[t[2]]) / 3 - level));
  });
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  const Range range = range_of(heights);
  const bool is_level = range.size() <= 1e-9 * std::max(std::abs(level), design.domain.spacing);
  for (double& share : shares) share = is_level ? 0 : share / total;
  return shares;
}

void warn_of_breakthrough(const Design& design, std::span<const double> heights, Notes& notes) {
  if ((design.spec.mesh.select != Selection::kTop &&
       design.spec.mesh.select != Selection::kVisible) ||
      design.advice(&Advice::underside))
    return;
  const std::vector<bool> moves = design.domain.moves(design.vertex_count);
  double top = kInfinity;
  double rest = kInfinity;
  for (std::size_t i = 0; i < heights.size(); ++i)
    top = std::min(top, design.domain.base_at(i) + heights[i]);
  for (std::size_t i = 0; i < design.mesh.positions.size(); ++i) {
    if (!moves[i]) rest = std::min(rest, design.mesh.positions[i][component(design.domain.up)]);
  }
  if (is_finite(rest) && top < rest)
    notes.warnings.push_back(
        fmt::format("the top sinks {:.4g} below the mesh's underside, so surface.obj cuts through "
                    "itself; use a thicker slab, or raise field.offset",
                    rest - top));
}

/// It looks at the start, since a fit may have good reason to move bumps off the mesh.
void warn_of_missed_mesh(const Design& design, Notes& notes) {
  const Field& field = design.start;
  // An earlier fit seldom leaves as large a share as this beyond the rim.
  constexpr double kMissingShare = 1.0 / 3;
  const Box box = bounding_box(design.problem.points);
  const double half_width = design.problem.shape.half_width();
  const auto missed = std::ranges::count_if(field.bumps, [&](const Bump& bump) {
    Point p = bump.center - design.problem.scales.origin;
    p.x = wrapped_around(p.x, design.domain.period);
    const Point nearest{clamped(p.x, box.low.x, box.high.x), clamped(p.y, box.low.y, box.high.y)};
    return length(p - nearest) > half_width * std::max(bump.radius_u, bump.radius_v);
  });
  if (static_cast<double>(missed) <= kMissingShare * static_cast<double>(field.bumps.size()))
    return;
  notes.warnings.push_back(fmt::format(
      R"({} of {} bumps lie beside the mesh; "place": {{}} puts the design in its middle, and can also turn and scale it)",
      missed, field.bumps.size()));
}

/// Without a wrap, the field is projected straight through the part.
void warn_of_projection(const Design& design, std::span<const double> heights, Notes& notes) {
  const Domain& domain = design.domain;
  if (design.spec.mesh.grid || design.mesh.face_count() == 0) return;
  // A level top is neither steep nor hidden.
  const std::vector<double> base = mapped(
      domain.vertices, [&](Index v) { return design.mesh.positions[v][component(domain.up)]; });
  if (range_of(base).size() == 0) return;
  const std::vector<Triangle> triangles = domain.triangles(design.mesh);
  const std::vector<double> shares = shares_of_shape(design, heights, triangles);
  if (design.spec.mesh.select == Selection::kTop) {
    std::vector<bool> visible = domain.faces;
    drop_covered(design.mesh, domain.up, Cover::kAtAMiddle, visible);
    Domain seen = domain;
    seen.faces = std::move(visible);
    std::vector<Triangle> shown = seen.triangles(design.mesh);
    std::ranges::sort(shown);
    double hidden = 0;
    for (std::size_t t = 0; t < triangles.size(); ++t)
      hidden += std::ranges::binary_search(shown, triangles[t]) ? 0 : shares[t];
    if (hidden > kNoticeableShare) {
      notes.warnings.emplace_back(
          R"(the field also shapes faces that others cover, such as the inside of a wall; set mesh.select to "visible")");
    }
  }
  // A loss asks for the heights that it gets, however steep the base is.
  if (!design.spec.losses.empty() || domain.base.empty()) return;
  const Surface plain{design.problem.points, base, {}};
  double steep = 0;
  for (std::size_t t = 0; t < triangles.size(); ++t) {
    const Vec3 normal = plain.normal(triangles[t]);
    steep += length(normal) > kNoticeableDistortion * std::abs(normal[2]) ? shares[t] : 0;
  }
  if (steep <= kNoticeableShare) return;
  notes.warnings.push_back(fmt::format(
      "{:.0f}% of the field lies where the mesh is steep, and is longer and shallower there; set "
      "mesh.wrap to make it follow the surface",
      100 * steep));
}

void warn_of_distortion(const Design& design, std::span<const double> heights, Notes& notes) {
  const Wrap& wrap = *design.wrap;
  const std::vector<double> shares =
      shares_of_shape(design, heights, design.domain.triangles(design.mesh));
  double distorted = 0;
  double sum = 0;
  for (std::size_t t = 0; t < shares.size(); ++t) {
    const double distortion = distortion_of(wrap.chart, wrap.part, t);
    if (!(distortion > kNoticeableDistortion && is_finite(distortion))) continue;
    distorted += shares[t];
    sum += shares[t] * std::log(distortion);
  }
  if (distorted <= kNoticeableShare) return;
  notes.warnings.push_back(fmt::format(
      "mesh.wrap: the chart distorts lengths by a factor of about {:.2g} under {:.0f}% of the "
      "field; {}",
      std::exp(sum / distorted), 100 * distorted,
      design.domain.period > 0 ? R"(if a handle puts the axis off the middle, give it as mesh.axis)"
                               : "move the design, or use another chart"));
}

void warn_of_damage(const Design& design, std::span<const double> heights, Notes& notes) {
  const Wrap& wrap = *design.wrap;
  const std::vector<double> offsets = design.domain.by_vertex(heights);
  const auto place = [&](std::size_t i) { return wrap.part.positions[wrap.chart.sources[i]]; };
  const std::vector<Range> free = wrap.clearances();
  const auto excess = [&](Index i) {
    return std::abs(offsets[i] - free[wrap.chart.sources[i]].clamp(offsets[i]));
  };
  const Index worst = std::ranges::max(all_indices(offsets.size()), {}, excess);
  if (excess(worst) > 0) {
    notes.warnings.push_back(fmt::format(
        "the surface passes through {} by {:.3g} near ({:.4g}), where it moves by {:.3g}; make the "
        "field shallower",
        offsets[worst] < 0 ? "the wall" : "another face of the part", excess(worst),
        fmt::join(place(worst), ", "), offsets[worst]));
  }
  const auto moved = [&](Index i) {
    return place(i) + offsets[i] * wrap.normals[wrap.chart.sources[i]];
  };
  std::vector<Index> folded;
  for (std::size_t f = 0; f < wrap.chart.flat.face_count(); ++f) {
    const std::span<const Index> v = wrap.chart.flat.face(f);
    // A facet may tilt as steeply as it likes, but seen along the normals it must not turn over.
    const Vec3 along = wrap.normals[wrap.chart.sources[v[0]]] +
                       wrap.normals[wrap.chart.sources[v[1]]] +
                       wrap.normals[wrap.chart.sources[v[2]]];
    if (dot(cross(place(v[1]) - place(v[0]), place(v[2]) - place(v[0])), along) *
            dot(cross(moved(v[1]) - moved(v[0]), moved(v[2]) - moved(v[0])), along) <
        0)
      folded.push_back(v[0]);
  }
  if (folded.empty()) return;
  notes.warnings.push_back(fmt::format(
      "the surface folds in {} facets, as near ({:.4g}), because it moves farther than the part's "
      "radius of curvature there; make the field shallower",
      folded.size(), fmt::join(place(folded[0]), ", ")));
}

}  // namespace

void warn_of_part(const Design& design, std::span<const double> heights, Notes& notes) {
  warn_of_missed_mesh(design, notes);
  if (design.wrap) {
    warn_of_distortion(design, heights, notes);
    warn_of_damage(design, heights, notes);
  } else {
    warn_of_breakthrough(design, heights, notes);
    warn_of_projection(design, heights, notes);
  }
}

}  // namespace bumpfit
