// What the limits of manufacture have in common: their key, and the verdict of their check.
#pragma once

#include "core/losses/entry.hpp"

namespace bumpfit {

enum class Bound { kMax, kMin };

void bound_key(Keys& keys, Bound kind, double& bound);

template <Bound kBound>
struct LimitSettings : LossSettings {
  double bound = 0;

  void declare(Keys& keys, LossSpec&) override { bound_key(keys, kBound, bound); }
  [[nodiscard]] Inspection checked_by(LossCheck (*check)(double, const Part&),
                                      const std::vector<Instruction>& instructions = {}) const {
    return {
        .check = [check, limit = bound](const Part& part, Notes&) { return check(limit, part); },
        .instructions = instructions};
  }
};

/// Collects what a check finds.
class LimitVerdict {
 public:
  /// The optimizer's penalty yields a little, so a limit usually counts as met within this share.
  static constexpr double kAllowance = 0.02;

  LimitVerdict(double bound, Bound kind, double allowance = kAllowance)
      : check_{bound}, kind_(kind), allowance_(allowance) {}

  [[nodiscard]] bool breaks(double measured) const {
    return !(kind_ == Bound::kMax ? measured <= check_.bound * (1 + allowance_)
                                  : measured >= check_.bound * (1 - allowance_));
  }

  void mark(Point place) { check_.broken_places.push_back(place); }

  /// Marks each corner whose measure(triangle, vertex) breaks the limit.
  template <class Measure>
  void mark_corners(const Surface& surface, const Measure& measure) {
    broken_area_ = 0;
    for (const Triangle& t : surface.triangles) {
      for (const Index corner : t) {
        if (!breaks(measure(t, corner))) continue;
        *broken_area_ += surface.normal(t)[2] / 6;
        mark(surface.points[corner]);
      }
    }
  }

  LossCheck finish(double measured) {
    check_.measured = measured;
    check_.is_met = !breaks(measured);
    LossCheck result{{{"measured", measured}, {"limit", check_.bound}}, {}, std::move(check_)};
    if (broken_area_) result.scores.push_back({"broken_area", *broken_area_});
    return result;
  }

 private:
  LimitCheck check_;
  Bound kind_;
  double allowance_;
  std::optional<double> broken_area_;
};

}  // namespace bumpfit
