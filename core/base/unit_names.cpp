#include "core/base/unit_names.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"

namespace bumpfit {

std::optional<double> metres_in(std::string_view unit) {
  constexpr double kSurveyFoot = 1200.0 / 3937;
  constexpr auto kSpellings =
      std::to_array<std::pair<std::string_view, double>>({{"meter", 1},
                                                          {"masl", 1},
                                                          {"centimeter", 1e-2},
                                                          {"dm", 0.1},
                                                          {"decimeter", 0.1},
                                                          {"millimeter", 1e-3},
                                                          {"micrometer", 1e-6},
                                                          {"micron", 1e-6},
                                                          {"\u039Cm", 1e-6},
                                                          {"nanometer", 1e-9},
                                                          {"\u00C5", 1e-10},
                                                          {"\u212B", 1e-10},
                                                          {"angstrom", 1e-10},
                                                          {"pm", 1e-12},
                                                          {"kilometer", 1e3},
                                                          {"inch", 0.0254},
                                                          {"inches", 0.0254},
                                                          {"mil", 2.54e-5},
                                                          {"uin", 2.54e-8},
                                                          {"\u00B5in", 2.54e-8},
                                                          {"foot", 0.3048},
                                                          {"feet", 0.3048},
                                                          {"yd", 0.9144},
                                                          {"yard", 0.9144},
                                                          {"us survey foot", kSurveyFoot},
                                                          {"us survey feet", kSurveyFoot},
                                                          {"ftus", kSurveyFoot},
                                                          {"us-ft", kSurveyFoot},
                                                          {"usft", kSurveyFoot},
                                                          {"foot_us", kSurveyFoot}});
  std::string word = lowered(trimmed(unit));
  if (const auto known = length_unit(word)) return known->metres;
  if (const std::size_t at = word.find("metre"); at != std::string::npos)
    word.replace(at, 5, "meter");
  for (const auto& [spelling, metres] : kSpellings) {
    if (word == spelling || (spelling.size() > 2 && word == std::string(spelling) + "s"))
      return metres;
  }
  return std::nullopt;
}

double unit_factor(double from_metres, double to_metres) {
  // The survey foot is 2 millionths longer than the foot.
  constexpr double kSameUnit = 1e-5;
  const double factor = from_metres / to_metres;
  return std::abs(factor - 1) < kSameUnit ? 1 : factor;
}

std::string_view nearest_symbol(double metres) {
  const auto size = [](std::string_view symbol) { return length_unit(symbol).value().metres; };
  for (const std::string_view symbol : {"in", "ft"}) {
    if (unit_factor(metres, size(symbol)) == 1) return symbol;
  }
  constexpr std::array<std::string_view, 6> kMetric = {"m", "cm", "mm", "um", "nm", "km"};
  return std::ranges::min(kMetric, {}, [&](std::string_view symbol) {
    return std::abs(std::log(metres / size(symbol)));
  });
}

}  // namespace bumpfit
