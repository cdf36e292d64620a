#include <fmt/format.h>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/losses/caustic/inspection.hpp"

namespace bumpfit {

std::vector<Panel> panels_of_patch(const LossCheck& check, const CausticScene& scene) {
  // On this many pixels the rays' noise is about 2%, and a hot spot still shows.
  constexpr std::size_t kPixels = 48;
  // The scale ends this far above the patch's level, unless the light goes higher.
  constexpr double kHeadroom = 1.25;
  Raster light = resampled(check.fine_image, kPixels);
  const double mean = mean_of(light.values);
  // The image has the light that passes around the part too, while the lux leave that out.
  const double own = sum_of(check.image.values);
  const double of_mean = (check.has("lux") ? check.score("lux") : 1) *
                         (own > 0 ? sum_of(check.fine_image.values) / own : 1);
  for (double& value : light.values) value = mean > 0 ? value / mean * of_mean : 0;
  const double level = std::max(quantile(light.values, 0.6), of_mean / 2);
  Raster even = light;
  std::ranges::fill(even.values, level);
  const auto is_inner = [](double place, std::size_t count) {
    return std::abs(2 * (place + 0.5) / static_cast<double>(count) - 1) < CausticScene::kPatchInner;
  };
  const std::vector<double> inner = row_by_row(light.columns, light.rows, [&](double x, double y) {
    return is_inner(x, light.columns) && is_inner(y, light.rows) ? 1.0 : 0.0;
  });
  std::vector<Panel> row = picture_panels(even, light, kHeadroom * level, inner);
  const Point size = scene.film.size();
  row[0].remark = fmt::format("an even patch of {:.4g} × {:.4g}", size.x, size.y);
  row[1].remark =
      fmt::format("{:.1f}% of the source's light", 100 * check.score("lamp_efficiency"));
  row[2].remark = fmt::format("unevenness {:.3f}", check.score("unevenness"));

  const double highest = std::max(kHeadroom * level, std::ranges::max(light.values));
  const double step = std::pow(10, std::floor(std::log10(highest)) - 1);
  const Range scale{0, step * std::ceil(highest / step)};
  const char* units = check.has("lux") ? "lux" : "of the mean";
  row.insert(row.end(), {{Panel::Kind::kFalseColour, "Illuminance", "", light, scale, units},
                         {Panel::Kind::kSectionAcross, "Left to right", units, light, scale},
                         {Panel::Kind::kSectionUp, "Bottom to top", units, light, scale}});
  return row;
}

}  // namespace bumpfit
