#include "core/io/files/unsettled.hpp"

#include <fmt/format.h>

#include "core/base/statistics.hpp"
#include "core/base/text.hpp"
#include "core/base/unit_names.hpp"

namespace bumpfit {

double stated_metres(std::string_view unit, const std::filesystem::path& file) {
  // A datum may follow the unit, as in "m above sea level".
  for (const std::string_view word : {unit, unit.substr(0, unit.find_first_of(" ,"))}) {
    if (const auto metres = metres_in(word)) return *metres;
  }
  throw UnsettledError(
      Setting::kUnits, file,
      fmt::format(R"(states the unit {}, which is no known length; beside the file's name, set )"
                  R"("units" to one of {}, or to "" to take its numbers as they are)",
                  in_quotes(unit), kUnitSymbols));
}

bool look_like_degrees(const Box& box, const std::vector<double>& heights) {
  // A survey spans less than this many degrees, lies farther than its size from (0, 0), and would
  // be this many times as tall as it is wide if degrees were lengths.
  constexpr double kWidest = 2;
  constexpr double kSteepest = 20;
  const double x = std::abs(box.middle().x);
  const double y = std::abs(box.middle().y);
  if (!(box.longer_side() < kWidest && std::max(x, y) > kWidest && std::max(x, y) <= 360 &&
        std::min(x, y) <= 90))
    return false;
  std::vector<double> known = heights;
  std::erase_if(known, [](double height) { return std::isnan(height); });
  return !known.empty() &&
         quantile(known, 0.75) - quantile(known, 0.25) > kSteepest * box.longer_side();
}

}  // namespace bumpfit
