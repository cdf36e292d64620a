#include "core/geometry/blobs.hpp"

#include "core/base/statistics.hpp"
#include "core/geometry/picture.hpp"

namespace bumpfit {

std::size_t count_blobs(const Raster& light) {
  // A blur of this many pixels keeps noise from breaking a spot up.
  constexpr double kBlur = 1;
  // A spot reaches at least this share of the way from the median to the brightest pixels.
  constexpr double kThreshold = 0.25;
  constexpr double kBrightest = 0.999;
  const std::vector<double> values = blurred(light, kBlur).values;
  const double level = std::lerp(quantile(values, 0.5), quantile(values, kBrightest), kThreshold);
  std::vector<bool> is_seen(values.size());
  std::vector<std::size_t> open;
  const auto visit = [&](std::size_t i) {
    if (is_seen[i] || !(values[i] > level)) return;
    is_seen[i] = true;
    open.push_back(i);
  };
  std::size_t count = 0;
  for (std::size_t start = 0; start < values.size(); ++start) {
    visit(start);
    count += open.size();
    while (!open.empty()) {
      const std::size_t i = open.back();
      open.pop_back();
      if (i % light.columns > 0) visit(i - 1);
      if (i % light.columns + 1 < light.columns) visit(i + 1);
      if (i >= light.columns) visit(i - light.columns);
      if (i + light.columns < values.size()) visit(i + light.columns);
    }
  }
  return count;
}

}  // namespace bumpfit
