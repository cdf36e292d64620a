#include "core/inspect/part_review.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/field/frame.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/geometry/sampling.hpp"

namespace bumpfit {
namespace {

/// A bump, or one amplitude of the detail.
struct DesignPiece {
  Point center;
  double reach;
  double weight;
};

struct Overhang {
  double share = 0;        ///< This much of the weight reaches no moving part of the mesh.
  bool fills_mesh = true;  ///< The rest spreads over as much of the mesh as the design could.
};

Overhang overhang_of(const Design& design, std::span<const DesignPiece> pieces) {
  const std::vector<Point>& points = design.problem.points;
  const std::vector<Point> centers = mapped(pieces, [&](const DesignPiece& piece) {
    return Point{wrapped_around(piece.center.x, design.domain.period), piece.center.y} -
           design.problem.scales.origin;
  });
  if (centers.empty()) return {};
  const std::vector<Triangle> triangles = design.domain.triangles(design.mesh);
  const Box box = bounding_box(points);
  const auto over_box = [&](Point p) -> double {
    const Point out = p - box.middle();
    return 2 * std::abs(out.x) <= box.size().x && 2 * std::abs(out.y) <= box.size().y ? 0 : NAN;
  };
  const std::vector<double> under =
      triangles.empty()
          ? mapped(centers, over_box)
          : sample_surface(points, std::vector<double>(points.size()), triangles, centers);
  std::optional<Neighbours> vertices;
  double all = 0;
  double beside = 0;
  Box whole;
  Box kept;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    all += pieces[i].weight;
    if (pieces[i].weight == 0) continue;
    whole.include(centers[i]);
    if (std::isnan(under[i])) {
      if (!vertices) vertices.emplace(points);
      const std::vector<Neighbour> nearest = vertices->nearest(centers[i], 1);
      if (nearest.empty() || nearest[0].distance > pieces[i].reach) {
        beside += pieces[i].weight;
        continue;
      }
    }
    kept.include(centers[i]);
  }
  if (all == 0) return {};
  // The outer centers of a pattern with four or five rows on the mesh span this share of it.
  constexpr double kFilled = 0.6;
  const auto fills = [&](double Point::*axis) {
    return kept.size().*axis >= kFilled * std::min(whole.size().*axis, box.size().*axis);
  };
  return {beside / all, fills(&Point::x) && fills(&Point::y)};
}

std::vector<DesignPiece> pieces_of(const DetailLattice& lattice, std::span<const double> detail) {
  if (detail.empty()) return {};
  const double level = quantile({detail.begin(), detail.end()}, 0.5);
  const std::vector<Point> centers = detail_centers(lattice);
  return by_index(detail.size(), [&, reach = 2 * length(lattice.cell())](Index i) {
    return DesignPiece{centers[i], reach, std::abs(detail[i] - level)};
  });
}

/// A cylinder shows one turn of a detail, about the middle of its box.
void review_turn(const Design& design, const Field& field, Notes& notes) {
  const double period = design.domain.period;
  if (period == 0) return;
  const DetailLattice& lattice = design.problem.shape.detail;
  double all = 0;
  double beyond = 0;
  for (const DesignPiece& piece : pieces_of(lattice, field.detail)) {
    all += piece.weight;
    if (std::abs(piece.center.x - lattice.box.middle().x) > period / 2 + piece.reach)
      beyond += piece.weight;
  }
  if (beyond <= kNoticeableShare * all) return;
  notes.failures.push_back(fmt::format(
      R"(the design is wider than the {:.4g} round the cylinder, and is cut off; make it smaller with "place": {{"scale": FACTOR}})",
      period));
}

double tallest_bump(const Field& field) {
  double tallest = 0;
  for (const Bump& bump : field.bumps) tallest = std::max(tallest, std::abs(bump.amplitude));
  return tallest;
}

/// A bump that reaches round a cylinder adds to itself. A fit has seen that, and allowed for it.
void review_wide_bumps(const Design& design, const Field& field, Notes& notes) {
  const Spec& spec = design.spec;
  const FieldShape& shape = design.problem.shape;
  // A result keeps its number of steps when `place` takes its losses.
  const bool is_fitted = spec.any(&LossSpec::is_goal) || spec.optimizer.steps;
  const bool has_changed = spec.mesh.is_replaced || (spec.place && spec.place->scale > 1);
  if (shape.period == 0 || shape.reduce != Reduce::kSum || field != design.start ||
      (is_fitted && !has_changed))
    return;
  const double tallest = tallest_bump(field);
  const Box& box = design.domain.box;
  for (std::size_t i = 0; i < field.bumps.size(); ++i) {
    const Bump& bump = field.bumps[i];
    // The bump's next turn comes this near to the wall, which on a panel is far.
    const double off = std::abs(wrapped_around(bump.center.x - box.middle().x, shape.period));
    const double gap = std::max(shape.period / 2, shape.period - off - box.size().x / 2);
    const Point along = direction_of(bump);
    const double rho = gap * std::hypot(along.x / bump.radius_u, along.y / bump.radius_v);
    if (std::abs(bump.amplitude * shape.value_at(rho)) <= kNoticeableShare * tallest) continue;
    notes.failures.push_back(fmt::format(
        R"(bumps.{}: it is wider than the {:.4g} round the cylinder, and adds to itself; shorten its radius, or set field.reduce to "max" for hills or "min" for dents)",
        i, shape.period));
    return;
  }
}

/// Returns whether any point leaves the field's plane by more than the far tail of a bump.
bool shows_shape(const Design& design, const Field& field, std::span<const double> heights) {
  constexpr double kTail = 1e-3;
  double tallest = tallest_bump(field);
  for (const double amplitude : field.detail) tallest = std::max(tallest, std::abs(amplitude));
  return std::ranges::any_of(all_indices(heights.size()), [&](Index i) {
    return std::abs(heights[i] - field.plane.offset -
                    dot(field.plane.tilt, design.problem.points[i])) >= kTail * tallest;
  });
}

void review_place(const Design& design, const Field& field, std::span<const double> heights,
                  Notes& notes) {
  // A fit seldom leaves as large a share as this beyond the rim.
  constexpr double kMostAfterAFit = 1.0 / 3;
  // `place` is asked to put all of a design on the part.
  constexpr double kMostWhenPlaced = 0.1;
  // A design that a person wrote may run over the edge, and far over it if it fills the mesh.
  constexpr double kMostWhenWritten = 0.5;
  constexpr double kMostOfAPattern = 0.9;
  const Spec& spec = design.spec;
  const bool has_moved =
      spec.place || spec.mesh.is_replaced || (spec.mesh.axis && !spec.mesh.chose_axis);
  // A fit puts the field where its losses want it, and their scores say how well.
  if (field != design.start || (!has_moved && spec.any(&LossSpec::is_goal))) return;
  const double half_width = design.problem.shape.half_width();
  const std::vector<DesignPiece> bumps = mapped(field.bumps, [&](const Bump& bump) {
    return DesignPiece{bump.center, half_width * std::max(bump.radius_u, bump.radius_v),
                       bump.amplitude != 0 ? 1.0 : 0.0};
  });
  const Overhang of_bumps = overhang_of(design, bumps);
  const Overhang of_detail =
      overhang_of(design, pieces_of(design.problem.shape.detail, field.detail));
  const double share = std::max(of_bumps.share, of_detail.share);
  const auto most = [&](const Overhang& overhang) {
    if (has_moved) return kMostAfterAFit;
    return overhang.fills_mesh ? kMostOfAPattern : kMostWhenWritten;
  };
  const std::string message = fmt::format(
      R"({:.0f}% of the design lies beside the mesh, or on faces that stay; "place": {{}} puts it in the middle, and can also turn and scale it)",
      100 * share);
  // The corners of a round part's detail lie beside it wherever it is placed.
  if (!(of_bumps.share <= (spec.place ? kMostWhenPlaced : most(of_bumps)) &&
        of_detail.share <= most(of_detail))) {
    notes.failures.push_back(message);
  } else if (has_moved && !shows_shape(design, field, heights)) {
    notes.failures.emplace_back(
        R"(no vertex of the mesh feels the design; add "refine": {"edge": LENGTH} to mesh, or check "place")");
  } else if (share > kMostAfterAFit) {
    notes.remarks.push_back(message);
  }
}

/// Without a wrap, the field is projected straight onto the part.
void advise_wrap(const Design& design, std::span<const double> heights, Notes& notes) {
  const Domain& domain = design.domain;
  // A loss asks for the heights that it gets, however steep the base is.
  if (!design.spec.losses.empty() || design.spec.mesh.refuses_wrap || domain.base.empty()) return;
  const std::vector<Triangle> triangles = domain.triangles(design.mesh);
  const std::vector<double> shares = triangle_weights(design, heights, triangles);
  const Surface plain{design.problem.points, domain.base, {}};
  double steep = 0;
  for (std::size_t t = 0; t < triangles.size(); ++t) {
    const Vec3 normal = plain.normal(triangles[t]);
    steep += length(normal) > kNoticeableDistortion * std::abs(normal[2]) ? shares[t] : 0;
  }
  if (steep <= kNoticeableShare) return;
  notes.warnings.push_back(fmt::format(
      "{:.0f}% of the field lies where the mesh is steep, and moves it along mesh.up; set "
      "mesh.wrap to make it follow the surface",
      100 * steep));
}

}  // namespace

std::vector<double> triangle_weights(const Design& design, std::span<const double> heights,
                                     std::span<const Triangle> triangles) {
  const double level = quantile({heights.begin(), heights.end()}, 0.5);
  std::vector<double> shares = mapped(triangles, [&](const Triangle& t) {
    return std::abs(twice_area(design.problem.points, t) *
                    ((heights[t[0]] + heights[t[1]] + heights[t[2]]) / 3 - level));
  });
  const double total = sum_of(shares);
  const Range range = range_of(heights);
  const bool is_level = range.size() <= 1e-9 * std::max(std::abs(level), design.domain.spacing);
  for (double& share : shares) share = is_level ? 0 : share / total;
  return shares;
}

void review_part(const Design& design, const Field& field, std::span<const double> heights,
                 Notes& notes) {
  review_place(design, field, heights, notes);
  if (design.wrap) {
    review_turn(design, field, notes);
    review_wide_bumps(design, field, notes);
    review_wrap(design, heights, notes);
  } else {
    advise_wrap(design, heights, notes);
  }
}

}  // namespace bumpfit
