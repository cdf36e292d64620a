#include "core/io/mesh/point_list.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/io/files/input_file.hpp"
#include "core/io/files/text_table.hpp"
#include "core/io/files/unread_formats.hpp"

namespace bumpfit {
namespace {

Mesh parse_point_list(const std::filesystem::path& file, Notes& notes,
                      std::optional<char> decimal_mark) {
  const std::string text = read_text(file, kMostMeshBytes);
  const TextTable table(text, file, decimal_mark);
  std::array<std::size_t, 3> columns = {table.column("x").value_or(0),
                                        table.column("y").value_or(1), 2};
  if (!table.names().empty()) {
    const bool is_plain = table.width() == 3 && columns[0] + columns[1] == 1;
    columns[2] = is_plain ? 2 : table.width();
    for (const char* name : {"altitude", "elev", "elevation", "height", "z"})
      columns[2] = table.column(name).value_or(columns[2]);
  }
  if (columns[2] >= table.width())
    throw InputError(file, "a list of points needs the columns x, y and z");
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
  return mesh;
}

}  // namespace

Mesh read_point_list(const std::filesystem::path& file, Notes& notes,
                     std::optional<char> decimal_mark) try {
  return parse_point_list(file, notes, decimal_mark);
} catch (const InputError&) {
  const std::optional<std::string_view> name = unread_format(first_bytes(file));
  if (!name) throw;
  throw InputError(file, fmt::format("is {}, and is not read; save it as rows of x, y and z, or as "
                                     "a matrix of heights",
                                     *name));
}

bool is_point_list(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  if (extension == ".xyz" || extension == ".pts") return true;
  if (extension != ".csv" && extension != ".tsv" && extension != ".txt" && extension != ".dat" &&
      extension != ".asc")
    return false;
  return names_coordinates(first_text(file));
}

}  // namespace bumpfit
