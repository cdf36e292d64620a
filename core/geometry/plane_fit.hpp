// The weighted least-squares plane through heights.
#pragma once

#include "core/base/point.hpp"

namespace bumpfit {

/// It sums about running means, so that large coordinates lose no digits.
class PlaneFit {
 public:
  void add(Point p, double height, double weight = 1) {
    const double share = weight / (weight_ + weight);
    const Point d = p - middle_;
    const double spread = weight_ * share;
    xx_ += spread * d.x * d.x;
    xy_ += spread * d.x * d.y;
    yy_ += spread * d.y * d.y;
    lean_ = lean_ + spread * (height - mean_) * d;
    middle_ = middle_ + share * d;
    mean_ += share * (height - mean_);
    weight_ += weight;
  }

  /// Points on a line give no slope across it.
  [[nodiscard]] Point slope() const {
    const double trace = xx_ + yy_;
    const double determinant = xx_ * yy_ - xy_ * xy_;
    if (trace == 0) return {};
    if (determinant <= 1e-8 * trace * trace) return 1 / trace * lean_;
    return 1 / determinant * Point{yy_ * lean_.x - xy_ * lean_.y, xx_ * lean_.y - xy_ * lean_.x};
  }

  /// Returns the height at p of the best plane that has this slope.
  [[nodiscard]] double height_at(Point p, Point slope) const {
    return mean_ + dot(slope, p - middle_);
  }

 private:
  double weight_ = 0;
  double mean_ = 0;
  double xx_ = 0;
  double xy_ = 0;
  double yy_ = 0;
  Point middle_, lean_;
};

}  // namespace bumpfit
