#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/names.hpp"
#include "core/base/text.hpp"
#include "core/base/unit_names.hpp"
#include "core/geometry/cloud.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/text_table.hpp"
#include "core/io/files/unread_formats.hpp"
#include "core/io/files/unsettled.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/surface_files.hpp"

namespace bumpfit {
namespace {

/// Each word names some of the axes x, y and z, as the bits 1, 2 and 4.
constexpr Names<unsigned, 12> kAxisWords = {{{"x", 1},
                                             {"y", 2},
                                             {"z", 4},
                                             {"xy", 3},
                                             {"lateral", 3},
                                             {"horizontal", 3},
                                             {"height", 4},
                                             {"heights", 4},
                                             {"elevation", 4},
                                             {"vertical", 4},
                                             {"xyz", 7},
                                             {"coordinates", 7}}};

/// Returns the units of x, y and z in lines such as "Units: mm" or "x, y in mm; z in um".
std::array<std::optional<double>, 3> units_in_prose(std::string_view lines,
                                                    const std::filesystem::path& file) {
  std::array<std::optional<double>, 3> units;
  for (std::size_t number = 1; !lines.empty(); ++number) {
    std::string line = lowered(take_line(lines));
    // A line with a number gives some length, such as a step, in a unit of its own.
    if (line.find_first_of("0123456789") != std::string::npos) continue;
    std::ranges::replace_if(
        line,
        [](char c) {
          return std::string_view("#%:=,;|()[]\"/_-.\t").find(c) != std::string_view::npos;
        },
        ' ');
    const Cells words = split_cells(line, ' ');
    unsigned axes = 0;
    bool speaks_of_units = false;
    for (std::size_t k = 0, listed = 0; k < words.size(); ++k) {
      if (words[k] == "unit" || words[k] == "units" || (words[k] == "in" && k + 1 < words.size())) {
        speaks_of_units = true;
        if (k == 0) axes = value_in(kAxisWords, "xyz").value();
      } else if (const auto named = value_in(kAxisWords, words[k])) {
        axes = *named | (listed++ > 0 ? axes : 0);
      } else if (const auto metres = metres_in(words[k]); metres && speaks_of_units) {
        listed = 0;
        for (std::size_t axis = 0; axis < units.size(); ++axis) {
          if ((axes >> axis & 1) == 0 ||
              std::exchange(units[axis], metres).value_or(*metres) == *metres)
            continue;
          throw UnsettledError(Setting::kUnits, file, number,
                               R"(does not show which column has which unit; set "units" beside )"
                               R"(the file's name, such as ["mm", "um"] or "")");
        }
      }
    }
  }
  return units;
}

/// Gives the mesh the header's units, with y in that of x.
void take_units(std::string_view text, const TextTable& table,
                const std::array<std::size_t, 3>& columns, const std::filesystem::path& file,
                Mesh& mesh) {
  const auto above =
      std::string_view(text).substr(0, table.rows().front().text.data() - text.data());
  const auto metres = [&](std::size_t axis) {
    const std::string unit = table.unit(columns[axis]);
    return unit.empty() ? units_in_prose(above, file)[axis]
                        : std::optional(stated_metres(unit, file));
  };
  mesh.units.height = metres(2);
  const std::string x_unit = table.unit(columns[0]);
  mesh.units.is_in_degrees = x_unit.empty() ? table.is_geographic() : is_degrees(x_unit);
  if (mesh.units.is_in_degrees) {
    mesh.units.plane = 1;
    if (std::ranges::all_of(mesh.positions, [](const Vec3& p) {
          return std::abs(p[0]) <= 360 && std::abs(p[1]) <= 90;
        }))
      return;
    throw UnsettledError(Setting::kUnits, file,
                         R"(its longitudes and latitudes are out of range; if they are lengths, )"
                         R"(set "units" beside the file's name)");
  }
  const std::optional<double> x = metres(0);
  const std::optional<double> y = metres(1);
  mesh.units.plane = x ? x : y;
  for (Vec3& p : mesh.positions) p[1] *= x && y ? unit_factor(*y, *x) : 1;
  if (mesh.units.plane ||
      !look_like_degrees(bulk_of(plane_points(mesh, Axis::kZ)), heights_of(mesh, Axis::kZ)))
    return;
  throw UnsettledError(
      Setting::kUnits, file,
      R"(its x and y look like degrees; if they are, head the columns longitude and latitude, )"
      R"(and if not, set "units" beside the file's name, such as ["mm", "um"] or "")");
}

/// In a scan, one of the first two of three columns stays the same while the other steps on.
bool runs_as_a_scan(std::string_view head) {
  constexpr std::size_t kFewestRows = 12;
  constexpr double kLeastShare = 0.7;
  std::vector<Line> lines = content_lines(head);
  if (lines.size() < kFewestRows) return false;
  // The last line may be cut off.
  lines.pop_back();
  const char delimiter = guess_delimiter(typical_line(lines).text);
  std::array<double, 2> stays{};
  Cells before;
  for (const Line& line : lines) {
    Cells row = split_cells(line.text, delimiter);
    if (row.size() == 4 && row[3].empty()) row.pop_back();
    if (row.size() != 3 || std::ranges::any_of(row, is_text)) return false;
    if (!before.empty() && (row[0] == before[0]) != (row[1] == before[1]))
      ++stays[row[0] == before[0] ? 0 : 1];
    before = std::move(row);
  }
  return std::ranges::max(stays) >= kLeastShare * static_cast<double>(lines.size() - 1);
}

}  // namespace

Mesh read_point_list(const std::filesystem::path& file, Notes& notes,
                     std::optional<char> decimal_mark,
                     const std::optional<StatedUnits>& units) try {
  if (extension_of(file) == ".x3p") return read_x3p_points(file, units, notes);
  const std::string text = read_text(file, kMostMeshBytes);
  const TextTable table(text, file, decimal_mark);
  std::array<std::size_t, 3> columns = {table.column("x").value_or(0),
                                        table.column("y").value_or(1), 2};
  if (!table.names().empty()) {
    const bool is_plain = table.width() == 3 && columns[0] + columns[1] == 1;
    columns[2] = is_plain ? 2 : table.width();
    for (const char* name : {"alt", "ele", "altitude", "elev", "elevation", "height", "z"})
      columns[2] = table.column(name).value_or(columns[2]);
  }
  if (columns[2] >= table.width())
    throw InputError(file,
                     "a list of points needs the columns x, y and z; a line profile is no surface");
  if (table.width() > 3)
    notes.remarks.push_back(fmt::format("{}: only x, y and z of its {} columns are read",
                                        file.string(), table.width()));
  if (table.rows().size() > kMostVertices)
    throw InputError(file, fmt::format("has more than {} points", kMostVertices));
  Mesh mesh;
  mesh.is_point_list = true;
  for (const Line& row : table.rows()) {
    const std::vector<double> p = table.read(row, columns);
    if (std::isnan(p[0]) || std::isnan(p[1]))
      throw InputError(file, row.number, "a point needs both x and y");
    if (!std::isnan(p[2])) mesh.positions.push_back({p[0], p[1], p[2]});
  }
  if (mesh.positions.empty()) throw InputError(file, "has no point with a height");
  if (mesh.positions.size() < table.rows().size())
    notes.remarks.push_back(fmt::format("{}: {} points have no z, and are left out", file.string(),
                                        table.rows().size() - mesh.positions.size()));
  if (units) {
    mesh.units = *units;
  } else {
    take_units(text, table, columns, file, mesh);
  }
  return mesh;
} catch (const InputError&) {
  refuse_unread_format(file, "save it as rows of x, y and z, or as a matrix of heights");
  throw;
}

bool is_point_list(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  if (extension == ".x3p") return x3p_lists_points(file);
  if (extension == ".xyz" || extension == ".pts") return true;
  if (extension != ".csv" && extension != ".tsv" && extension != ".txt" && extension != ".dat" &&
      extension != ".asc")
    return false;
  const std::string head = first_text(file);
  return names_coordinates(head) || runs_as_a_scan(head);
}

}  // namespace bumpfit
