// The units of length that a config's "units" can name.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace bumpfit {

struct LengthUnit {
  std::string_view symbol;
  double metres;
  std::string_view name;  ///< This is the SI prefix of the metre, or the name of another unit.
  bool is_metric = true;
};

/// The units that an input states for its numbers, each as its length in metres.
struct StatedUnits {
  std::optional<double> plane{};
  std::optional<double> height{};
  bool is_in_degrees = false;  ///< x and y are a longitude and a latitude.

  [[nodiscard]] bool are_stated() const { return plane || height || is_in_degrees; }
};

/// The unit that a table of centers states for each kind of length, in metres.
struct CenterUnits {
  std::optional<double> x, y, amplitude, radius, radius2, focal_length;
};

inline constexpr std::string_view kUnitSymbols = "m, cm, mm, um, nm, km, in and ft";

inline std::optional<LengthUnit> length_unit(std::string_view symbol) {
  constexpr std::array<LengthUnit, 10> kUnits = {{{"m", 1, ""},
                                                  {"cm", 1e-2, "CENTI"},
                                                  {"mm", 1e-3, "MILLI"},
                                                  {"um", 1e-6, "MICRO"},
                                                  {"\u00B5m", 1e-6, "MICRO"},
                                                  {"\u03BCm", 1e-6, "MICRO"},
                                                  {"nm", 1e-9, "NANO"},
                                                  {"km", 1e3, "KILO"},
                                                  {"in", 0.0254, "INCH", false},
                                                  {"ft", 0.3048, "FOOT", false}}};
  for (const LengthUnit& unit : kUnits) {
    if (unit.symbol == symbol) return unit;
  }
  return std::nullopt;
}

}  // namespace bumpfit
