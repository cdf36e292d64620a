// Scores an exported mesh against a job.
#pragma once

#include <string_view>

#include "core/job/job.hpp"
#include "core/verify/measure_limits.hpp"

namespace bumpfit {

struct NamedScore {
  std::string_view name;  ///< its key in a report
  double value;
};

struct LossCheck {
  std::vector<NamedScore> scores;  ///< the chief one first; none for smoothness
  std::vector<double> image;       ///< laid out and scaled as the scene's target
  std::optional<LimitCheck> limit{};
};

struct Verification {
  std::vector<LossCheck> losses;
  double peak_to_valley = 0;  ///< of the top
  double steepest_slope = 0;  ///< in degrees
};

/// A mesh does not show the bumps' centers, so a spacing limit takes those given. Adds a warning
/// for each limit that is broken, and for a part that runs into its optics.
Verification verify(const Job& job, const TopSurface& surface, std::span<const Point> centers,
                    Notes& notes);

/// The height of the exported part's underside, or of a sheet's lowest point.
double exported_underside(const Job& job, const TopSurface& surface);

LossCheck check_caustic(const TopSurface& surface, const CausticScene& scene);

}  // namespace bumpfit
