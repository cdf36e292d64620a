// What the limits of manufacture have in common: their key, and the verdict of their check.
#pragma once

#include "core/losses/entry.hpp"

namespace bumpfit {

void limit_key(Keys& keys, double& bound, bool is_upper);

/// A limit has a `static constexpr bool kIsUpper`, and the static functions make(bound, context)
/// and check(bound, part). It may have instruction(bound) too.
template <class Limit>
struct LimitSettings : LossSettings {
  double bound = 0;

  void declare(Keys& keys, LossSpec&) override { limit_key(keys, bound, Limit::kIsUpper); }
  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    PreparedLoss prepared{Limit::make(bound, context)};
    prepared.inspection.check = [limit = bound](const Part& part, Notes&) {
      return Limit::check(limit, part);
    };
    if constexpr (requires { Limit::instruction(bound); })
      prepared.inspection.instructions = {Limit::instruction(bound)};
    return prepared;
  }
};

/// Collects what a check finds.
class LimitVerdict {
 public:
  /// The optimizer's penalty yields a little, so a limit usually counts as met within this share.
  static constexpr double kAllowance = 0.02;

  LimitVerdict(double bound, bool is_upper, double allowance = kAllowance)
      : check_{bound}, is_upper_(is_upper), allowance_(allowance) {}

  [[nodiscard]] bool breaks(double measured) const {
    return !(is_upper_ ? measured <= check_.bound * (1 + allowance_)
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
  bool is_upper_;
  double allowance_;
  std::optional<double> broken_area_;
};

inline void require_faces_for_limit(const LossContext& context) {
  if (context.surface.triangles.empty())
    context.fail("", "this limit needs a mesh with faces, not a point cloud");
}

}  // namespace bumpfit
