#include <fmt/format.h>

#include "core/geometry/sampling.hpp"
#include "core/losses/height/loss.hpp"

namespace bumpfit {
namespace {

std::vector<Panel> height_panels(const HeightTarget& target, const std::string& unit,
                                 const Domain& domain, const std::vector<double>& field) {
  // A few outliers would otherwise leave the rest of the error map blank.
  constexpr double kShownDeviations = 4;
  std::vector<Panel> row = {{Panel::Kind::kHeights, "Target", "", Raster{0, 0, field}, {}, unit},
                            {Panel::Kind::kHeights, "Result", "", Raster{0, 0, field}, {}, unit},
                            {Panel::Kind::kError, "Error", "", Raster{}, {}, unit}};
  const std::vector<double>& errors = row[2].values.values = target.errors(field);
  for (std::size_t i = 0; i < field.size(); ++i)
    row[0].values.values[i] = (row[1].values.values[i] += domain.base_at(i)) - errors[i];
  Range range = range_of(row[0].values.values);
  if (!(range.high > range.low)) range = range_of(row[1].values.values);
  row[0].range = row[1].range = range;

  const HeightError summary(errors);
  const double worst = std::min(summary.max_error, kShownDeviations * summary.rmse);
  const std::string units = unit.empty() ? "" : " " + unit;
  if (summary.missing > 0) row[0].remark = fmt::format("{} vertices have none", summary.missing);
  row[1].remark = fmt::format("field {:.4g}{} peak to valley", range_of(field).size(), units);
  row[2].remark =
      fmt::format("RMSE {:.4g}{}, largest {:.4g}{}", summary.rmse, units, summary.max_error, units);
  row[2].range = {-worst, worst};
  return row;
}

}  // namespace

Inspection inspect_heights(const HeightTarget& heights, Raster raster, const std::string& units) {
  const auto check = [&heights](const Part& part, Notes&) -> LossCheck {
    const HeightError error(heights.errors(part.field_heights()));
    return {{{"rmse", error.rmse},
             {"max_error", error.max_error},
             {"missing", static_cast<double>(error.missing), true}}};
  };
  const auto panels = [&heights, units](const LossCheck&, const Domain& domain,
                                        const std::vector<double>& field) {
    return height_panels(heights, units, domain, field);
  };
  const auto residual = [wanted = std::make_shared<Raster>(std::move(raster))](const Surface& top,
                                                                               const LossCheck&) {
    Raster result = *wanted;
    const std::vector<double> shown =
        sample_surface(top.points, top.heights, top.triangles, places_of(result));
    for (std::size_t i = 0; i < shown.size(); ++i) result.values[i] -= shown[i];
    return result;
  };
  return {check, panels, residual};
}

}  // namespace bumpfit
