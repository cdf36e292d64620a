#include "core/inspect/lenslet_report.hpp"

#include <fmt/format.h>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/base/statistics.hpp"
#include "core/field/top_caps.hpp"
#include "core/geometry/conic.hpp"
#include "core/geometry/neighbours.hpp"
#include "core/geometry/plane_fit.hpp"

namespace bumpfit {
namespace {

/// The convex hull of the points that have a height, as its span of x in rows of the points'
/// spacing. Gaps inside it, as on steep flanks, are no edge.
class ScanOutline {
 public:
  ScanOutline(const std::vector<Point>& points, const std::vector<double>& errors, double spacing)
      : box_(bounding_box(points)), spacing_(spacing), rows_(row_of(box_.high) + 2, kEmptyRange) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (!std::isnan(errors[i])) rows_[row_of(points[i])].include(points[i].x);
    }
    bridge(&Range::low, 1);
    bridge(&Range::high, -1);
  }

  /// A point on the edge is not inside.
  [[nodiscard]] bool surrounds(Point p) const {
    return std::ranges::all_of(std::span(rows_).subspan(row_of(p) - 1, 3), [&](const Range& row) {
      return p.x > row.low + spacing_ / 2 && p.x < row.high - spacing_ / 2;
    });
  }

 private:
  /// The first row and the last stay empty.
  [[nodiscard]] std::size_t row_of(Point p) const {
    return std::lround((p.y - box_.low.y) / spacing_) + 1;
  }

  /// This is one half of Andrew's monotone chain.
  void bridge(double Range::*end, double inwards) {
    const auto corner = [&](std::size_t y) { return Point{static_cast<double>(y), rows_[y].*end}; };
    std::vector<std::size_t> chain;
    for (std::size_t y = 0; y < rows_.size(); ++y) {
      if (!is_finite(rows_[y].*end)) continue;
      for (; chain.size() > 1; chain.pop_back()) {
        const Point last = corner(chain.back());
        if (inwards * cross(last - corner(chain[chain.size() - 2]), corner(y) - last) > 0) break;
      }
      chain.push_back(y);
    }
    for (std::size_t k = 1; k < chain.size(); ++k) {
      const Point from = corner(chain[k - 1]);
      const Point way = corner(chain[k]) - from;
      for (std::size_t y = chain[k - 1] + 1; y < chain[k]; ++y)
        rows_[y].*end = from.y + way.y * (static_cast<double>(y) - from.x) / way.x;
    }
  }

  Box box_;
  double spacing_;
  std::vector<Range> rows_;
};

/// Under Huber's norm, lone outliers become NaN. Dust and scratches span several samples, and stay.
std::vector<double> errors_without_spikes(const Design& design,
                                          const std::vector<double>& heights) {
  constexpr double kDeviations = 6;
  // An outlier is lone unless this many, itself among them, lie within two spacings.
  constexpr std::size_t kCluster = 4;
  const HeightTarget& target = *design.problem.height_target();
  std::vector<double> errors = target.errors(heights);
  if (target.penalty.norm != Norm::kHuber) return errors;
  const std::vector<double> known =
      kept_where(errors, [&](Index i) { return is_finite(errors[i]); });
  if (known.empty()) return errors;
  const double least = kDeviations * robust_deviation(known);
  const std::vector<Index> outliers =
      kept_where(all_indices(errors.size()), [&](Index i) { return std::abs(errors[i]) > least; });
  if (outliers.empty()) return errors;
  const std::vector<Point> places =
      mapped(outliers, [&](Index i) { return design.problem.points[i]; });
  const Neighbours neighbours(places);
  parallel_for(outliers.size(), [&](std::size_t k) {
    const std::vector<Neighbour> near = neighbours.nearest(places[k], kCluster);
    if (near.size() < kCluster || near.back().distance > 2.01 * design.domain.spacing)
      errors[outliers[k]] = NAN;
  });
  return errors;
}

class LensletReporter {
 public:
  LensletReporter(const Design& design, std::span<const Bump> bumps,
                  const std::vector<double>& heights)
      : problem_(design.problem),
        target_(*problem_.height_target()),
        spacing_(design.domain.spacing),
        bumps_(bumps),
        errors_(errors_without_spikes(design, heights)) {
    const std::vector<Index> tops = top_caps(problem_, bumps, problem_.points);
    cells_ = group_by(tops.size(), bumps.size() + 1, [&](std::size_t i) { return tops[i]; });
  }

  [[nodiscard]] LensletReport report() const {
    LensletReport report{std::vector<Lenslet>(bumps_.size()), target_.is_measured};
    std::vector<Lenslet>& lenslets = report.lenslets;
    std::vector<double> sizes(bumps_.size());
    parallel_for(bumps_.size(), [&](std::size_t k) {
      double squares = 0;
      for (const Index i : cell_of(k)) {
        if (std::isnan(errors_[i])) continue;
        squares += target_.mask[i] * errors_[i] * errors_[i];
        sizes[k] += target_.mask[i];
      }
      lenslets[k] = {radius_of_curvature(bumps_[k]), bumps_[k].conic,
                     std::sqrt(squares / sizes[k])};
    });
    if (!report.is_measured || bumps_.empty()) return report;

    // A lenslet that the edge leaves less than this share of the larger ones' samples is a sliver.
    constexpr double kLeastShare = 0.25;
    const double least = kLeastShare * quantile(sizes, 0.8);
    const ScanOutline outline(problem_.points, errors_, spacing_);
    std::vector<Index> located;
    for (Index k = 0; k < bumps_.size(); ++k) {
      Lenslet& lenslet = lenslets[k];
      lenslet.is_cut = sizes[k] == 0 || !std::ranges::all_of(cell_of(k), [&](Index i) {
                         return outline.surrounds(problem_.points[i]);
                       });
      report.whole += lenslet.is_cut ? 0 : 1;
      if (lenslet.is_cut && sizes[k] <= least) {
        lenslet.radius_of_curvature = lenslet.conic = NAN;
      } else {
        located.push_back(k);
      }
    }
    parallel_for(located.size(),
                 [&](std::size_t j) { drop_unsure(located[j], lenslets[located[j]]); });

    const auto add = [&](LensletFigure figure, std::vector<double> values = {}) {
      for (const Lenslet& lenslet : lenslets) {
        if (figure.member != &Lenslet::pitch && !lenslet.is_cut &&
            is_finite(lenslet.*figure.member))
          values.push_back(lenslet.*figure.member);
      }
      report.figures.push_back(summarized(figure, values));
    };
    add({"pitch", "pitch", &Lenslet::pitch, true}, measure_pitches(located, lenslets));
    add({"radius_of_curvature", "radius of curvature", &Lenslet::radius_of_curvature, true});
    if (problem_.shape.has_conics()) add({"conic", "conic", &Lenslet::conic, false});
    add({"form_error", "form error", &Lenslet::form_error, true});
    return report;
  }

 private:
  [[nodiscard]] std::span<const Index> cell_of(std::size_t k) const {
    return std::span(cells_.places).subspan(cells_.first[k], cells_.first[k + 1] - cells_.first[k]);
  }

  /// Drops the figures whose standard errors are too large, with the form error taken as noise.
  void drop_unsure(Index k, Lenslet& lenslet) const {
    constexpr double kMostShare = 0.05;
    // This still tells a sphere from a paraboloid. A conic far from those may have that share.
    constexpr double kMostConicError = 0.25;
    const Bump& bump = bumps_[k];
    const Conic conic{bump.center - problem_.scales.origin, 0,
                      1 / std::abs(lenslet.radius_of_curvature), bump.conic};
    const bool fits_conic = problem_.rules().moves_conic(bump);
    NormalEquations equations;
    if (!fits_conic) equations.pull(Conic::kConstant, 0, 1);
    for (const Index i : cell_of(k)) {
      if (std::isnan(errors_[i])) continue;
      Conic::Vector row = conic.gradient_at(problem_.points[i]);
      if (!fits_conic) row[Conic::kConstant] = 0;
      equations.add(row, 0, target_.mask[i]);
    }
    const auto is_within = [&](std::size_t coordinate, double most) {
      return lenslet.form_error * equations.standard_error(coordinate) < most;
    };
    if (!is_within(Conic::kLogCurvature, kMostShare)) lenslet.radius_of_curvature = NAN;
    if (fits_conic &&
        !is_within(Conic::kConstant, std::max(kMostConicError, kMostShare * std::abs(bump.conic))))
      lenslet.conic = NAN;
  }

  /// Sets each located lenslet's pitch, and returns the distances between whole neighbours.
  std::vector<double> measure_pitches(const std::vector<Index>& located,
                                      std::vector<Lenslet>& lenslets) const {
    // A neighbour is at most this many times as far as the nearest, which a diagonal is not.
    constexpr double kFarthest = 1.25;
    constexpr std::size_t kMostNeighbours = 6;
    if (located.size() < 2) return {};
    const std::vector<Point> centers = mapped(located, [&](Index k) { return bumps_[k].center; });
    const Neighbours neighbours(centers);
    std::vector<std::pair<Index, Index>> pairs;
    for (Index j = 0; j < located.size(); ++j) {
      const std::vector<Neighbour> near = neighbours.nearest(centers[j], kMostNeighbours + 1);
      std::vector<double> distances;
      for (const Neighbour& other : std::span(near).subspan(1)) {
        if (other.distance > kFarthest * near[1].distance) break;
        distances.push_back(other.distance);
        if (!lenslets[located[j]].is_cut && !lenslets[located[other.index]].is_cut)
          pairs.emplace_back(std::min(j, other.index), std::max(j, other.index));
      }
      lenslets[located[j]].pitch = mean_of(distances);
    }
    std::ranges::sort(pairs);
    pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
    return mapped(pairs,
                  [&](auto pair) { return length(centers[pair.first] - centers[pair.second]); });
  }

  static LensletFigure summarized(LensletFigure figure, const std::vector<double>& values) {
    figure.count = values.size();
    if (values.empty()) return figure;
    figure.mean = mean_of(values);
    figure.range = range_of(values);
    const auto offsets = mapped(values, [&](double value) { return value - figure.mean; });
    figure.deviation =
        std::sqrt(sum_of_products(offsets, offsets) / static_cast<double>(values.size() - 1));
    return figure;
  }

  const Problem& problem_;
  const HeightTarget& target_;
  double spacing_;
  std::span<const Bump> bumps_;
  std::vector<double> errors_;
  Groups cells_;  ///< Each bump has the points where it is on top.
};

}  // namespace

std::optional<LensletReport> report_on_lenslets(const Design& design, std::span<const Bump> bumps,
                                                const std::vector<double>& heights) {
  const Problem& problem = design.problem;
  if (!problem.shape.is_cap() || problem.height_target() == nullptr) return std::nullopt;
  LensletReport report = LensletReporter(design, bumps, heights).report();
  if (report.is_measured) report.unexplained = unexplained_share(design, heights);
  return report;
}

double unexplained_share(const Design& design, const std::vector<double>& heights) {
  const Problem& problem = design.problem;
  const HeightTarget& target = *problem.height_target();
  const std::vector<double> errors = errors_without_spikes(design, heights);
  PlaneFit plane;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (!std::isnan(errors[i])) plane.add(problem.points[i], target.target[i], target.mask[i]);
  }
  const Point tilt = plane.slope();
  double left = 0;
  double variance = 0;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (std::isnan(errors[i])) continue;
    const double off =
        target.height * (target.target[i] - plane.height_at(problem.points[i], tilt));
    left += target.mask[i] * errors[i] * errors[i];
    variance += target.mask[i] * off * off;
  }
  return left / variance;
}

void judge_scan(const Design& design, const std::vector<double>& heights, Notes& notes) {
  constexpr double kMostUnexplained = 0.25;
  const HeightTarget* target = design.problem.height_target();
  if (target == nullptr || !target->is_measured) return;
  const double share = unexplained_share(design, heights);
  if (share <= kMostUnexplained) return;
  notes.failures.push_back(fmt::format(
      "losses: the lenslets leave {:.0f}% of the levelled scan's variance unexplained, so they are "
      R"(no measurement of it; see the preview's error, and add the bumps that are missing or a "mask")",
      100 * share));
}

}  // namespace bumpfit
