#include "core/design/wrap_warnings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/design/shape_shares.hpp"

namespace bumpfit {
namespace {

/// Returns the share of the field's shape on each of the chart's triangles.
std::vector<double> shares_in_chart(const Design& design, std::span<const double> heights) {
  return shares_of_shape(design, heights, design.domain.triangles(design.mesh));
}

void warn_of_distortion(const Wrap& wrap, std::span<const double> shares, Notes& notes) {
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
      wrap.chart.period > 0
          ? R"(if the radius varies, select a group or use "uv"; if a handle puts the axis off the middle, give it as mesh.axis)"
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

void warn_of_mirroring(const Wrap& wrap, std::span<const double> shares, Notes& notes) {
  double mirrored = 0;
  for (std::size_t t = 0; t < shares.size(); ++t) {
    const auto source = [&](int k) { return wrap.chart.sources[wrap.chart.flat.face(t)[k]]; };
    const auto side = [&](int k) {
      return wrap.part.positions[source(k)] - wrap.part.positions[source(0)];
    };
    if (dot(cross(side(1), side(2)), wrap.normals[source(0)]) < 0) mirrored += shares[t];
  }
  if (mirrored <= kNoticeableShare) return;
  notes.warnings.push_back(
      fmt::format("mesh.wrap: {:.0f}% of the field appears mirrored to someone who faces it, as on "
                  "an inner wall or a flipped texture; mirror any lettering first",
                  100 * mirrored));
}

void warn_of_fading(const Wrap& wrap, std::span<const double> shares, Notes& notes) {
  // A pattern that covers all of a wall loses less than this at its rims.
  constexpr double kUsualLoss = 0.15;
  double lost = 0;
  for (std::size_t t = 0; t < shares.size(); ++t) {
    for (const Index v : wrap.chart.flat.face(t))
      lost += shares[t] * (1 - wrap.shares[wrap.chart.sources[v]]) / 3;
  }
  if (lost <= kUsualLoss) return;
  notes.warnings.push_back(
      fmt::format("mesh.fade: {:.0f}% of the field fades out near faces that stay; shorten the "
                  "fade, or move the design away from them",
                  100 * lost));
}

/// A cylinder's field goes on across its seam, but a texture's does not.
void warn_of_seams(const Design& design, std::span<const double> heights, Notes& notes) {
  // The two sides of a seam may differ by this share of the field's range.
  constexpr double kUsualStep = 0.2;
  const Wrap& wrap = *design.wrap;
  if (wrap.chart.period > 0) return;
  const std::vector<double> offsets = design.domain.by_vertex(heights);
  std::vector<Range> sides(wrap.part.positions.size(), {kInfinity, -kInfinity});
  for (std::size_t i = 0; i < offsets.size(); ++i) sides[wrap.chart.sources[i]].include(offsets[i]);
  const Index worst =
      std::ranges::max(wrap.chart.sources, {}, [&](Index v) { return sides[v].size(); });
  if (sides[worst].size() <= kUsualStep * range_of(heights).size()) return;
  notes.warnings.push_back(
      fmt::format("mesh.wrap: a seam of the texture cuts the field, and leaves a step of {:.3g} "
                  "near ({:.4g}); move the design off the seam, or use another chart",
                  sides[worst].size(), fmt::join(wrap.part.positions[worst], ", ")));
}

}  // namespace

void warn_of_settling(const Design& design, std::span<const double> heights, Notes& notes) {
  warn_of_fading(*design.wrap, shares_in_chart(design, heights), notes);
  warn_of_seams(design, heights, notes);
}

void warn_of_wrap(const Design& design, std::span<const double> heights, Notes& notes) {
  const std::vector<double> shares = shares_in_chart(design, heights);
  warn_of_distortion(*design.wrap, shares, notes);
  warn_of_mirroring(*design.wrap, shares, notes);
  warn_of_damage(design, heights, notes);
}

}  // namespace bumpfit
