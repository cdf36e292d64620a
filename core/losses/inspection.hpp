// How a finished part is scored against a loss's target, by code that the optimizer does not use.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>

#include "core/base/errors.hpp"
#include "core/geometry/domain.hpp"
#include "core/geometry/raster.hpp"
#include "core/geometry/surface.hpp"
#include "core/optics/photometry.hpp"

namespace bumpfit {

/// An exported part, as a check gets it.
struct Part {
  const Surface& top;  ///< Its points may include an underside, which none of its triangles use.
  std::span<const Point> centers;  ///< A mesh does not show these, so they come from the caller.
  /// Returns the top's height above the base at each point of the field, or NaN where it is absent.
  std::function<std::vector<double>()> field_heights;
  double underside;       ///< This is its height or, for a sheet, that of the lowest point.
  std::size_t bumps = 0;  ///< The design has this many.
  bool is_rough = false;  ///< Its run was so short that it only has to be on its way.
};

struct Score {
  std::string_view name;  ///< This is its key in a report, where "a/b" is b in the object a.
  double value;
  bool is_count = false;
  bool is_minor = false;  ///< A report has it, but a summary for people leaves it out.
};

struct LimitCheck {
  double bound = 0;
  double measured = 0;  ///< It is infinite if there is nothing to measure.
  bool is_met = true;
  std::vector<Point> broken_places{};
};

/// A part is no better than a level plate if it leaves this share of that plate's error. The rest
/// allows for the noise of a check.
inline constexpr double kNoGain = 0.995;

/// One row of the sheet that goes to a workshop with the part. Its text has {0} after each length.
struct Instruction {
  std::string subject, text;
};

struct LossCheck {
  std::vector<Score> scores;  ///< The chief one comes first.
  Raster image{};             ///< A loss with a picture gives what the part shows.
  std::optional<LimitCheck> limit{};
  Raster fine_image{};  ///< This is the same, as finely as an eye could see it.
  std::string miss{};  ///< If the part plainly misses the target, this says how, and what may help.
  std::vector<Raster>
      colours{};  ///< These are the fine image's red, green and blue, if they differ.
  std::vector<Instruction> instructions{};  ///< They tell what only the finished part shows.

  [[nodiscard]] bool has(std::string_view name) const {
    return std::ranges::count(scores, name, &Score::name) > 0;
  }
  /// The score must be there.
  [[nodiscard]] double score(std::string_view name) const {
    return std::ranges::find(scores, name, &Score::name)->value;
  }
};

/// One picture of the preview.
struct Panel {
  /// The last two are charts of the values along the middle row and the middle column.
  enum class Kind { kLight, kHeights, kError, kFalseColour, kSectionAcross, kSectionUp };

  Kind kind;
  std::string title, remark;
  Raster values;  ///< With no columns it is a map, which has one value for each point of the field.
  Range range;    ///< These values lie at the ends of the colour scale.
  std::string units{};
  std::vector<Raster> colours{};  ///< Light that is not grey has its red, green and blue here.
};

/// What a part shows on a screen that has been moved.
struct SweepStop {
  double distance;
  LossCheck check;
  Panel panel;
};

/// Each function may be empty.
struct Inspection {
  std::function<LossCheck(const Part&, Notes&)> check{};
  /// Returns rows of three for the preview. `field` is the field's height at each point.
  std::function<std::vector<Panel>(const LossCheck&, const Domain&,
                                   const std::vector<double>& field)>
      panels{};
  /// Returns the target minus what the part gives, placed as the target is.
  std::function<Raster(const Surface&, const LossCheck&)> residual{};
  /// Returns a message about whatever a top with these points runs into.
  std::function<std::optional<std::string>(std::span<const Vec3>)> obstacle{};
  std::function<std::vector<SweepStop>(const Surface&)> sweep{};
  std::vector<Instruction> instructions{};
  /// Returns the light that leaves a top, about the axis of the height field.
  std::function<Photometry(const Surface&)> far_field{};
};

}  // namespace bumpfit
