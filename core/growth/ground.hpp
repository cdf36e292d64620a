// Where the objective looks at the surface, and how closely.
#pragma once

#include "core/engine/problem.hpp"
#include "core/growth/growth_rules.hpp"
#include "core/growth/scale_space.hpp"

namespace bumpfit {

class Ground {
 public:
  Ground(const Problem& problem, const GrowthRules& growth);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const StepRules& rules() const { return rules_; }
  void set_blur(double blur) { rules_.stiffness = problem_.stiffness(blur); }
  /// Of the finest grid that is worth searching.
  [[nodiscard]] double cell() const { return cell_; }
  [[nodiscard]] const ScaleSpace& shares() const { return shares_; }

  [[nodiscard]] Blob blob_of(const Bump& bump) const;
  /// The objective grows by about this times the square of the blob's rise.
  [[nodiscard]] double spring(const Blob& blob) const;
  /// The distance between the points around a place; in a hole, most of the way to its rim.
  [[nodiscard]] double spacing_at(Point p) const;

 private:
  const Problem& problem_;
  StepRules rules_;
  double spacing_;
  double cell_;
  ScaleSpace shares_;
  std::vector<Point> samples_;  ///< the points that have a share
  Neighbours neighbours_;
};

}  // namespace bumpfit
