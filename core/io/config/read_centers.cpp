#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/text_table.hpp"
#include "core/io/files/unsettled.hpp"

namespace bumpfit {
namespace {

enum Column : std::size_t {
  kX,
  kY,
  kHeight,
  kFirstRadius,
  kSecondRadius,
  kTurn,
  kFocus,
  kConicConstant,
  kColumns
};
constexpr std::array<std::string_view, kColumns> kNames = {
    "x", "y", "amplitude", "radius", "radius2", "angle", "focal_length", "conic"};
constexpr auto kLabels =
    std::to_array<std::string_view>({"", "id", "index", "no", "name", "label", "note", "notes",
                                     "comment", "comments", "remark", "remarks"});

BumpSpec bump_of(const std::array<double, kColumns>& cell, const std::filesystem::path& file,
                 std::size_t line) {
  const auto given = [&](Column k) {
    return std::isnan(cell[k]) ? std::nullopt : std::optional(cell[k]);
  };
  if (!given(kX) || !given(kY)) throw InputError(file, line, "a center needs both x and y");
  if (cell[kFirstRadius] <= 0 || cell[kSecondRadius] <= 0 ||
      (given(kSecondRadius) && !given(kFirstRadius)))
    throw InputError(file, line, "a radius must be above 0, and radius2 needs a radius beside it");
  if (cell[kFocus] == 0) throw InputError(file, line, "a focal length must not be 0");
  BumpSpec bump{{cell[kX], cell[kY]}, given(kHeight),       {}, given(kTurn).value_or(0), 0, false,
                given(kFocus),        given(kConicConstant)};
  if (given(kFirstRadius))
    bump.radius = {cell[kFirstRadius], given(kSecondRadius).value_or(cell[kFirstRadius]),
                   given(kSecondRadius).has_value()};
  return bump;
}

double degrees_in(const std::string& unit, const std::filesystem::path& file) {
  if (unit.empty() || is_degrees(unit)) return 1;
  const std::string word = lowered(unit);
  if (word == "rad" || word == "radian" || word == "radians") return 180 / kPi;
  throw UnsettledError(Setting::kUnits, file,
                       fmt::format("states the unit {} for its angles; give them in deg or rad, or "
                                   R"(set "units" beside the file's name to take them as degrees)",
                                   in_quotes(unit)));
}

}  // namespace

std::vector<BumpSpec> read_centers(const std::filesystem::path& file,
                                   std::optional<char> decimal_mark, CenterUnits* units) {
  const std::string text = read_text(file, kMostConfigBytes);
  // A design that is all detail has a table with no rows.
  if (content_lines(text).size() == 1 && names_coordinates(text)) return {};
  const TextTable table(text, file, decimal_mark);
  if (table.names().empty() && table.width() != 2) {
    throw InputError(
        file, table.rows().front().number,
        fmt::format("has {} columns and no header; add one, such as x, y, amplitude, radius",
                    table.width()));
  }
  if (table.rows().size() > kMostBumps)
    throw InputError(file, fmt::format("has more than {} bumps", kMostBumps));
  std::vector<std::size_t> columns;
  std::vector<std::size_t> meanings;
  if (table.names().empty()) columns = meanings = {kX, kY};
  for (std::size_t k = 0; k < table.names().size(); ++k) {
    const std::string& name = table.names()[k];
    if (std::ranges::count(kLabels, name) > 0) continue;
    // In a table of results these two follow from the others, and must not hold a cap's shape.
    if (table.column("radius_of_curvature") && table.column("amplitude") &&
        (name == "radius_of_curvature" || name == "focal_length"))
      continue;
    // These two describe a fit, and not a bump.
    if (name == "form_error" || name == "cut") continue;
    const auto* known = std::ranges::find(kNames, name);
    if (known == kNames.end())
      throw InputError(file, fmt::format("the column {} is unknown; {}", in_quotes(name),
                                         suggestion(name, kNames)));
    columns.push_back(k);
    meanings.push_back(known - kNames.begin());
  }
  double degrees = 1;
  if (units != nullptr) {
    if (table.is_geographic())
      throw UnsettledError(Setting::kUnits, file,
                           "gives its centers in degrees; give them as x and y on the mesh");
    const std::array<std::optional<double>*, kColumns> stated = {
        &units->x,       &units->y, &units->amplitude,    &units->radius,
        &units->radius2, nullptr,   &units->focal_length, nullptr};
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const std::string unit = table.unit(columns[k]);
      if (meanings[k] == kTurn) {
        degrees = degrees_in(unit, file);
      } else if (!unit.empty() && stated[meanings[k]] != nullptr) {
        *stated[meanings[k]] = stated_metres(unit, file);
      }
    }
  }
  std::vector<BumpSpec> bumps;
  bumps.reserve(table.rows().size());
  for (const Line& row : table.rows()) {
    std::array<double, kColumns> cells{};
    cells.fill(NAN);
    const std::vector<double> numbers = table.read(row, columns);
    for (std::size_t k = 0; k < numbers.size(); ++k) cells[meanings[k]] = numbers[k];
    cells[kTurn] *= degrees;
    bumps.push_back(bump_of(cells, file, row.number));
  }
  return bumps;
}

}  // namespace bumpfit
